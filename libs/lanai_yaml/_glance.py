"""Reads around a block entry in one of the usual forms, without the cost of cutting its whole collection.

Each function returns None for any other form.
"""

from __future__ import annotations

import re

from yaml import ScalarNode

from lanai_yaml._layout import BREAK, COMMENT, TAIL, end_of_lines, is_block, properties, trivia_start
from lanai_yaml._quoting import BLOCK_STYLES
from lanai_yaml._source import Raw, Source, is_empty

_KEY_TAIL = re.compile(rf":([ \t]*+(?:{COMMENT})?){BREAK}")


def tail(source: Source, collection: Raw | None, position: int) -> str | None:
    """The spaces and comment that end an entry's line."""
    if collection is None:
        root = source.roots[position]
        return "" if not root.start_mark.index and is_block(root) and not properties(source, root) else None
    if collection.flow_style:
        return None
    text, value = source.text, collection.value[position]
    key, value = value if type(value) is tuple else (None, value)
    if type(value) is ScalarNode:
        if value.style in BLOCK_STYLES or not value.value:
            return None
    elif is_block(value):
        start = value.start_mark.index
        if text[start] in "&!":
            return None
        if key is None:
            return "" if text[max(start - 2, 0) : start] == "- " else None
        match = _KEY_TAIL.match(text, key.end_mark.index)
        return match and match[1]
    if key is not None and key.start_mark.line != value.start_mark.line:
        return None
    match = TAIL.match(text, value.end_mark.index)
    return match and match[1]


def above(source: Source, collection: Raw | None, position: int) -> tuple[int, int] | None:
    """Where the blank and comment lines above an entry's line start and end."""
    if collection is None or collection.flow_style:
        return None
    entry = collection.value[position]
    mark = (entry[0] if type(entry) is tuple else entry).start_mark
    line = mark.index - mark.column
    margin = source.text[line : mark.index]
    # A key that is deeper than its map follows a `?`.
    usual = mark.column == collection.start_mark.column if type(entry) is tuple else "-" in margin
    return (trivia_start(source.text, line), line) if usual and not margin.strip(" -") else None


def lines(source: Source, collection: Raw | None, position: int) -> str | None:
    """An entry's text with all its comments, and perhaps some of the next entry's."""
    if collection is None or (span := above(source, collection, position)) is None:
        return None
    entry = collection.value[position]
    value = entry[1] if type(entry) is tuple else entry
    if is_empty(value):
        return None
    return source.text[span[0] : value.end_mark.index if is_block(value) else end_of_lines(source, value)]
