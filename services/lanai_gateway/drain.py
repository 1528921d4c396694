"""The `preStop` hook of a gateway pod, since on SIGTERM Envoy cuts off its calls."""

from __future__ import annotations

import asyncio
import tempfile
from pathlib import Path

from lanai_gateway import admin

# Until every node has stopped sending new connections here.
_NOTICE_SECONDS = 3.0
# Watches never end by themselves.
_LONGEST_SECONDS = 20.0


async def drain(directory: Path) -> None:
    await asyncio.sleep(_NOTICE_SECONDS)
    await admin.begin_drain(directory)
    await asyncio.sleep(1)
    await admin.wait_until_idle(directory, _LONGEST_SECONDS)


if __name__ == "__main__":
    # A container that has been restarted leaves its directory behind.
    found = Path(tempfile.gettempdir()).glob(f"{admin.DIRECTORY_PREFIX}*")
    asyncio.run(drain(max(found, key=lambda directory: directory.stat().st_mtime)))
