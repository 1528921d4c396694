"""The registrations of one shard: loads them, adds and removes them, and gives each its remote."""

from __future__ import annotations

import asyncio
import logging
import weakref
from pathlib import Path

from lanai.engine.v1.repository_pb2 import Credentials, Repository, RepositoryStatus
from lanai.git.v1.git_pb2 import PutRepositoryRequest
from lanai_cache.store import Store
from lanai_core import remotes
from lanai_core.errors import LanaiError, Reason
from lanai_git import registration as stored
from lanai_git.background import Tasks
from lanai_git.format import times
from lanai_git.index.view import View
from lanai_git.pacing import breathe
from lanai_git.publisher import Publisher, Snapshot
from lanai_git.registration import Key, Registration, key_of
from lanai_git.remote import Remote, check_branch, mirror_name
from lanai_git.schedule import Schedule
from lanai_git.storage.drafts import Drafts
from lanai_git.storage.mirror import Mirror, Shelf
from lanai_git.wire.dialer import Dialer
from lanai_git.write.first_commit import create_branch
from lanai_git.write.writer import Writer
from lanai_registry import Registry

# How long a start waits for repositories whose mirror is gone, and a stop for pushes under way.
_PATIENCE_SECONDS = 5
# The first syncs after a start follow each other at this distance.
_STAGGER_SECONDS = 0.03
_TURNS_PER_HOST = 32

_log = logging.getLogger(__name__)


