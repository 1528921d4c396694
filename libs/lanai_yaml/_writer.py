"""Writes block-style nodes, reusing the source's text for all that did not change."""

from __future__ import annotations

from lanai_yaml import _layout as cut
from lanai_yaml._collections import Collection, Map, check_depth
from lanai_yaml._flow import FlowWriter
from lanai_yaml._habit import Habit, habit
from lanai_yaml._layout import BELOW, COMPACT, FLOW, INLINE, ITEM, KEY, ROOT
from lanai_yaml._node import EDITED, PRISTINE, Node, comment_text
from lanai_yaml._output import Output, comment_lines, has_break, last_line
from lanai_yaml._quoting import BLOCK_STYLES, block, style_for
from lanai_yaml._scalar import Scalar
from lanai_yaml._source import Raw, Source, is_empty
from lanai_yaml._splice import Patch, patched, patches, spliced
from lanai_yaml._tokens import (
    Anchors,
    block_intro,
    line_comment,
    one_line,
    properties_for,
    source_of,
    unchanged,
)

_DEFAULT_STEP = 2


def loose_lines(source: Source, collection: Raw | None, nodes: list[Node]) -> list[str]:
    """The blank lines and detached comments to write before each node, and after the last.

    They stay with the entry that they precede, or with the next one left. The first entry's stay on top.
    """
    slots = cut.layout(source, collection).slots
    result = [""] * (len(nodes) + 1)
    if not any(slot.lead for slot in slots):
        return result
    places: dict[int, int] = {}
    for place, node in enumerate(nodes):
        seat = node._seat
        at_home = seat is not None and seat.source is source and seat.collection is collection
        # Of an entry and its copies, the one that has not moved.
        if seat and at_home and (seat.position not in places or place == seat.position):
            places[seat.position] = place
    result[0], comments, blank = slots[0].lead, "", ""
    for position, slot in enumerate(slots[1:], 1):
        if position in places:
            result[places[position]] += comments + (slot.lead or ("" if comments else blank))
            comments = blank = ""
        elif "#" in slot.lead:
            comments += slot.lead
        elif collection is not None:
            blank = slot.lead or blank
    result[-1] += comments
    return result


