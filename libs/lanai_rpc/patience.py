"""Hides a restart from callers, by making their calls again."""

from __future__ import annotations

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Container
from typing import TypeVar

from lanai_core.errors import LanaiError, Reason
from lanai_rpc.proxy import S, implement

T = TypeVar("T")

# UNIMPLEMENTED comes from a replica of the last release, or from a pod that has inherited an address.
RESTARTING = frozenset({Reason.SERVICE_UNAVAILABLE, Reason.CACHE_UNAVAILABLE, Reason.UNIMPLEMENTED})
_FIRST_PAUSE = 0.01
_LONGEST_PAUSE = 0.5


async def persist(
    call: Callable[[], Awaitable[T]], seconds: float, reasons: Container[Reason] = RESTARTING
) -> T:
    """The time counts from the first try, so that nested waits do not multiply."""
    deadline, pause = time.monotonic() + seconds, _FIRST_PAUSE
    while True:
        try:
            return await call()
        except LanaiError as error:
            if error.reason not in reasons or time.monotonic() >= deadline:
                raise
        await asyncio.sleep(pause * random.uniform(0.5, 1))
        pause = min(2 * pause, _LONGEST_PAUSE)


def patient(api: type[S], service: S, seconds: float) -> S:
    """For a service whose methods are all unary, and all safe to repeat."""

    def make(name: str) -> Callable[[object], Awaitable[object]]:
        method = getattr(service, name)
        return lambda request: persist(lambda: method(request), seconds)

    return implement(api, lambda method: make(method.name))
