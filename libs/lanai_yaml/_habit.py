"""Learns how a file indents, so that new text looks like the old."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from yaml import MappingNode, SequenceNode

from lanai_yaml._layout import is_block, opening
from lanai_yaml._source import Source


class Habit(NamedTuple):
    """How far a text indents a map and a list under a key, if it has any."""

    map_step: int | None = None
    seq_step: int | None = None


def habit(source: Source) -> Habit:
    if source.habit is None:
        steps: dict[type, int] = {}
        queue = deque(root for root in source.roots if is_block(root))
        while queue and len(steps) < 2:
            raw = queue.popleft()
            if type(raw) is SequenceNode:
                queue.extend(filter(is_block, raw.value))
                continue
            for _, value in raw.value:
                if is_block(value):
                    queue.append(value)
                    if type(value) not in steps:
                        steps[type(value)] = opening(source, value).column - opening(source, raw).column
        source.habit = Habit(steps.get(MappingNode), steps.get(SequenceNode))
    return source.habit
