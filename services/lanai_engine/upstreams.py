"""Finds the registered revisions behind a Git lock."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from lanai.engine.v1.repository_pb2 import Repository
from lanai.engine.v1.revision_pb2 import GitLock, PackageRevision
from lanai_cache.reader import Cache
from lanai_core import names, states
from lanai_core.locks import is_locked_to, locked_package, rank_of
from lanai_engine import permissions


def age(revision: PackageRevision) -> tuple[int, tuple[int, ...], int, str]:
    """Orders a package's tags. Numbers, which approvals give, come after the versions of hand-made tags."""
    status = revision.status
    return (
        revision.spec.revision,
        rank_of(status.self_lock),
        status.published_at.seconds,
        revision.metadata.name,
    )


async def heads(cache: Cache, revisions: Iterable[PackageRevision]) -> list[PackageRevision]:
    """Those that stand for their packages: the latest, else the newest tag, the placeholder or a draft."""
    packages: defaultdict[tuple[str, str, str], list[PackageRevision]] = defaultdict(list)
    for one in revisions:
        packages[one.metadata.namespace, one.spec.repository, one.spec.package_name].append(one)
    found = []
    for place, own in packages.items():
        head = max(own, key=_standing)
        if names.LATEST_LABEL in head.metadata.labels or not any(
            _standing(other) > _standing(head)
            for other in await cache.revisions_of(*place)
            if states.is_published(other)
        ):
            found.append(head)
    return found


def _standing(revision: PackageRevision) -> tuple[bool, bool, tuple[int, tuple[int, ...], int, str]]:
    return states.is_published(revision), not revision.status.placeholder, age(revision)


@dataclass
class Upstream:
    # Every revision of the upstream package; none if it is not registered, or not for this caller to see.
    revisions: list[PackageRevision]
    locked: PackageRevision | None
    lock: GitLock

    def releases(self) -> list[PackageRevision]:
        """Oldest first."""
        tagged = (
            one for one in self.revisions if not one.status.placeholder and rank_of(one.status.self_lock)
        )
        return sorted(tagged, key=age)

    def is_behind(self, other: PackageRevision) -> bool:
        """Two numbers tell, or two versions; otherwise the time of publication does."""
        own = rank_of(self.locked.status.self_lock if self.locked else self.lock)
        theirs = rank_of(other.status.self_lock)
        if own and theirs and (len(own) > 1) == (len(theirs) > 1):
            return theirs > own
        if other.status.self_lock.commit == self.lock.commit:
            return False
        return (
            self.locked is None
            or other.status.published_at.seconds >= self.locked.status.published_at.seconds
        )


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
        return Upstream(revisions, locked, lock)

    async def holders(self, remote: str, path: str) -> list[Repository]:
        """The registrations in this namespace that hold a path, and that the caller may see."""
        return [
            repository
            for repository in await self._cache.repositories_of(remote)
            if repository.metadata.namespace == self._namespace
            and names.relative(repository.spec.git.directory, path) is not None
            and permissions.may_view(self._namespace, repository.metadata.name)
        ]

    async def _revisions(self, remote: str, path: str) -> list[PackageRevision]:
        for repository in await self.holders(remote, path):
            package = names.relative(repository.spec.git.directory, path) or ""
            if found := await self._cache.revisions_of(self._namespace, repository.metadata.name, package):
                return found
        return []
