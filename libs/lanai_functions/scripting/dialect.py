"""Bridges Go's dialect of Starlark and Rust's, keeping every line where it is."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from lanai_functions.call import Unsupported

_STRING = "|".join(
    [
        *(rf"{quote * 3}(?:[^\\{quote}]|\\.|{quote}(?!{quote * 2}))*+{quote * 3}" for quote in "'\""),
        *(rf"{quote}(?:[^\\{quote}\n]|\\.)*+{quote}" for quote in "'\""),
    ]
)
_TOKEN = re.compile(
    rf"""(?P<load>^load[ \t]*\((?:{_STRING}|\#[^\n]*+|[^)'"\#])*+\))
    |(?P<string>(?:r?b|b?r)?(?:{_STRING}))
    |\#[^\n]*
    |(?P<space>[ \t]*\t)
    |(?P<name>\.?[^\W\d]\w*)""",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_RENAMED = {".codepoints": ".elems", ".codepoint_ords": ".codepoints"}
_LACKING = {
    "while": "`while`",
    ".open_api": "`ctx.open_api`",
    ".elem_ords": "`elem_ords`",
}


class Source(NamedTuple):
    # The script's `load` statements, and all the rest.
    loads: str
    body: str
    # How often each name and `.attribute` occurs in the body.
    names: Counter[str]


def translate(text: str) -> Source:
    """Raises Unsupported for what only Go's dialect has."""
    loads = []
    names: Counter[str] = Counter()

    def replace(token: re.Match[str]) -> str:
        word = token[0]
        if token.lastgroup == "load":
            loads.append(word.expandtabs())
            return "None" + "\n" * word.count("\n")
        if token.lastgroup == "string" and "b" in word[: word.index(word[-1])]:
            raise Unsupported("byte strings")
        if token.lastgroup == "name":
            if word in _LACKING:
                raise Unsupported(_LACKING[word])
            names[word] += 1
            return _RENAMED.get(word, word)
        return word.expandtabs() if token.lastgroup == "space" else word

    body = _TOKEN.sub(replace, text.replace("\r\n", "\n"))
    return Source("\n".join(loads), body, names)
