"""Asks a running Envoy how it is doing."""

from __future__ import annotations

import asyncio
from pathlib import Path


def admin_socket(directory: Path) -> Path:
    return directory / "admin.sock"


async def is_ready(directory: Path) -> bool:
    """Envoy is taking calls, and has found the engine healthy."""
    wanted = ("listener_manager.workers_started", "cluster.engine.membership_healthy")
    return all([await _gauge(directory, name) for name in wanted])


async def is_idle(directory: Path) -> bool:
    """Every reply has been passed on."""
    return not await _gauge(directory, "http.gateway.downstream_rq_active")


async def _gauge(directory: Path, name: str) -> int:
    """0 while Envoy is not running."""
    try:
        reader, writer = await asyncio.open_unix_connection(admin_socket(directory))
        try:
            writer.write(
                f"GET /stats?filter=^{name}$ HTTP/1.1\r\nhost: a\r\nconnection: close\r\n\r\n".encode()
            )
            await reader.readuntil(f"{name}: ".encode())
            return int(await reader.readline())
        finally:
            writer.close()
    except (OSError, EOFError):
        return 0