class Writer:
    """Writes one document."""

    def __init__(self, out: Output, root: Node) -> None:
        self.out = out
        self.root = root
        # The source whose indentation new text follows.
        self.source = source_of(root) or out.source
        self.anchors = Anchors()
        # What ends the line being written, if its comment is already on the line above.
        self._second_tail: str | None = None

    def yaml_document(self, marker: str) -> None:
        self.out.write(self.out.local(marker, self.root._seat.source if self.root._seat else None))
        self._head(self.root, ROOT, 0)
        self._value(self.root, ROOT, 0, 0)

    def json_document(self, marker: str) -> None:
        """JSON has no comments, so only the space around the file's own document is kept."""
        out, root, seat = self.out, self.root, self.root._seat
        slot = seat.slot if seat and seat.source is out.source and seat.collection is None else None
        out.write(marker)
        out.end_line()
        out.write(slot.head + slot.gap if slot else "")
        in_place = slot is not None and seat is root._origin
        FlowWriter(out, self.anchors, json=True).write(root, "", in_place, spread=True)
        out.write(slot.tail + slot.eol + slot.foot if slot else "")

    def _habit(self) -> Habit:
        return habit(self.source) if self.source else Habit()

    def _at_ease(self, source: Source) -> bool:
        """Whether text from a source is indented as this document is."""
        if source is self.source:
            return True
        pairs = zip(self._habit(), habit(source), strict=True)
        return all(ours is None or theirs is None or ours == theirs for ours, theirs in pairs)

    def _head(self, node: Node, kind: str, column: int) -> None:
        seat = node._seat
        if seat and _same_level(seat.slot.kind, kind) and node._head in (None, comment_text(seat.slot.head)):
            self.out.trivia(seat.slot.head, seat.source, column - seat.slot.column)
        else:
            self._comments(node.head_comment, column)

    def _comments(self, text: str, column: int) -> None:
        self.out.trivia("".join(f"{' ' * column}{line}\n" for line in comment_lines(text)), None)

    def _loose(self, node: Node, column: int) -> tuple[list[str], int]:
        """A collection's loose lines, and how far they move."""
        source = source_of(node)
        if source is None or not cut.is_block(node._raw):
            return [], 0
        by = column - cut.layout(source, node._raw).slots[0].column
        return loose_lines(source, node._raw, node._own_children()), by

    def _entries(self, node: Collection, column: int, depth: int) -> None:
        """Writes a block collection. The line is either empty, or has a dash and the gap after it."""
        check_depth(depth)
        out, source = self.out, source_of(node)
        kind = KEY if isinstance(node, Map) else ITEM
        loose, by = self._loose(node, column)
        for place, child in enumerate(node._own_children()):
            if loose and loose[place]:
                out.trivia(loose[place], source, by)
            seat = child._seat
            slot = seat.slot if seat else None
            if child._head is not None or (slot and slot.head):
                self._head(child, kind, column)
            if place:
                out.end_line()
            if column and out.at_line_start:
                out.write(" " * column)
            if seat and slot and child._state == PRISTINE and self._is_as_parsed(node, child, kind):
                self._copy(
                    seat.source, seat.source.text[slot.start : slot.end], slot.leaf, column - slot.column
                )
                if slot.foot:
                    out.trivia(slot.foot, seat.source, column - slot.column)
            else:
                out.write(block_intro(out, node, child, column) if isinstance(node, Map) else "-")
                self._value(child, kind, column, depth + 1)
        if loose:
            out.trivia(loose[-1], source, by)

    def _is_as_parsed(self, parent: Node, child: Node, kind: str) -> bool:
        """Whether the text of an unedited child's whole entry can be reused."""
        seat = child._seat
        assert seat
        slot = seat.slot
        return (
            seat is child._origin
            and slot.kind == kind
            and slot.key == child._key
            and not slot.odd_key
            and self._at_ease(seat.source)
            and not _unterminated(seat.source, slot.leaf)
        )

    def _copy(self, source: Source, text: str, leaf: Raw, by: int) -> None:
        """Reuses whole lines, the first of which may already be begun."""
        out = self.out
        out.copy(text, source, by, first_line=out.at_line_start)
        if cut.is_block_scalar(leaf):
            scalar = cut.block_scalar(source, leaf)
            out.after_block_scalar(
                scalar.indent and scalar.indent + by, scalar.keep, leaf.value.endswith("\n")
            )

    def _value(self, node: Node, kind: str, column: int, depth: int) -> None:
        """Writes all that follows an entry's indicator."""
        seat = node._seat
        alias = self.anchors.alias_for(node)
        if node._target is not None and not alias:
            node = node.copy()
        self.anchors.define(node)
        if not alias and isinstance(node, Collection) and not node.flow and _has_entries(node):
            used_gap = self._collection(node, kind, column, depth)
        elif isinstance(node, Scalar) and unchanged(node) and is_empty(node._raw) and _movable(node, kind):
            used_gap = False
            self._end_line(node)
        else:
            used_gap = self._gap(node, kind, column, INLINE)
            self._inline(node, alias, kind, column)
        if seat is None:
            return
        slot = seat.slot
        if not used_gap and "#" in slot.gap:
            self._comments(comment_text(slot.gap), column)
        if _same_level(slot.kind, kind):
            self.out.trivia(slot.foot, seat.source, column - slot.column)
        else:
            self._comments(comment_text(slot.foot + slot.comma), column + (kind != ROOT) * _DEFAULT_STEP)

    def _gap(self, node: Node, kind: str, column: int, shape: str) -> bool:
        """Writes the space between the indicator and the value. Returns whether it is the old one."""
        out, seat = self.out, node._seat
        if seat and (slot := seat.slot).gap and (slot.kind, slot.shape) == (kind, shape):
            marker_changed = kind == ROOT and bool(slot.intro) == out.at_line_start
            # Only a block scalar's header may stand as far left as its key.
            too_shallow = kind != ROOT and has_break(slot.gap) and len(last_line(slot.gap)) <= slot.column
            if not marker_changed and not too_shallow:
                if slot.second_tail is not None:
                    out.write(line_comment(node))
                    self._second_tail = slot.second_tail
                out.copy(slot.gap, seat.source, column - slot.column)
                return True
        out.end_line() if kind == ROOT else out.write(" ")
        return False

    def _end_line(self, node: Node) -> None:
        out, seat = self.out, node._seat
        tail = line_comment(node) if self._second_tail is None else self._second_tail
        self._second_tail = None
        if not (tail and out.at_line_start):
            # libyaml refuses a tab after a bare indicator.
            bare = "\t" in tail and last_line(out.parts[-1]).strip() in ("-", ":")
            out.write(" " + tail.lstrip() if bare else tail)
        elif "#" in tail:
            out.trivia(tail.lstrip() + "\n", None)
        out.end_line(seat.slot.eol if seat and seat.source is out.source else "")

    def _collection(self, node: Collection, kind: str, column: int, depth: int) -> bool:
        out, source, used_gap = self.out, source_of(node), False
        written = properties_for(node, verbatim=cut.is_block(node._raw))
        shape, step = self._placement(node, kind, bool(written))
        if shape == COMPACT:
            out.write(" " * (step - 1))
        else:
            if written:
                used_gap = self._gap(node, kind, column, BELOW)
                out.write(out.local(written, source, column - _origin_column(node)))
            self._end_line(node)
        # A whole document's anchors and aliases are sure to be as they were.
        untouched = node._state == PRISTINE or (node is self.root and node._state != EDITED)
        edits = [] if untouched or not source else patches(source, node)
        if not (source and edits is not None and self._reuse(source, node._raw, column + step, edits)):
            self._entries(node, column + step, depth)
        return used_gap

    def _reuse(self, source: Source, raw: Raw, column: int, edits: list[Patch]) -> bool:
        """Writes a block collection's old text, if that suits."""
        leaf = cut.last_leaf(source, raw)
        if not self._at_ease(source) or _unterminated(source, leaf):
            return False
        _, start, old_column, compact = cut.opening(source, raw)
        if self.out.at_line_start:
            if compact:
                self.out.write(" " * column)
            else:
                start = cut.trivia_start(source.text, start - old_column)
        text = patched(source.text, start, cut.end_of_lines(source, leaf), edits)
        self._copy(source, text, leaf, column - old_column)
        return True

    def _placement(self, node: Collection, kind: str, has_properties: bool) -> tuple[str, int]:
        """Whether a block collection starts on its indicator's line, and how much deeper it is."""
        seat, is_map = node._seat, isinstance(node, Map)
        shape = COMPACT if kind == ITEM and not has_properties and not self._has_top_lines(node) else BELOW
        slot = seat.slot if seat and self._at_ease(seat.source) else None
        if slot and slot.kind == kind and slot.shape != INLINE:
            if kind != KEY:
                return shape if slot.shape == COMPACT else BELOW, slot.step
            if seat is node._origin or (is_map and slot.step):
                return BELOW, slot.step
        if kind != KEY:
            return shape, 0 if kind == ROOT else _DEFAULT_STEP
        map_step, seq_step = self._habit()
        return BELOW, (map_step or _DEFAULT_STEP) if is_map else (seq_step or 0)

    def _has_top_lines(self, node: Collection) -> bool:
        """Whether anything comes between a dash and the collection's first entry."""
        first, source = node._own_children()[0], source_of(node)
        if source and cut.is_block(node._raw) and cut.layout(source, node._raw).slots[0].lead:
            return True
        return bool(
            node.comment
            or first._head
            or (first._head is None and first._seat and "#" in first._seat.slot.head)
        )

    def _inline(self, node: Node, alias: str, kind: str, column: int) -> None:
        out, source, by = self.out, source_of(node), column - _origin_column(node)
        if alias:
            out.write(alias)
            self._end_line(node)
        elif not isinstance(node, Scalar):
            FlowWriter(out, self.anchors, by=by).write(node, " " * column, _movable(node, kind))
            self._end_line(node)
            # A block collection that was emptied or made flow leaves its loose comments behind.
            loose, by = self._loose(node, column + _DEFAULT_STEP)
            out.trivia("".join(lines for lines in loose if "#" in lines), source, by)
        elif not (source and _movable(node, kind) and self._old_scalar(node, source, by)):
            self._new_scalar(node, column)

    def _old_scalar(self, node: Scalar, source: Source, by: int) -> bool:
        """Writes the scalar's old text, or that text with a small change, if either will do."""
        out, raw, text = self.out, node._raw, source.text
        scalar = cut.block_scalar(source, raw) if cut.is_block_scalar(raw) else None
        start, end = (scalar.body_start, scalar.end) if scalar else (raw.start_mark.index, raw.end_mark.index)
        body = text[start:end] if unchanged(node) else spliced(source, node, start, end)
        if body is None:
            return False
        if scalar is None:
            out.copy(body, source, by)
            self._end_line(node)
            return True
        header_start = cut.content_start(source, raw)
        out.copy(text[raw.start_mark.index : header_start], source, by)
        header = text[header_start : scalar.header_end]
        out.unterminated_header(header) if _unterminated(source, raw) else out.write(header)
        self._end_line(node)
        out.copy(body, source, by, first_line=True)
        out.after_block_scalar(scalar.indent and scalar.indent + by, scalar.keep, node.text.endswith("\n"))
        return True

    def _new_scalar(self, node: Scalar, column: int) -> None:
        out, source, text = self.out, source_of(node), node.text
        if written := properties_for(node):
            out.write(written + " ")
        if node.style not in BLOCK_STYLES or style_for(text, node.style) != node.style:
            out.write(one_line(node))
            self._end_line(node)
            return
        step = 0
        if source and cut.is_block_scalar(node._raw):
            step = cut.block_scalar(source, node._raw).indent - _origin_column(node)
        if not 0 < step < 10:
            step = min(self._habit().map_step or _DEFAULT_STEP, 9)
        header, lines = block(text, node.style, step)
        out.write(header)
        self._end_line(node)
        margin = " " * (column + step)
        out.write("".join([(line and margin + line) + out.newline for line in lines]))
        out.after_block_scalar(column + step, "+" in header, text.endswith("\n"))


def _has_entries(node: Collection) -> bool:
    return node._state == PRISTINE or bool(node._own_children())


def _same_level(old: str, new: str) -> bool:
    """Text can be reused between block entries, or between documents."""
    return old != FLOW and (old == ROOT) == (new == ROOT)


def _movable(node: Node, kind: str) -> bool:
    return node._origin is not None and _same_level(node._origin.slot.kind, kind)


def _origin_column(node: Node) -> int:
    return node._origin.slot.column if node._origin else 0


def _unterminated(source: Source, leaf: Raw) -> bool:
    """Whether this is a block scalar that would gain a line break if one followed it."""
    return (
        source.text[-1] not in cut.BREAKS
        and cut.is_block_scalar(leaf)
        and leaf.end_mark.index == len(source.text)
        and not leaf.value.endswith("\n")
    )
