"""The parent's side: hands calls to worker processes, and replaces those that die."""

from __future__ import annotations

import asyncio
import contextlib
import os
import pickle
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar, TypeVarTuple

from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_workers.worker import ASKED, GUARDED, HEADER, RAISED, RETURNED, WorkerLost, frame

T = TypeVar("T")
Args = TypeVarTuple("Args")
Callback = Callable[..., Awaitable[Any]]

_BOOT = "import sys; sys.path[:] = sys.argv[2:]; import lanai_workers.worker as w; w.main(int(sys.argv[1]))"
# Workers see no tokens or credentials.
_ENVIRONMENT = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME")
# A call that runs this long stops holding a place, so that short ones need not wait behind it.
_SLOW_SECONDS = 0.25
# One that waits for its parent uses no processor, and gives up its place sooner.
_WAITING_SECONDS = 0.02
# After this long it only gets the processor time that other work leaves.
_BACKGROUND_SECONDS = 2.0
_IDLE_SECONDS = 60.0


class _Worker:
    def __init__(
        self, process: subprocess.Popen[bytes], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ):
        self.process = process
        self.reader = reader
        self.writer = writer
        self.slow = False
        self.retire = False
        self.timer: asyncio.TimerHandle | None = None

    async def receive(self) -> Any:
        (size,) = HEADER.unpack(await self.reader.readexactly(HEADER.size))
        return pickle.loads(await self.reader.readexactly(size))

    def schedule(self, seconds: float, action: Callable[[_Worker], None]) -> None:
        self.unschedule()
        self.timer = asyncio.get_running_loop().call_later(seconds, action, self)

    def unschedule(self) -> None:
        if self.timer:
            self.timer.cancel()

    def kill(self) -> None:
        self.unschedule()
        self.process.kill()
        self.writer.transport.abort()


