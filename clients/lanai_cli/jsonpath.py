"""kubectl's JSONPath templates. Its dialect is not RFC 9535's: keys escape their dots, and it has `range`."""

from __future__ import annotations

import json
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

import click

# From the current value and the root to what they yield.
Path = Callable[[Any, Any], list[Any]]
_Step = Callable[[Any, Any], Iterator[Any]]

_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*\""""
_ACTION = re.compile(rf"""\{{((?:{_QUOTED}|[^{{}}'"])*)\}}""")
_STEP = re.compile(
    r"(?P<descend>\.(?=\.))"
    r"|\.(?P<key>(?:\\.|[^.\[\]\s\\])*)"
    rf"""|\[\?\((?P<filter>(?:{_QUOTED}|[^()'"])+)\)\]"""
    rf"""|\[(?P<members>(?:{_QUOTED}|[^\]'"])+)\]"""
)
_COMPARISON = re.compile(r"\s*([^\s=!<>]+)\s*(?:(==|!=|<=|>=|<|>)\s*(.+?))?\s*")
_OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def template(text: str) -> Callable[[Any], str]:
    levels: list[list[Any]] = [[]]
    for index, piece in enumerate(_ACTION.split(text)):
        action = piece.strip()
        if index % 2 == 0:
            if "{" in piece:
                raise _invalid(text)
            levels[-1].append(piece)
        elif action.startswith("range "):
            body: list[Any] = []
            levels[-1].append((path(action[6:]), body))
            levels.append(body)
        elif action == "end" and len(levels) > 1:
            levels.pop()
        else:
            levels[-1].append(_literal(action) if re.fullmatch(_QUOTED, action) else (path(action), None))
    return lambda root: "".join(_fill(levels[0], root, root))


def _fill(parts: list[Any], current: Any, root: Any) -> Iterator[str]:
    for part in parts:
        if isinstance(part, str):
            yield part
        elif part[1] is None:
            yield " ".join(map(show, part[0](current, root)))
        else:
            for value in part[0](current, root):
                yield from _fill(part[1], value, root)


def field(text: str) -> Path:
    """A path as `custom-columns` and `--sort-by` take it: the braces and the first dot may be missing."""
    return path("." + text.removeprefix("{").removesuffix("}").removeprefix("."))


def path(text: str) -> Path:
    text = text.strip()
    steps: list[_Step] = []
    at = 1 if text.startswith(("$", "@")) else 0
    while at < len(text):
        if not (found := _STEP.match(text, at)):
            raise _invalid(text)
        steps.append(_step(found))
        at = found.end()

    def find(current: Any, root: Any) -> list[Any]:
        values = [root if text.startswith("$") else current]
        for step in steps:
            values = [found for value in values for found in step(value, root)]
        return values

    return find


def show(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _step(found: re.Match[str]) -> _Step:
    if found["descend"]:
        return lambda value, _: _descend(value)
    if found["filter"]:
        test = _test(found["filter"])
        return lambda value, root: (child for child in _children(value) if test(child, root))
    if found["key"] == "":
        return lambda value, _: iter([value])
    if "*" in (found["key"], found["members"]):
        return lambda value, _: iter(_children(value))
    if found["key"]:
        members: list[Any] = [re.sub(r"\\(.)", r"\1", found["key"])]
    else:
        members = [_member(one) for one in re.findall(rf"{_QUOTED}|[^,\s]+", found["members"])]
    return lambda value, _: (picked for member in members for picked in _pick(value, member))


def _member(text: str) -> str | slice:
    if re.fullmatch(_QUOTED, text):
        return text[1:-1].replace("\\.", ".")
    if re.fullmatch("-?[0-9]{1,9}", text):
        return slice(int(text), int(text) + 1 or None)
    if re.fullmatch("(-?[0-9]{1,9})?:(-?[0-9]{1,9})?(:[1-9][0-9]{0,8})?", text):
        return slice(*(int(bound) if bound else None for bound in text.split(":")))
    raise _invalid(text)


def _pick(value: Any, member: str | slice) -> list[Any]:
    if isinstance(member, slice):
        return value[member] if isinstance(value, list) else []
    return [value[member]] if isinstance(value, dict) and member in value else []


def _children(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []


def _descend(value: Any) -> Iterator[Any]:
    yield value
    for child in _children(value):
        yield from _descend(child)


def _test(text: str) -> Callable[[Any, Any], bool]:
    if not (found := _COMPARISON.fullmatch(text)):
        raise _invalid(text)
    left = path(found[1])
    if not found[2]:
        return lambda value, root: bool(left(value, root))
    compare, right = _OPERATORS[found[2]], _operand(found[3])
    return lambda value, root: any(
        compare(a, b) if _comparable(a, b) else compare is operator.ne
        for a in left(value, root)
        for b in right(value, root)
    )


def _comparable(a: Any, b: Any) -> bool:
    return any(isinstance(a, kind) and isinstance(b, kind) for kind in (str, int | float))


def _operand(text: str) -> Path:
    if text.startswith(("@", "$")):
        return path(text)
    value = _literal(text)
    return lambda *_: [value]


def _literal(text: str) -> Any:
    if text.startswith("'") and text.endswith("'"):
        text = '"' + text[1:-1].replace('"', '\\"') + '"'
    try:
        return json.loads(text, strict=False)
    except ValueError:
        raise _invalid(text) from None


def _invalid(text: str) -> click.UsageError:
    return click.UsageError(f"cannot read {text!r} as JSONPath")
