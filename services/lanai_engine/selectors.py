"""Kubernetes' label and field selectors."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import NamedTuple

from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai_core import states, syntax
from lanai_core.errors import LanaiError, Reason

_LENGTH = 16 * 1024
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
_FIELD_TERM = re.compile(r"\s*+(?P<field>[^\s=!]++)\s*+(?P<operator>==|!=|=)(?P<value>[^=]*)")
_PACKAGE_LABEL = re.compile(r"spec\.packageMetadata\.labels\[(.+)\]")
_INTEGER = re.compile(r"-?[0-9]{1,18}")

FIELDS: dict[str, Callable[[PackageRevision], str]] = {
    "metadata.name": attrgetter("metadata.name"),
    "metadata.namespace": attrgetter("metadata.namespace"),
    "spec.repository": attrgetter("spec.repository"),
    "spec.packageName": attrgetter("spec.package_name"),
    "spec.workspaceName": attrgetter("spec.workspace_name"),
    "spec.revision": lambda revision: str(revision.spec.revision),
    "spec.lifecycle": lambda revision: states.title(revision.spec.lifecycle),
}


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


class Term(NamedTuple):
    field: str
    value: str
    equal: bool = True

    def test(self) -> Callable[[PackageRevision], bool]:
        if label := _PACKAGE_LABEL.fullmatch(self.field):
            return lambda found: (
                (found.spec.package_metadata.labels.get(label[1]) == self.value) == self.equal
            )
        read = FIELDS[self.field]
        return lambda found: (read(found) == self.value) == self.equal


def parse_labels(text: str) -> list[Requirement]:
    _check_length(text, "labels")
    found, position, end = [], 0, len(text.rstrip())
    while position < end:
        if (match := _REQUIREMENT.match(text, position)) is None:
            raise _invalid("labels", f"cannot read the label selector at {text[position:][:80]!r}")
        found.append(_requirement(match))
        position = match.end()
    return found


def _requirement(match: re.Match[str]) -> Requirement:
    key, operator = match["absent"] or match["key"], match["operator"]
    if not syntax.is_label_key(key):
        raise _invalid("labels", f"{key!r} is not a label's key")
    if not (operator or match["set"]):
        return Requirement(key, "absent" if match["absent"] else "exists")
    values = [match["value"]] if operator else [value.strip() for value in match["values"].split(",")]
    for value in values:
        if not (_INTEGER.fullmatch(value) if operator in ("<", ">") else syntax.is_label_value(value)):
            raise _invalid("labels", f"{value!r} is not a value for {key!r} {operator or match['set']}")
    kind = match["set"] or {"=": "in", "==": "in", "!=": "notin"}.get(operator, operator)
    return Requirement(key, kind, frozenset(values))


def parse_fields(text: str) -> list[Term]:
    _check_length(text, "fields")
    return [_term(part) for part in text.split(",")] if text.strip() else []


def _term(text: str) -> Term:
    if (match := _FIELD_TERM.fullmatch(text)) is None or not (value := match["value"].strip()):
        raise _invalid("fields", f"{text!r} is not FIELD=VALUE or FIELD!=VALUE")
    field = match["field"]
    if field not in FIELDS and not _PACKAGE_LABEL.fullmatch(field):
        known = ", ".join([*FIELDS, "spec.packageMetadata.labels[KEY]"])
        raise _invalid("fields", f"cannot select by {field!r}, only by {known}")
    if field == "spec.revision" and not _INTEGER.fullmatch(value):
        raise _invalid("fields", f"the revision {value!r} is not a number")
    if field == "spec.lifecycle" and value not in states.TITLES.values():
        raise _invalid("fields", f"the lifecycle {value!r} is not one of {', '.join(states.TITLES.values())}")
    return Term(field, str(int(value)) if field == "spec.revision" else value, match["operator"] != "!=")


def _check_length(text: str, field: str) -> None:
    if len(text) > _LENGTH:
        raise LanaiError(
            Reason.LIMIT_EXCEEDED, f"a selector has at most {_LENGTH} characters", field=f"selector.{field}"
        )


def _invalid(field: str, message: str) -> LanaiError:
    return LanaiError(Reason.INVALID_SELECTOR, message, field=f"selector.{field}")
