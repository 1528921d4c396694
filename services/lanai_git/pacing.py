"""Keeps long jobs from holding the event loop.

The adapter runs on one thread, so its state needs no locks. Each loop that can be long calls `breathe`.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_SLICE_SECONDS = 0.003
_THREAD_BYTES = 256 * 1024
_due = 0.0


async def breathe() -> None:
    """Lets other tasks run if they have waited for a while."""
    global _due
    if time.perf_counter() > _due:
        await asyncio.sleep(0)
        _due = time.perf_counter() + _SLICE_SECONDS


async def crunch(size: int, work: Callable[[], T]) -> T:
    """Hashes, compresses or parses `size` bytes; in a thread if they are many."""
    if size > _THREAD_BYTES:
        return await asyncio.to_thread(work)
    await breathe()
    return work()
