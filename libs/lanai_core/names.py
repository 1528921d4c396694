"""How objects are named. The forms are Porch's."""

from __future__ import annotations

import functools
import uuid
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lanai.engine.v1.revision_pb2 import Task

DEFAULT_NAMESPACE = "default"
LATEST_LABEL = "kpt.dev/latest-revision"
PUSH_ON_RENDER_FAILURE = "porch.kpt.dev/push-on-render-failure"

_UID_NAMESPACE = uuid.UUID("aac71d91-5c67-456f-8fd2-902ef6da820e")


def package_name(repository: str, package: str) -> str:
    return f"{repository}.{package.replace('/', '.')}" if package else repository


def revision_name(repository: str, package: str, workspace: str) -> str:
    return f"{package_name(repository, package)}.{workspace.replace('/', '.')}"


def repository_of(name: str) -> str:
    """The repository of a package or revision. Its name has no dots."""
    return name.partition(".")[0]


@functools.lru_cache(maxsize=1024)
def uid(kind: str, namespace: str, name: str) -> str:
    return str(uuid.uuid5(_UID_NAMESPACE, f"{kind}:porch.kpt.dev/v1alpha1/{namespace}/{name}".lower()))


def ancestors(package: str) -> list[str]:
    """The paths above a package, from the repository's directory down."""
    segments = package.split("/") if package else []
    return ["/".join(segments[:count]) for count in range(len(segments))]


def relative(directory: str, path: str) -> str | None:
    """The package at a path of a repository; None if it lies outside the registered directory."""
    if not directory or path.startswith(f"{directory}/"):
        return path[len(directory) + bool(directory) :]
    return "" if path == directory else None


def sources_of(task: Task) -> list[str]:
    """The revisions that a task names."""
    upgrade = task.upgrade
    named = (task.clone.upstream, task.edit.source, upgrade.local, upgrade.old_upstream, upgrade.new_upstream)
    return [name for name in named if name]
