"""At shutdown: refuses new calls, ends watches, and waits for the rest."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator
from typing import Any

from google.protobuf.descriptor import MethodDescriptor

from lanai_core.errors import LanaiError, Reason

log = logging.getLogger(__name__)

_ENDLESS = "WatchPackageRevisions"


class Drain:
    def __init__(self) -> None:
        self._closing = False
        self._running = 0
        self._idle = asyncio.Event()
        self._watches: set[asyncio.Timeout] = set()

    @contextlib.asynccontextmanager
    async def __call__(self, method: MethodDescriptor, request: Any) -> AsyncIterator[None]:
        if self._closing:
            raise _shutting_down()
        self._running += 1
        try:
            if method.name == _ENDLESS:
                async with self._until_closing():
                    yield
            else:
                yield
        finally:
            self._running -= 1
            if self._closing and not self._running:
                self._idle.set()

    @contextlib.asynccontextmanager
    async def _until_closing(self) -> AsyncIterator[None]:
        watch = asyncio.timeout(None)
        self._watches.add(watch)
        try:
            async with watch:
                yield
        except TimeoutError:
            if not watch.expired():
                raise
            raise _shutting_down() from None
        finally:
            self._watches.remove(watch)

    async def close(self, seconds: float) -> None:
        self._closing = True
        for watch in self._watches:
            watch.reschedule(0)
        if self._running:
            log.info("stopping once %d calls have ended", self._running)
            try:
                await asyncio.wait_for(self._idle.wait(), seconds)
            except TimeoutError:
                log.warning("cutting off %d calls that outlasted shutdown_seconds", self._running)


def _shutting_down() -> LanaiError:
    hint = "Try again shortly; a watch can resume from its last cursor."
    return LanaiError(Reason.SERVICE_UNAVAILABLE, "the server is shutting down", hint=hint)
