"""Keeps the cache equal to the indexes in the mirrors, whatever happens to its store."""

from __future__ import annotations

import asyncio
import logging
import secrets
import weakref
from collections.abc import Callable, Iterable, Mapping

from lanai.engine.v1.repository_pb2 import Repository
from lanai.engine.v1.revision_pb2 import Package, PackageRevision
from lanai_cache import keys
from lanai_cache.store import Store, StoreLostError
from lanai_cache.writer import Batch, IndexWriter
from lanai_core.errors import LanaiError, Reason
from lanai_git.pacing import breathe
from lanai_git.registration import Key, Registration, Updates, key_of

# None while a registration has no index.
Snapshot = tuple[list[Package], list[PackageRevision]] | None

_CHUNK_KEYS = 1000
_RESTORES = 3
_HEARTBEAT_SECONDS = 0.5
# shard, token: nothing. Each commit replaces the shard's token, so one that reappears tells of an old backup.
_MARKS = "S"

_log = logging.getLogger(__name__)


class Publisher:
    def __init__(
        self,
        store: Store,
        shard: tuple[int, int],
        registrations: Mapping[Key, Registration],
        snapshot: Callable[[Registration], Snapshot],
        is_ours: Callable[[Repository], bool],
    ) -> None:
        self._store = store
        self._writer = IndexWriter(store, *shard)
        self._registrations = registrations
        self._snapshot = snapshot
        self._is_ours = is_ours
        self._prefix = keys.prefix(_MARKS, str(shard[0]))
        # The marks that the store may hold. The prefix itself is one that stays.
        self._marks: set[str] = set()
        # Counts the epochs that have been joined; 0 until the registrations are loaded.
        self._life = 0
        self._has_readers = False
        # While these counts differ, the store may hold repositories that are no longer registered.
        self._orphans_suspected = self._orphans_removed = 0
        self._committing = asyncio.Lock()
        self._restoring = asyncio.Lock()
        self._locks: weakref.WeakValueDictionary[Key, asyncio.Lock] = weakref.WeakValueDictionary()

    async def flush(self, registration: Registration) -> None:
        """Returns once the cache shows everything that has been committed for a registration."""
        if self._life and self._is_behind(registration):
            try:
                await self._flush(registration)
            except StoreLostError:
                await self.restore()
        elif not self._life and registration.listed:
            raise LanaiError(Reason.CACHE_UNAVAILABLE, "the cache has not been reached yet")

    async def remove(self, repository: Repository) -> None:
        try:
            await self._remove(repository)
        except (StoreLostError, LanaiError):
            self._orphans_suspected += 1
            await self.restore()

    async def restore(self) -> None:
        """Returns once the store holds this shard's whole index. It costs little when nothing is amiss."""
        async with self._restoring:
            for _ in range(_RESTORES):
                try:
                    return await self._restore()
                except StoreLostError:
                    continue
        raise LanaiError(Reason.CACHE_UNAVAILABLE, "the cache keeps being emptied", hint="Try again shortly.")

    async def watch(self) -> None:
        healthy = True
        while True:
            await asyncio.sleep(_HEARTBEAT_SECONDS)
            try:
                await self.restore()
                healthy = True
            except LanaiError as error:
                if healthy:
                    _log.warning("the cache cannot be kept current: %s", error)
                healthy = False

    async def _restore(self) -> None:
        await self._join()
        for registration in [it for it in self._registrations.values() if self._is_behind(it)]:
            await self._flush(registration)
        while (suspected := self._orphans_suspected) != self._orphans_removed:
            for stored in await self._writer.stored_repositories():
                if self._is_ours(stored):
                    await self._remove(stored)
            self._orphans_removed = suspected
        await self._writer.finish()
        self._has_readers = True

    async def _join(self) -> None:
        async with self._committing:
            is_new = await self._writer.begin()
            found = {key for key, _ in await self._store.scan(self._prefix, "", _CHUNK_KEYS, unfinished=True)}
            if not is_new and self._prefix in found and len(found) > 1 and found <= self._marks:
                return
            if found and self._life:
                # Its log would give old positions to new entries, so cursors have to expire.
                await self._store.reset()
                await self._writer.begin()
                found = set()
            self._life += 1
            self._orphans_suspected += 1
            self._marks, self._has_readers = found | {self._prefix}, bool(found)
        await self._commit(Batch({self._prefix: b""}))

    def _is_behind(self, registration: Registration) -> bool:
        stale = registration.changed or registration.backlog or registration.cache_life != self._life
        return registration.listed and bool(stale)

    async def _flush(self, registration: Registration) -> None:
        async with self._locks.setdefault(registration.key, asyncio.Lock()):
            if not self._is_behind(registration):
                return
            life, intact = self._life, registration.cache_life == self._life
            # The snapshot may find the mirror damaged, which the record then has to say.
            snapshot = None if intact else self._snapshot(registration)
            backlog, record = registration.backlog, registration.record()
            # Until this ends well, the store's state is unknown. It also keeps other callers waiting.
            registration.cache_life, registration.backlog, registration.changed = -1, [], False
            if intact:
                await self._send(backlog, record)
            else:
                await self._replace(record, snapshot)
            if registration.cache_life == -1:
                registration.cache_life = life

    async def _replace(self, record: Repository, snapshot: Snapshot) -> None:
        packages, revisions = snapshot or ([], [])
        stored = keys.key(keys.REVISION, record.metadata.namespace, f"{record.metadata.name}.")
        if snapshot and await self._store.scan(stored, "", 1, unfinished=True):
            await self._commit(await self._writer.reconcile(record, packages, revisions, self._has_readers))
            return
        batch = Batch()
        for revision in revisions:
            batch = await self._with_room(batch)
            batch.change_revision(None, revision, log=self._has_readers)
        for package in packages:
            batch = await self._with_room(batch)
            batch.put_package(package)
        batch.put_repository(record)
        await self._commit(batch)

    async def _send(self, backlog: Iterable[Updates], record: Repository) -> None:
        batch = Batch()
        for updates in backlog:
            batch = await self._with_room(batch)
            for sides in updates.revisions:
                old, new = (PackageRevision.FromString(side) if side else None for side in sides)
                batch.change_revision(old, new, log=self._has_readers)
            before, after = updates.package
            if after != before:
                (batch.put_package if after else batch.delete_package)(Package.FromString(after or before))
        batch.put_repository(record)
        await self._commit(batch)

    async def _with_room(self, batch: Batch) -> Batch:
        """Commits a full batch, and begins the next."""
        if len(batch.changes) <= _CHUNK_KEYS:
            return batch
        await self._commit(batch)
        await breathe()
        return Batch()

    async def _remove(self, repository: Repository) -> None:
        key = key_of(repository)
        async with self._locks.setdefault(key, asyncio.Lock()):
            if key not in self._registrations:
                batch = await self._writer.reconcile(repository, [], [])
                batch.delete_repository(repository)
                await self._commit(batch)

    async def _commit(self, batch: Batch) -> None:
        async with self._committing:
            mark = self._prefix + secrets.token_hex(8)
            batch.changes |= dict.fromkeys(self._marks - {self._prefix})
            batch.changes[mark] = b""
            self._marks.add(mark)
            await self._writer.commit(batch)
            self._marks = {self._prefix, mark}
