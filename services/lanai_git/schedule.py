"""When each registration is synced next. A timer each, and no task while it waits."""

from __future__ import annotations

import asyncio
import contextlib
import random
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

from lanai_core.errors import LanaiError
from lanai_core.schedules import seconds_until
from lanai_git.background import Tasks
from lanai_git.registration import Registration

_LONGEST_RETRY_SECONDS = 60


class Schedule:
    """With an interval of 0, only cron schedules, retries and `soon` start a sync."""

    def __init__(self, interval: float, sync: Callable[[Registration], Awaitable[None]]) -> None:
        self._interval = interval
        self._sync = sync
        self._tasks = Tasks()
        self._timers: dict[Registration, asyncio.TimerHandle] = {}
        self._failures: dict[Registration, int] = {}
        # Those being synced, and whether another sync has been asked for meanwhile.
        self._running: dict[Registration, bool] = {}
        self._stopped = False

    def soon(self, registration: Registration, delay: float = 0) -> None:
        if registration in self._running:
            self._running[registration] = True
        else:
            self._set(registration, delay)

    def plan(self, registration: Registration) -> None:
        """Sets the time of the next sync, after one has ended."""
        delays = []
        if schedule := registration.repository.spec.sync_schedule:
            delays.append(seconds_until(schedule, datetime.now(UTC)))
        elif self._interval > 0:
            # Repositories that were registered together drift apart.
            delays.append(self._interval * random.uniform(0.9, 1.0))
        failures = self._failures.pop(registration, 0)
        if registration.error and registration.listed:
            self._failures[registration] = failures + 1
            delays.append(min(2 ** min(failures, 10), _LONGEST_RETRY_SECONDS))
        self._set(registration, min(delays, default=None))

    async def stop(self) -> None:
        self._stopped = True
        for timer in self._timers.values():
            timer.cancel()
        await self._tasks.stop(0)

    def _set(self, registration: Registration, delay: float | None) -> None:
        if timer := self._timers.pop(registration, None):
            timer.cancel()
        if delay is not None and registration.listed and not self._stopped:
            self._timers[registration] = asyncio.get_running_loop().call_later(
                delay, self._start, registration
            )

    def _start(self, registration: Registration) -> None:
        del self._timers[registration]
        if registration not in self._running:
            self._running[registration] = False
            self._tasks.spawn(self._run(registration))

    async def _run(self, registration: Registration) -> None:
        try:
            # The failure is in the repository's status.
            with contextlib.suppress(LanaiError):
                await self._sync(registration)
        finally:
            if self._running.pop(registration) and not registration.error:
                self._set(registration, 0)
            else:
                self.plan(registration)
