"""The Kptfile, edited in place so that its comments and layout stay."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from lanai_core import paths
from lanai_kpt import KPTFILE, schema
from lanai_yaml import Map, Node, YamlFile, assign, parse

RENDERED = "Rendered"


def texts(node: Node | None) -> dict[str, str]:
    """A map's values as text; empty for anything but a map."""
    return {key: node.text_at(key) for key in node} if isinstance(node, Map) else {}


class Kptfile:
    """Read and edit through `node`. `validate` is apart, so that a faulty Kptfile can still be read."""

    def __init__(self, file: YamlFile) -> None:
        node = file.documents[0] if file.documents else None
        if not isinstance(node, Map):
            raise schema.invalid("a Kptfile must be a YAML map", file.name, node)
        self.file = file
        self.node = node

    @classmethod
    def parse(cls, data: bytes, path: str = KPTFILE) -> Kptfile:
        """Raises INVALID_YAML, INVALID_KPTFILE or LIMIT_EXCEEDED."""
        paths.check_kptfile_size(data, path)
        return cls(parse(data, path))

    def dump(self) -> bytes:
        return self.file.dump()

    def validate(self) -> None:
        """Raises INVALID_KPTFILE for a wrong type or an unknown field, as kpt does."""
        schema.check(self.node, self.file.name)

    @property
    def name(self) -> str:
        return self.node.text_at("metadata", "name")

    def annotation(self, key: str) -> str:
        return self.node.text_at("metadata", "annotations", key)

    def entries(self, *path: str) -> list[Map]:
        """The maps in a list, such as `entries("status", "conditions")`."""
        return [entry for entry in self.node.seq_at(*path) or () if isinstance(entry, Map)]

    def section(self, key: str) -> Map:
        """A top-level map, added where kpt would write it if it is missing."""
        if key not in self.node:
            order = list(schema.FIELDS)
            later = order[order.index(key) + 1 :]
            keys = self.node.keys()
            self.node.insert(next((i for i, other in enumerate(keys) if other in later), len(keys)), key, {})
        return self.node.ensure_map(key)

    def put(self, section: str, key: str, value: Any) -> None:
        """Makes a field of a section equal to `value` with the fewest edits. An empty value removes it."""
        old = self.node.lookup(section, key)
        if not value:
            if old is not None:
                self.section(section).pop(key)
                if not len(self.section(section)):
                    self.node.pop(section)
        elif old is None:
            self.section(section).set(key, value)
        else:
            assign(old, value)

    def condition(self, kind: str) -> Map | None:
        return next((c for c in self.entries("status", "conditions") if c.text_at("type") == kind), None)

    def set_condition(self, condition: Mapping[str, str]) -> None:
        """Replaces the condition of the same type where it stands, or adds it last."""
        old = self.condition(condition["type"])
        if old is None:
            self.section("status").ensure_seq("conditions").append(dict(condition))
        else:
            assign(old, dict(condition))

    def drop_render_status(self) -> None:
        """Removes all that a render records, for comparisons that must ignore it."""
        self.put("status", "renderStatus", None)
        if self.condition(RENDERED):
            others = [c for c in self.entries("status", "conditions") if c.text_at("type") != RENDERED]
            if others:
                self.node.ensure_seq("status", "conditions").replace(others)
            else:
                self.put("status", "conditions", None)
