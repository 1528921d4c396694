"""The Git adapter's side of the cache."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, field

from lanai.cache.v1.cache_pb2 import LogEntry
from lanai.engine.v1 import review_pb2
from lanai.engine.v1.repository_pb2 import Repository
from lanai.engine.v1.revision_pb2 import Package, PackageRevision
from lanai_cache import keys
from lanai_cache.store import Store
from lanai_core import names, remotes

_SCAN = 2000


@dataclass
class Batch:
    """Index changes and their log entries, to be committed together."""

    changes: dict[str, bytes | None] = field(default_factory=dict)
    entries: list[bytes] = field(default_factory=list)

    def put_repository(self, repository: Repository) -> None:
        record, unreachable, remote = _repository_keys(repository)
        down = any(c.type == "Ready" and c.status == "False" for c in repository.status.conditions)
        self.changes |= {
            record: repository.SerializeToString(),
            unreachable: b"" if down else None,
            remote: b"",
        }

    def delete_repository(self, repository: Repository) -> None:
        self.changes |= dict.fromkeys(_repository_keys(repository))

    def put_package(self, package: Package) -> None:
        record, path = _package_keys(package)
        self.changes |= {record: package.SerializeToString(), path: package.spec.package_name.encode()}

    def delete_package(self, package: Package) -> None:
        self.changes |= dict.fromkeys(_package_keys(package))

    def change_revision(
        self, old: PackageRevision | None, new: PackageRevision | None, log: bool = True
    ) -> None:
        """Adds, modifies or deletes a revision. Watchers hear of it in the order of these calls."""
        if old == new:
            return
        if old is not None:
            self.changes |= dict.fromkeys([_revision_key(old), *keys.secondary(old)])
        if new is not None:
            self.changes[_revision_key(new)] = new.SerializeToString()
            self.changes |= dict.fromkeys(keys.secondary(new), b"")
        if not log:
            return
        if new is None:
            entry = LogEntry(type=review_pb2.CHANGE_TYPE_DELETED, revision=old)
        else:
            kind = review_pb2.CHANGE_TYPE_ADDED if old is None else review_pb2.CHANGE_TYPE_MODIFIED
            entry = LogEntry(type=kind, revision=new, previous=old)
        self.entries.append(entry.SerializeToString())


class IndexWriter:
    """Writes in one epoch. After StoreLostError, `begin` again and write everything anew."""

    def __init__(self, store: Store, shard: int = 0, shards: int = 1) -> None:
        self._store = store
        self._shard = (shard, shards)
        self._epoch = ""

    async def begin(self) -> bool:
        """Joins the store's epoch, and says whether it is another than before."""
        previous, self._epoch = self._epoch, await self._store.begin()
        return previous != self._epoch

    async def finish(self) -> None:
        """Opens the index to readers, once every shard has written its repositories."""
        await self._store.finish(self._epoch, *self._shard)

    async def commit(self, batch: Batch) -> None:
        await self._store.commit(self._epoch, batch.changes, batch.entries)

    async def stored_repositories(self) -> list[Repository]:
        return [Repository.FromString(value) async for value in self._values(keys.prefix(keys.REPOSITORY))]

    async def reconcile(
        self,
        repository: Repository,
        packages: Iterable[Package],
        revisions: Iterable[PackageRevision],
        log: bool = True,
    ) -> Batch:
        """The batch that turns whatever the store has of a repository into this.

        For after a restart or a failed commit, when the store's state is unknown. With no packages and
        revisions, followed by `delete_repository`, it removes the repository.
        """
        namespace, name = repository.metadata.namespace, repository.metadata.name
        batch = Batch()
        batch.put_repository(repository)
        async for value in self._values(keys.prefix(keys.PACKAGE, namespace, name)):
            batch.delete_package(Package.FromString(value))
        for package in packages:
            batch.put_package(package)
        wanted = {revision.metadata.name: revision for revision in revisions}
        async for value in self._values(keys.key(keys.REVISION, namespace, f"{name}.")):
            old = PackageRevision.FromString(value)
            batch.change_revision(old, wanted.pop(old.metadata.name, None), log)
        for revision in wanted.values():
            batch.change_revision(None, revision, log)
        return batch

    async def _values(self, prefix: str) -> AsyncIterator[bytes]:
        after = ""
        while rows := await self._store.scan(prefix, after, _SCAN, unfinished=True):
            for _, value in rows:
                yield value
            after = rows[-1][0]


def _repository_keys(repository: Repository) -> tuple[str, str, str]:
    identity = repository.metadata.namespace, repository.metadata.name
    remote = keys.key(keys.REMOTE, remotes.key(repository.spec.git.repo), *identity)
    return keys.key(keys.REPOSITORY, *identity), keys.key(keys.UNREACHABLE, *identity), remote


def _package_keys(package: Package) -> tuple[str, str]:
    namespace, spec = package.metadata.namespace, package.spec
    name = names.package_name(spec.repository, spec.package_name)
    record = keys.key(keys.PACKAGE, namespace, spec.repository, spec.package_name)
    return record, keys.key(keys.PACKAGE_PATH, namespace, name)


def _revision_key(revision: PackageRevision) -> str:
    return keys.key(keys.REVISION, revision.metadata.namespace, revision.metadata.name)
