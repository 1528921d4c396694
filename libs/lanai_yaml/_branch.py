"""A node with children, which are either its own or views of what an alias points to."""

from __future__ import annotations

from typing import Any, Self

from lanai_yaml._node import PRISTINE, Node


class Branch(Node):
    # None until the raw node's children are wrapped.
    _children: list[Node] | None = None
    # A map's children by key.
    _by_key: dict[str, Node]
    # Views of the nodes seen through an alias or a `<<` key, by node.
    _views: dict[Node, Node] | None = None
    _flow: bool | None = None
    _tag = ""
    _last_found = 0

    def __len__(self) -> int:
        return len(self._visible())

    @property
    def flow(self) -> bool:
        if self._target is not None:
            return bool(self._target.flow)
        if self._flow is not None:
            return self._flow
        if self._raw is None or not self._raw.flow_style:
            return False
        # A bare `{}` or `[]` is the only way to write an empty collection, not a choice of style.
        return bool(self._raw.value) or not len(self) or self._holds("#")

    @flow.setter
    def flow(self, flow: bool) -> None:
        if flow != self.flow:
            self._edit()
            self._flow = flow

    def equals(self, other: Any) -> bool:
        if not isinstance(other, Node):
            return super().equals(other)
        if self._state == other._state == PRISTINE and self._origin and other._origin:
            return self._origin.source.same(self._raw, other._origin.source, other._raw)
        if not isinstance(other, Branch) or self._kind != other._kind:
            return False
        ours, theirs = self._visible(), other._visible()
        if len(ours) != len(theirs):
            return False
        if self._kind == "list":
            return all(left.equals(right) for left, right in zip(ours, theirs, strict=True))
        return all((right := other._child(left._key or "")) and left.equals(right) for left in ours)

    def written_as(self, other: Node) -> bool:
        if self._state == other._state == PRISTINE and self._origin and other._origin:
            source, theirs = self._origin.source, other._origin.source
            return self._kind == other._kind and source.reads_alike(self._raw, theirs, other._raw)
        return False

    def _open(self) -> list[Node]:
        raise NotImplementedError

    def _close(self) -> None:
        if children := self._children:
            self._children = None
            self._by_key = {}
            for child in children:
                child._close()

    def _own_children(self) -> list[Node]:
        if self._children is None:
            return [] if self._target is not None else self._open()
        return self._children

    def _visible(self) -> list[Node]:
        if self._target is not None:
            return [self._view(child) for child in self._target._visible()]
        return self._open() if self._children is None else self._children

    def _view(self, node: Node) -> Node:
        if self._views is None:
            self._views = {}
        view = self._views.get(node)
        if view is None:
            view = self._views[node] = object.__new__(type(node))
            view._target, view._parent = node, self
        view._key = node._key
        return view

    def _keep_view(self, node: Node) -> None:
        """Gives a child that is about to be edited an entry of its own, if it has none."""

    def _index(self, child: Node) -> int:
        if self._target is not None:
            return int(self._target._index(child._target))
        children = self._own_children()
        if child._position >= len(children) or children[child._position] is not child:
            # Callers mostly go through the children in order.
            try:
                self._last_found = children.index(child, self._last_found)
            except ValueError:
                self._last_found = children.index(child)
            child._position = self._last_found
        return child._position

    def _set_children(self, children: list[Node]) -> None:
        self._children = children
        for position, child in enumerate(children):
            child._parent, child._position = self, position

    def _insert(self, index: int, node: Node) -> Node:
        children = self._own_children()
        node._parent, node._position = self, min(max(index, 0), len(children))
        children.insert(index, node)
        return node

    def _remove(self, child: Node) -> Node:
        del self._own_children()[self._index(child)]
        child._parent = child._key = None
        return child

    def _snapshot(self) -> None:
        children = self._visible()
        for child in children:
            child._snapshot()
        self._flow, self._views = self._target.flow if children else None, None
        self._tag = self._target._tag
        super()._snapshot()
        self._set_children(children)

    def _clone(self, copies: dict[Node, Node]) -> Self:
        clone = super()._clone(copies)
        clone._views = clone._children = None
        if self._state != PRISTINE and self._children is not None:
            clone._set_children([child._clone(copies) for child in self._children])
        return clone

    def _replace(self, old: Node, value: Any) -> Node:
        raise NotImplementedError
