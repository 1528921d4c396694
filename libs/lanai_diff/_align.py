"""Finds the runs that differ between two sequences, in close to linear time."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

# The exact search keeps a bit for each pair of items. This many take 8 MiB and a few milliseconds.
_EXACT_PAIRS = 2**26


class Change(NamedTuple):
    """Old items that give way to new ones. Either range may be empty."""

    old: range
    new: range


def changes(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Change]:
    numbers: dict[Hashable, int] = {}
    left = [numbers.setdefault(item, len(numbers)) for item in old]
    right = [numbers.setdefault(item, len(numbers)) for item in new]
    # One flag per item, set if it changed, and a clear one at the end.
    gone, added = bytearray(b"\1" * len(left) + b"\0"), bytearray(b"\1" * len(right) + b"\0")
    for at_left, at_right, size in _matches(left, right):
        gone[at_left : at_left + size] = added[at_right : at_right + size] = bytes(size)
    _join_runs(left, gone)
    _join_runs(right, added)
    result = []
    i = j = 0
    while i < len(left) or j < len(right):
        if gone[i] or added[j]:
            result.append(Change(range(i, i := gone.index(0, i)), range(j, j := added.index(0, j))))
        i, j = i + 1, j + 1
    return result


def _matches(left: list[int], right: list[int]) -> Iterator[tuple[int, int, int]]:
    """Runs of equal items: where each starts on both sides, and its length."""
    if len(left) * len(right) <= _EXACT_PAIRS:
        yield from _search(left, right, 0, 0)
        return
    i = j = 0
    for next_i, next_j in [*_landmarks(left, right), (len(left), len(right))]:
        if next_i > i and next_j > j:
            yield from _search(left[i:next_i], right[j:next_j], i, j)
        if next_i < len(left):
            yield next_i, next_j, 1
        i, j = next_i + 1, next_j + 1


def _search(left: list[int], right: list[int], i: int, j: int) -> Iterator[tuple[int, int, int]]:
    """The longest common subsequence; of long inputs, a window at a time."""
    if left == right:
        yield i, j, len(left)
        return
    from rapidfuzz.distance import Indel

    window = max(len(left), len(right)) if len(left) * len(right) <= _EXACT_PAIRS else int(_EXACT_PAIRS**0.5)
    a = b = 0
    while a < len(left) and b < len(right):
        blocks = Indel.editops(left[a : a + window], right[b : b + window]).as_matching_blocks()
        is_last = a + window >= len(left) and b + window >= len(right)
        # What matches near a window's end may match better beyond it.
        reach = window if is_last else window // 2
        step = reach, reach
        for block in blocks:
            if (size := min(block.size, reach - min(block.a, block.b))) > 0:
                yield i + a + block.a, j + b + block.b, size
                step = block.a + size, block.b + size
        if is_last:
            return
        # Always move on by a good part of a window.
        a, b = (a + step[0], b + step[1]) if max(step) * 2 >= reach else (a + reach, b + reach)


def _landmarks(left: list[int], right: list[int]) -> list[tuple[int, int]]:
    """The longest chain of items that occur once on each side, in the same order: patience sorting."""
    in_left, in_right = Counter(left), Counter(right)
    places = {item: j for j, item in enumerate(right) if in_right[item] == 1 and in_left[item] == 1}
    pairs = [(i, places[item]) for i, item in enumerate(left) if item in places]
    tops: list[int] = []
    piles = []
    for _, j in pairs:
        pile = bisect_left(tops, j)
        tops[pile : pile + 1] = [j]
        piles.append(pile)
    chain: list[tuple[int, int]] = []
    for pair, pile in zip(reversed(pairs), reversed(piles), strict=True):
        if pile == len(tops) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def _join_runs(items: list[int], changed: bytearray) -> None:
    """Slides each run that is split by a few equal items against its neighbour, so that blocks stay whole."""
    previous_end, start = None, changed.find(1)
    previous_start = 0
    while start >= 0:
        end = changed.index(0, start)
        if previous_end is not None:
            gap, size = start - previous_end, previous_end - previous_start
            between = items[previous_end:start]
            if between == items[previous_start : previous_start + gap]:
                changed[previous_start:start] = bytes(gap) + b"\1" * size
                start = previous_start + gap
            elif between == items[end - gap : end]:
                changed[previous_end:end] = b"\1" * (end - start) + bytes(gap)
                start, end = previous_start, end - gap
        previous_start, previous_end = start, end
        start = changed.find(1, end)
