"""Reads a Git lock, whether Lanai, Porch or kpt wrote it."""

from __future__ import annotations

import re

from lanai.engine.v1.revision_pb2 import GitLock, PackageRevision
from lanai_core import remotes

_UNPUBLISHED = re.compile("^(?:drafts|proposed)/")
_VERSION = re.compile(r"v?([0-9]{1,18}(?:\.[0-9]{1,18}){0,3})")


def locked_package(lock: GitLock) -> tuple[str, str]:
    """The remote of a lock, and the package's path in it.

    Porch leaves the repository's own directory out of `directory`, but its refs have the whole path.
    """
    directory = lock.directory.strip("/")
    in_ref = _UNPUBLISHED.sub("", lock.ref).rpartition("/")[0]
    return remotes.key(lock.repo), in_ref if in_ref.endswith(f"/{directory}") else directory


def version_of(lock: GitLock) -> str:
    return lock.ref.rpartition("/")[2]


def rank_of(lock: GitLock) -> tuple[int, ...]:
    """The numbers of a tag such as `web/v3` or `web/v1.2.0`; none for any other ref."""
    found = None if _UNPUBLISHED.match(lock.ref) else _VERSION.fullmatch(version_of(lock))
    return tuple(map(int, found[1].split("."))) if found else ()


def is_locked_to(lock: GitLock, revision: PackageRevision) -> bool:
    """By commit, or by ref: a draft moves on, and is the same revision once published."""
    own = revision.status.self_lock
    path = locked_package(own)[1]
    if locked_package(lock)[1] != path:
        return False
    if _UNPUBLISHED.match(lock.ref):
        return lock.ref.rpartition("/")[2] == revision.spec.workspace_name
    return lock.commit == own.commit or own.ref in (lock.ref, f"{path}/{lock.ref}")
