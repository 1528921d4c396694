"""Bounds the package data that one process works on at a time, and so its memory.

A call weighs as much as the largest message or package that it has met, up to a package's limit. It may
hold several copies of that.
"""

from __future__ import annotations

from contextvars import ContextVar

from lanai_core import limits
from lanai_core.errors import LanaiError, Reason

_current: ContextVar[Weight | None] = ContextVar("weight", default=None)


class Weight:
    """That of the current task and those that it starts, until `release`."""

    _total = 0

    def __init__(self) -> None:
        self._bytes = 0
        self._released = False
        _current.set(self)

    def raise_to(self, size: int) -> None:
        if size <= self._bytes or self._released:
            return
        others = Weight._total - self._bytes
        if size > limits.SMALL_BYTES and others + size > limits.BYTES_IN_FLIGHT:
            raise overloaded("the server is busy with other large packages")
        Weight._total, self._bytes = others + size, size

    def release(self) -> None:
        Weight._total -= self._bytes
        self._bytes, self._released = 0, True


def admit(size: int) -> None:
    """Says that the current call is about to hold so many bytes. Raises OVERLOADED if it may not."""
    if weight := _current.get():
        weight.raise_to(min(size, limits.PACKAGE_BYTES))


def release() -> None:
    if weight := _current.get():
        weight.release()


def overloaded(message: str) -> LanaiError:
    return LanaiError(Reason.OVERLOADED, message, hint="Try again after a pause.")
