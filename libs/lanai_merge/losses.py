"""Finds where local differs from the original, and the merged and rendered package does not follow it.

This looks at the result alone, so it holds for every strategy and for what the new pipeline overwrites.
"""

from __future__ import annotations

import itertools
import posixpath
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from lanai_core.files import Files
from lanai_kpt import KPTFILE
from lanai_kpt.package import Package, is_resource_path
from lanai_kpt.resource import LOCAL_CONFIG, Ref, join
from lanai_merge import kptfile
from lanai_merge.conflicts import Conflict, show
from lanai_merge.fields import all_of, child, equal, is_absent, schema_at
from lanai_merge.identity import is_json, is_kptfile
from lanai_merge.order import is_reordered
from lanai_merge.places import Place, Step, Stored, Value, item_key, store
from lanai_merge.schema import PLAIN, Schema, Schemas
from lanai_merge.strategies import Merged
from lanai_merge.trees import (
    Key,
    Row,
    Tree,
    batches,
    comments,
    content,
    differing,
    is_edited,
    match,
    outside,
    pair,
    under,
)
from lanai_yaml import Map, Node, Seq

# Maps whose entries have nothing to do with each other.
_BAGS = ("labels", "annotations")


class Probe(NamedTuple):
    """How to ask the old pipeline whether the local value is its work: write this here, and render."""

    place: Place
    value: Stored
    # Pipelines read from here, so other values may follow from it.
    is_input: bool = False


class Loss(NamedTuple):
    conflict: Conflict
    probe: Probe | None
    # The merge kept something only because local looked edited.
    held_back: bool = False


class _Values(NamedTuple):
    original: Node | None
    upstream: Node | None
    local: Node | None
    result: Node | None


class _Lost(NamedTuple):
    steps: tuple[Step, ...]
    values: _Values
    # No render can account for it.
    certain: bool = False


def find(merged: Merged, rendered: Files) -> list[Loss]:
    finder = _Finder(merged, rendered)
    losses = [*finder.directories(), *finder.files()]
    return sorted(losses, key=lambda loss: loss.conflict.place.path)


def inside_json(merged: Merged, rendered: Files, paths: list[str]) -> list[Loss]:
    """What a render did to local's edits in some JSON files, which `merged` holds as local has them."""
    finder = _Finder(merged, rendered)
    return [loss for path in paths for loss in finder.rendered_json(path)]


