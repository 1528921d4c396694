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
import struct
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO

from lanai_core import limits
from lanai_core.errors import LanaiError, Reason

HEADER = struct.Struct("!Q")
# What a worker sends.
RETURNED, RAISED, ASKED, GUARDED = range(4)
_OUT_OF_MEMORY_EXIT = 77
# A worker that once grew this large is replaced, which gives the memory back. macOS counts in bytes.
_RETIRE_SIZE = 256 * (limits.MIB if sys.platform == "darwin" else 1024)

_channel: Channel
_seconds = 0.0


class WorkerLost(LanaiError):
    """The worker ran out of time or memory, or crashed."""

    # The label of the `guard` that it was in, if any.
    label: Any = None

    @classmethod
    def from_status(cls, status: int, label: Any, seconds: float, memory_bytes: int) -> WorkerLost:
        if status == -signal.SIGPROF:
            error = cls(Reason.LIMIT_EXCEEDED, f"stopped at the time limit of {seconds:g} seconds")
        elif status in (_OUT_OF_MEMORY_EXIT, -signal.SIGABRT):
            # Native code aborts when an allocation fails.
            error = cls(
                Reason.LIMIT_EXCEEDED, f"stopped at the memory limit of {memory_bytes // limits.MIB} MiB"
            )
        else:
            cause = signal.strsignal(-status) if status < 0 else f"exit code {status}"
            error = cls(Reason.INTERNAL, f"the worker process died ({cause})")
        error.label = label
        return error


def frame(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(data)) + data


class Channel:
    """Blocking messages between a worker and its parent."""

    def __init__(self, reader: BinaryIO, writer: BinaryIO) -> None:
        self._reader = reader
        self._writer = writer

    def send(self, *message: Any) -> None:
        self._writer.write(frame(message))
        self._writer.flush()

    def receive(self) -> Any:
        """Raises EOFError when the other side is gone."""
        return pickle.loads(self._read(HEADER.unpack(self._read(HEADER.size))[0]))

    def _read(self, size: int) -> bytes:
        data = self._reader.read(size)
        if len(data) < size:
            raise EOFError
        return data


def ask(*question: Any) -> Any:
    """Has the parent's `callback` answer. The time limit starts again afterwards."""
    _set_clock(0)
    _channel.send(ASKED, question)
    kind, answer = _channel.receive()
    _set_clock(_seconds)
    if kind == RAISED:
        raise answer
    return answer


@contextlib.contextmanager
def guard(label: Any, seconds: float) -> Iterator[None]:
    """Gives a part of a call a shorter time limit. If the worker dies in it, WorkerLost has the label."""
    _channel.send(GUARDED, label, min(seconds, _seconds))
    _set_clock(min(seconds, _seconds))
    try:
        yield
    except MemoryError:
        os._exit(_OUT_OF_MEMORY_EXIT)
    finally:
        _set_clock(_seconds)
        _channel.send(GUARDED, None, _seconds)


def _set_clock(seconds: float) -> None:
    # Processor time, so that a busy machine fails no call that would pass on an idle one.
    # SIGPROF has no handler, so it ends the process even inside native code.
    signal.setitimer(signal.ITIMER_PROF, seconds)


def become_worker(channel: Channel, lifeline: int, memory_bytes: int) -> None:
    """Only the parent holds the other end of the pipe `lifeline`. When it closes, SIGIO ends the worker."""
    global _channel
    _channel = channel
    for number in (signal.SIGPROF, signal.SIGIO):
        signal.signal(number, signal.SIG_DFL)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # A lower limit may be inherited, and macOS has none.
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    # Calls build large trees, which a collection in mid-call would only walk again and again.
    gc.disable()


def answer(function: Callable[..., Any], args: Sequence[Any], seconds: float) -> None:
    """Runs one call and sends its outcome."""
    global _seconds
    _seconds = seconds
    _set_clock(seconds)
    try:
        kind, value = RETURNED, function(*args)
    except MemoryError:
        os._exit(_OUT_OF_MEMORY_EXIT)
    except LanaiError as error:
        kind, value = RAISED, error
    except Exception as error:
        import traceback

        error.add_note("In the worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
        kind, value = RAISED, error
    _set_clock(0)
    try:
        _channel.send(kind, value, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > _RETIRE_SIZE)
    except MemoryError:
        os._exit(_OUT_OF_MEMORY_EXIT)


def main(descriptor: int) -> None:
    with open(descriptor, "rb") as reader, open(os.dup(descriptor), "wb") as writer:
        channel = Channel(reader, writer)
        with contextlib.suppress(EOFError, ConnectionError):
            memory_bytes, preload = channel.receive()
            become_worker(channel, 0, memory_bytes)
            for module in preload:
                importlib.import_module(module)
            channel.send(RETURNED)
            while True:
                # Frozen objects are never walked again, so a collection costs only what the last call made.
                gc.collect()
                gc.freeze()
                answer(*channel.receive())
        os._exit(0)
