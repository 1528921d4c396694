"""The rules of a registration."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime

from dulwich.refs import Ref, check_ref_format

from lanai.engine.v1.meta_pb2 import ObjectMeta
from lanai.engine.v1.repository_pb2 import DraftStorage, Repository
from lanai_core import fields, names, paths, remotes, schedules
from lanai_core.errors import LanaiError, Reason
from lanai_validation import forms

_FIXED = ("spec.git.repo", "spec.git.branch", "spec.git.directory", "spec.drafts")
_RESERVED = ("drafts", "proposed", "deletionProposed")


def with_defaults(given: Repository) -> Repository:
    meta = given.metadata
    repository = Repository(
        metadata=ObjectMeta(
            name=meta.name, namespace=meta.namespace, labels=meta.labels, annotations=meta.annotations
        ),
        spec=given.spec,
    )
    git = repository.spec.git
    git.branch = git.branch or "main"
    git.directory = git.directory.strip("/")
    return repository


def form(repository: Repository) -> forms.Violations:
    git = repository.spec.git
    yield from forms.dns_label("repository name", repository.metadata.name, "metadata.name")
    yield from forms.metadata(repository.metadata, ObjectMeta())
    try:
        remotes.parse(git.repo)
    except LanaiError as error:
        error.field = "spec.git.repo"
        yield error
    if not _fits_in_ref(git.branch) or git.branch.partition("/")[0] in _RESERVED:
        yield LanaiError(Reason.INVALID_NAME, f"{git.branch!r} cannot be the branch", field="spec.git.branch")
    if git.directory and (paths.path_fault(git.directory) or not _fits_in_ref(git.directory)):
        message = f"the directory {git.directory!r} must lie in the repository, and fit in a Git ref"
        yield LanaiError(Reason.INVALID_PATH, message, field="spec.git.directory")
    if (drafts := repository.spec.drafts) not in DraftStorage.values():
        yield LanaiError(Reason.INVALID_REQUEST, f"{drafts} is not a place for drafts", field="spec.drafts")
    if schedule := repository.spec.sync_schedule:
        try:
            schedules.seconds_until(schedule, datetime.now(UTC))
        except LanaiError as error:
            yield error


def update(repository: Repository, current: Repository) -> forms.Violations:
    for field in fields.changed(current, repository, _FIXED):
        message = f"{field} is fixed once a repository is registered"
        yield LanaiError(
            Reason.INVALID_REQUEST, message, field=field, hint="Unregister it, and register it anew."
        )


def novelty(
    repository: Repository, namesake: Repository | None, same_remote: Iterable[Repository]
) -> forms.Violations:
    """Two registrations of one branch may not nest, and may be equal only in different namespaces."""
    meta, git = repository.metadata, repository.spec.git
    if namesake is not None and namesake.spec != repository.spec:
        message = f"repository {meta.name!r} is already registered, with other settings"
        yield LanaiError(
            Reason.REPOSITORY_EXISTS, message, meta.name, hint="Choose another name, or update it."
        )
        return
    for other in same_remote:
        theirs, neighbour = other.spec.git.directory, other.metadata.namespace == meta.namespace
        if other.spec.git.branch != git.branch or (neighbour and other.metadata.name == meta.name):
            continue
        nested = theirs in names.ancestors(git.directory) or git.directory in names.ancestors(theirs)
        if nested or (neighbour and theirs == git.directory):
            holder = (
                f"repository {other.metadata.name!r}" if neighbour else "a repository of another namespace"
            )
            message = f"{holder} already has the directory '/{theirs}' of this branch"
            yield LanaiError(Reason.REPOSITORY_EXISTS, message, meta.name, "spec.git.directory")


def _fits_in_ref(text: str) -> bool:
    return check_ref_format(Ref(f"heads/{text}".encode())) and "//" not in text
