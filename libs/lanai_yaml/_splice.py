"""Changes a scalar that is wrapped over several lines without wrapping it anew."""

from __future__ import annotations

import re

from lanai_core.errors import LanaiError
from lanai_yaml import _layout as cut
from lanai_yaml._output import has_break
from lanai_yaml._scalar import Scalar
from lanai_yaml._source import Source

_WORD = re.compile(r"([ \t\r\n]+)")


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