class Repositories:
    def __init__(
        self,
        store: Store,
        registry: Registry,
        directory: Path,
        sync_seconds: float,
        shard: tuple[int, int],
        drafts: Path | None,
    ) -> None:
        self._drafts = drafts if shard[1] == 1 else None
        self._registry = registry
        self._shard = shard
        self._listed: dict[Key, Registration] = {}
        self._remotes: dict[Registration, Remote] = {}
        self._writers: dict[str, Writer] = {}
        self._names: weakref.WeakValueDictionary[Key, asyncio.Lock] = weakref.WeakValueDictionary()
        self._hosts: weakref.WeakValueDictionary[str, asyncio.Semaphore] = weakref.WeakValueDictionary()
        self._watch = Tasks()
        self.tasks = Tasks()
        self.shelf = Shelf(directory / f"mirrors-{shard[0]}")
        self.dialer = Dialer()
        self.publisher = Publisher(store, shard, self._listed, self._snapshot, self._is_ours)
        self.schedule = Schedule(sync_seconds, self._sync_in_background)

    async def start(self) -> None:
        self.shelf.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name, document in (await self._registry.load(stored.KIND)).items():
            await breathe()
            self._load(name, document)
        for file in self.shelf.directory.iterdir():
            if file.name.partition(".")[0] not in self._writers:
                file.unlink()
        for registration in self._listed.values():
            await breathe()
            registration.summary = self._remotes[registration].peek(registration, View.summary)
        await self._fetch_lost_mirrors()
        try:
            await self.publisher.restore()
        except LanaiError as error:
            _log.warning("starting without the cache: %s", error)
        self._watch.spawn(self.publisher.watch())
        for place, registration in enumerate(self._listed.values()):
            if not registration.syncs_begun:
                self.schedule.soon(registration, place * _STAGGER_SECONDS)

    async def stop(self) -> None:
        await self.schedule.stop()
        await self._watch.stop(0)
        await self.tasks.stop(_PATIENCE_SECONDS)
        for registration, remote in self._remotes.items():
            await registration.link.close()
            remote.mirror.close()
        await self.dialer.close()

    def find(self, namespace: str, name: str) -> Registration | None:
        return self._listed.get((namespace, name))

    def get(self, namespace: str, name: str) -> tuple[Registration, Remote]:
        if (registration := self.find(namespace, name)) is None:
            message = f"repository {name!r} is not registered in namespace {namespace!r}"
            raise LanaiError(
                Reason.REPOSITORY_NOT_FOUND, message, name, hint="List the repositories, or register it."
            )
        return registration, self._remotes[registration]

    def writer(self, remote: Remote) -> Writer:
        return self._writers[remote.mirror.name]

    async def put(self, request: PutRepositoryRequest, must_exist: bool) -> Repository:
        repository = Repository(metadata=request.repository.metadata, spec=request.repository.spec)
        repository.metadata.uid = repository.metadata.resource_version = ""
        key = key_of(repository)
        async with self._names.setdefault(key, asyncio.Lock()):
            current = self.get(*key)[0] if must_exist else self._listed.get(key)
            credentials = current.credentials if current else Credentials()
            if request.HasField("credentials"):
                credentials = stored.rotated(credentials, request.credentials)
            created = (
                current.repository.metadata.creation_timestamp.ToMicroseconds() if current else times.now()
            )
            repository.metadata.creation_timestamp.FromMicroseconds(created)
            if current:
                _check_same(current, repository, whole_spec=not must_exist)
            new = self._registration(repository, credentials)
            try:
                if current or request.validate_only:
                    await _try_out(new, request.validate_only)
                if request.validate_only:
                    return new.record()
                return await (self._replace(current, new) if current else self._add(new))
            finally:
                if not new.listed:
                    await new.link.close()

    async def remove(self, key: Key) -> None:
        async with self._names.setdefault(key, asyncio.Lock()):
            registration, _ = self.get(*key)
            await self._registry.delete(stored.KIND, stored.document_name(key))
            del self._listed[key]
            registration.listed = False
            self.schedule.plan(registration)
            self._detach(registration)
            await self.publisher.remove(registration.record())

    async def sync(self, registration: Registration, remote: Remote) -> Repository:
        try:
            await remote.sync(registration)
        finally:
            self.schedule.plan(registration)
        await self.publisher.flush(registration)
        return registration.record()

    async def _add(self, new: Registration) -> Repository:
        remote = self._attach(new)
        # Until its own credentials have worked, it is shown nothing of what others fetch.
        new.error = LanaiError(Reason.REMOTE_UNREACHABLE, "it has not been synced yet")
        try:
            try:
                await remote.sync(new)
            except LanaiError as error:
                if error.reason is not Reason.BRANCH_MISSING or not new.git.create_branch:
                    raise
                await create_branch(new)
                await remote.sync(new)
            await self._claim(new)
        except BaseException:
            self._detach(new)
            raise
        self._listed[new.key], new.listed = new, True
        self.schedule.plan(new)
        await self.publisher.flush(new)
        return new.record()

    async def _replace(self, current: Registration, new: Registration) -> Repository:
        await self._save(new)
        remote = self._remotes[current]
        async with remote.lock:
            current.repository, current.credentials = new.repository, new.credentials
            # The old link is closed with `new`.
            current.link, new.link = new.link, current.link
            remote.forget(current)
        return await self.sync(current, remote)

    async def _claim(self, new: Registration) -> None:
        """The registry settles which shard gets a name."""
        name, document = stored.document_name(new.key), stored.dump(new.repository, new.credentials)
        if (holder := await self._registry.add(stored.KIND, name, document)) != document:
            if self._is_another_shards(name, holder):
                raise _exists(new.name)
            await self._save(new)

    async def _save(self, registration: Registration) -> None:
        document = stored.dump(registration.repository, registration.credentials)
        await self._registry.put(stored.KIND, stored.document_name(registration.key), document)

    def _load(self, name: str, document: bytes) -> None:
        try:
            registration = self._registration(*stored.load(name, document))
            if self._is_ours(registration.repository):
                self._attach(registration)
                self._listed[registration.key], registration.listed = registration, True
        except LanaiError as error:
            _log.error("a repository is left out: %s", error)

    async def _fetch_lost_mirrors(self) -> None:
        if lost := [registration for registration in self._listed.values() if registration.summary is None]:
            fetches = [self._watch.spawn(self._sync_in_background(registration)) for registration in lost]
            await asyncio.wait(fetches, timeout=_PATIENCE_SECONDS)

    def _registration(self, repository: Repository, credentials: Credentials) -> Registration:
        if repository.spec.drafts and not self._drafts:
            message = "local drafts need one Git adapter with a lasting disk, as `lanai serve` has"
            hint = "Keep the drafts on the remote."
            raise LanaiError(
                Reason.INVALID_REQUEST, message, repository.metadata.name, "spec.drafts", hint=hint
            )
        return Registration(repository, credentials, self.dialer.link(repository.spec.git.repo, credentials))

    def _attach(self, registration: Registration) -> Remote:
        name = mirror_name(registration)
        if name not in self._writers:
            origin = remotes.parse(registration.git.repo).origin
            host = self._hosts.setdefault(origin, asyncio.Semaphore(_TURNS_PER_HOST))
            drafts = (
                Drafts(self._drafts / f"{name}.db") if self._drafts and registration.keeps_drafts else None
            )
            mirror = Mirror(self.shelf, name, drafts.close if drafts else None)
            self._writers[name] = Writer(
                Remote(mirror, drafts, host, self.publisher, self.tasks, self.schedule.soon)
            )
        remote = self._remotes[registration] = self._writers[name].remote
        remote.registrations[registration.key] = registration
        return remote

    def _detach(self, registration: Registration) -> None:
        remote = self._remotes.pop(registration)
        del remote.registrations[registration.key]

        async def tidy() -> None:
            async with remote.lock:
                await registration.link.close()
                writer = self._writers.get(remote.mirror.name)
                if writer and writer.remote is remote:
                    remote.drop_unregistered()
                    if not remote.registrations:
                        del self._writers[remote.mirror.name]

        self.tasks.spawn(tidy())

    async def _sync_in_background(self, registration: Registration) -> None:
        if remote := self._remotes.get(registration):
            await remote.sync(registration, tidy=True)

    def _snapshot(self, registration: Registration) -> Snapshot:
        return self._remotes[registration].peek(registration, View.snapshot)

    def _is_another_shards(self, name: str, document: bytes) -> bool:
        try:
            return not self._is_ours(stored.load(name, document)[0])
        except LanaiError:
            # It is damaged, so every shard has left it out.
            return False

    def _is_ours(self, repository: Repository) -> bool:
        shard, shards = self._shard
        return remotes.shard(repository.spec.git.repo, shards) == shard


def _check_same(current: Registration, repository: Repository, whole_spec: bool) -> None:
    old, new = current.repository.spec, repository.spec
    places = [(spec.git.repo, spec.git.branch, spec.git.directory, spec.drafts) for spec in (old, new)]
    if old != new if whole_spec else places[0] != places[1]:
        raise _exists(current.name)


def _exists(name: str) -> LanaiError:
    message = f"repository {name!r} is already registered, with other settings"
    return LanaiError(Reason.REPOSITORY_EXISTS, message, name, hint="Choose another name, or update it.")


async def _try_out(registration: Registration, dry_run: bool) -> None:
    """Fails as a sync would, and leaves the mirror alone."""
    listed = await registration.link.list_refs()
    if registration.branch_ref in listed.refs or not registration.git.create_branch:
        check_branch(registration, listed)
    elif dry_run:
        await registration.link.check_writable()
    else:
        await create_branch(registration)
    registration.summary = RepositoryStatus(commit=listed.refs.get(registration.branch_ref))
