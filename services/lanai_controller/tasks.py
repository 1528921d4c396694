"""Turns a source or a subpackage operation into the engine's task."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable

from lanai_controller.resources import at
from lanai_core import remotes
from lanai_core.errors import LanaiError, Reason
from lanai_kube.kinds import Object
from lanai_sdk.types import CloneTask, EditTask, GitSource, InitTask, PackageRevision, Task, UpgradeTask

_CREATION_SOURCES = {"init": "init", "cloneFrom": "clone", "copyFrom": "copy", "upgrade": "upgrade"}
_REFERENCES = (
    ("cloneFrom", "upstreamRef"),
    ("copyFrom",),
    *(("upgrade", role) for role in ("currentPackage", "oldUpstream", "newUpstream")),
)


def task_of(source: Object) -> Task:
    upstream, copied, local, old, new = (at(source, *path, "name") or "" for path in _REFERENCES)
    if (init := source.get("init")) is not None:
        return Task(init=InitTask(**{key: init.get(key) for key in ("description", "keywords", "site")}))
    if git := at(source, "cloneFrom", "git"):
        address = GitSource(repo=git["repo"], ref=git.get("ref"), directory=git.get("directory"))
        return Task(clone=CloneTask(git=address))
    if upstream:
        return Task(clone=CloneTask(upstream=upstream))
    if copied:
        return Task(edit=EditTask(source=copied))
    strategy = source["upgrade"].get("strategy", "resource-merge").upper().replace("-", "_")
    return Task(
        upgrade=UpgradeTask(
            local=local, old_upstream=old, new_upstream=new, strategy=f"UPGRADE_STRATEGY_{strategy}"
        )
    )


def lender(git: Object, repositories: Iterable[Object]) -> str:
    """The Repository whose credentials stand for the Secret, which thus goes to no other host."""
    secret, origin = git["secretRef"]["name"], remotes.parse(git["repo"]).origin
    found = [
        (remotes.key(theirs["repo"]) != remotes.key(git["repo"]), repository["metadata"]["name"])
        for repository in repositories
        if at(theirs := repository["spec"]["git"], "secretRef", "name") == secret
        and remotes.key(theirs["repo"]).startswith(f"{origin}/")
    ]
    if not found:
        message = f"no Repository of this namespace uses the Secret {secret!r} for {origin}"
        raise LanaiError(Reason.INVALID_TASK, message, hint="Create one that does.")
    return str(min(found)[1])


def references(spec: Object) -> set[str]:
    """The names of the revisions that it is made from."""
    fields = ("source", "subpackageOperation")
    return {at(spec, field, *path, "name") for field in fields for path in _REFERENCES} - {None}


def creation_source(spec: Object) -> str:
    return next((_CREATION_SOURCES[key] for key in spec.get("source", ())), "")


def is_foreign(resource: Object, revision: PackageRevision) -> bool:
    """The revision has the resource's name, but was made from another source."""
    source = resource["spec"].get("source")
    return bool(source) and not at(resource, "status", "agreed") and not _made(source, revision)


def _made(source: Object, revision: PackageRevision) -> bool:
    """Whether the source could have made the revision. The server fills in parts of a task."""
    wanted = task_of(source)
    return any(
        _origin(task) == _origin(wanted) and wanted.upgrade.new_upstream in ("", task.upgrade.new_upstream)
        for task in revision.spec.tasks
    )


def _origin(task: Task) -> tuple[str | None, ...]:
    git = task.clone.git
    named = (task.clone.upstream, task.edit.source, task.upgrade.local)
    return task.WhichOneof("kind"), *named, git.repo, git.directory.strip("/")


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
