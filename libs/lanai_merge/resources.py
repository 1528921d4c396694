"""Resource merge: the three-way merge of a package's files. Only what upstream changed is parsed."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from typing import NamedTuple

from lanai_core.files import EXECUTABLE, REGULAR, File, Files
from lanai_kpt import KPTFILE
from lanai_kpt.package import Package
from lanai_merge import kptfile
from lanai_merge.fields import Merger, equal
from lanai_merge.identity import is_kptfile
from lanai_merge.order import merge_order
from lanai_merge.schema import Schemas
from lanai_merge.trees import (
    Key,
    Row,
    Sides,
    Tree,
    batches,
    content,
    differing,
    is_edited,
    leftover,
    pair,
    rewritten,
)
from lanai_yaml import Node, YamlFile

_COMMENTED_LINE = re.compile(rb"^[^#\n]*#.*", re.MULTILINE)


class _Placed(NamedTuple):
    path: str
    node: Node


def merge_files(sides: Sides, exact: bool = False) -> Files:
    return _FileMerge(sides, exact).run()


def merge_mode(original: File | None, upstream: File | None, local: File | None, merged: File) -> File:
    """The executable bit is upstream's if upstream changed it."""
    old, new, own = (file and file.mode == EXECUTABLE for file in (original, upstream, local))
    if merged.mode not in (REGULAR, EXECUTABLE):
        return merged
    executable = new if own is None or (new is not None and new != bool(old)) else own
    return File(merged.data, EXECUTABLE if executable else REGULAR)


class _FileMerge:
    def __init__(self, sides: Sides, exact: bool) -> None:
        self._sides = sides
        self._exact = exact
        self._owner = Package({**sides.original, **sides.upstream, **sides.local}).owner
        self._trees = Tree(sides.original), Tree(sides.upstream), Tree(sides.local, editable=True)
        self._schemas = Schemas(
            itertools.chain(Tree(sides.local).schema_sources(), self._trees[1].schema_sources())
        )
        self._mergers: dict[tuple[str, ...], Merger] = {}
        self._touched = rewritten(sides.original, sides.local)
        # Files that got a resource from a file with local edits.
        self._moved_into: set[str] = set()

    def run(self) -> Files:
        original, upstream, local = self._sides
        changed = differing(original, upstream)
        merged: dict[str, File | None] = {}
        for batch in batches(self._trees, changed, differing(original, local)):
            merged |= self._merge_resources(*batch)
        merged |= {path: self._plain_file(path) for path in changed if path not in merged}
        result = dict(local)
        for path, file in merged.items():
            if file is None:
                result.pop(path, None)
            else:
                result[path] = merge_mode(original.get(path), upstream.get(path), local.get(path), file)
        return result

    def _plain_file(self, path: str) -> File | None:
        original, upstream, local = (side.get(path) for side in self._sides)
        if content(original) == content(upstream):
            return local
        return upstream if local is None or content(local) == content(original) else local

    def _merge_resources(self, paths: list[str], nodes: list[dict[Key, Node]]) -> dict[str, File | None]:
        rows = pair(nodes, self._sides, self._owner)
        placed: dict[str, dict[int, Node]] = defaultdict(dict)
        for number, row in enumerate(rows):
            old, new, own = (found[key] if key else None for found, key in zip(nodes, row, strict=True))
            if outcome := self._resource(row, old, new, own):
                placed[outcome.path][number] = outcome.node
        orders = [
            _orders(found, {row[side]: n for n, row in enumerate(rows)}) for side, found in enumerate(nodes)
        ]
        return {
            path: self._file(path, placed[path], merge_order(*(order[path] for order in orders)))
            for path in paths
        }

    def _resource(self, row: Row, old: Node | None, new: Node | None, own: Node | None) -> _Placed | None:
        if not (own and row.local):
            return _Placed(row.upstream.path, new.copy()) if new and row.upstream and not old else None
        path = row.local.path
        if not (new and row.upstream):
            stays = not old or path == KPTFILE or (path in self._touched and is_edited(old, own))
            return _Placed(path, own) if stays else None
        merger = self._merger(row)
        if not is_kptfile(path):
            own = merger.document(old, new, own, self._schemas.of(new))
        elif self._exact:
            own = merger.document(old, new, own, kptfile.SCHEMA)
        else:
            kptfile.merge(merger, old, new, own, take_origin=path != KPTFILE)
        target = row.upstream.path if row.original and row.original.path == path else path
        if target != path and path in self._touched:
            self._moved_into.add(target)
        return _Placed(target, own)

    def _merger(self, row: Row) -> Merger:
        files = tuple(key.path if key else "" for key in row)
        if files not in self._mergers:
            old, new, own = (
                side[key.path].data if key else b"" for side, key in zip(self._sides, row, strict=True)
            )
            comments = _COMMENTED_LINE.findall(old) != _COMMENTED_LINE.findall(new)
            self._mergers[files] = Merger(self._exact, comments, aliases=b"&" in own and b"*" in own)
        return self._mergers[files]

    def _file(self, path: str, documents: dict[int, Node], order: list[int]) -> File | None:
        upstream, local = self._sides.upstream.get(path), self._sides.local.get(path)
        merged = [documents[number] for number in order if number in documents]
        theirs = self._trees[1].documents(path)
        untouched = path not in self._touched and path not in self._moved_into
        if upstream and untouched and len(merged) == len(theirs) and all(map(equal, merged, theirs)):
            # Nothing of it is local's, so it takes upstream's layout as well.
            return upstream
        file = self._trees[2].yaml(path) or YamlFile(path)
        if not (merged or file.documents):
            return local
        file.documents[:] = merged
        return File(file.dump()) if merged else leftover(file, self._sides.original.get(path))


def _orders(nodes: dict[Key, Node], numbers: dict[Key | None, int]) -> dict[str, list[int]]:
    orders: dict[str, list[int]] = defaultdict(list)
    for key in nodes:
        orders[key.path].append(numbers[key])
    return orders
