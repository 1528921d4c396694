"""Which lists are keyed, and by what.

    schema = Schemas(documents).of(resource)
    schema.field("spec").field("ports").index(node)     # {(("port", "80"), ("protocol", "TCP")): item}

`list_keys.json` holds every list with the `merge` patch strategy in the OpenAPI schemas of Kubernetes 1.21
(kpt's, which wins where they differ), Kubernetes 1.36 and kustomize. An entry is `[keys]Type`.
"""

from __future__ import annotations

import functools
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from lanai_yaml import Map, Node, Scalar, Seq

# Names one item of a keyed list: its key fields and their values. An item of a set has the field "".
ItemKey = tuple[tuple[str, str], ...]


class Schema:
    """A field. That of a list also describes the fields of its items."""

    def __init__(self, keys: Iterable[str] | None = None, whole: bool = False) -> None:
        # None for a plain list, and empty for a set of scalars.
        self.keys = None if keys is None else tuple(keys)
        # A map whose fields only make sense together.
        self.whole = whole
        self.fields: dict[str, Schema] = {}
        # The schema of a map's values, whatever their keys.
        self.others: Schema | None = None
        self.defaults: Mapping[str, str] = {"protocol": "TCP"}

    def field(self, name: str) -> Schema:
        return self.fields.get(name) or self.others or PLAIN

    def key_of(self, item: Node) -> ItemKey | None:
        if not self.keys:
            return (("", item.text),) if isinstance(item, Scalar) else None
        key = tuple((name, item.text_at(name) or self.defaults.get(name, "")) for name in self.keys)
        return key if isinstance(item, Map) and any(value for _, value in key) else None

    def index(self, node: Node | None) -> dict[ItemKey, Node] | None:
        """A list's items by key, in order. None if the list is plain, or a key is missing or repeated."""
        if self.keys is None:
            return None
        if not isinstance(node, Seq):
            return {} if node is None or node.is_null else None
        items = {key: item for item in node if (key := self.key_of(item))}
        return items if len(items) == len(node) else None

    def align(self, original: Node | None, *others: Node | None) -> list[dict[ItemKey, Node]] | None:
        """Indexes versions of one list. An item whose key a setter changed keeps the original's key."""
        indexes = [index for node in (original, *others) if (index := self.index(node)) is not None]
        if len(indexes) <= len(others):
            return None
        return [indexes[0], *(_rekeyed(index, indexes[0]) for index in indexes[1:])]


PLAIN = Schema()


def _rekeyed(items: dict[ItemKey, Node], original: dict[ItemKey, Node]) -> dict[ItemKey, Node]:
    gone = {_setters(key, item): key for key, item in original.items() if key not in items}
    gone.pop("", None)
    if not gone:
        return items
    return {
        key if key in original else gone.pop(_setters(key, item), key): item for key, item in items.items()
    }


def _setters(key: ItemKey, item: Node) -> str:
    comments = (field.comment for name, _ in key if (field := item.lookup(name) if name else item))
    return "".join(comment for comment in comments if comment.startswith("kpt-set:"))


def item_name(key: ItemKey) -> str:
    """An item's step in a field path, such as `[name=web]`."""
    return "[" + ",".join(f"{name}={value}" if name else value for name, value in key if value) + "]"


def field_path(steps: Iterable[str | int | ItemKey]) -> str:
    """Such as `spec.containers[name=web].image` or `metadata.labels["app.kubernetes.io/name"]`."""
    return "".join(map(_step_name, steps)).removeprefix(".")


def _step_name(step: str | int | ItemKey) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    if not isinstance(step, str):
        return item_name(step)
    simple = step and step.isprintable() and not any(mark in step for mark in '.[]" ')
    return f".{step}" if simple else f"[{json.dumps(step, ensure_ascii=False)}]"


class Schemas:
    """Kubernetes' own kinds, and those that the CRDs among some documents define. A later CRD wins."""

    def __init__(self, documents: Iterable[Node] = ()) -> None:
        # Not read until a custom resource needs them.
        self._documents = documents
        self._built: dict[tuple[str, str], Schema] = {}

    def of(self, resource: Node) -> Schema:
        api_version, kind = name = resource.text_at("apiVersion"), resource.text_at("kind")
        if name not in self._built:
            schema = _builtin(api_version.rpartition("/")[0], kind)
            if schema is PLAIN and name in self._custom:
                schema = _from_openapi(self._custom[name].plain())
            self._built[name] = schema
        return self._built[name]

    @functools.cached_property
    def _custom(self) -> dict[tuple[str, str], Node]:
        found = {}
        for crd in self._documents:
            if crd.text_at("kind") == "CustomResourceDefinition":
                group, kind = crd.text_at("spec", "group"), crd.text_at("spec", "names", "kind")
                for version in crd.seq_at("spec", "versions") or ():
                    if root := version.lookup("schema", "openAPIV3Schema"):
                        found[f"{group}/{version.text_at('name')}", kind] = root
        return found


def from_comments(nodes: Iterable[Node | None]) -> Schema | None:
    """The schema that a field's comment gives as JSON, as kyaml allows."""
    for node in filter(None, nodes):
        for comment in (node.comment, node.head_comment):
            if comment.startswith("{") and ("$ref" in comment or "x-kubernetes-" in comment):
                try:
                    return _from_openapi(json.loads(comment))
                except (ValueError, RecursionError):
                    continue
    return None


def _from_openapi(source: Any) -> Schema:
    source = _dict(source)
    item = _dict(source.get("items")) or source
    schema = Schema(_openapi_keys(source))
    if "$ref" in item:
        schema.fields = _type(str(item["$ref"]).rpartition(".")[2]).fields
        return schema
    properties = _dict(item.get("properties"))
    schema.fields = {name: _from_openapi(field) for name, field in properties.items()}
    keyed = {name: _dict(properties.get(name)) for name in schema.keys or ()}
    schema.defaults = {name: str(field["default"]) for name, field in keyed.items() if "default" in field}
    if others := _dict(item.get("additionalProperties")):
        schema.others = _from_openapi(others)
    return schema


def _openapi_keys(source: dict[str, Any]) -> list[str] | None:
    merged = "merge" in str(source.get("x-kubernetes-patch-strategy")).split(",")
    if not merged and source.get("x-kubernetes-list-type") not in ("map", "set"):
        return None
    keys = source.get("x-kubernetes-list-map-keys") or source.get("x-kubernetes-patch-merge-key") or []
    return [str(key) for key in keys] if isinstance(keys, list) else [str(keys)]


def _dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


@functools.cache
def _table() -> Any:
    return json.loads(Path(__file__).with_name("list_keys.json").read_bytes())


@functools.lru_cache(maxsize=1024)
def _builtin(group: str, kind: str) -> Schema:
    entries = _table()["groups"].get(group, {}).get(kind)
    return PLAIN if entries is None else _from_table({"metadata": "ObjectMeta", **entries})


def _type(name: str) -> Schema:
    return _from_table(_table()["types"].get(name, {}))


def _from_table(entries: Mapping[str, str]) -> Schema:
    root = Schema()
    for path, entry in entries.items():
        schema = root
        for name in path.split("."):
            schema = schema.fields.setdefault(name, Schema())
        keys, keyed, type_name = entry.removeprefix("[").rpartition("]")
        schema.keys = tuple(filter(None, keys.split(","))) if keyed else None
        schema.fields |= _type(type_name).fields
    return root
