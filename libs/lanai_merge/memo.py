"""Keeps the cost of parsing down: in time over a roll-out, and in memory over a large package."""

from __future__ import annotations

import functools
import gc
from collections.abc import Callable
from typing import TypeVar

from lanai_yaml import YamlFile, parse

T = TypeVar("T")

# Fresh garbage is still in the processor's cache, and so costs a fraction to collect.
_YOUNG_BYTES = 64 * 1024
_OLD_EVERY = 64
_uncollected = _collections = 0


def parse_tidily(data: bytes) -> YamlFile:
    """Parsed files are cyclic, and a worker collects only between calls, so this does it now and then."""
    global _uncollected, _collections
    if _uncollected > _YOUNG_BYTES and not gc.isenabled():
        _collections += _uncollected // _YOUNG_BYTES
        _uncollected = 0
        if _collections < _OLD_EVERY:
            gc.collect(0)
        else:
            _collections = 0
            gc.collect()
    _uncollected += len(data)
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