class Pool:
    """Runs picklable, module-level functions in other processes. Use it from one event loop.

    Workers are started on demand: up to `size` for short calls, and up to `most` while calls are slow or
    wait on a callback. `preload` names modules that a worker imports before its first call.
    """

    def __init__(
        self,
        preload: Sequence[str] = (),
        *,
        size: int = 0,
        most: int = 0,
        seconds: float = limits.FUNCTION_SECONDS,
        memory_bytes: int = limits.FUNCTION_MEMORY_BYTES,
    ) -> None:
        self._seconds = seconds
        self._memory_bytes = memory_bytes
        self._preload = tuple(preload)
        self._size = size or min(os.cpu_count() or 1, 8)
        self._most = most or self._size + 14
        # For callers to hold while a callback may take long, so that `size` workers stay free for the rest.
        self.long_waits = asyncio.Semaphore(max(self._most - self._size, 1))
        self._workers: set[_Worker] = set()
        self._idle: list[_Worker] = []
        self._waiters: deque[asyncio.Future[_Worker]] = deque()
        self._starting: set[asyncio.Task[None]] = set()
        self._reaping: set[asyncio.Future[Any]] = set()
        self._closed = False

    def start(self) -> None:
        """Starts the first worker in the background, so that the first call need not wait for it."""
        if not self._workers and not self._starting:
            self._spawn()

    async def close(self) -> None:
        self._closed = True
        for task in self._starting:
            task.cancel()
        await asyncio.gather(*self._starting, return_exceptions=True)
        for worker in list(self._workers):
            self._discard(worker)
        self._fail_waiters(_stopping())
        await asyncio.gather(*self._reaping)

    async def run(self, function: Callable[[*Args], T], *args: *Args, callback: Callback | None = None) -> T:
        """Returns or raises what the function does, or raises WorkerLost. Cancelling it kills the worker.

        `callback` answers the function's calls to `worker.ask`; a LanaiError from it is raised there.
        """
        request = frame((function, args, self._seconds))
        worker = await self._acquire()
        worker.schedule(_SLOW_SECONDS, self._mark_slow)
        try:
            kind, value, large = await self._converse(worker, request, callback)
        except BaseException:
            self._discard(worker)
            raise
        if large or worker.retire:
            self._discard(worker)
        else:
            self._release(worker)
        if kind == RAISED:
            raise value
        return value  # type: ignore[no-any-return]

    async def _converse(self, worker: _Worker, request: bytes, callback: Callback | None) -> Any:
        label, seconds = None, self._seconds
        worker.writer.write(request)
        while True:
            try:
                message = await worker.receive()
            except (asyncio.IncompleteReadError, ConnectionError):
                raise await self._lost(worker, label, seconds) from None
            if message[0] == GUARDED:
                _, label, seconds = message
            elif message[0] == ASKED and callback:
                worker.writer.write(frame(await self._answer(worker, callback, message[1])))
            else:
                return message

    async def _answer(self, worker: _Worker, callback: Callback, question: Any) -> tuple[int, Any]:
        if not worker.slow:
            worker.schedule(_WAITING_SECONDS, self._mark_slow)
        try:
            return RETURNED, await callback(*question)
        except LanaiError as error:
            return RAISED, error
        finally:
            if not worker.slow:
                worker.schedule(_SLOW_SECONDS, self._mark_slow)

    async def _lost(self, worker: _Worker, label: Any, seconds: float) -> LanaiError:
        if self._closed:
            return _stopping()
        status = await asyncio.to_thread(worker.process.wait)
        return WorkerLost.from_status(status, label, seconds, self._memory_bytes)

    async def _acquire(self) -> _Worker:
        if self._closed:
            raise _stopping()
        while self._idle:
            worker = self._idle.pop()
            if worker.process.poll() is None:
                return worker
            self._discard(worker)
        waiter: asyncio.Future[_Worker] = asyncio.get_running_loop().create_future()
        self._waiters.append(waiter)
        self._grow()
        try:
            return await waiter
        except asyncio.CancelledError:
            if not waiter.cancelled() and not waiter.exception():
                self._release(waiter.result())
            raise

    def _release(self, worker: _Worker) -> None:
        worker.slow = False
        worker.schedule(_IDLE_SECONDS, self._shrink)
        while self._waiters:
            waiter = self._waiters.popleft()
            if not waiter.done():
                waiter.set_result(worker)
                return
        self._idle.append(worker)

    def _grow(self) -> None:
        while (
            not self._closed
            and len(self._starting) < len(self._waiters)
            and len(self._starting) + sum(not worker.slow for worker in self._workers) < self._size
            and len(self._starting) + len(self._workers) < self._most
        ):
            self._spawn()

    def _shrink(self, worker: _Worker) -> None:
        if worker in self._idle and len(self._idle) > 1:
            self._idle.remove(worker)
            self._discard(worker)

    def _mark_slow(self, worker: _Worker) -> None:
        worker.slow = True
        worker.schedule(_BACKGROUND_SECONDS, self._send_to_background)
        self._grow()

    def _send_to_background(self, worker: _Worker) -> None:
        # A process cannot get its priority back.
        worker.retire = True
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, worker.process.pid, 10)

    def _discard(self, worker: _Worker) -> None:
        if worker not in self._workers:
            return
        self._workers.remove(worker)
        self._reap(worker)
        self._grow()
        if not self._closed:
            self.start()

    def _reap(self, worker: _Worker) -> None:
        worker.kill()
        reaping = asyncio.get_running_loop().run_in_executor(None, worker.process.communicate)
        self._reaping.add(reaping)
        reaping.add_done_callback(self._reaping.discard)

    def _spawn(self) -> None:
        self._starting.add(asyncio.create_task(self._add_worker()))

    async def _add_worker(self) -> None:
        worker = None
        try:
            worker = await _launch()
            worker.writer.write(frame((self._memory_bytes, self._preload)))
            await worker.receive()
        except (OSError, asyncio.IncompleteReadError) as error:
            if not self._workers:
                self._fail_waiters(LanaiError(Reason.INTERNAL, f"cannot start a worker process: {error}"))
        else:
            self._workers.add(worker)
            self._release(worker)
        finally:
            self._starting.discard(asyncio.current_task())
            if worker and worker not in self._workers:
                self._reap(worker)

    def _fail_waiters(self, error: LanaiError) -> None:
        while self._waiters:
            if not (waiter := self._waiters.popleft()).done():
                waiter.set_exception(error)


def _stopping() -> LanaiError:
    return LanaiError(Reason.SERVICE_UNAVAILABLE, "the service is stopping")


async def _launch() -> _Worker:
    """A fresh interpreter: forking beside gRPC's threads is not safe."""
    ours, theirs = socket.socketpair()
    with theirs:
        reader, writer = await asyncio.open_unix_connection(sock=ours, limit=4 * limits.MIB)
        process = subprocess.Popen(
            [sys.executable, "-P", "-S", "-c", _BOOT, str(theirs.fileno()), *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            env={name: os.environ[name] for name in _ENVIRONMENT if name in os.environ},
            # Ctrl-C is for the parent, which then stops its workers.
            process_group=0,
        )
    return _Worker(process, reader, writer)
