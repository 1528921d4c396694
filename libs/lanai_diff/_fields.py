"""The fields that differ between two versions of a resource."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import TypeVar

from lanai.engine.v1.review_pb2 import FieldDiff
from lanai_diff._align import changes
from lanai_merge.schema import ItemKey, Schema, field_path
from lanai_yaml import Map, Node, Seq, dump, fingerprint

Path = tuple[str | int | ItemKey, ...]
Key = TypeVar("Key")


def compare_fields(
    old: Node | None, new: Node | None, schema: Schema, path: Path = ()
) -> Iterator[FieldDiff]:
    if isinstance(old, Map) and isinstance(new, Map):
        for key, before, after in _by_key(dict(old.items()), dict(new.items())):
            yield from compare_fields(before, after, schema.field(key), (*path, key))
    elif isinstance(old, Seq) and isinstance(new, Seq):
        for step, before, after in _items(old, new, schema):
            yield from compare_fields(before, after, schema, (*path, step))
    elif old is None or new is None or not old.equals(new):
        yield FieldDiff(path=field_path(path), old_value=_as_yaml(old), new_value=_as_yaml(new))


def _by_key(
    old: Mapping[Key, Node], new: Mapping[Key, Node]
) -> Iterator[tuple[Key, Node | None, Node | None]]:
    return ((key, old.get(key), new.get(key)) for key in {**old, **new})


def _items(old: Seq, new: Seq, schema: Schema) -> Iterator[tuple[int | ItemKey, Node | None, Node | None]]:
    """Pairs items by merge key. In a plain list order counts, and an item goes by its new position."""
    old_items, new_items = schema.index(old), schema.index(new)
    if old_items is not None and new_items is not None:
        yield from _by_key(old_items, new_items)
        return
    for change in changes([fingerprint(item) for item in old], [fingerprint(item) for item in new]):
        for i, j in zip_longest(change.old, change.new):
            yield i if j is None else j, None if i is None else old[i], None if j is None else new[j]


def _as_yaml(node: Node | None) -> str | None:
    if node is None:
        return None
    text = dump(node.plain()).decode()
    # A block scalar's last line break is part of its value.
    return text if text.count("\n") > 1 else text.removesuffix("\n")
