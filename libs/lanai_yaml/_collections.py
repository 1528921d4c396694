"""Maps and lists, wrapped around libyaml's nodes as they are first looked at."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from yaml import MappingNode, ScalarNode, SequenceNode

from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_yaml._branch import Branch
from lanai_yaml._node import LINKED, PRISTINE, Node, Seat, Step
from lanai_yaml._scalar import Scalar
from lanai_yaml._source import AliasNode, Raw, Source, anchored, is_merge
from lanai_yaml._typing import spell


class Collection(Branch):
    def _adopt(self, value: Any) -> Node:
        root: Node = self
        while root._parent is not None:
            root = root._parent
        return _placeable(root.copy() if value is root else value, 0)

    def _replace(self, old: Node, value: Any) -> Node:
        new = old if value is old else self._adopt(value)
        if new is old:
            return old
        self._edit()
        self._keep_view(old)
        new._take_seat(old)
        new._parent, new._key, new._position = self, old._key, self._index(old)
        self._own_children()[new._position] = new
        old._parent = old._key = None
        return new

    def _update(self, old: Node, value: Any) -> Node:
        if isinstance(old, Scalar) and isinstance(value, str | int | float | None):
            old.set(value)
            return old
        return self._replace(old, value)


class Map(Collection):
    _kind = "map"
    # The value of the `<<` key. It is among the children, but not in `_by_key`.
    _merge: Node | None = None

    def __init__(self, mapping: Mapping[Any, Any] | None = None, _depth: int = 0) -> None:
        children = []
        for key, value in (mapping or {}).items():
            children.append(_placeable(value, _depth + 1))
            children[-1]._key, children[-1]._parent = _key_name(key), self
        self._set_children(list({child._key: child for child in children}.values()))

    def _open(self) -> list[Node]:
        assert self._origin
        source, raw = self._origin.source, self._raw
        children = self._children = []
        by_key = self._by_key = {}
        for position, (key, value) in enumerate(raw.value):
            child = wrap(value, Seat(source, raw, position), self)
            name = child._key = key.value if type(key) is ScalarNode else source.key(key)
            children.append(child)
            if name == "<<" and is_merge(key, value):
                self._merge = child
            else:
                by_key[name] = child
        return children

    def _set_children(self, children: list[Node]) -> None:
        super()._set_children(children)
        self._by_key = {child._key or "": child for child in children if child is not self._merge}

    def _clone(self, copies: dict[Node, Node]) -> Self:
        clone = super()._clone(copies)
        clone._merge = copies.get(self._merge) if self._merge else None
        if clone._merge and clone._children:
            clone._set_children(clone._children)
        return clone

    def _merged(self) -> list[Any]:
        merge = self._merge
        return [] if merge is None else list(merge) if isinstance(merge, Seq) else [merge]

    def _visible(self) -> list[Node]:
        children = super()._visible()
        if self._merge is None:
            return children
        inherited: dict[str | None, Node] = {}
        for source in self._merged():
            for child in source._visible():
                if child._key not in self._by_key and child._key not in inherited:
                    inherited[child._key] = self._view(child)
        at = self._index(self._merge)
        return [*children[:at], *inherited.values(), *children[at + 1 :]]

    def _keep_view(self, node: Node) -> None:
        key = node._key or ""
        if not self._views or key in self._by_key or self.get(key) is not node:
            return
        if key == "<<":
            self._flatten()
        else:
            del self._views[node._target]
            self._by_key[key] = self._insert(len(self._own_children()), node)
            self._touch()

    def _flatten(self) -> None:
        """Replaces the `<<` key by what it brings."""
        self._edit()
        children = self._visible()
        if self._merge is not None:
            for child in children:
                if child._key not in self._by_key:
                    child._snapshot()
            self._merge = self._views = None
            self._set_children(children)

    def _inherited(self, key: str) -> Node | None:
        return next(filter(None, (source.get(key) for source in self._merged())), None)

    def get(self, key: str) -> Node | None:
        if self._target is not None:
            found = self._target.get(key)
        else:
            if self._children is None:
                self._open()
            child = self._by_key.get(key)
            if child is not None or self._merge is None:
                return child
            found = self._inherited(key)
        return None if found is None else self._view(found)

    def _child(self, step: Step) -> Node | None:
        return self.get(step) if isinstance(step, str) else None

    def __getitem__(self, key: str) -> Node:
        child = self.get(key)
        if child is None:
            raise KeyError(key)
        return child

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def keys(self) -> list[str]:
        return [child._key or "" for child in self._visible()]

    def values(self) -> list[Node]:
        return list(self._visible())

    def items(self) -> list[tuple[str, Node]]:
        return [(child._key or "", child) for child in self._visible()]

    def plain(self) -> dict[str, Any]:
        if self._target is not None:
            return self._target.plain()  # type: ignore[no-any-return]
        if self._state == PRISTINE and self._origin:
            return self._origin.source.plain(self._raw)  # type: ignore[no-any-return]
        return {child._key or "": child.plain() for child in self._visible()}

    def set(self, key: str, value: Any) -> Node:
        old = self.get(key)
        return self._add(None, key, value) if old is None else self._update(old, value)

    def insert(self, index: int, key: str, value: Any) -> Node:
        """Puts a new key at a position. A key that exists is set where it is."""
        return self.set(key, value) if key in self else self._add(index, key, value)

    def _add(self, index: int | None, key: str, value: Any) -> Node:
        node = self._adopt(value)
        self._edit()
        if self._merge is not None and (key == "<<" or index is not None):
            self._flatten()
        node._key = key
        self._by_key[key] = self._insert(len(self._own_children()) if index is None else index, node)
        return node

    def pop(self, key: str) -> Node | None:
        child = self.get(key)
        if child is None:
            return None
        self._free(key)
        del self._by_key[key]
        return self._remove(child)

    def _free(self, key: str) -> None:
        """Makes sure that the key is gone once its own entry is."""
        self._edit()
        if self._inherited(key) is not None:
            self._flatten()

    def rename(self, old: str, new: str) -> None:
        """Keeps the entry's place and comments. An entry that had the new key is removed."""
        child = self[old]
        if new != old:
            self.pop(new)
            self._flatten() if new == "<<" else self._free(old)
            child._key = new
            self._by_key[new] = self._by_key.pop(old)

    def reorder(self, keys: Iterable[str]) -> None:
        """Puts these keys first, in this order. Those that the map lacks are ignored."""
        ranks: dict[str | None, int] = {key: rank for rank, key in enumerate(dict.fromkeys(keys))}
        children = self._visible()
        ordered = sorted(children, key=lambda child: ranks.get(child._key, len(ranks)))
        if ordered != children:
            self._flatten()
            self._set_children(ordered)

    def _replace(self, old: Node, value: Any) -> Node:
        new = super()._replace(old, value)
        if old is self._merge:
            self._merge = None
        if new is not old:
            self._by_key[new._key or ""] = new
        return new


