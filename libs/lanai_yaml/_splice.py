"""Changes scalars inside their old text, so that nothing around them has to be written anew."""

from __future__ import annotations

import re

from lanai_core.errors import LanaiError
from lanai_yaml import _layout as cut
from lanai_yaml._node import PRISTINE, Node
from lanai_yaml._output import has_break
from lanai_yaml._quoting import BLOCK_STYLES
from lanai_yaml._scalar import Scalar
from lanai_yaml._source import Source, is_empty
from lanai_yaml._tokens import one_line, unchanged

_WORD = re.compile(r"([ \t\r\n]+)")


# The start and end of some old text, and what replaces it.
Patch = tuple[int, int, str]


def patches(source: Source, node: Node) -> list[Patch] | None:
    """The edits to a block collection, in order, if all only put one one-line scalar for another."""
    raw, children = node._raw, node._own_children()
    if (
        source.linked
        or not cut.is_block(raw)
        or len(children) != len(raw.value)
        or getattr(node, "_flow", None)
    ):
        return None
    found = []
    for child, entry in zip(children, raw.value, strict=True):
        key, value = (entry[0].value, entry[1]) if type(entry) is tuple else (None, entry)
        if child._raw is not value or child._key != key or child._seat is not child._origin:
            return None
        if child._state == PRISTINE:
            continue
        if child._comment is not None or child._head is not None:
            return None
        if not isinstance(child, Scalar):
            if (inner := patches(source, child)) is None:
                return None
            found += inner
        elif not unchanged(child):
            start, end = value.start_mark, value.end_mark
            plain = not (value.tag or child._tag or is_empty(value) or source.text.startswith("#", end.index))
            if (
                not plain
                or start.line != end.line
                or value.style in BLOCK_STYLES
                or child._style in BLOCK_STYLES
            ):
                return None
            found.append((start.index, end.index, one_line(child)))
    return found


def patched(text: str, start: int, end: int, edits: list[Patch]) -> str:
    parts: list[str] = []
    for first, last, new in edits:
        parts += text[start:first], new
        start = last
    return "".join([*parts, text[start:end]])


def spliced(source: Source, node: Scalar, start: int, end: int) -> str | None:
    """The old text between two positions with the changed words replaced, if it reads as the new value."""
    raw, written = node._raw, source.text[start:end]
    if (node._style, node._tag) != (raw.style, raw.tag) or not has_break(written) or not node._origin:
        return None
    pieces = _WORD.split(written)
    places = [place for place in range(0, len(pieces), 2) if pieces[place]]
    old_words, new_words = (list(filter(None, _WORD.split(text)[::2])) for text in (raw.value, node._text))
    # Anchors and tags come before the words.
    places = places[len(places) - len(old_words) :]
    if not len(places) == len(old_words) == len(new_words):
        return None
    for place, old, new in zip(places, old_words, new_words, strict=True):
        pieces[place] = pieces[place].replace(old, new, 1)
    candidate = "".join(pieces)
    header = source.text[raw.start_mark.index : start]
    try:
        roots = Source(f"{' ' * node._origin.slot.column}- {header}{candidate}", "").roots
    except LanaiError:
        return None
    read = roots[0].value[0]
    # A word that opens a comment, or that changes the indentation, must not pass.
    whole = len(roots) == len(roots[0].value) == 1 and (cut.is_block_scalar(raw) or "#" not in candidate)
    return (
        candidate if whole and (read.value, getattr(read, "style", None)) == (node._text, raw.style) else None
    )
