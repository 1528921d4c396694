"""What a scalar's text means, by the rules of Go's yaml.v3, which kpt uses."""

from __future__ import annotations

import datetime
import math
import re
from typing import Any

Value = str | int | float | bool | None

STANDARD = "tag:yaml.org,2002:"

WORDS: dict[str, tuple[str, Value]] = {
    word: meaning
    for words, meaning in [
        (["", "~", "null", "Null", "NULL"], ("null", None)),
        (["true", "True", "TRUE"], ("bool", True)),
        (["false", "False", "FALSE"], ("bool", False)),
        ([".nan", ".NaN", ".NAN"], ("float", math.nan)),
        ([".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"], ("float", math.inf)),
        (["-.inf", "-.Inf", "-.INF"], ("float", -math.inf)),
    ]
    for word in words
}
NUMBER_START = frozenset("0123456789+-.")

_INT = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO][0-7]+|(0[0-7]+)|0|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_CLOCK = r"(?:[01]?[0-9]|2[0-3])(?::[0-5]?[0-9]){2}(?:[.,][0-9]+)?"
_TIMESTAMP = re.compile(
    rf"([0-9]{{4}})-([0-9]{{1,2}})-([0-9]{{1,2}})(?:[Tt]{_CLOCK}(?:Z|[-+][0-9]{{2}}:[0-9]{{2}})| +{_CLOCK})?"
)


def resolve(text: str, style: str = "", tag: str = "") -> tuple[str, Value]:
    """The short tag and the value of a scalar. `tag` is the explicit one, if any."""
    if tag:
        short = tag.removeprefix(STANDARD)
        if short not in ("int", "float", "bool", "null"):
            return short, text
        found, value = resolve(text)
        return (short, float(value or 0)) if (short, found) == ("float", "int") else (found, value)
    if style:
        return "str", text
    if text in WORDS:
        return WORDS[text]
    return _number(text) if text[0] in NUMBER_START else ("str", text)


def _number(text: str) -> tuple[str, Value]:
    digits = text.replace("_", "")
    if match := _INT.fullmatch(digits):
        integer = int(digits, 8 if match[1] else 0)
        if -(2**63) <= integer < 2**64:
            return "int", integer
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return "float", number
    return "timestamp" if _is_timestamp(text) else "str", text


def _is_timestamp(text: str) -> bool:
    if not (match := _TIMESTAMP.fullmatch(text)):
        return False
    try:
        datetime.date(*map(int, match.groups()))
    except ValueError:
        return False
    return True


def spell(value: Value) -> str:
    """The plain text of a value that is not a string."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(value)
    if not isinstance(value, float):
        raise TypeError(f"YAML cannot hold a {type(value).__name__}")
    if not math.isfinite(value):
        return repr(value).replace("inf", ".inf").replace("nan", ".nan")
    text = repr(value)
    # YAML 1.1 reads 1e+20 as a string.
    return text if "." in text else text.replace("e", ".0e")


def same(left: Any, right: Any) -> bool:
    """Equality of plain data in which 1, 1.0 and True differ, and NaN equals itself."""
    if isinstance(left, str):
        return bool(left == right)
    if isinstance(left, dict):
        return (
            isinstance(right, dict)
            and left.keys() == right.keys()
            and all(same(value, right[key]) for key, value in left.items())
        )
    if isinstance(left, list | tuple):
        return isinstance(right, list | tuple) and len(left) == len(right) and all(map(same, left, right))
    return type(left) is type(right) and (left == right or (left != left and right != right))
