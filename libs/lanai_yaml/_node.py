"""What every node has: its place, its comments, and its link to the text that it came from."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Self

from yaml import MappingNode

from lanai_core.errors import LanaiError, Reason
from lanai_yaml import _glance
from lanai_yaml._layout import Slot, layout
from lanai_yaml._output import comment_lines
from lanai_yaml._source import Raw, Source
from lanai_yaml._typing import same

if TYPE_CHECKING:
    from lanai_yaml._branch import Branch
    from lanai_yaml._collections import Map, Seq
    from lanai_yaml._scalar import Scalar

Step = str | int

# A node's text can be reused whole only while it is PRISTINE. LINKED text holds anchors or aliases, whose
# meaning depends on the rest of the document.
PRISTINE, LINKED, EDITED = range(3)

_NOT_IN_COMMENT = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]+")


class Seat:
    """An entry of a collection in a source. The collection is None for a document."""

    __slots__ = ("_slot", "collection", "position", "source")

    def __init__(self, source: Source, collection: Raw | None, position: int) -> None:
        self.source = source
        self.collection: Raw = collection
        self.position = position
        self._slot: Slot | None = None

    @property
    def slot(self) -> Slot:
        if self._slot is None:
            self._slot = layout(self.source, self.collection).slots[self.position]
        return self._slot

    @property
    def tail(self) -> str:
        """The slot's tail, without the cost of cutting the whole collection if that can be spared."""
        found = None if self._slot else _glance.tail(self.source, self.collection, self.position)
        return self.slot.tail if found is None else found

    @property
    def head(self) -> str:
        """The slot's head, likewise."""
        span = None if self._slot else _glance.above(self.source, self.collection, self.position)
        return "" if span and self.source.text.find("#", *span) < 0 else self.slot.head


def comment_text(written: str) -> str:
    """The text of the comments in some lines."""
    if "#" not in written:
        return ""
    lines = (line.partition("#") for line in written.splitlines())
    return "\n".join(text.removeprefix(" ").rstrip() for _, mark, text in lines if mark)


