"""Keeps the cost of parsing down: in time over a roll-out, and in memory over a large package."""

from __future__ import annotations

import functools
import gc
from collections.abc import Callable
from typing import TypeVar

from lanai_core.limits import MIB
from lanai_yaml import YamlFile, parse

T = TypeVar("T")

_COLLECT_BYTES = 2 * MIB
_uncollected = 0


def parse_tidily(data: bytes) -> YamlFile:
    """Parsed files are cyclic, and a worker collects only between calls, so this does it now and then."""
    global _uncollected
    _uncollected += len(data)
    if _uncollected > _COLLECT_BYTES and not gc.isenabled():
        _uncollected = 0
        gc.collect()
    return parse(data)


def by_content(budget: int) -> Callable[[Callable[[bytes], T]], Callable[[bytes], T]]:
    """Caches a pure function for its most recent arguments, up to `budget` bytes of them.

    A roll-out meets the same upstream files for every site.
    """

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
