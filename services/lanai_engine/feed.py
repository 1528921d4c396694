"""Reads the change log once for all the watchers of this process."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator

from lanai.cache.v1.cache_pb2 import LogEntry
from lanai_cache.reader import Cache
from lanai_cache.store import Position
from lanai_core.errors import LanaiError, Reason

_BATCH = 500
_POLL_SECONDS = 2.0
# A watcher this far behind is let go, and catches up from the log by itself.
_BACKLOG = 1000

Topic = tuple[str, str]


class _Subscription:
    def __init__(self) -> None:
        self.entries: deque[tuple[Position, LogEntry]] = deque()
        self.stirred = asyncio.Event()
        self.dropped = False


class Feed:
    def __init__(self, cache: Cache, idle_seconds: float = 15.0) -> None:
        self._cache = cache
        self._idle_seconds = idle_seconds
        self._topics: dict[Topic, set[_Subscription]] = {}
        self._pump: asyncio.Task[None] | None = None
        self._position = Position("", 0)

    async def replay(self, after: Position, until: Position) -> AsyncIterator[tuple[Position, LogEntry]]:
        """The entries between two positions, straight from the log."""
        while True:
            count = min(_BATCH, max(until.number - after.number, 1))
            entries = await self._cache.store.read_log(after, count, 0)
            if entries is None or after.epoch != until.epoch:
                message = "the change log no longer reaches back to this cursor"
                raise LanaiError(
                    Reason.CURSOR_EXPIRED, message, field="cursor", hint="Watch again without a cursor."
                )
            if after.number >= until.number:
                return
            for entry in entries:
                after = Position(after.epoch, after.number + 1)
                yield after, LogEntry.FromString(entry)

    async def follow(self, after: Position, topic: Topic) -> AsyncGenerator[tuple[Position, LogEntry | None]]:
        """At least the entries of a namespace and repository, either of which may be empty for all.

        None stands for a quiet spell. Entries are shared, and must not be changed.
        """
        while True:
            head = await self._cache.head()
            subscription = self._subscribe(topic, head)
            try:
                # Whatever the pump has passed is in the log; all the rest comes by the subscription.
                passed = self._position if self._position.epoch == head.epoch else head
                async for after, entry in self.replay(after, passed):  # noqa: B020
                    yield after, entry
                while subscription.entries or not subscription.dropped:
                    if subscription.entries:
                        position, entry = subscription.entries.popleft()
                        if position.number > after.number:
                            yield (after := position), entry
                    elif await self._idle(subscription):
                        yield (after := max(after, self._position)), None
            finally:
                self._unsubscribe(topic, subscription)

    async def _idle(self, subscription: _Subscription) -> bool:
        subscription.stirred.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._idle_seconds):
                await subscription.stirred.wait()
        return not subscription.stirred.is_set()

    def _subscribe(self, topic: Topic, head: Position) -> _Subscription:
        if self._pump is not None and self._position.epoch != head.epoch:
            self._stop()
        if self._pump is None:
            self._position = head
            self._pump = asyncio.create_task(self._run(), context=contextvars.Context())
        subscription = _Subscription()
        self._topics.setdefault(topic, set()).add(subscription)
        return subscription

    def _unsubscribe(self, topic: Topic, subscription: _Subscription) -> None:
        subscription.dropped = True
        subscription.stirred.set()
        if subscription in (subscribers := self._topics.get(topic, set())):
            subscribers.remove(subscription)
            if not subscribers:
                del self._topics[topic]
            if not self._topics:
                self._stop()

    def _stop(self) -> None:
        """Lets every watcher go. Each then learns from the log itself whether it can go on."""
        pump, topics, self._pump, self._topics = self._pump, self._topics, None, {}
        for topic, subscribers in topics.items():
            for subscription in subscribers:
                self._unsubscribe(topic, subscription)
        if pump is not None:
            pump.cancel()

    async def _run(self) -> None:
        read = self._cache.store.read_log
        with contextlib.suppress(LanaiError):
            while (entries := await read(self._position, _BATCH, _POLL_SECONDS)) is not None:
                for entry in entries:
                    self._position = Position(self._position.epoch, self._position.number + 1)
                    self._deliver(LogEntry.FromString(entry))
                    if self._pump is None:
                        return
                await asyncio.sleep(0)
        self._stop()

    def _deliver(self, entry: LogEntry) -> None:
        namespace, repository = entry.revision.metadata.namespace, entry.revision.spec.repository
        for topic in (namespace, repository), (namespace, ""), ("", repository), ("", ""):
            for subscription in list(self._topics.get(topic, ())):
                if len(subscription.entries) < _BACKLOG:
                    subscription.entries.append((self._position, entry))
                    subscription.stirred.set()
                else:
                    self._unsubscribe(topic, subscription)
