"""One Git repository: its mirror, the registrations that share it, and the lock that orders its changes."""

from __future__ import annotations

import asyncio
import contextlib
import copy
import hashlib
import logging
import os.path
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import TypeVar

from lanai_core import remotes
from lanai_core.errors import LanaiError, Reason
from lanai_git import fetching
from lanai_git.background import Tasks
from lanai_git.format import layout, times
from lanai_git.index import view as views
from lanai_git.index.indexing import Indexing
from lanai_git.index.view import View
from lanai_git.publisher import Publisher
from lanai_git.registration import Key, Registration
from lanai_git.storage import refs
from lanai_git.storage.drafts import Drafts
from lanai_git.storage.mirror import DamagedError, Mirror
from lanai_git.storage.objects import Objects
from lanai_git.wire.protocol import Advertisement
from lanai_git.wire.transport import CutOffError
from lanai_git.write import local

T = TypeVar("T")

_log = logging.getLogger(__name__)


def mirror_name(registration: Registration) -> str:
    """It also names the file of local drafts, so it must never change."""
    url = registration.git.repo
    remote = remotes.parse(url)
    if remote.scheme == "file":
        # On a disk, `a` and `a.git` are two repositories.
        key = os.path.realpath(remote.path)
    else:
        # Over SSH, a path may be relative to the user's home.
        key = (
            f"{remote.key} {url.rpartition('@')[0].removeprefix('ssh://') if remote.scheme == 'ssh' else ''}"
        )
    if registration.keeps_drafts:
        # No other registration may see them.
        key = "\0".join((key, registration.namespace, registration.branch, registration.directory))
    return hashlib.sha256(key.encode()).hexdigest()[:32]


def check_branch(registration: Registration, listed: Advertisement) -> None:
    if registration.branch_ref not in listed.refs:
        message = f"the branch {registration.branch!r} does not exist in {registration.git.repo}"
        hint = "Name another branch, or register with create-branch."
        raise LanaiError(Reason.BRANCH_MISSING, message, registration.name, "spec.git.branch", hint=hint)


