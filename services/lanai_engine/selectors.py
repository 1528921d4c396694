"""Kubernetes' field selectors, over a revision."""

from __future__ import annotations

import re
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai_core import states
from lanai_core.errors import LanaiError, Reason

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


def parse_fields(text: str) -> list[Term]:
    return [_term(part) for part in text.split(",")] if text.strip() else []


def _term(text: str) -> Term:
    if (match := _FIELD_TERM.fullmatch(text)) is None or not (value := match["value"].strip()):
        raise _invalid(f"{text!r} is not FIELD=VALUE or FIELD!=VALUE")
    field = match["field"]
    if field not in FIELDS and not _PACKAGE_LABEL.fullmatch(field):
        known = ", ".join([*FIELDS, "spec.packageMetadata.labels[KEY]"])
        raise _invalid(f"cannot select by {field!r}, only by {known}")
    if field == "spec.revision" and not _INTEGER.fullmatch(value):
        raise _invalid(f"the revision {value!r} is not a number")
    if field == "spec.lifecycle" and value not in states.TITLES.values():
        raise _invalid(f"the lifecycle {value!r} is not one of {', '.join(states.TITLES.values())}")
    return Term(field, str(int(value)) if field == "spec.revision" else value, match["operator"] != "!=")


def _invalid(message: str) -> LanaiError:
    return LanaiError(Reason.INVALID_SELECTOR, message, field="selector.fields")
