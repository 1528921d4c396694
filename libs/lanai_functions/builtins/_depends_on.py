"""The annotation by which a resource names another that must be applied first."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from lanai_kpt.resource import Resource
from lanai_yaml import Scalar

_REFERENCE = re.compile(r"([-.\w]*)/(?:namespaces/([-.\w]*)/)?([-.\w]*)/([-.\w]*)", re.ASCII)


class Reference(NamedTuple):
    group: str
    # None for a cluster-scoped resource.
    namespace: str | None
    kind: str
    name: str

    def __str__(self) -> str:
        scope = "" if self.namespace is None else f"namespaces/{self.namespace}/"
        return f"{self.group}/{scope}{self.kind}/{self.name}"


def references(resources: list[Resource]) -> Iterator[tuple[Scalar, Reference]]:
    """Like the Go functions, this passes over an annotation that names several resources."""
    for resource in resources:
        field = resource.node.scalar_at("metadata", "annotations", "config.kubernetes.io/depends-on")
        if field and (match := _REFERENCE.fullmatch(field.text)):
            yield field, Reference(*match.groups())
