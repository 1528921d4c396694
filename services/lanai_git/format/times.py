"""Times are whole microseconds since 1970 in code, and RFC 3339 in Git."""

from __future__ import annotations

import time
from datetime import UTC, datetime, timedelta

SECOND = 1_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def now() -> int:
    return time.time_ns() // 1000


def text(moment: int) -> str:
    return (_EPOCH + moment * _MICROSECOND).isoformat().replace("+00:00", "Z")


def parse(value: object) -> int:
    """0 for what is not a time."""
    try:
        moment = datetime.fromisoformat(str(value))
        return max((moment.astimezone(UTC) - _EPOCH) // _MICROSECOND, 0) if moment.tzinfo else 0
    except (ValueError, OverflowError):
        return 0
