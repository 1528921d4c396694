"""Child processes that come back when they die, and that never outlive this one."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from subprocess import DEVNULL, PIPE, STDOUT

from lanai_core.errors import LanaiError, Reason

log = logging.getLogger(__name__)

# Leads the child's process group. Its input ends when this process does, even by SIGKILL, and it then ends
# the group: by SIGTERM first, so that Git removes its lock files.
_WATCHDOG = ("/bin/sh", "-c", "trap '' TERM; read _; kill -TERM 0; sleep 0.3; kill -KILL 0")
_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 10.0


class Child:
    """With `relay`, its output is not in our format: it goes to the log, line by line, at that level."""

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        environment: Mapping[str, str] | None = None,
        *,
        relay: int | None = None,
        keep_open: Sequence[int] = (),
        on_exit: Callable[[int], None] | None = None,
    ) -> None:
        self._name = name
        self._command = command
        self._environment = environment
        self._relay = relay
        self._keep_open = keep_open
        self._on_exit = on_exit
        self._last_words: deque[str] = deque(maxlen=5)
        self._keeper: asyncio.Task[None] | None = None

    async def start(self) -> None:
        self._watchdog = await asyncio.create_subprocess_exec(
            *_WATCHDOG, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0
        )
        self._process = await asyncio.create_subprocess_exec(
            *self._command,
            env=self._environment,
            stdin=DEVNULL,
            stdout=None if self._relay is None else PIPE,
            stderr=None if self._relay is None else STDOUT,
            pass_fds=self._keep_open,
            process_group=self._watchdog.pid,
        )
        self._ended = asyncio.create_task(self._follow())
        log.info("started %s as process %d", self._name, self._process.pid)

    def check(self) -> None:
        """For start-up, when a child that dies would only die again."""
        if self._ended.done():
            cause = "; ".join(self._last_words) or "the cause is above"
            raise LanaiError(Reason.SERVICE_UNAVAILABLE, f"the {self._name} did not start: {cause}")

    def keep_running(self) -> None:
        self._keeper = asyncio.create_task(self._restart())

    async def stop(self, seconds: float) -> None:
        if self._keeper:
            self._keeper.cancel()
            await asyncio.wait([self._keeper])
        if not self._ended.done():
            with contextlib.suppress(ProcessLookupError):
                self._process.terminate()
            await asyncio.wait([self._ended], timeout=seconds)
        await self._end_group()
        await self._ended

    async def _follow(self) -> None:
        if self._process.stdout and self._relay:
            while chunk := await self._process.stdout.read(65536):
                for line in filter(None, chunk.decode(errors="replace").splitlines()):
                    self._last_words.append(line[:300])
                    # Until it has started, `check` tells the user instead.
                    log.log(self._relay if self._keeper else logging.DEBUG, "%s: %s", self._name, line[:2000])
        await self._process.wait()

    async def _restart(self) -> None:
        pause = _FIRST_PAUSE
        while True:
            began = time.monotonic()
            await asyncio.wait([self._ended])
            log.error("%s ended with status %s, and will be restarted", self._name, self._process.returncode)
            if self._on_exit:
                self._on_exit(self._process.pid)
            self._signal_group(signal.SIGTERM)
            pause = (
                _FIRST_PAUSE if time.monotonic() - began > _LONGEST_PAUSE else min(2 * pause, _LONGEST_PAUSE)
            )
            await asyncio.sleep(pause)
            await self._end_group()
            try:
                await self.start()
            except OSError as error:
                log.error("cannot start %s: %s", self._name, error)

    async def _end_group(self) -> None:
        self._signal_group(signal.SIGKILL)
        await self._watchdog.wait()

    def _signal_group(self, number: int) -> None:
        # While the watchdog lives, the group's id cannot have passed to a stranger.
        if self._watchdog.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._watchdog.pid, number)
