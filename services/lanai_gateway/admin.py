"""Asks a running Envoy how it is doing."""

from __future__ import annotations

import asyncio
import contextlib
from pathlib import Path

# Of the temporary directory of a gateway that runs alone.
DIRECTORY_PREFIX = "lanai-gateway-"
_POLL_SECONDS = 0.05


def admin_socket(directory: Path) -> Path:
    return directory / "admin.sock"


async def is_ready(directory: Path) -> bool:
    """Envoy is taking calls, and has found the engine healthy."""
    wanted = ("listener_manager.workers_started", "cluster.engine.membership_healthy")
    return all([await _gauge(directory, name) for name in wanted])


async def wait_until_idle(directory: Path, seconds: float) -> None:
    """Until every reply has been passed on, or for that long."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while await _gauge(directory, "http.gateway.downstream_rq_active"):
                await asyncio.sleep(_POLL_SECONDS)


async def begin_drain(directory: Path) -> None:
    """Each reply from now on tells its client to connect anew."""
    await _ask(directory, "POST /drain_listeners?graceful&skip_exit", "OK")


async def _gauge(directory: Path, name: str) -> int:
    return int(await _ask(directory, f"GET /stats?filter=^{name}$", f"{name}: ") or 0)


async def _ask(directory: Path, request: str, marker: str) -> bytes:
    """The rest of the reply's line that has the marker; nothing while Envoy is not running."""
    # By hand, since importing an HTTP client would slow every start.
    try:
        reader, writer = await asyncio.open_unix_connection(admin_socket(directory))
        try:
            writer.write(f"{request} HTTP/1.1\r\nhost: a\r\nconnection: close\r\n\r\n".encode())
            await reader.readuntil(marker.encode())
            return await reader.readline()
        finally:
            writer.close()
    except (OSError, EOFError):
        return b""
