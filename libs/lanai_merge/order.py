"""Merges the orders of three lists of keys."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from typing import TypeVar

K = TypeVar("K", bound=Hashable)


def weave(main: Collection[K], other: Collection[K]) -> list[K]:
    """`main`, with each key that only `other` has after the one that it follows there."""
    known = set(main)
    following: dict[K | None, list[K]] = {}
    previous = None
    for key in other:
        if key in known:
            previous = key
        else:
            following.setdefault(previous, []).append(key)
    if None in following and known.isdisjoint(other):
        return [*main, *other]
    return following.get(None, []) + [key for first in main for key in (first, *following.get(first, ()))]


def merge_order(original: Collection[K], upstream: Collection[K], local: Collection[K]) -> list[K]:
    """Upstream's order, unless local has reordered what it inherited."""
    own_order = is_reordered(original, local) or set(original).isdisjoint(local)
    return weave(local, upstream) if own_order else weave(upstream, local)


def is_reordered(old: Collection[K], new: Collection[K]) -> bool:
    """Whether the keys that both have stand in another order."""
    shared = set(old).intersection(new)
    return [key for key in old if key in shared] != [key for key in new if key in shared]
