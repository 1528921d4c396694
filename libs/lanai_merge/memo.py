"""Remembers work on a file's bytes: a roll-out meets the same upstream files for every site."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def by_content(budget: int) -> Callable[[Callable[[bytes], T]], Callable[[bytes], T]]:
    """Caches a pure function for its most recent arguments, up to `budget` bytes of them."""

    def decorate(function: Callable[[bytes], T]) -> Callable[[bytes], T]:
        results: dict[bytes, T] = {}
        held = 0

        @functools.wraps(function)
        def cached(data: bytes) -> T:
            nonlocal held
            if data in results:
                result = results[data] = results.pop(data)
                return result
            result = results[data] = function(data)
            held += len(data)
            while held > budget:
                held -= len(oldest := next(iter(results)))
                del results[oldest]
            return result

        return cached

    return decorate