class Seq(Collection):
    _kind = "list"

    def __init__(self, items: Iterable[Any] = (), _depth: int = 0) -> None:
        self._children = []
        for item in items:
            self._insert(len(self._children), _placeable(item, _depth + 1))

    def _open(self) -> list[Node]:
        assert self._origin
        source, raw = self._origin.source, self._raw
        self._children = [wrap(item, Seat(source, raw, at), self) for at, item in enumerate(raw.value)]
        return self._children

    def __getitem__(self, index: int) -> Node:
        return self._visible()[index] if self._target is None else self._view(self._target[index])

    def __len__(self) -> int:
        return len(self._visible() if self._target is None else self._target)

    def _child(self, step: Step) -> Node | None:
        return self[step] if isinstance(step, int) and -len(self) <= step < len(self) else None

    def __iter__(self) -> Iterator[Node]:
        return iter(list(self._visible()))

    def plain(self) -> list[Any]:
        if self._target is not None:
            return self._target.plain()  # type: ignore[no-any-return]
        if self._state == PRISTINE and self._origin:
            return self._origin.source.plain(self._raw)  # type: ignore[no-any-return]
        return [child.plain() for child in self._visible()]

    def append(self, value: Any) -> Node:
        return self.insert(len(self), value)

    def insert(self, index: int, value: Any) -> Node:
        node = self._adopt(value)
        self._edit()
        return self._insert(index, node)

    def set(self, index: int, value: Any) -> Node:
        return self._update(self[index], value)

    def pop(self, index: int = -1) -> Node:
        child = self[index]
        self._edit()
        child._position = index % len(self)
        return self._remove(child)

    def replace(self, values: Iterable[Any]) -> None:
        old = self._visible()
        unused = set(old)
        children = []
        for value in values:
            if isinstance(value, Node) and value in unused:
                unused.remove(value)
                children.append(value)
            else:
                children.append(self._adopt(value))
                children[-1]._parent = self
        if children != old:
            self._edit()
            for child in unused:
                child._parent = None
            self._set_children(children)


_CLASSES: dict[type, type[Node]] = {ScalarNode: Scalar, MappingNode: Map, SequenceNode: Seq}


def wrap(raw: Raw, seat: Seat, parent: Collection | None) -> Node:
    kind = type(raw)
    node: Any = object.__new__(_CLASSES[type(raw.value) if kind is AliasNode else kind])
    node._raw, node._parent, node._position, node._state = raw, parent, seat.position, PRISTINE
    node._origin = node._seat = seat
    if kind is ScalarNode:
        node._text, node._style = raw.value, raw.style
    if raw.tag:
        node._tag = raw.tag
    source = seat.source
    if source.linked and id(raw) in source.linked:
        _link(node, source)
    return node  # type: ignore[no-any-return]


def _link(node: Node, source: Source) -> None:
    """Wraps anchors and aliases at once and in order, so that each alias finds its anchor's node."""
    node._state = LINKED
    if type(node._raw) is AliasNode:
        target = anchored(node._raw)
        # An anchored key has no node of its own.
        node._target = source.linked_nodes.get(id(target)) or to_node(source.plain(target))
    else:
        source.linked_nodes[id(node._raw)] = node
        node._own_children()


def _key_name(key: Any) -> str:
    return key if isinstance(key, str) else spell(key)


def check_depth(depth: int) -> None:
    if depth >= limits.YAML_DEPTH:
        raise LanaiError(Reason.LIMIT_EXCEEDED, f"YAML is nested more than {limits.YAML_DEPTH} levels deep")


def _placeable(value: Any, depth: int) -> Node:
    """A node for the value that has no place yet."""
    if isinstance(value, Node):
        origin = value._origin
        # A document has a place in its file, and a moved alias could land inside its own anchor.
        placed = value._parent is not None or (origin and (origin.collection is None or origin.source.linked))
        return value.copy() if placed or value._target is not None else value
    if isinstance(value, str | int | float | None):
        return Scalar(value)
    check_depth(depth)
    if isinstance(value, Mapping):
        return Map(value, depth)
    if isinstance(value, list | tuple):
        return Seq(value, depth)
    raise TypeError(f"YAML cannot hold a {type(value).__name__}")


def to_node(value: Any) -> Node:
    """A node as it is, or plain data as a new node."""
    return value if isinstance(value, Node) else _placeable(value, 0)
