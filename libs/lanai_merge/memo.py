"""Keeps the cost of parsing down: in time over a roll-out, and in memory over a large package."""

from __future__ import annotations

import contextlib
import functools
import gc
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import TypeVar

from lanai_yaml import YamlFile, parse

T = TypeVar("T")

# A collection is due once this many more objects are held than after the last one.
_MIN_GROWTH = 500_000
_survivors = 0


def tidy() -> None:
    """Call between files. A worker collects only between calls, and `YamlFile.close` leaves some cycles.

    The heap must double first, so that all collections together cost no more than twice the last.
    """
    global _survivors
    if gc.get_count()[0] > max(_MIN_GROWTH, _survivors) and not gc.isenabled():
        gc.collect()
        _survivors = len(gc.get_objects())


@contextlib.contextmanager
def parsed(data: bytes) -> Iterator[YamlFile]:
    """A file that is needed only for a moment."""
    tidy()
    with contextlib.closing(parse(data)) as file:
        yield file


def by_content(budget: int) -> Callable[[Callable[[bytes], T]], Callable[[bytes], T]]:
    """Caches a pure function for its most recent arguments, up to `budget` bytes of them.

    A roll-out meets the same upstream files for every site.
    """

    def decorate(function: Callable[[bytes], T]) -> Callable[[bytes], T]:
        results: OrderedDict[bytes, T] = OrderedDict()
        held = 0

        @functools.wraps(function)
        def cached(data: bytes) -> T:
            nonlocal held
            if data in results:
                results.move_to_end(data)
                return results[data]
            result = results[data] = function(data)
            held += len(data)
            while held > budget:
                held -= len(results.popitem(last=False)[0])
            return result

        return cached

    return decorate
