"""JSON writes a character above U+FFFF as two escapes, which libyaml refuses."""

from __future__ import annotations

import contextlib
import json
import re
from typing import Any

import yaml

_PAIR = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_ANY_PAIR = re.compile(_PAIR)
_ESCAPE = re.compile(rf"({_PAIR})|\\\\")
# As long as a pair, so that every position stays true.
_MASK = r"\ufffd\ufffd"


def masked(text: str) -> tuple[str, dict[int, str]]:
    """Text that libyaml accepts, and the values of the strings that were masked, by where each ends."""
    if not _ANY_PAIR.search(text):
        return text, {}
    parts: list[str] = []
    values, position = {}, 0
    token: Any
    # The parser meets the same fault, and reports it.
    with contextlib.suppress(yaml.YAMLError):
        for token in yaml.scan("\ufeff" + _ANY_PAIR.sub(lambda _: _MASK, text), yaml.CBaseLoader):
            start, end = token.start_mark.index, token.end_mark.index
            if getattr(token, "style", None) == '"' and _ANY_PAIR.search(quoted := text[start:end]):
                values[end] = yaml.load(_ESCAPE.sub(_joined, quoted), yaml.CBaseLoader)
                parts += text[position:start], _ESCAPE.sub(lambda m: _MASK if m[1] else m[0], quoted)
                position = end
    return "".join(parts) + text[position:], values


def _joined(escape: re.Match[str]) -> str:
    if not escape[1]:
        return escape[0]
    character = json.loads(f'"{escape[1]}"')
    return f"\\U{ord(character):08x}"