class Node:
    """A Map, Seq or Scalar. The package's docstring describes the interface."""

    # Defaults live on the class, so that wrapping a parsed node sets only what differs.
    _kind: ClassVar[str]
    _raw: Raw = None
    # Where the node was parsed, and where it is written: the seat of the node that it replaced, if any.
    _origin: Seat | None = None
    _seat: Seat | None = None
    _state = EDITED
    _parent: Branch | None = None
    _key: str | None = None
    # Where it was last seen among its siblings.
    _position = 0
    # An alias, or a view of something inside one, reads from its target until it is edited.
    _target: Any = None
    # Comments that were set, in place of the seat's.
    _comment: str | None = None
    _head: str | None = None

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.plain()!r})"

    def plain(self) -> Any:
        raise NotImplementedError

    def equals(self, other: Any) -> bool:
        return same(self.plain(), other.plain() if isinstance(other, Node) else other)

    def written_as(self, other: Node) -> bool:
        raise NotImplementedError

    def commented_as(self, other: Node) -> bool:
        ours, theirs = self._origin, other._origin
        if not (ours and theirs and self._state == other._state == PRISTINE):
            return False
        lines = _glance.lines(ours.source, ours.collection, ours.position)
        return lines is not None and lines == _glance.lines(theirs.source, theirs.collection, theirs.position)

    @property
    def is_null(self) -> bool:
        return False

    @property
    def is_alias(self) -> bool:
        return self._target is not None

    @property
    def parent(self) -> Map | Seq | None:
        return self._parent  # type: ignore[return-value]

    @property
    def key(self) -> Step | None:
        """The node's key or position in its parent."""
        if self._parent is None or self._key is not None:
            return self._key
        return self._parent._index(self)

    def path(self) -> tuple[Step, ...]:
        key = self.key
        return () if self._parent is None or key is None else (*self._parent.path(), key)

    @property
    def line(self) -> int:
        """The line, from 1, of the node's key or else of the node, in the text that it was parsed from."""
        if self._origin is None:
            return 0 if self._target is None else self._parent.line if self._parent else self._target.line
        collection, position = self._origin.collection, self._origin.position
        if type(collection) is MappingNode:
            return int(collection.value[position][0].start_mark.line) + 1
        raw = (collection.value if collection else self._origin.source.roots)[position]
        return int(raw.start_mark.line) + 1

    def _child(self, step: Step) -> Node | None:
        return None

    def lookup(self, *path: Step) -> Node | None:
        node: Node | None = self
        for step in path:
            if node is None:
                break
            node = node._child(step)
        return node

    def _of_kind(self, kind: str, path: tuple[Step, ...]) -> Any:
        node = self.lookup(*path)
        return node if node is not None and node._kind == kind else None

    def map_at(self, *path: Step) -> Map | None:
        return self._of_kind("map", path)  # type: ignore[no-any-return]

    def seq_at(self, *path: Step) -> Seq | None:
        return self._of_kind("list", path)  # type: ignore[no-any-return]

    def scalar_at(self, *path: Step) -> Scalar | None:
        return self._of_kind("scalar", path)  # type: ignore[no-any-return]

    def text_at(self, *path: Step) -> str:
        node: Any = self.lookup(*path)
        return "" if node is None or node._kind != "scalar" or node.is_null else node.text

    def ensure_map(self, *keys: str) -> Map:
        return self._ensure("map", keys)  # type: ignore[no-any-return]

    def ensure_seq(self, *keys: str) -> Seq:
        return self._ensure("list", keys)  # type: ignore[no-any-return]

    def _ensure(self, kind: str, keys: tuple[str, ...]) -> Any:
        wanted = "map" if keys else kind
        node: Any = self
        if self.is_null and self._parent is not None:
            node = self.replace_with({} if wanted == "map" else [])
        if node._kind != wanted:
            name = ".".join(map(str, self.path())) or "the document"
            raise LanaiError(
                Reason.INVALID_RESOURCE,
                f"{name} must be a {wanted}, not a {self._kind}",
                file=self._origin.source.name if self._origin else "",
                line=self.line,
            )
        if not keys:
            return node
        return (node.get(keys[0]) or node.set(keys[0], None))._ensure(kind, keys[1:])

    def replace_with(self, value: Any) -> Node:
        if self._parent is None:
            raise ValueError("a document is replaced in its file's list")
        return self._parent._replace(self, value)

    @property
    def comment(self) -> str:
        if self._comment is not None:
            return self._comment
        return comment_text(self._seat.tail) if self._seat else ""

    @comment.setter
    def comment(self, text: str) -> None:
        text = _NOT_IN_COMMENT.sub(" ", text).rstrip()
        if text != self.comment:
            self._edit_comments()
            self._comment = text

    @property
    def raw_comment(self) -> str:
        tail = self._seat.tail if self._seat else ""
        if self._comment is None or self._comment == comment_text(tail):
            return tail.strip()
        return "".join(comment_lines(self._comment))

    @property
    def head_comment(self) -> str:
        if self._head is not None:
            return self._head
        return comment_text(self._seat.head) if self._seat else ""

    @head_comment.setter
    def head_comment(self, text: str) -> None:
        text = "\n".join(_NOT_IN_COMMENT.sub(" ", line).rstrip() for line in text.split("\n"))
        if text != self.head_comment:
            self._edit_comments()
            self._head = text

    def _own_children(self) -> list[Node]:
        """The children as they are written: none for an alias, and a `<<` entry as it stands."""
        return []

    def _close(self) -> None:
        """Lets go of the children."""

    def scalars(self) -> Iterator[Scalar]:
        stack: list[Any] = [self]
        while stack:
            node = stack.pop()
            if node._kind != "scalar":
                stack += node._own_children()[::-1]
            elif node._target is None:
                yield node

    def commented(self, text: str) -> Iterator[Node]:
        stack = [self]
        while stack:
            node = stack.pop()
            if (comment := node.comment) and text in comment:
                yield node
            if node._kind != "scalar" and (node._state == EDITED or node._holds(text or "#")):
                stack += node._own_children()[::-1]

    def _holds(self, text: str) -> bool:
        """Whether the text is anywhere in the node as it was parsed."""
        assert self._origin
        return self._origin.source.text.find(text, self._raw.start_mark.index, self._raw.end_mark.index) >= 0

    def copy(self) -> Self:
        copies: dict[Node, Node] = {}
        clone = self._clone(copies)
        clone._key = None
        # An alias keeps its meaning only if its anchor came along.
        for node in [node for node in copies.values() if node._target is not None]:
            if node._target in copies:
                node._target = copies[node._target]
            else:
                node._snapshot()
                node._touch()
        return clone

    def _clone(self, copies: dict[Node, Node]) -> Self:
        clone = object.__new__(type(self))
        clone.__dict__.update(self.__dict__)
        clone._parent = None
        copies[self] = clone
        return clone

    def _edit(self) -> None:
        """Called before every change to the node's value."""
        if self._target is not None:
            alias = self
            while alias._parent is not None and alias._parent._target is not None:
                alias = alias._parent
            if alias._parent is not None:
                alias._parent._keep_view(alias)
            for node in (alias, self):
                if node._target is not None:
                    node._snapshot()
                node._touch()
        self._touch()

    def _edit_comments(self) -> None:
        # An alias has a line of its own, but a view through one does not.
        if self._raw is None:
            self._edit()
        self._touch()

    def _touch(self) -> None:
        self._state = EDITED
        node = self._parent
        while node is not None and node._state != EDITED:
            node._state = EDITED
            node = node._parent

    def _snapshot(self) -> None:
        """Takes the target's present value as the node's own."""
        if self._raw is None and self._comment is None:
            self._comment = self._target.comment
        self._target = self._raw = None

    def _take_seat(self, old: Node) -> None:
        """Stands where another node stood, keeping its comments unless this one has some."""
        self._comment = self.comment or old._comment
        self._head = self.head_comment or old._head
        self._seat = old._seat
