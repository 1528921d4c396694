"""Names a place in a package, and reads and writes what is there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from lanai_core.files import REGULAR, File, Files
from lanai_kpt.package import Package
from lanai_merge import kptfile
from lanai_merge.identity import Identity, is_kptfile
from lanai_merge.schema import ItemKey, Schema
from lanai_merge.trees import Key, Tree, leftover, under
from lanai_yaml import Map, Node, Seq, YamlFile, dump, parse

# A key of a map, a position in a plain list, or an item of a keyed list.
Step = str | int | ItemKey
# What is at a place: a node, or the files of a file or directory; None where there is nothing.
Value = Node | Files | None
# The same, as it is stored and sent between processes, with a node as YAML.
Stored = bytes | Files | None


class Place(NamedTuple):
    # A directory's ends with a slash.
    path: str
    # None for a whole file or directory.
    identity: Identity | None = None
    copy: str = ""
    # Empty for a whole resource.
    steps: tuple[Step, ...] = ()


class Unreachable(Exception):
    """What a place lies in is gone, or can no longer be told from its neighbours."""


def store(place: Place, value: Value) -> Stored:
    if not isinstance(value, Node):
        return value
    # A field's comments stand on its key.
    return dump({"value": value} if place.steps else value)


def restore(place: Place, stored: Stored) -> Value:
    if not isinstance(stored, bytes):
        return stored
    documents = parse(stored, place.path).documents
    return documents[0].lookup("value") if place.steps else documents[0]


def item_key(path: str, steps: tuple[Step, ...], names: ItemKey, item: Node) -> ItemKey:
    """An item's key in the form by which `Editor` finds it, with no CRD at hand."""
    return _schema(path, steps, names).key_of(item) or names


def _schema(path: str, steps: tuple[Step, ...], key: ItemKey) -> Schema:
    in_pipeline = is_kptfile(path) and len(steps) == 2 and steps[0] == "pipeline"
    return kptfile.FUNCTIONS if in_pipeline else Schema(name for name, _ in key if name)


class Editor:
    """Each file is parsed once and written once, however many of its places are visited."""

    def __init__(self, files: Mapping[str, File], editable: bool = True) -> None:
        self._files = dict(files)
        self._tree = Tree(files, editable, json=True)
        self._resources: dict[str, dict[Key, Node]] = {}
        self._items: dict[Node, dict[ItemKey, Node] | None] = {}
        # Resources that came back, by file, with their positions.
        self._returned: dict[str, list[tuple[int, Node]]] = defaultdict(list)
        self._replaced: dict[Node, Node | None] = {}
        self._edited: set[str] = set()
        # Files that were put whole, which outweighs what is put inside them.
        self._whole: set[str] = set()

    def get(self, place: Place) -> Value:
        if place.identity is None:
            return self._files_at(place.path) or None
        node = self._resource(place)[1]
        for depth, step in enumerate(place.steps):
            node = self._child(node, place, depth, step)
        return node

    def put(self, place: Place, value: Value, position: int = 0) -> None:
        """`position` is where among its siblings a value goes that is not there now."""
        if place.identity is None:
            self._whole.add(place.path)
            for path in self._files_at(place.path):
                del self._files[path]
            self._files |= value if isinstance(value, dict) else {}
            return
        node = value if isinstance(value, Node) else None
        path, resource = self._resource(place)
        self._edited.add(path)
        if place.steps and resource:
            self._put_field(resource, place, node, position)
        elif resource:
            self._replaced[resource] = node
        elif node:
            self._returned[path].append((position, node))

    def forget(self, path: str) -> None:
        """Frees a file that was only read."""
        self._resources.pop(path, None)
        self._items.clear()
        self._tree.forget(path)

    def files(self, original: Files | None = None) -> Files:
        """A file goes with its last resource, unless it has comments that `original` lacks."""
        for path in self._edited - self._whole:
            file = self._tree.yaml(path) or YamlFile()
            file.name = path
            documents = [new for old in file.documents if (new := self._replaced.get(old, old))]
            for position, node in sorted(self._returned[path], key=lambda returned: returned[0]):
                documents.insert(position, node)
            if documents:
                file.documents[:] = documents
                self._files[path] = File(file.dump(), self._files.get(path, File(b"", REGULAR)).mode)
            elif file.documents:
                del self._files[path]
                file.documents.clear()
                if original and (rest := leftover(file, original.get(path))):
                    self._files[path] = rest
        return self._files

    def _files_at(self, path: str) -> Files:
        if path.endswith("/"):
            return under(self._files, [path[:-1]]).get(path[:-1], {})
        return {path: self._files[path]} if path in self._files else {}

    def _in_file(self, path: str) -> dict[Key, Node]:
        if path not in self._resources:
            self._resources[path] = self._tree.resources([path])
        return self._resources[path]

    @cached_property
    def _owner(self) -> Package:
        return Package(self._tree.files)

    @cached_property
    def _by_identity(self) -> dict[tuple[str, Identity, str], list[Key]]:
        found = defaultdict(list)
        for path in self._tree.paths:
            for key in self._in_file(path):
                found[self._owner.owner(path), key.identity, key.copy].append(key)
        return found

    def _resource(self, place: Place) -> tuple[str, Node | None]:
        assert place.identity
        if place.path in self._tree.files and self._tree.yaml(place.path) is None:
            raise Unreachable
        node = self._in_file(place.path).get(Key(place.path, place.identity, place.copy))
        if node or not place.steps:
            return place.path, node
        moved = self._by_identity[self._owner.owner(place.path), place.identity, place.copy]
        if len(moved) != 1:
            raise Unreachable
        return moved[0].path, self._in_file(moved[0].path)[moved[0]]

    def _index(self, node: Node, place: Place, depth: int, step: ItemKey) -> dict[ItemKey, Node]:
        if node not in self._items:
            self._items[node] = _schema(place.path, place.steps[:depth], step).index(node)
        if (items := self._items[node]) is None:
            raise Unreachable
        return items

    def _child(self, node: Node | None, place: Place, depth: int, step: Step) -> Node | None:
        if node is None:
            return None
        return (
            node.lookup(step)
            if isinstance(step, str | int)
            else self._index(node, place, depth, step).get(step)
        )

    def _put_field(self, parent: Node, place: Place, value: Node | None, position: int) -> None:
        *above, last = place.steps
        for depth, step in enumerate(above):
            node = self._child(parent, place, depth, step)
            if node is None or node.is_null:
                if value is None:
                    return
                if not (isinstance(step, str) and isinstance(parent, Map)):
                    raise Unreachable
                node = parent.set(step, {} if isinstance(place.steps[depth + 1], str) else [])
            parent = node
        old = self._child(parent, place, len(above), last)
        new = _put_child(parent, last, old, value, position)
        if isinstance(last, tuple):
            items = self._index(parent, place, len(above), last)
            items.pop(last, None)
            items |= {last: new} if new else {}


def _put_child(parent: Node, step: Step, old: Node | None, value: Node | None, position: int) -> Node | None:
    if value is None:
        if isinstance(parent, Map):
            parent.pop(str(step))
        elif isinstance(parent, Seq) and old:
            parent.pop(int(old.key or 0))
        return None
    if old is not None:
        return old.replace_with(value)
    if isinstance(parent, Map) and isinstance(step, str):
        return parent.insert(position, step, value)
    if isinstance(parent, Seq) and not isinstance(step, str):
        return parent.insert(position, value)
    raise Unreachable
