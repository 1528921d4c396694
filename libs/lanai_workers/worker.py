"""The worker's side: runs one call at a time, under limits that the kernel enforces."""

from __future__ import annotations

import contextlib
import fcntl
import gc
import importlib
import os
import pickle
import resource
import signal
import socket
import struct
import traceback
from typing import Any, BinaryIO

HEADER = struct.Struct("!Q")
# What a worker sends.
RETURNED, RAISED, ASKED, NOTED = range(4)
OUT_OF_MEMORY_EXIT = 77
# A worker that once grew this large is replaced, which gives the memory back.
_RETIRE_KIB = 256 * 1024

_channel: BinaryIO
_seconds = 0.0


def frame(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(data)) + data


def ask(*question: Any) -> Any:
    """Awaits the `callback` of `Pool.run` in the parent. The time limit starts again afterwards."""
    signal.setitimer(signal.ITIMER_REAL, 0)
    _send(ASKED, question)
    kind, answer = _receive()
    restart_clock()
    if kind == RAISED:
        raise answer
    return answer


def note(progress: Any) -> None:
    """Leaves the parent a value for `WorkerLost.progress`, in case this worker dies."""
    _send(NOTED, progress)


def restart_clock() -> None:
    """Gives the next part of a call the whole time limit."""
    # SIGALRM has no handler, so it ends the process even inside native code.
    signal.setitimer(signal.ITIMER_REAL, _seconds)


def _send(*message: Any) -> None:
    _channel.write(frame(message))
    _channel.flush()


def _receive() -> Any:
    header = _channel.read(HEADER.size)
    if not header:
        os._exit(0)
    return pickle.loads(_channel.read(HEADER.unpack(header)[0]))


def _die_with_parent() -> None:
    """Only the parent holds the other end of stdin. When that closes, SIGIO ends this process."""
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)


def _serve_one() -> None:
    global _seconds
    call, _seconds = _receive()
    restart_clock()
    try:
        function, args = pickle.loads(call)
        kind, value = RETURNED, function(*args)
    except MemoryError:
        os._exit(OUT_OF_MEMORY_EXIT)
    except Exception as error:
        error.add_note("In the worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
        kind, value = RAISED, error
    signal.setitimer(signal.ITIMER_REAL, 0)
    _send(kind, value, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > _RETIRE_KIB)


def main(descriptor: int) -> None:
    global _channel
    _die_with_parent()
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    _channel = socket.socket(fileno=descriptor).makefile("rwb")  # type: ignore[assignment]
    memory_bytes, preload = _receive()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # A lower limit may be inherited, and macOS has none.
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    for module in preload:
        importlib.import_module(module)
    gc.freeze()
    # Calls build large trees, which a collection in mid-call would only walk again and again.
    gc.disable()
    _send(RETURNED, None, False)
    while True:
        _serve_one()
        gc.collect()
        gc.freeze()
