"""Pages through the index."""

from __future__ import annotations

import asyncio
import base64
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

from lanai_cache.store import Position
from lanai_core import limits
from lanai_core.errors import LanaiError, Reason

Rows = AsyncIterator[list[tuple[str, bytes]]]

# Keeps a page of the default size within the 4 MiB that gRPC clients accept by default.
_DEFAULT_PAGE_BYTES = 3 * limits.MIB
_PAGE_BYTES = 64 * limits.MIB


def cursor_of(position: Position) -> str:
    return f"{position.epoch}.{position.number}"


def position_of(cursor: str) -> Position:
    epoch, _, number = cursor.partition(".")
    if not (number.isascii() and number.isdigit() and len(number) < 16):
        raise LanaiError(Reason.INVALID_REQUEST, f"{cursor!r} is not a cursor from this API", field="cursor")
    return Position(epoch, int(number))


def page_size(asked: int) -> int:
    if asked < 0:
        raise LanaiError(Reason.INVALID_REQUEST, "the page size may not be negative", field="page_size")
    return min(asked or limits.PAGE_SIZE, limits.MAX_PAGE_SIZE)


@dataclass
class Page:
    size: int
    most_bytes: int
    # The last key of the page before, and the cursor of the first page.
    after: str
    cursor: str

    @classmethod
    def of(cls, size: int, token: str) -> Page:
        try:
            cursor, after = base64.urlsafe_b64decode(token).decode().split(" ", 1) if token else ("", "")
        except ValueError:
            message = "the page token is not one from this API"
            raise LanaiError(Reason.INVALID_REQUEST, message, field="page_token") from None
        return cls(page_size(size), _PAGE_BYTES if size else _DEFAULT_PAGE_BYTES, after, cursor)

    async def fill(self, rows: Rows, take: Callable[[bytes], bool]) -> str:
        """Offers rows to `take` until it has taken a page. Returns the next page's token."""
        count, size, last = 0, 0, ""
        async for some in rows:
            for key, value in some:
                if count >= self.size or size >= self.most_bytes:
                    return base64.urlsafe_b64encode(f"{self.cursor} {last}".encode()).decode()
                last = key
                if take(value):
                    count += 1
                    size += len(value)
            # The store in memory never waits, and other calls must get their turn.
            await asyncio.sleep(0)
        return ""
