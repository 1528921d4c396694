"""One call in a forked worker. It starts at once, but is only for a process that has not loaded gRPC."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable
from typing import Any, TypeVar, TypeVarTuple

from lanai_core import limits
from lanai_core.errors import LanaiError
from lanai_workers import worker
from lanai_workers.worker import ASKED, GUARDED, RAISED, RETURNED, Channel, WorkerLost

T = TypeVar("T")
Args = TypeVarTuple("Args")


def run(function: Callable[[*Args], T], *args: *Args, callback: Callable[..., Any]) -> T:
    """As `Pool.run`, but blocking."""
    (down_read, down_write), (up_read, up_write), (lifeline, held) = os.pipe(), os.pipe(), os.pipe()
    pid = os.fork()
    for descriptor in (down_read, up_write, lifeline) if pid else (down_write, up_read, held):
        os.close(descriptor)
    label, seconds = None, limits.FUNCTION_SECONDS
    if not pid:
        try:
            with open(down_read, "rb") as reader, open(up_write, "wb") as writer:
                worker.become_worker(Channel(reader, writer), lifeline, limits.FUNCTION_MEMORY_BYTES)
                worker.answer(function, args, seconds)
        finally:
            os._exit(1)
    try:
        with open(up_read, "rb") as reader, open(down_write, "wb") as writer:
            channel = Channel(reader, writer)
            while (message := channel.receive())[0] in (ASKED, GUARDED):
                if message[0] == GUARDED:
                    _, label, seconds = message
                else:
                    channel.send(*_reply(callback, message[1]))
    except (EOFError, BrokenPipeError):
        message = None
    finally:
        os.kill(pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        os.close(held)
    if message is None:
        raise WorkerLost.from_status(status, label, seconds, limits.FUNCTION_MEMORY_BYTES)
    if message[0] == RAISED:
        raise message[1]
    return message[1]  # type: ignore[no-any-return]


def _reply(callback: Callable[..., Any], question: tuple[Any, ...]) -> tuple[int, Any]:
    try:
        return RETURNED, callback(*question)
    except LanaiError as error:
        return RAISED, error
