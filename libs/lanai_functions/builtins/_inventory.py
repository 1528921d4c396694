"""Finds resources by the selectors of replacements, at a cost that follows the number found."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from lanai_core.errors import LanaiError
from lanai_core.selectors import Requirement, parse_labels
from lanai_functions.builtins import _config
from lanai_functions.exchange import INDEX, PATH
from lanai_kpt.resource import Resource


class Identity(NamedTuple):
    """A resource's, or with empty fields for "any", a selector's."""

    group: str
    version: str
    kind: str
    name: str
    namespace: str

    def selects(self, other: Identity) -> bool:
        return all(not own or own == theirs for own, theirs in zip(self, other, strict=True))

    def __str__(self) -> str:
        kind = f"{self.kind or '[noKind]'}.{self.version or '[noVer]'}.{self.group or '[noGrp]'}"
        return f"{kind}/{self.name or '[noName]'}.{self.namespace or '[noNs]'}"


class Selector:
    def __init__(self, section: _config.Section) -> None:
        self.identity = Identity(*map(section.text, Identity._fields))
        try:
            self._labels = parse_labels(section.text("labelSelector"))
            self._annotations = parse_labels(section.text("annotationSelector"))
        except LanaiError as error:
            raise section.failed(error.message) from None

    def fits_metadata(self, resource: Resource) -> bool:
        return _meets(self._labels, _labels, resource) and _meets(self._annotations, _annotations, resource)

    def rejects(self, resource: Resource, identity: Identity) -> bool:
        """Either half of a rejecting selector is enough."""
        return (any(self.identity) and self.identity.selects(identity)) or (
            bool(self._labels or self._annotations) and self.fits_metadata(resource)
        )


def _meets(
    requirements: list[Requirement], read: Callable[[Resource], dict[str, str]], resource: Resource
) -> bool:
    entries = read(resource) if requirements else {}
    return all(requirement.matches(entries) for requirement in requirements)


def _labels(resource: Resource) -> dict[str, str]:
    return _config.texts(resource.node.map_at("metadata", "labels"))


def _annotations(resource: Resource) -> dict[str, str]:
    """With those that kpt adds for a function, by which a selector can name a file."""
    annotations = _config.texts(resource.node.map_at("metadata", "annotations"))
    return annotations | dict.fromkeys(PATH, resource.path) | dict.fromkeys(INDEX, str(resource.index or 0))


class Inventory:
    def __init__(self, resources: list[Resource]) -> None:
        self.identities: dict[Resource, Identity] = {}
        self._by_name: dict[str, dict[Resource, None]] = defaultdict(dict)
        self._by_kind: dict[str, dict[Resource, None]] = defaultdict(dict)
        for resource in resources:
            self.update(resource)

    def update(self, resource: Resource) -> None:
        """Takes note of a resource that may have been renamed. Stale entries fail `selects`."""
        api_version, kind, name, namespace = resource.ref
        group, _, version = api_version.rpartition("/")
        self.identities[resource] = Identity(group, version, kind, name, namespace or "default")
        self._by_name[name][resource] = self._by_kind[kind][resource] = None

    def find(self, wanted: Identity) -> list[Resource]:
        candidates: Iterable[Resource] = self.identities
        if wanted.name or wanted.kind:
            candidates = self._by_name[wanted.name] if wanted.name else self._by_kind[wanted.kind]
        return [resource for resource in candidates if wanted.selects(self.identities[resource])]
