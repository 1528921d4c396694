"""A work queue: each key is worked on by one worker at a time, and failures come back later and later."""

from __future__ import annotations

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable

from prometheus_client import Counter, Gauge

from lanai_core.errors import LanaiError
from lanai_kube.client import KubeError
from lanai_kube.kinds import Object
from lanai_kube.mirror import Key

log = logging.getLogger(__name__)

_FIRST_PAUSE = 0.25
_INTENT = ("uid", "generation", "labels", "annotations", "finalizers", "deletionTimestamp")

_DEPTH = Gauge("lanai_controller_queue_depth", "Keys that wait for a worker", ["queue"])
_PASSES = Counter("lanai_controller_reconciles", "Passes over a key", ["queue", "result"])


class WorkQueue:
    """`work` may return the seconds after which it wants the key again."""

    def __init__(
        self,
        name: str,
        work: Callable[[Key], Awaitable[float | None]],
        workers: int,
        longest_pause: float = 300,
    ) -> None:
        self._name, self._work, self._workers, self._longest_pause = name, work, workers, longest_pause
        self._ready: asyncio.Queue[Key] = asyncio.Queue()
        self._due: set[Key] = set()
        self._active: set[Key] = set()
        self._timers: dict[Key, asyncio.TimerHandle] = {}
        self._pauses: dict[Key, float] = {}
        self._intents: dict[Key, list[object]] = {}
        _DEPTH.labels(name).set_function(self._ready.qsize)

    def add(self, key: Key) -> None:
        if timer := self._timers.pop(key, None):
            timer.cancel()
        if key not in self._due:
            self._due.add(key)
            if key not in self._active:
                self._ready.put_nowait(key)

    def add_changed(self, key: Key, resource: Object | None) -> None:
        """The status that reports a failure must not cut the pause short. An edit starts afresh."""
        before = self._intents.pop(key, None)
        if resource:
            self._intents[key] = [resource["metadata"].get(part) for part in _INTENT]
        if before != self._intents.get(key):
            self._pauses.pop(key, None)
            self.add(key)
        elif key in self._active:
            # Whether this is news is known only once the pass has ended.
            self.add_after(key, _FIRST_PAUSE)
        elif key not in self._pauses:
            self.add(key)

    def add_after(self, key: Key, seconds: float) -> None:
        """The earliest request stands."""
        loop = asyncio.get_running_loop()
        if timer := self._timers.get(key):
            if timer.when() <= loop.time() + seconds:
                return
            timer.cancel()
        self._timers[key] = loop.call_later(seconds, self.add, key)

    async def run(self) -> None:
        try:
            await asyncio.gather(*(self._serve() for _ in range(self._workers)))
        finally:
            for timer in self._timers.values():
                timer.cancel()

    async def _serve(self) -> None:
        while True:
            key = await self._ready.get()
            self._due.remove(key)
            self._active.add(key)
            await self._try(key)
            self._active.remove(key)
            if key in self._due:
                self._ready.put_nowait(key)
            # A pass with nothing to do never waits, and thousands of them would starve the lease.
            await asyncio.sleep(0)

    async def _try(self, key: Key) -> None:
        try:
            again = await self._work(key)
        except Exception as error:
            pause = self._pauses[key] = min(2 * self._pauses.get(key, _FIRST_PAUSE / 2), self._longest_pause)
            if timer := self._timers.pop(key, None):
                timer.cancel()
            self.add_after(key, pause * random.uniform(0.75, 1))
            _PASSES.labels(self._name, "failed").inc()
            _log_failure(self._name, key, error)
        else:
            self._pauses.pop(key, None)
            if again is not None:
                self.add_after(key, again)
            _PASSES.labels(self._name, "done").inc()


def _log_failure(queue: str, key: Key, error: Exception) -> None:
    # The first kind is in the resource's status, and the second is a lost race.
    routine = isinstance(error, LanaiError) or (isinstance(error, KubeError) and error.status in (404, 409))
    unexpected = not isinstance(error, LanaiError | KubeError)
    level = logging.DEBUG if routine else logging.ERROR if unexpected else logging.WARNING
    log.log(level, "%s %s/%s: %s", queue, *key, error, exc_info=unexpected)
