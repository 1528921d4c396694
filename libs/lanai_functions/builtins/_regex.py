"""Users' regular expressions. RE2 has Go's syntax and, like Go, matches in linear time."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from lanai_functions.call import FunctionFailed

_SPECIAL = frozenset("\\.+*?()|[]{}^$")


def escape(text: str) -> str:
    return "".join("\\" + char if char in _SPECIAL else char for char in text)


@lru_cache(maxsize=256)
def compiled(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        # Bytes spare the library a conversion of every offset.
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        raise FunctionFailed(f"error parsing regexp: {error.args[0].decode(errors='replace')}") from None


def groups(pattern: str, text: str) -> list[str] | None:
    """The groups of the first match, with "" for one that took no part."""
    match = compiled(pattern).search(text.encode())
    return match and [group.decode(errors="replace") for group in match.groups(b"")]


def matcher(pattern: str) -> Callable[[str], bool]:
    """A test for a match anywhere in a text."""
    if _SPECIAL.isdisjoint(pattern):
        return lambda text: pattern in text
    search = compiled(pattern).search
    # Values repeat from one resource to the next.
    return lru_cache(maxsize=4096)(lambda text: search(text.encode()) is not None)
