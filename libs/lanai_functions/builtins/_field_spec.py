"""kustomize's field specs: a slash-separated path, for the resources of some kind."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lanai_functions.builtins._config import Section
from lanai_functions.builtins._field_path import split
from lanai_functions.builtins._reports import failed_at
from lanai_kpt.resource import Resource
from lanai_kpt.schema import field_name
from lanai_yaml import Map, Node, Scalar, Seq


class FieldSpec(NamedTuple):
    """An empty kind, group or version stands for any."""

    path: str
    kind: str = ""
    group: str = ""
    version: str = ""
    create: bool = False

    def selects(self, api_version: str, kind: str) -> bool:
        group, _, version = api_version.rpartition("/")
        return self.kind in ("", kind) and self.group in ("", group) and self.version in ("", version)


def configured(config: Section, key: str) -> list[FieldSpec]:
    """The specs that a config adds. `fieldSpecs` is the older name of the key."""
    if key in config and "fieldSpecs" in config:
        raise config.failed(f"`fieldSpecs` has been deprecated, please rename it to `{key}`")
    return [
        FieldSpec._make((*map(spec.text, ("path", "kind", "group", "version")), spec.flag("create")))
        for spec in config.sections(key) or config.sections("fieldSpecs")
    ]


class FieldSpecs:
    def __init__(self, specs: Iterable[FieldSpec]) -> None:
        self._specs = list(specs)
        self._by_type: dict[tuple[str, str], list[tuple[FieldSpec, list[str]]]] = {}

    def find(self, resource: Resource) -> Iterator[tuple[FieldSpec, Node]]:
        """The fields that the specs name. One that a spec creates is null; no other is."""
        key = resource.api_version, resource.kind
        if key not in self._by_type:
            self._by_type[key] = [(spec, split(spec.path, "/")) for spec in self._specs if spec.selects(*key)]
        for spec, steps in self._by_type[key]:
            for node in follow(resource, steps, create=spec.create):
                yield spec, node

    def scalars(self, resource: Resource) -> Iterator[Scalar]:
        for _, node in self.find(resource):
            if not isinstance(node, Scalar):
                raise failed_at(resource, node, f"`{field_name(node)}` must be a scalar")
            yield node


def follow(resource: Resource, steps: list[str], *, create: bool = False) -> list[Node]:
    """Lists on the way are entered. A step that ends in `[]` is a list, and is never created."""
    nodes: list[Node] = [resource.node]
    for step in steps:
        key = step.removesuffix("[]")
        if not key:
            raise failed_at(resource, resource.node, "cannot set or create an empty field name")
        children = []
        for holder in maps(resource, nodes):
            child = holder.get(key)
            if create and key == step:
                children.append(child or holder.set(key, None))
            elif child is not None and not child.is_null:
                children.append(child)
        nodes = children
        if not nodes:
            break
    return nodes


def maps(resource: Resource, nodes: list[Node]) -> list[Map]:
    """The maps among the nodes and in the lists among them. A null becomes one."""
    found = []
    for node in nodes:
        if isinstance(node, Map):
            found.append(node)
        elif isinstance(node, Seq):
            found += maps(resource, [item for item in node if not item.is_null])
        elif node.is_null:
            found.append(node.ensure_map())
        else:
            raise failed_at(resource, node, f"`{field_name(node)}` must be a map or a list")
    return found


def set_entries(specs: FieldSpecs, resource: Resource, entries: dict[str, str]) -> list[Map]:
    """Puts the entries in every map that the specs name, and returns those maps."""
    targets = [node.ensure_map() for _, node in specs.find(resource)]
    for mapping in targets:
        for key, value in entries.items():
            mapping.set(key, value)
    return targets


def keys_to(node: Node) -> str:
    """The node's path without list positions, as kustomize reports it."""
    return ".".join(step for step in node.path() if isinstance(step, str))
