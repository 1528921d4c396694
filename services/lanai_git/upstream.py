"""Reads a package from any Git repository, by ref or commit."""

from __future__ import annotations

import asyncio
import contextlib
import copy
import hashlib
import posixpath
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field

from cachetools import LRUCache

from lanai.cache.v1.cache_pb2 import Content
from lanai.engine.v1.repository_pb2 import Credentials
from lanai.engine.v1.revision_pb2 import GitLock
from lanai.git.v1.git_pb2 import FetchUpstreamRequest, FetchUpstreamResponse
from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_git import fetching
from lanai_git.format import commits, layout
from lanai_git.index.view import View
from lanai_git.registration import Registration
from lanai_git.remote import Remote
from lanai_git.storage import contents, refs, trees
from lanai_git.storage.mirror import DamagedError, Mirror, Shelf
from lanai_git.storage.objects import COMMIT, Objects
from lanai_git.wire.dialer import Dialer
from lanai_git.wire.link import Link
from lanai_git.wire.protocol import Advertisement
from lanai_git.wire.transport import CutOffError

_CACHE_BYTES = 16 * limits.MIB
_COMMIT_PREFIX = re.compile("[0-9a-f]{7,40}")


@dataclass
class _Source:
    """An address with credentials, while anyone reads from it."""

    link: Link
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    listings_begun: int = 0
    listed: Advertisement | LanaiError | None = None
    readers: int = 0


class _Wanted:
    def __init__(self, request: FetchUpstreamRequest) -> None:
        self.url = request.source.repo
        self.directory = posixpath.normpath(f"/{request.source.directory.strip('/')}").strip("/")
        self.ref = request.source.ref or "main"
        self.commit = request.commit.lower() or (self.ref.lower() if contents.is_id(self.ref.lower()) else "")

    def resolve(self, find: Callable[[str], str | None]) -> str:
        """The object that is named, or the start of a commit's id."""
        places = (layout.join(self.directory, self.ref), self.ref)
        candidates = [*(prefix + name for name in places for prefix in (layout.TAGS, layout.HEADS)), self.ref]
        found = self.commit or next(filter(None, map(find, candidates)), self.ref)
        if not _COMMIT_PREFIX.fullmatch(found):
            raise self.missing()
        return found

    def locate(self, objects: Objects, prefix: str) -> tuple[str, str]:
        """The commit, and the directory's tree in it."""
        found = objects.starting_with(prefix, None if contents.is_id(prefix) else COMMIT)
        if len(found) != 1 or not (commit := objects.peel(found[0])):
            raise self.missing()
        if not (tree := trees.subtree(objects, commits.read(objects, commit).tree, self.directory)):
            message = f"{self.url} has no directory {self.directory!r} at {self.commit or self.ref}"
            raise LanaiError(Reason.PACKAGE_NOT_FOUND, message)
        return commit, tree

    def missing(self) -> LanaiError:
        return LanaiError(
            Reason.REF_NOT_FOUND, f"{self.url} has no tag, branch or commit {self.commit or self.ref!r}"
        )

    def response(self, commit: str, content: Content) -> FetchUpstreamResponse:
        lock = GitLock(repo=self.url, directory=self.directory, ref=self.ref, commit=commit)
        return FetchUpstreamResponse(content=content, lock=lock)


class Upstreams:
    """A fleet asks for one upstream many times over. Calls that wait together share a look at the refs."""

    def __init__(self, shelf: Shelf, dialer: Dialer) -> None:
        self._shelf = shelf
        self._dialer = dialer
        self._sources: dict[bytes, _Source] = {}
        # The commit and files, by who asked, object and directory.
        self._cache: LRUCache[tuple[object, str, str], tuple[str, bytes]] = LRUCache(
            _CACHE_BYTES, getsizeof=lambda found: len(found[1]) + 400
        )

    async def from_mirror(
        self, remote: Remote, registration: Registration, request: FetchUpstreamRequest
    ) -> FetchUpstreamResponse:
        wanted = _Wanted(request)

        async def read(view: View) -> FetchUpstreamResponse:
            id = wanted.resolve(lambda ref: refs.get(view.objects.db, ref))
            commit, tree = wanted.locate(view.objects, id)
            key = (remote.mirror.life, commit, wanted.directory)
            if found := self._cache.get(key):
                return wanted.response(commit, Content.FromString(found[1]))
            return wanted.response(*self._keep(key, commit, await contents.read(view.objects, tree)))

        if wanted.commit and not registration.error:
            with contextlib.suppress(LanaiError):
                return await remote.read(registration, read)
        await remote.tasks.finish(remote.sync(registration))
        return await remote.read(registration, read)

    async def from_address(
        self, credentials: Credentials, request: FetchUpstreamRequest
    ) -> FetchUpstreamResponse:
        wanted = _Wanted(request)
        who = hashlib.sha256(f"{wanted.url}\0".encode() + credentials.SerializeToString()).digest()
        if (source := self._sources.get(who)) is None:
            source = self._sources[who] = _Source(self._dialer.link(wanted.url, credentials))
        begun = source.listings_begun
        source.readers += 1
        try:
            async with source.lock:
                if not (found := self._cache.get((who, wanted.commit, wanted.directory))):
                    listed = await _listing(source, begun)
                    key = (who, wanted.resolve(listed.refs.get), wanted.directory)
                    if not (found := self._cache.get(key)):
                        return wanted.response(
                            *self._keep(key, *await self._fetch(source.link, listed, wanted, key[1]))
                        )
            return wanted.response(found[0], Content.FromString(found[1]))
        finally:
            source.readers -= 1
            if not source.readers:
                await self._sources.pop(who).link.close()

    async def _fetch(
        self, link: Link, listed: Advertisement, wanted: _Wanted, id: str
    ) -> tuple[str, Content]:
        mirror = Mirror(self._shelf, f"upstream-{secrets.token_hex(8)}")
        try:
            with mirror.writing() as db:
                objects = Objects(mirror, db)
                tips = set(listed.refs.values())
                if contents.is_id(id):
                    # Some servers give out only the commits that their refs name.
                    with contextlib.suppress(*[] if id in tips else [CutOffError]):
                        await fetching.download(mirror, objects, link, listed, [id], shallow=True)
                if not objects.starting_with(id, None):
                    await fetching.download(mirror, objects, link, listed, tips)
                commit, tree = wanted.locate(objects, id)
                return commit, await contents.read(objects, tree)
        except DamagedError as error:
            raise LanaiError(
                Reason.REMOTE_UNREACHABLE, f"{wanted.url} sent an incomplete commit: {error}"
            ) from error
        finally:
            mirror.discard()

    def _keep(self, key: tuple[object, str, str], commit: str, content: Content) -> tuple[str, Content]:
        if content.ByteSize() < _CACHE_BYTES // 2:
            self._cache[key] = commit, content.SerializeToString()
        return commit, content


async def _listing(source: _Source, begun: int) -> Advertisement:
    """Refs that were listed after the caller arrived."""
    if source.listings_begun == begun or source.listed is None:
        source.listings_begun += 1
        source.listed = None
        try:
            source.listed = await source.link.list_refs()
        except LanaiError as error:
            source.listed = error
    if isinstance(source.listed, LanaiError):
        raise copy.copy(source.listed)
    return source.listed