class Remote:
    def __init__(
        self,
        mirror: Mirror,
        drafts: Drafts | None,
        host: asyncio.Semaphore,
        publisher: Publisher,
        tasks: Tasks,
        sync_soon: Callable[[Registration], None],
    ) -> None:
        self.mirror = mirror
        self.drafts = drafts
        self.publisher = publisher
        self.tasks = tasks
        self.sync_soon = sync_soon
        self.registrations: dict[Key, Registration] = {}
        self.lock = asyncio.Lock()
        self._host = host
        # A push of ours may have landed without the mirror's knowing: there was no answer, or a restart.
        self.unsure = True
        # Git lists refs one by one, so a listing with new notes may lack the rest of their push.
        self.may_be_torn = False
        self._grown = False
        # For each registration whose index is current, a hash of the refs as the remote listed them.
        self._current: dict[Registration, bytes] = {}

    @property
    def has_doubtful_drafts(self) -> bool:
        """A local draft may have been published, and no lease would tell a change to it so."""
        return self.unsure and self.drafts is not None

    @contextlib.contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction of the mirror, and one of the local drafts."""
        with (
            self.mirror.writing() as db,
            self.drafts.transaction() if self.drafts else contextlib.nullcontext(),
        ):
            yield db

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """The lock, and one of the host's places. Those bound the open files, and spare the host."""
        async with self.lock, self._host:
            yield

    async def sync(self, registration: Registration, tidy: bool = False) -> None:
        """Returns after a sync that began after this call. Callers that wait together share one."""
        begun = registration.syncs_begun
        async with self.turn():
            if registration.syncs_begun == begun:
                await self.sync_locked(registration, tidy)
            elif registration.error:
                raise copy.copy(registration.error)

    async def sync_locked(self, registration: Registration, tidy: bool = False) -> None:
        registration.syncs_begun += 1
        try:
            await self._fetch_or_rebuild(registration, tidy)
        except LanaiError as error:
            if registration.error is None and registration.listed:
                _log.warning("repository %s/%s cannot be synced: %s", *registration.key, error)
            registration.error = copy.copy(error)
            raise
        except BaseException:
            registration.syncs_begun -= 1
            raise
        else:
            registration.error, registration.synced_at, self.unsure = None, times.now(), False
        finally:
            registration.changed = True
            await self._publish()

    async def commit(self, indexing: Indexing) -> None:
        """Ends a transaction whose refs are the remote's."""
        await indexing.finish(self.registrations.values())
        if indexing.stale:
            self._current.clear()
            self._grown = True
        indexing.commit()
        await self._publish()

    async def read(self, registration: Registration, reader: Callable[[View], Awaitable[T]]) -> T:
        """Reads what has been committed. A mirror that is damaged or gone is fetched anew first."""
        life = self.mirror.life
        try:
            return await self._read(registration, reader)
        except DamagedError as error:
            if registration.summary is not None:
                self.discard(life, error)
        await self.tasks.finish(self.sync(registration))
        life = self.mirror.life
        try:
            return await self._read(registration, reader)
        except DamagedError as error:
            raise self.discard(life, error) from error

    def peek(self, registration: Registration, reader: Callable[[View], T]) -> T | None:
        """Like `read`, but it never waits for the remote."""
        try:
            with self.mirror.reading() as db:
                if view := views.find(Objects(self.mirror, db), registration):
                    return reader(view)
        except DamagedError as error:
            self.discard(self.mirror.life, error)
        registration.summary = None
        self.forget(registration)
        self.sync_soon(registration)
        return None

    def forget(self, registration: Registration) -> None:
        """The next sync looks at the index again, whatever the remote lists."""
        self._current.pop(registration, None)

    def discard(self, life: int, damage: DamagedError) -> LanaiError:
        """Drops the mirror in which damage was found, unless that one is gone already."""
        if life == self.mirror.life:
            _log.warning("the mirror %s is damaged, and will be fetched anew: %s", self.mirror.path, damage)
            self.mirror.discard()
            self._current.clear()
            for registration in self.registrations.values():
                registration.summary = None
                self.sync_soon(registration)
        # The next call fetches it once more, so this is for the caller to retry.
        message = f"the repository cannot be read, even when fetched anew: {damage}"
        return LanaiError(Reason.CACHE_UNAVAILABLE, message, hint="Try again, and check the server's disk.")

    def drop_unregistered(self) -> None:
        """Call it with the lock held."""
        if not self.registrations:
            self.mirror.discard()
            return
        self._current.clear()
        with contextlib.suppress(DamagedError), self.mirror.writing() as db:
            views.drop_all_but(db, list(self.registrations.values()))
            self.mirror.commit(db)

    async def _read(self, registration: Registration, reader: Callable[[View], Awaitable[T]]) -> T:
        with self.mirror.reading() as db:
            if (view := views.find(Objects(self.mirror, db), registration)) is None:
                raise DamagedError("the index is missing")
            return await reader(view)

    async def _fetch_or_rebuild(self, registration: Registration, tidy: bool) -> None:
        # Each kind of failure has a second try of its own.
        was_damaged = was_cut_off = False
        while True:
            life = self.mirror.life
            try:
                return await self._fetch(registration, tidy)
            except DamagedError as error:
                failure = self.discard(life, error)
                if was_damaged:
                    raise failure from error
                was_damaged = True
            except CutOffError:
                # A ref that was listed may have been deleted before it was asked for.
                if was_cut_off:
                    raise
                was_cut_off = True

    async def _fetch(self, registration: Registration, tidy: bool) -> None:
        listed = await registration.link.list_refs()
        digest = hashlib.sha256(listed.raw).digest()
        if self._current.get(registration) == digest and not (tidy and self._grown):
            self.may_be_torn = False
            return
        check_branch(registration, listed)
        with self.writing() as db:
            if tidy:
                views.drop_all_but(db, list(self.registrations.values()))
            are_notes_new = refs.get(db, layout.NOTES) != listed.refs.get(layout.NOTES, "")
            repack = tidy and fetching.is_bloated(db)
            self._grown &= not tidy
            indexing = await fetching.update(self.mirror, db, registration.link, listed, repack)
            view = await indexing.view(registration)
            if self.drafts:
                await local.reconcile(indexing, self.drafts, view)
            await self.commit(indexing)
        self._current[registration], self.may_be_torn = digest, are_notes_new

    async def _publish(self) -> None:
        for registration in list(self.registrations.values()):
            # The publisher repairs a failure by itself, and a write asks again before it is acknowledged.
            with contextlib.suppress(LanaiError):
                await self.publisher.flush(registration)
