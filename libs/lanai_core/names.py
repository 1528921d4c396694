"""How objects are named. The forms are Porch's."""

from __future__ import annotations

import functools
import uuid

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
