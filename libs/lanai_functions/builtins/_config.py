"""Reads function configs."""

from __future__ import annotations

from lanai_functions.builtins._reports import failed_at
from lanai_functions.call import Call, FunctionFailed
from lanai_kpt.resource import Resource
from lanai_kpt.schema import field_name
from lanai_yaml import Map, Node, Scalar, Seq, dump

API_VERSION = "fn.kpt.dev/v1alpha1"


def is_config_map(call: Call) -> bool:
    return call.config is not None and call.config.ref[:2] == ("v1", "ConfigMap")


def is_custom(call: Call, *kinds: str) -> bool:
    return call.config is not None and call.config.api_version == API_VERSION and call.config.kind in kinds


def require_kind(call: Call, kind: str, *older_kinds: str) -> None:
    if not is_config_map(call) and not is_custom(call, kind, *older_kinds):
        raise FunctionFailed(f"`functionConfig` must be a `ConfigMap` or `{kind}`")


def texts(mapping: Map | None) -> dict[str, str]:
    """A map's values as text. A list or map written in place of a string stands for its YAML."""
    return {
        key: node.text if isinstance(node, Scalar) else dump(node.plain()).decode()
        for key, node in (mapping.items() if mapping else ())
    }


def data(call: Call) -> dict[str, str]:
    return texts(call.config_node.map_at("data"))


class Section:
    """A map in a config. Like Go's JSON decoder, it ignores the case of keys and takes null for absent."""

    def __init__(self, config: Resource | None, node: Map) -> None:
        self._config = config
        self._node = node
        self._fields = {key.lower(): value for key, value in node.items() if not value.is_null}

    @classmethod
    def of(cls, call: Call) -> Section:
        return cls(call.config, call.config_node)

    def __contains__(self, key: str) -> bool:
        return key.lower() in self._fields

    def failed(self, message: str) -> FunctionFailed:
        return failed_at(self._config, self._node, message)

    def _wrong(self, node: Node, wanted: str) -> FunctionFailed:
        return failed_at(self._config, node, f"`{field_name(node)}` in the function config must be {wanted}")

    def _text(self, node: Node) -> str:
        if not isinstance(node, Scalar):
            raise self._wrong(node, "a string")
        return node.text_at()

    def _map(self, node: Node) -> Map:
        if not isinstance(node, Map):
            raise self._wrong(node, "a map")
        return node

    def _items(self, key: str) -> list[Node]:
        node = self._fields.get(key.lower(), Seq())
        if not isinstance(node, Seq):
            raise self._wrong(node, "a list")
        return list(node)

    def text(self, key: str) -> str:
        node = self._fields.get(key.lower())
        return self._text(node) if node else ""

    def integer(self, key: str) -> int:
        node = self._fields.get(key.lower(), Scalar(0))
        value = node.plain()
        if type(value) is not int:
            raise self._wrong(node, "an integer")
        return value

    def flag(self, key: str) -> bool:
        node = self._fields.get(key.lower(), Scalar(False))
        if not isinstance(node.plain(), bool):
            raise self._wrong(node, "true or false")
        return node.equals(True)

    def text_list(self, key: str) -> list[str]:
        return [self._text(item) for item in self._items(key)]

    def text_map(self, key: str) -> dict[str, str]:
        mapping = self._map(self._fields.get(key.lower(), Map()))
        return {name: self._text(value) for name, value in mapping.items()}

    def section(self, key: str) -> Section:
        return Section(self._config, self._map(self._fields.get(key.lower(), Map())))

    def sections(self, key: str) -> list[Section]:
        return [Section(self._config, self._map(item)) for item in self._items(key)]


def entries(call: Call, key: str) -> dict[str, str]:
    """A ConfigMap's data, or else the map under the key, sorted."""
    return dict(sorted(Section.of(call).text_map("data" if is_config_map(call) else key).items()))
