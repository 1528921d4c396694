"""The two kinds of wildcard pattern that search-replace takes."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from lanai_functions.builtins import _regex
from lanai_functions.builtins._reports import quote
from lanai_functions.call import FunctionFailed

_GLOB_TOKEN = re.compile(r"(?<![^/])\*\*(?:/|$)|/\*\*$|\[[!^]?+(?:\\.|[^\]\\\[])++\]|\\.|.", re.DOTALL)
_GLOB_WILDCARDS = {"**/": "(?:.*/)?", "/**": "(?:/.*)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def field_matcher(pattern: str) -> Callable[[str], bool]:
    """For dotted paths: `*` is one field, `**` any number of them, and `name[*]` any item of a list."""
    steps = []
    for step in pattern.split("."):
        name, bracket, index = step.partition("[")
        if step in ("*", "**"):
            steps.append(r"\.[^.]*" if step == "*" else r"(?:\.[^.]*)*")
        elif bracket and index.count("]") == 1:
            name = r"[^.\[]*" if name == "*" else _regex.escape(name)
            index = r"[^.]*" if index == "*]" else _regex.escape(index) + r"(?:\[[^.]*)?"
            steps.append(rf"\.{name}\[{index}")
        else:
            steps.append(r"\." + _regex.escape(step))
    matches = _regex.matcher(rf"\A{''.join(steps)}\z")
    return lru_cache(maxsize=4096)(lambda path: matches("." + path))


def file_matcher(pattern: str) -> Callable[[str], bool]:
    """For file paths: `*`, `?`, `**`, `[a-z]` and `{a,b}`."""
    parts, depth = [], 0
    for token in _GLOB_TOKEN.findall(pattern):
        if token == "{" or (depth and token in ("}", ",")):
            depth += (token == "{") - (token == "}")
            parts.append({"{": "(?:", "}": ")", ",": "|"}[token])
        elif token in ("[", "\\"):
            depth = -1
            break
        elif token.startswith("["):
            parts.append("[^" + token[2:] if token[1] == "!" else token)
        else:
            parts.append(_GLOB_WILDCARDS.get(token) or _regex.escape(token[-1]))
    if depth:
        raise FunctionFailed(f"syntax error in pattern {quote(pattern)}")
    return _regex.matcher(rf"(?s)\A{''.join(parts)}\z")