class _Finder:
    def __init__(self, merged: Merged, rendered: Files) -> None:
        self._merged = merged
        self._positions: dict[Node, int] = {}
        self._comments: dict[tuple[str, ...], set[bytes]] = {}
        self._files = [outside(side, merged.disputed) for side in (*merged.sides, rendered)]
        self._trees = [Tree(files) for files in self._files]
        self._schemas = Schemas(itertools.chain(*(tree.schema_sources() for tree in self._trees[2:0:-1])))

    def directories(self) -> Iterator[Loss]:
        sides = [under(side, self._merged.disputed) for side in self._merged.sides]
        for name in self._merged.disputed:
            original, upstream, local = (side.get(name) for side in sides)
            yield _files_loss(Place(f"{name}/"), original, upstream, local, local_stands=True)

    def files(self) -> Iterator[Loss]:
        original, upstream, local, result = self._files
        own = differing(original, local)
        touched = [*differing(local, result), *differing(original, upstream)]
        at_risk = sorted(set(own).intersection(touched))
        if not at_risk:
            return
        owner = str if self._merged.copied else Package({**original, **upstream, **local}).owner
        plain = set(at_risk)
        for paths, nodes in batches(self._trees, at_risk, [*touched, *own]):
            plain.difference_update(paths)
            yield from self._resources(nodes, owner)
        for path in plain:
            if content(local.get(path)) != content(original.get(path)):
                yield from self._plain_file(path)
                if is_json(path) and path in local and self._merged.files.get(path) != result.get(path):
                    yield from self.rendered_json(path)

    def _resources(self, nodes: list[dict[Key, Node]], owner: Callable[[str], str]) -> Iterator[Loss]:
        self._positions.clear()
        in_result = match(nodes[2], nodes[3], owner)
        for row in pair(nodes, self._merged.sides, owner):
            key = in_result.get(row.local) if row.local else row.upstream
            values = _Values(*(k and found.get(k) for found, k in zip(nodes, (*row, key), strict=True)))
            yield from self._resource(row, key if values.result else None, values)

    def _plain_file(self, path: str) -> Iterator[Loss]:
        original, upstream, local = (files.get(path) for files in self._files[:3])
        local_stands = content(self._merged.files.get(path)) == content(local)
        if content(local) != content(upstream) and not (
            local_stands and content(original) == content(upstream)
        ):
            values = ({path: file} if file else None for file in (original, upstream, local))
            yield _files_loss(Place(path), *values, local_stands=local_stands)

    def rendered_json(self, path: str) -> Iterator[Loss]:
        """A JSON file is merged whole, but the render that follows works inside it."""
        if content(self._merged.files.get(path)) == content(self._files[2][path]):
            original, local, result = (tree.resources([path]) for tree in self._json_trees)
            for key, node in local.items():
                old, old_key = original.get(key), key if key in original else None
                values = _Values(old, old, node, result.get(key))
                yield from self._resource(Row(old_key, old_key, key), key, values)

    @cached_property
    def _json_trees(self) -> list[Tree]:
        return [Tree(self._files[side], json=True) for side in (0, 2, 3)]

    def _resource(self, row: Row, key: Key | None, values: _Values) -> Iterator[Loss]:
        original, upstream, local, result = values
        own_key = row.local or row.original
        if own_key is None:
            return
        place, own_place = Place(*(key or row.local or row.upstream or own_key)), Place(*own_key)
        stands = False
        walk = _Walk(place.path, self._merged.exact, self._lost_comments(row, place.path))
        if local and result and (upstream or not original or place.path == KPTFILE):
            schema = kptfile.SCHEMA if is_kptfile(place.path) else self._schemas.of(upstream or local)
            lost = list(walk.fields((), values, schema))
        elif local:
            stands = result is not None
            lost = [_Lost((), values)] if not original or is_edited(original, local) else []
        else:
            stands = result is None
            lost = [_Lost((), values)] if upstream and (result or not equal(original, upstream)) else []
        for steps, found, certain in lost:
            here, own = place._replace(steps=steps), own_place._replace(steps=steps)
            # Where upstream changed nothing, its side is what its pipeline made.
            theirs = found.result if equal(found.original, found.upstream) else found.upstream
            shown = show(here, found.local)
            if notes := [f"# {text}" for text in walk.dropped(found.local)]:
                shown, certain = "\n".join([*notes, shown or ""]), True
            conflict = Conflict(
                place=here,
                resource=_ref(result or local or upstream),
                shown=(show(here, found.original), shown, show(here, theirs)),
                local=None if stands else store(here, found.local),
                upstream=store(here, theirs),
                local_stands=stands,
                position=self._position(row, found),
            )
            probe = Probe(own, store(own, found.original or found.result), self._is_input(own, local))
            yield Loss(conflict, None if certain else probe, held_back=bool(found.result and not theirs))

    def _lost_comments(self, row: Row, path: str) -> set[bytes]:
        """Those that were written locally in a resource's file, and are not in the result."""
        paths = *(key.path if key else "" for key in row), path
        if paths not in self._comments:
            original, _, local, result = (
                comments(files[name].data) if name in files else set()
                for files, name in zip(self._files, paths, strict=True)
            )
            # A setter's mark may be a function's work, and means nothing without its field.
            self._comments[paths] = {text for text in local - original - result if b"kpt-set:" not in text}
        return self._comments[paths]

    def _position(self, row: Row, values: _Values) -> int:
        node = values.local or values.upstream
        key, side = (row.local, 2) if values.local else (row.upstream, 1)
        if node is None or key is None:
            return 0
        if node not in self._positions:
            parent = node.parent
            siblings = (
                parent.values()
                if isinstance(parent, Map)
                else parent or self._trees[side].documents(key.path)
            )
            self._positions |= {sibling: position for position, sibling in enumerate(siblings)}
        return self._positions.get(node, 0)

    def _is_input(self, place: Place, resource: Node | None) -> bool:
        is_config = bool(resource and resource.text_at("metadata", "annotations", LOCAL_CONFIG))
        return is_config or is_kptfile(place.path) or place.path in self._function_configs

    @cached_property
    def _function_configs(self) -> set[str]:
        local = self._trees[2]
        return {
            posixpath.normpath(join(path.rpartition("/")[0], step.text_at("configPath")))
            for path in filter(is_kptfile, local.files)
            for node in local.documents(path)
            for step in node.seq_at("pipeline", "mutators") or ()
        }


