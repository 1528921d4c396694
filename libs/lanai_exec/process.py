"""Runs one program with a deadline and bounded output, and leaves nothing of it running."""

from __future__ import annotations

import asyncio
import contextlib
import os
import signal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from lanai_core import limits
from lanai_core.errors import LanaiError, Reason

LOG_BYTES = limits.MIB
# How many functions one runner, pod or container engine runs together. The rest wait their turn.
AT_ONCE = 8


@dataclass(frozen=True)
class Exit:
    stdout: bytes
    # At most its last LOG_BYTES.
    stderr: bytes
    # 128 plus the signal's number for a program that was killed, as in a shell.
    code: int


async def run(
    command: Sequence[str],
    stdin: bytes = b"",
    *,
    name: str,
    environment: Mapping[str, str] | None = None,
    directory: str | None = None,
    seconds: float = limits.FUNCTION_SECONDS,
    output_bytes: int = limits.FUNCTION_OUTPUT_BYTES,
) -> Exit:
    """`name` stands for the program in errors."""
    process = _Process(output_bytes)
    try:
        transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: process, *command, env=environment, cwd=directory, start_new_session=True
        )
    except OSError as error:
        raise LanaiError(Reason.FUNCTION_UNAVAILABLE, f"cannot start {name}: {error.strerror}") from None
    try:
        pipe = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
        pipe.write(stdin)
        pipe.write_eof()
        async with asyncio.timeout(seconds):
            await process.over.wait()
    except TimeoutError:
        raise LanaiError(Reason.DEADLINE_EXCEEDED, f"{name} ran for more than {seconds:g} seconds") from None
    finally:
        process.kill()
        try:
            await process.exited.wait()
        finally:
            transport.close()
    if len(process.stdout) > output_bytes:
        raise LanaiError(Reason.LIMIT_EXCEEDED, f"{name} wrote more than {output_bytes} bytes")
    code = transport.get_returncode() or 0
    return Exit(bytes(process.stdout), bytes(process.stderr), code if code >= 0 else 128 - code)


class _Process(asyncio.SubprocessProtocol):
    def __init__(self, output_bytes: int) -> None:
        self.stdout, self.stderr = bytearray(), bytearray()
        self.exited, self.over = asyncio.Event(), asyncio.Event()
        self._output_bytes = output_bytes
        self._group = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._group = cast(asyncio.SubprocessTransport, transport).get_pid()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.stderr += data
            del self.stderr[:-LOG_BYTES]
        elif not self.over.is_set():
            self.stdout += data
            if len(self.stdout) > self._output_bytes:
                self.over.set()

    def process_exited(self) -> None:
        # What it left behind would hold the pipes open.
        self.kill()
        self.exited.set()

    def connection_lost(self, error: Exception | None) -> None:
        self.over.set()

    def kill(self) -> None:
        if self._group and not self.exited.is_set():
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._group, signal.SIGKILL)
