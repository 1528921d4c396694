"""Tasks, as Porch's annotation spells them and as Lanai's trailer does."""

from __future__ import annotations

import functools
from typing import Any

from google.protobuf import json_format

from lanai.engine.v1 import revision_pb2
from lanai.engine.v1.revision_pb2 import CloneTask, EditTask, GitSource, InitTask, Task, UpgradeTask
from lanai_git.format import loose_json
from lanai_git.format.loose_json import at, text, texts

RENDER = {"type": "render"}
SUBJECTS = {
    "init": "Creating new empty revision",
    "clone": "Creating new revision by cloning",
    "edit": "Creating new revision by copying previous revision",
    "upgrade": "Upgrading revision",
    "render": "Rendering package",
}

_STRATEGIES = {
    "resource-merge": revision_pb2.UPGRADE_STRATEGY_RESOURCE_MERGE,
    "fast-forward": revision_pb2.UPGRADE_STRATEGY_FAST_FORWARD,
    "force-delete-replace": revision_pb2.UPGRADE_STRATEGY_FORCE_DELETE_REPLACE,
    "copy-merge": revision_pb2.UPGRADE_STRATEGY_COPY_MERGE,
}
_STRATEGY_NAMES = {value: name for name, value in _STRATEGIES.items()}


def to_porch(task: Task) -> dict[str, Any]:
    kind = task.WhichOneof("kind") or "init"
    body: dict[str, Any]
    if kind == "init":
        body = {
            "description": task.init.description,
            "keywords": list(task.init.keywords),
            "site": task.init.site,
        }
    elif kind == "edit":
        body = {"sourceRef": {"name": task.edit.source}}
    elif kind == "upgrade":
        body = {
            "oldUpstreamRef": {"name": task.upgrade.old_upstream},
            "newUpstreamRef": {"name": task.upgrade.new_upstream},
            "localPackageRevisionRef": {"name": task.upgrade.local},
            "strategy": _STRATEGY_NAMES.get(task.upgrade.strategy),
        }
    elif task.clone.upstream:
        body = {"upstreamRef": {"upstreamRef": {"name": task.clone.upstream}}}
    else:
        git = task.clone.git
        body = {
            "upstreamRef": {
                "type": "git",
                "git": {"repo": git.repo, "ref": git.ref, "directory": git.directory},
            }
        }
    return {"type": kind, kind: {key: value for key, value in body.items() if value}}


def from_porch(task: Any) -> Task | None:
    """The task that created a revision; None for a later step, such as a render."""
    kind = text(task, "type")
    body = at(task, kind)
    if kind == "init":
        return Task(
            init=InitTask(
                description=text(body, "description"),
                keywords=texts(body, "keywords"),
                site=text(body, "site"),
            )
        )
    if kind == "clone":
        if name := text(body, "upstreamRef", "upstreamRef", "name"):
            return Task(clone=CloneTask(upstream=name))
        git = at(body, "upstreamRef", "git")
        return Task(
            clone=CloneTask(
                git=GitSource(repo=text(git, "repo"), ref=text(git, "ref"), directory=text(git, "directory"))
            )
        )
    # Porch's newer controller records each of its writes as an edit with no body.
    if kind == "edit" and body:
        return Task(edit=EditTask(source=text(body, "sourceRef", "name")))
    if kind == "upgrade":
        return Task(
            upgrade=UpgradeTask(
                local=text(body, "localPackageRevisionRef", "name"),
                old_upstream=text(body, "oldUpstreamRef", "name"),
                new_upstream=text(body, "newUpstreamRef", "name"),
                strategy=_STRATEGIES.get(text(body, "strategy")),
            )
        )
    return None


def to_trailer(task: Task) -> str:
    return loose_json.dump(json_format.MessageToDict(task))


@functools.lru_cache(maxsize=256)
def from_trailer(source: str) -> Task | None:
    try:
        return json_format.Parse(source, Task(), ignore_unknown_fields=True) if source else None
    except json_format.ParseError:
        return None
