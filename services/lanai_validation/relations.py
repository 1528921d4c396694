"""Rules between a request and the revisions that exist. The service brings the facts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from lanai.engine.v1.repository_pb2 import Repository
from lanai.engine.v1.revision_pb2 import GitLock, PackageRevision, Task, UpgradeTask
from lanai.validation.v1.validation_pb2 import ValidateApprovalRequest
from lanai_core import names, states
from lanai_core.errors import LanaiError, Reason
from lanai_core.locks import is_locked_to, locked_package
from lanai_validation.forms import Violations, bad_task

_NAMED = 10


def workspace(revision: PackageRevision, namesake: PackageRevision | None, branch: str) -> Violations:
    spec = revision.spec
    if namesake is not None:
        held = f"is taken by a {states.title(namesake.spec.lifecycle)} revision"
    elif spec.workspace_name == branch:
        held = "is kept for the package as it stands on the branch"
    else:
        return
    message = (
        f"workspace names must be unique: {spec.workspace_name!r} of package {spec.package_name!r} {held}"
    )
    hint = "Choose another workspace name."
    yield LanaiError(
        Reason.WORKSPACE_EXISTS, message, revision.metadata.name, "spec.workspace_name", hint=hint
    )


def new_package(revision: PackageRevision, exists: bool, overlapping: str | None) -> Violations:
    name, path = revision.metadata.name, revision.spec.package_name
    if exists:
        message = f"package {path!r} already exists in repository {revision.spec.repository!r}"
        hint = "Init and clone only start new packages. For a new revision, copy or upgrade a published one."
        yield LanaiError(Reason.PACKAGE_EXISTS, message, name, "spec.package_name", hint=hint)
    elif overlapping is not None:
        message = f"packages cannot be nested: {path!r} overlaps the package {overlapping or '/'!r}"
        yield LanaiError(
            Reason.PACKAGE_OVERLAP, message, name, "spec.package_name", hint="Choose another path."
        )


def sources(task: Task, found: Mapping[str, PackageRevision]) -> Violations:
    for name in names.sources_of(task):
        source = found.get(name)
        if source is None:
            message = f"cannot find the source revision {name!r}"
            yield LanaiError(Reason.REVISION_NOT_FOUND, message, name, "spec.tasks")
        elif source.status.placeholder and name != task.upgrade.old_upstream:
            hint = "Name a tagged revision, or clone the branch by its Git address."
            yield _bad_source(
                name, "is the placeholder for the package on the branch, and cannot be a source", hint
            )
        elif not states.is_published(source) and not task.HasField("clone"):
            yield _bad_source(
                name, f"is {states.title(source.spec.lifecycle)}, and a source must be published"
            )


def same_package(revision: PackageRevision, source: PackageRevision | None) -> Violations:
    spec = revision.spec
    if source is not None and (source.spec.repository, source.spec.package_name) != (
        spec.repository,
        spec.package_name,
    ):
        fault = f"is not a revision of package {spec.package_name!r} in repository {spec.repository!r}"
        yield _bad_source(source.metadata.name, fault, "To start a new package from it, clone it.")


def upgrade_path(upgrade: UpgradeTask, lock: GitLock, found: Mapping[str, PackageRevision]) -> Violations:
    """A wrong merge base would take local edits for upstream's, or the reverse."""
    old, new = found.get(upgrade.old_upstream), found.get(upgrade.new_upstream)
    if not lock.commit:
        if not (upgrade.old_upstream and upgrade.new_upstream):
            yield bad_task(
                "the Kptfile has no upstream lock, so the upgrade must name its old and new upstreams"
            )
        return
    if upgrade.force:
        return
    path = locked_package(lock)[1]
    hint = "Force the upgrade if this is meant."
    if old is not None and not is_locked_to(lock, old):
        yield _bad_source(
            upgrade.old_upstream, f"is not the upstream that the package is locked to, {lock.ref}", hint
        )
    if new is not None and locked_package(new.status.self_lock)[1] != path:
        yield _bad_source(
            upgrade.new_upstream, f"is not a revision of the package's upstream, {path!r}", hint
        )


def names_of(revision: PackageRevision, same_remote: Iterable[Repository]) -> list[str]:
    """A ref is a revision in each registration of its namespace whose directory holds it."""
    meta, path = revision.metadata, revision.status.self_lock.directory
    aliases = (
        names.revision_name(one.metadata.name, package, revision.spec.workspace_name)
        for one in same_remote
        if one.metadata.namespace == meta.namespace
        and (package := names.relative(one.spec.git.directory, path)) is not None
        and not revision.status.placeholder
    )
    return sorted({meta.name, *aliases})


def unreferenced(revision: PackageRevision, dependents: list[str]) -> Violations:
    if dependents:
        name = revision.metadata.name
        message = f"{name} cannot be deleted: it is referenced as upstream by {_some(dependents)}"
        yield LanaiError(Reason.IS_UPSTREAM, message, name, hint="Delete those revisions first.")


def no_finalizers(revision: PackageRevision) -> Violations:
    if finalizers := list(revision.metadata.finalizers):
        message = f"{revision.metadata.name} has the finalizers {_some(finalizers)}"
        yield LanaiError(
            Reason.HAS_FINALIZERS, message, revision.metadata.name, hint="Delete it by itself first."
        )


def approval(request: ValidateApprovalRequest) -> Violations:
    name = request.revision.metadata.name
    if request.approver in request.authors:
        message = f"{request.approver} changed {name}, and its repository requires another approver"
        yield LanaiError(Reason.SELF_APPROVAL, message, name, hint="Ask someone else to approve it.")
    if request.rivals:
        message = f"this call also approves {_some(list(request.rivals))}, and either would undo the other"
        hint = "Approve one revision of the package by name. Then reject and rebase the rest."
        yield LanaiError(Reason.WOULD_UNDO, message, name, hint=hint)
    if request.undone.files and not request.supersede:
        lost = _some([file.path for file in request.undone.files])
        message = f"approving {name} would undo what was published after its draft was opened, in {lost}"
        hint = "Reject and rebase it to merge those changes, or approve with supersede to discard them."
        yield LanaiError(Reason.WOULD_UNDO, message, name, hint=hint, details=[request.undone])


def _bad_source(name: str, fault: str, hint: str = "") -> LanaiError:
    return LanaiError(Reason.INVALID_SOURCE, f"{name} {fault}", name, "spec.tasks", hint=hint)


def _some(many: list[str]) -> str:
    return ", ".join(many[:_NAMED]) + (" and others" if len(many) > _NAMED else "")
