"""Reads requests. gRPC tells a message's size only once it is all in memory, so large ones show by time."""

from __future__ import annotations

import asyncio
from typing import Any

import grpc

from lanai_core import limits, load
from lanai_core.errors import LanaiError, Reason

# Counted in ticks, so that a stalled process does not take every request for an upload.
_TICK_SECONDS = 0.05
_TICKS = 5


class Intake:
    """For one method. A request that is still arriving after some ticks is an upload."""

    def __init__(self) -> None:
        self._uploads = 0

    async def read(self, call: grpc.aio.ServicerContext[Any, Any]) -> bytes:
        loop = asyncio.get_running_loop()
        is_upload = False
        timer: asyncio.TimerHandle

        def tick(left: int) -> None:
            nonlocal timer, is_upload
            if left:
                timer = loop.call_later(_TICK_SECONDS, tick, left - 1)
            elif self._uploads < limits.UPLOADS:
                self._uploads, is_upload = self._uploads + 1, True
            else:
                deadline.reschedule(loop.time())

        timer = loop.call_later(_TICK_SECONDS, tick, _TICKS - 1)
        try:
            async with asyncio.timeout(None) as deadline:
                data = await call.read()
        except TimeoutError:
            raise load.overloaded(f"the server is already receiving {limits.UPLOADS} uploads") from None
        finally:
            timer.cancel()
            self._uploads -= is_upload
        if not isinstance(data, bytes):
            raise LanaiError(Reason.INVALID_REQUEST, "the call has no request")
        return data
