"""The `re` library, whose functions are those of Go's regexp under Python's names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from lanai_functions.builtins._regex import compiled
from lanai_functions.scripting.libraries import Library

_REFERENCE = re.compile(rb"\$(?:\$|(\w+)|\{(\w+)\})")


def _matches(pattern: str, data: bytes) -> Iterator[Any]:
    """As in Go, an empty match is left out if it touches the one before, or lies inside a character."""
    end = -1
    for match in compiled(pattern).finditer(data):
        start, stop = match.span()
        if start < stop or (start != end and not (start < len(data) and data[start] & 0xC0 == 0x80)):
            yield match
        end = stop


def _search(pattern: str, string: str) -> list[int] | None:
    match = compiled(pattern).search(string.encode())
    # Offsets count characters, as this interpreter's slices do.
    return match and [len(string.encode()[:offset].decode()) for offset in match.span()]


def _match(pattern: str, string: str) -> list[list[str]]:
    matches = _matches(pattern, string.encode())
    return [[part.decode() for part in (match[0], *match.groups(b""))] for match in matches]


def _split(pattern: str, string: str, most: int) -> list[str]:
    if pattern and not string:
        return [""]
    data, parts, start, end = string.encode(), list[bytes](), 0, 0
    for match in _matches(pattern, data):
        if 0 < most <= len(parts) + 1:
            break
        end = match.start()
        if match.end():
            parts.append(data[start:end])
        start = match.end()
    if end != len(data):
        parts.append(data[start:])
    return [part.decode() for part in parts]


def _expand(template: bytes, match: Any) -> bytes:
    def group(reference: re.Match[bytes]) -> bytes:
        name = reference[1] or reference[2]
        if name is None:
            return b"$"
        try:
            return match.group(int(name) if name.isdigit() else name) or b""
        except IndexError:
            return b""

    return _REFERENCE.sub(group, template)


def _sub(pattern: str, repl: str, string: str) -> str:
    data, parts, start = string.encode(), [], 0
    for match in _matches(pattern, data):
        parts += [data[start : match.start()], _expand(repl.encode(), match)]
        start = match.end()
    return b"".join([*parts, data[start:]]).decode()


RE = Library(
    {"search": _search, "match": _match, "split": _split, "sub": _sub},
    # Go's library takes `flags` and `count`, and ignores them.
    """
def _lanai_search(pattern, string, flags = 0):
    return _lanai_re_search(pattern, string)

def _lanai_match(pattern, string, flags = 0):
    return [tuple(groups) for groups in _lanai_re_match(pattern, string)]

def _lanai_findall(pattern, string, flags = 0):
    return tuple([groups[0] for groups in _lanai_re_match(pattern, string)])

def _lanai_split(pattern, string, maxsplit = 0, flags = 0):
    return tuple(_lanai_re_split(pattern, string, maxsplit))

def _lanai_sub(pattern, repl, string, count = 0, flags = 0):
    return _lanai_re_sub(pattern, repl, string)

_lanai_methods = dict(
    search = _lanai_search, match = _lanai_match, findall = _lanai_findall,
    split = _lanai_split, sub = _lanai_sub,
)

def _lanai_compile(pattern, flags = 0):
    _lanai_re_search(pattern, "")
    return struct(**{name: partial(method, pattern) for name, method in _lanai_methods.items()})

_lanai_re = struct(compile = _lanai_compile, **_lanai_methods)
""",
)
