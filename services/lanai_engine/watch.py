"""Turns the change log into one caller's stream of events."""

from __future__ import annotations

import time
from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import cached_property

from lanai.cache.v1.cache_pb2 import LogEntry
from lanai.engine.v1.review_pb2 import CHANGE_TYPE_ADDED, CHANGE_TYPE_DELETED, CHANGE_TYPE_MODIFIED
from lanai.engine.v1.revision_calls_pb2 import WatchEvent, WatchPackageRevisionsRequest
from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai_access import caller
from lanai_cache.store import Position
from lanai_engine.backends import Calls
from lanai_engine.feed import Feed
from lanai_engine.paging import cursor_of, position_of
from lanai_engine.query import Query
from lanai_rpc import context

_RECHECK_SECONDS = 1.0
_BOOKMARK_SECONDS = 15.0


class WatchCalls(Calls):
    @cached_property
    def _feed(self) -> Feed:
        return Feed(self.backends.cache, _BOOKMARK_SECONDS)

    async def WatchPackageRevisions(self, request: WatchPackageRevisionsRequest) -> AsyncIterator[WatchEvent]:
        query = Query(request.namespace, request.selector)
        if request.cursor:
            start = position_of(request.cursor)
            # An expired cursor must fail before the stream has said anything.
            async for _ in self._feed.replay(start, start):
                pass
        else:
            start, revisions = await self._snapshot(query)
            for revision in revisions:
                yield WatchEvent(type=CHANGE_TYPE_ADDED, package_revision=revision)
            del revisions
        yield WatchEvent(cursor=cursor_of(start), initial_events_end=True)

        checked = sent = time.monotonic()
        async with aclosing(self._feed.follow(start, (query.namespace, query.repository))) as entries:
            async for position, entry in entries:
                if (now := time.monotonic()) - checked > _RECHECK_SECONDS:
                    caller.current.set(await self.backends.access.authenticate(context.incoming.get()))
                    query.authorise()
                    checked = now
                event = _event(query, entry) if entry is not None else WatchEvent()
                if event.type or entry is None or now - sent > _BOOKMARK_SECONDS:
                    event.cursor, sent = cursor_of(position), now
                    yield event

    async def _snapshot(self, query: Query) -> tuple[Position, list[PackageRevision]]:
        """The matches at exactly one position: a scan, corrected by what changed while it ran."""
        cache = self.backends.cache
        began = await cache.head()
        found = {_identity(revision): revision async for revision in query.revisions(cache)}
        ended = await cache.head()
        async for _, entry in self._feed.replay(began, ended):
            found.pop(_identity(entry.revision), None)
            if entry.type != CHANGE_TYPE_DELETED and query.matches(entry.revision):
                found[_identity(entry.revision)] = entry.revision
        return ended, list(found.values())


def _identity(revision: PackageRevision) -> tuple[str, str]:
    return revision.metadata.namespace, revision.metadata.name


def _event(query: Query, entry: LogEntry) -> WatchEvent:
    """A bookmark, if the entry is nothing to this watcher."""
    matches = query.matches(entry.revision)
    if entry.type == CHANGE_TYPE_MODIFIED and matches != query.matches(entry.previous):
        return WatchEvent(
            type=CHANGE_TYPE_ADDED if matches else CHANGE_TYPE_DELETED, package_revision=entry.revision
        )
    return WatchEvent(type=entry.type, package_revision=entry.revision) if matches else WatchEvent()
