"""Work that outlives the call that asked for it."""

from __future__ import annotations

import asyncio
import contextvars
import logging
from collections.abc import Coroutine
from typing import Any, TypeVar

from lanai_core.errors import LanaiError

T = TypeVar("T")

_log = logging.getLogger(__name__)


class Tasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        # The work may serve many calls, so it takes no one's request id along.
        task = asyncio.create_task(work, context=contextvars.Context())
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    async def finish(self, work: Coroutine[Any, Any, T]) -> T:
        """Runs to its end, even if the caller is cancelled."""
        return await asyncio.shield(self.spawn(work))

    async def stop(self, grace: float) -> None:
        if self._running and grace:
            await asyncio.wait(self._running, timeout=grace)
        while running := list(self._running):
            for task in running:
                task.cancel()
            await asyncio.wait(running)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, LanaiError):
            _log.error("a task of the Git adapter failed", exc_info=error)
