"""Finds the registered revisions behind a Git lock."""

from __future__ import annotations

from dataclasses import dataclass

from lanai.engine.v1.repository_pb2 import Repository
from lanai.engine.v1.revision_pb2 import GitLock, PackageRevision
from lanai_cache.reader import Cache
from lanai_core import names
from lanai_core.locks import is_locked_to, locked_number, locked_package
from lanai_engine import permissions


@dataclass
class Upstream:
    # Every revision of the upstream package; none if it is not registered, or not for this caller to see.
    revisions: list[PackageRevision]
    locked: PackageRevision | None
    number: int

    def numbered(self) -> list[PackageRevision]:
        return sorted(
            (one for one in self.revisions if one.spec.revision > 0), key=lambda one: one.spec.revision
        )

    def is_behind(self, other: PackageRevision) -> bool:
        """Numbers tell where both have one; otherwise the time of publication does."""
        if self.number > 0 and other.spec.revision > 0:
            return other.spec.revision > self.number
        if self.locked is None:
            return True
        newer = other.status.published_at.seconds >= self.locked.status.published_at.seconds
        return newer and other.status.self_lock.commit != self.locked.status.self_lock.commit


class Upstreams:
    """Remembers what it has read, so it serves one call."""

    def __init__(self, cache: Cache, namespace: str) -> None:
        self._cache = cache
        self._namespace = namespace
        self._packages: dict[tuple[str, str], list[PackageRevision]] = {}

    async def of(self, lock: GitLock) -> Upstream:
        place = locked_package(lock)
        if place not in self._packages:
            self._packages[place] = await self._revisions(*place) if lock.repo else []
        revisions = self._packages[place]
        # Several refs can share the lock's commit. The one that it names is the best.
        locked = max(
            (revision for revision in revisions if is_locked_to(lock, revision)),
            key=lambda one: (one.status.self_lock.ref.endswith(lock.ref), not one.status.placeholder),
            default=None,
        )
        return Upstream(revisions, locked, locked.spec.revision if locked else locked_number(lock))

    async def holders(self, remote: str, path: str) -> list[Repository]:
        """The registrations in this namespace that hold a path, and that the caller may see."""
        return [
            repository
            for repository in await self._cache.repositories_of(remote)
            if repository.metadata.namespace == self._namespace
            and repository.spec.git.directory in (*names.ancestors(path), path)
            and permissions.may_view(self._namespace, repository.metadata.name)
        ]

    async def _revisions(self, remote: str, path: str) -> list[PackageRevision]:
        for repository in await self.holders(remote, path):
            package = path.removeprefix(repository.spec.git.directory).lstrip("/")
            if found := await self._cache.revisions_of(self._namespace, repository.metadata.name, package):
                return found
        return []