def _files_loss(place: Place, *values: Files | None, local_stands: bool) -> Loss:
    original, upstream, local = values
    shown = show(place, original), show(place, local), show(place, upstream)
    conflict = Conflict(place, None, shown, None if local_stands else local, upstream, local_stands)
    renderable = place.path.endswith("/") or is_resource_path(place.path)
    return Loss(
        conflict, Probe(place, original) if renderable else None, held_back=local_stands and bool(local)
    )


def _ref(resource: Value) -> Ref:
    assert isinstance(resource, Node)
    paths = ("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace")
    return Ref(*(resource.text_at(*path) for path in paths))


class _Walk(NamedTuple):
    path: str
    exact: bool
    lost_comments: set[bytes]

    def dropped(self, node: Node | None) -> list[str]:
        """The lost comments at or below a local node."""
        if node is None or not self.lost_comments or node.is_alias:
            return []
        lines = (line.strip() for line in f"{node.head_comment}\n{node.comment}".split("\n"))
        children = node.values() if isinstance(node, Map) else node if isinstance(node, Seq) else ()
        below = [text for inner in children for text in self.dropped(inner)]
        return [line for line in lines if line.encode() in self.lost_comments] + below

    def fields(self, steps: tuple[Step, ...], values: _Values, schema: Schema) -> Iterator[_Lost]:
        original, upstream, local, result = values
        dropped = self.dropped(local)
        if self._same(local, result) or (self._same(original, local) and not dropped):
            return
        schema = schema_at(schema, *values)
        # What one side deleted is disputed whole: a part of it may be of no use alone.
        both_have = not (
            is_absent(local) or is_absent(result) or (is_absent(upstream) and not is_absent(original))
        )
        if all_of(Map, local, result) and not schema.whole and (both_have or self._is_bag(steps)):
            keys = [key for node in (local, original) if isinstance(node, Map) for key in node]
            for key in dict.fromkeys(keys):
                yield from self.fields(
                    (*steps, key), _Values(*(child(v, key) for v in values)), schema.field(key)
                )
        elif both_have and isinstance(local, Seq) and isinstance(result, Seq):
            yield from self._items(steps, values, schema)
        elif dropped or not (
            is_absent(result) and original and local and _only_deletes(original.plain(), local.plain())
        ):
            yield _Lost(steps, values)

    def _items(self, steps: tuple[Step, ...], values: _Values, schema: Schema) -> Iterator[_Lost]:
        if (indexes := schema.align(*values)) is not None:
            if is_reordered(indexes[0], indexes[2]) and is_reordered(indexes[2], indexes[3]):
                yield _Lost(steps, values)
                return
            for key in {**indexes[2], **indexes[0]}:
                items = _Values(*(index.get(key) for index in indexes))
                if item := items.result or items.local:
                    yield from self.fields((*steps, item_key(self.path, steps, key, item)), items, schema)
            return
        original, upstream, local, result = (list(node) if isinstance(node, Seq) else [] for node in values)
        if schema.align(*values[:3]) is not None:
            # The render has given two items one key.
            yield _Lost(steps, values, certain=True)
        elif equal(values.original, values.upstream) and len(local) == len(result):
            for position, own in enumerate(local):
                old, new = (
                    (original[position], upstream[position]) if len(original) == len(local) else (None, None)
                )
                yield from self.fields((*steps, position), _Values(old, new, own, result[position]), PLAIN)
        else:
            yield _Lost(steps, values)

    def _same(self, left: Node | None, right: Node | None) -> bool:
        return equal(left, right) or (not self.exact and is_absent(left) and is_absent(right))

    def _is_bag(self, steps: tuple[Step, ...]) -> bool:
        return not steps or steps[-1] in _BAGS or (len(steps) == 1 and is_kptfile(self.path))


def _only_deletes(original: Any, local: Any) -> bool:
    if isinstance(original, dict) and isinstance(local, dict):
        return all(key in original and _only_deletes(original[key], value) for key, value in local.items())
    if isinstance(original, list) and isinstance(local, list):
        remaining = iter(original)
        return all(item in remaining for item in local)
    return bool(original == local)
