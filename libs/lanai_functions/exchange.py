"""Resources as a function outside sees them, with their places as annotations, and the way back."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from lanai_core.errors import LanaiError, Reason
from lanai_kpt.resource import Resource
from lanai_yaml import Map, Node, Seq, assign

_INTERNAL = "internal.config.kubernetes.io/"
PACKAGE = _INTERNAL + "package-path"
# Each has a legacy twin, and a function may change either.
PATH = (_INTERNAL + "path", "config.kubernetes.io/path")
INDEX = (_INTERNAL + "index", "config.kubernetes.io/index")
ID = (_INTERNAL + "id", "config.k8s.io/id")
_UNUSED = ("seqindent", "kpt-resource-id", "annotations-migration-resource-id")
MARKS = (PACKAGE, *PATH, *INDEX, *ID, *(_INTERNAL + name for name in _UNUSED))

_canonical = json.JSONEncoder(sort_keys=True, check_circular=False).encode

Marks = dict[str, str]
Data = dict[str, Any]


def marks_of(resource: Resource, number: int = 0) -> Marks:
    """The annotations that say where a resource is. `number` tells the items of one call apart, from 1."""
    marks = dict.fromkeys(PATH, resource.path) if resource.path else {}
    if resource.index is not None:
        marks |= dict.fromkeys(INDEX, str(resource.index))
    if resource.package is not None:
        marks[PACKAGE] = "/" + resource.package
    return marks | dict.fromkeys(ID, str(number)) if number else marks


def marked_data(data: Data, marks: Marks) -> Data:
    if not marks:
        return data
    metadata = as_dict(data.get("metadata"))
    return data | {"metadata": metadata | {"annotations": as_dict(metadata.get("annotations")) | marks}}


def marked_node(node: Map, marks: Marks) -> Map:
    """A copy with the annotations, and with its comments."""
    node = parent = node.copy()
    if marks:
        for key in ("metadata", "annotations"):
            # A new map has no anchor, so the marks do not show through aliases of the old one.
            old = parent.map_at(key)
            parent.set(key, dict(old.items()) if old else {})
            parent = parent.ensure_map(key)
        for key, value in marks.items():
            parent.set(key, value)
    return node


def take_marks(data: Data) -> Marks:
    """Removes the marks from an item, with the maps that held nothing else."""
    metadata = as_dict(data.get("metadata"))
    annotations = as_dict(metadata.get("annotations"))
    marks = {key: annotations.pop(key) for key in MARKS if key in annotations}
    if marks and not annotations:
        del metadata["annotations"]
        if not metadata:
            del data["metadata"]
    return {key: str(value) for key, value in marks.items() if value is not None}


def unmarked_node(node: Map) -> Map:
    """A copy without the marks."""
    node = node.copy()
    annotations = node.map_at("metadata", "annotations")
    if annotations and [key for key in MARKS if annotations.pop(key)] and not len(annotations):
        metadata = node.ensure_map("metadata")
        metadata.pop("annotations")
        if not len(metadata):
            node.pop("metadata")
    return node


def place(resource: Resource, marks: Marks) -> Resource:
    """Moves a resource to where its marks say."""
    old_index = "" if resource.index is None else str(resource.index)
    resource.path = _changed(marks, PATH, resource.path)
    index = _changed(marks, INDEX, old_index)
    resource.index = int(index) if index.isascii() and index.isdigit() and len(index) < 10 else None
    if PACKAGE in marks:
        resource.package = marks[PACKAGE].strip("/")
    return resource


def fold(
    inputs: Sequence[Resource], before: Sequence[Data], items: Sequence[Any], nodes: Seq | None = None
) -> list[Resource]:
    """Turns a function's output into resources, by editing the inputs as little as possible.

    `before` is the inputs as plain data and `items` the output. `nodes` is that as YAML, if it came so.
    """
    if not all(isinstance(item, dict) for item in items):
        raise LanaiError(Reason.INVALID_RESOURCE, "the function's output has an item that is not a resource")
    all_marks = [take_marks(item) for item in items]
    origins = _origins(inputs, items, all_marks)
    # Where a function made copies of a resource, the one that kept its name is the original.
    heirs: dict[int | None, int] = {}
    for position, origin in enumerate(origins):
        if origin is not None and (
            origin not in heirs
            or _name(items[position]) == _name(before[origin]) != _name(items[heirs[origin]])
        ):
            heirs[origin] = position
    bases = [
        None if origin is None else inputs[origin] if heirs[origin] == position else inputs[origin].copy()
        for position, origin in enumerate(origins)
    ]
    outputs = []
    for position, (item, origin, resource) in enumerate(zip(items, origins, bases, strict=True)):
        node = nodes.map_at(position) if nodes else None
        if origin is None or resource is None:
            if as_dict(item.get("metadata")).get("annotations") == {}:
                del item["metadata"]["annotations"]
            resource = Resource(unmarked_node(node) if node else Map(item))
        else:
            _keep_empty_metadata(before[origin], item)
            node = node and unmarked_node(node)
            _patch(resource.node, before[origin], item, node)
            if node:
                _take_comments(resource.node, node)
        outputs.append(place(resource, all_marks[position]))
    return outputs


def as_dict(value: Any) -> Data:
    return value if isinstance(value, dict) else {}


def _name(data: Any) -> Any:
    return as_dict(as_dict(data).get("metadata")).get("name")


def _changed(marks: Mapping[str, str], twins: tuple[str, str], old: str) -> str:
    values = {marks[key] for key in twins if marks.get(key)}
    if len(values - {old}) > 1:
        message = f"the function set `{twins[0]}` and `{twins[1]}` to different values"
        raise LanaiError(Reason.INVALID_RESOURCE, message)
    return (values - {old} or values or {old}).pop()


def _origins(
    inputs: Sequence[Resource], items: Sequence[Data], all_marks: Sequence[Marks]
) -> list[int | None]:
    """For each item, the input that it continues: by its id, or else an unclaimed namesake."""
    numbers = {str(position + 1): position for position in range(len(inputs))}
    origins = [numbers.get(marks.get(ID[0]) or marks.get(ID[1], "")) for marks in all_marks]
    if None in origins:
        claimed = set(origins)
        unclaimed = {repr(tuple(r.ref)): at for at, r in enumerate(inputs) if at not in claimed}
        for position, item in enumerate(items):
            if origins[position] is None and unclaimed:
                namespace = as_dict(item.get("metadata")).get("namespace") or ""
                identity = repr((item.get("apiVersion"), item.get("kind"), _name(item), namespace))
                origins[position] = unclaimed.pop(identity, None)
    return origins


def _keep_empty_metadata(before: Data, after: Data) -> None:
    """`annotations` that were empty, or no map at all, are not lost with the marks."""
    old, new = as_dict(before.get("metadata")), as_dict(after.get("metadata"))
    if "annotations" in old and not as_dict(old["annotations"]) and not new.get("annotations"):
        new["annotations"] = old["annotations"]


def _same(left: Any, right: Any) -> bool:
    # To Python, 1, 1.0 and True are equal. JSON tells them apart without a walk in Python.
    return bool(left == right) and (isinstance(left, str) or _canonical(left) == _canonical(right))


def _patch(node: Node, before: Any, after: Any, written: Node | None) -> None:
    """As `assign`, but it enters only what differs. `written` gives new parts their style and comments."""
    if not _same(before, after):
        _descend(node, before, after, written)
        # An edit to an anchor moves its aliases, which the function may have left as they were.
        if node.plain() != after:
            assign(node, after)


def _descend(node: Node, before: Any, after: Any, written: Node | None) -> None:
    steps: Any
    if isinstance(node, Map) and isinstance(before, dict) and isinstance(after, dict):
        steps = [key for key in after if key in before]
        for key in before.keys() - after.keys():
            node.pop(key)
        for key in after:
            if key not in before:
                node.set(key, (written and written.lookup(key)) or after[key])
    elif (
        isinstance(node, Seq)
        and isinstance(before, list)
        and isinstance(after, list)
        and _aligned(before, after)
    ):
        steps = range(len(after))
    else:
        assign(node, written or after)
        return
    for step in steps:
        if not _same(before[step], after[step]) and (child := node.lookup(step)):
            _descend(child, before[step], after[step], written and written.lookup(step))


def _aligned(before: list[Any], after: list[Any]) -> bool:
    """Whether each item of a list plainly continues the one in its place."""
    return len(before) == len(after) and all(
        old == new or len(after) == 1 or (as_dict(old).get("name", 0) == as_dict(new).get("name", 1))
        for old, new in zip(before, after, strict=True)
    )


def _take_comments(node: Map, written: Map) -> None:
    """Takes the line comments that the function added, such as setters, but none that its library moved."""
    # Go's library writes a comment from above a list item on the item's first line.
    found = [n for n in written.commented("") if not isinstance(n, Map) or isinstance(n.key, str)]
    if found:
        added = Counter(n.comment for n in found) - Counter(n.comment for n in node.commented(""))
        for commented in found:
            if commented.comment in added and (target := node.lookup(*commented.path())):
                target.comment = commented.comment
