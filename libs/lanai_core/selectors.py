"""Kubernetes' label selectors."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from lanai_core import syntax
from lanai_core.errors import LanaiError, Reason

_WORD = r"[^\s,=!()<>]"
_REQUIREMENT = re.compile(
    rf"""\s*+(?:
        !\s*+(?P<absent>{_WORD}++)
      | (?P<key>{_WORD}++)(?:
            \s*+(?P<operator>==|!=|=|<|>)\s*+(?P<value>{_WORD}*+)
          | \s++(?P<set>in|notin)\s*+\((?P<values>[^()]*+)\)
        )?
    )\s*+(?:,(?!\s*+\Z)|\Z)""",
    re.VERBOSE,
)
_INTEGER = re.compile(r"-?[0-9]{1,18}")


class Requirement(NamedTuple):
    key: str
    # `in`, `notin`, `exists`, `absent`, `<` or `>`.
    operator: str
    values: frozenset[str] = frozenset()

    def matches(self, labels: Mapping[str, str]) -> bool:
        value = labels.get(self.key)
        if self.operator in ("in", "notin"):
            return (value in self.values) == (self.operator == "in")
        if self.operator in ("exists", "absent"):
            return (value is not None) == (self.operator == "exists")
        if value is None or not _INTEGER.fullmatch(value):
            return False
        bound = int(min(self.values))
        return int(value) < bound if self.operator == "<" else int(value) > bound


def parse_labels(text: str) -> list[Requirement]:
    found, position, end = [], 0, len(text.rstrip())
    while position < end:
        if (match := _REQUIREMENT.match(text, position)) is None:
            raise _invalid(f"cannot read the label selector at {text[position:][:80]!r}")
        found.append(_requirement(match))
        position = match.end()
    return found


def _requirement(match: re.Match[str]) -> Requirement:
    key, operator = match["absent"] or match["key"], match["operator"]
    if not syntax.is_label_key(key):
        raise _invalid(f"{key!r} is not a label's key")
    if not (operator or match["set"]):
        return Requirement(key, "absent" if match["absent"] else "exists")
    values = [match["value"]] if operator else [value.strip() for value in match["values"].split(",")]
    for value in values:
        if not (_INTEGER.fullmatch(value) if operator in ("<", ">") else syntax.is_label_value(value)):
            raise _invalid(f"{value!r} is not a value for {key!r} {operator or match['set']}")
    kind = match["set"] or {"=": "in", "==": "in", "!=": "notin"}.get(operator, operator)
    return Requirement(key, kind, frozenset(values))


def _invalid(message: str) -> LanaiError:
    return LanaiError(Reason.INVALID_SELECTOR, message, field="selector.labels")
