"""Writes block-style nodes, reusing the source's text for all that did not change."""

from __future__ import annotations

from lanai_yaml import _layout as cut
from lanai_yaml._collections import Collection, Map, check_depth
from lanai_yaml._flow import FlowWriter
from lanai_yaml._layout import BELOW, COMPACT, INLINE, ITEM, KEY, ROOT, Habit, Slot
from lanai_yaml._node import EDITED, PRISTINE, Node, comment_text
from lanai_yaml._output import Output, comment_lines, shift
from lanai_yaml._quoting import BLOCK_STYLES, block, inline, style_for
from lanai_yaml._scalar import Scalar
from lanai_yaml._source import Raw, Source
from lanai_yaml._tokens import Anchors, intro_for, line_comment, properties_for, source_of, unchanged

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
        if seat and seat.source is source and seat.collection is collection:
            # Of an entry and its copies, the one that has not moved.
            if seat.position not in places or place == seat.position:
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

    def __init__(self, out: Output, root: Node, json: bool) -> None:
        self.out = out
        self.root = root
        self.json = json
        # The source whose indentation new text follows.
        self.source = source_of(root) or out.source
        self.anchors = Anchors()

    def _habit(self) -> Habit:
        return cut.habit(self.source) if self.source else Habit()

    def _at_ease(self, source: Source) -> bool:
        """Whether text from a source is indented as this document is."""
        if source is self.source:
            return True
        pairs = zip(self._habit(), cut.habit(source), strict=True)
        return all(ours is None or theirs is None or ours == theirs for ours, theirs in pairs)

    def document(self, marker: str) -> None:
        root, out = self.root, self.out
        seat = root._seat
        if seat and seat.slot.kind == ROOT and marker:
            out.copy(marker, seat.source)
        else:
            out.write(marker)
        if self._has_head(root):
            out.end_line()
            self._head(root, 0)
        self._value(root, ROOT, 0, 0)

    def _has_head(self, node: Node) -> bool:
        if self.json:
            return False
        return bool(node._head if node._head is not None else node._seat and "#" in node._seat.slot.head)

    def _head(self, node: Node, column: int) -> None:
        seat = node._seat
        if seat and seat.slot.kind != cut.FLOW and node._head in (None, comment_text(seat.slot.head)):
            self.out.trivia(seat.slot.head, seat.source, column - seat.slot.column)
        else:
            self._comments(node.head_comment, column)

    def _comments(self, text: str, column: int) -> None:
        self.out.trivia("".join(f"{' ' * column}{line}\n" for line in comment_lines(text)), None)

    def _entries(self, node: Collection, column: int, depth: int) -> None:
        """Writes a block collection. The line is either empty, or has a dash and the gap after it."""
        check_depth(depth)
        out, children, source = self.out, node._own_children(), source_of(node)
        kind = KEY if isinstance(node, Map) else ITEM
        loose, by = self._loose(node, column)
        for place, child in enumerate(children):
            if loose:
                out.trivia(loose[place], source, by)
            seat = child._seat
            if child._head is not None or (seat and seat.slot.head):
                self._head(child, column)
            if place:
                out.end_line()
            if out.at_line_start:
                out.write(" " * column)
            if kind == ITEM:
                out.write("-")
            else:
                out.write(intro_for(out, child, column, merge=child is getattr(node, "_merge", None)))
            self._value(child, kind, column, depth + 1)
        if loose:
            out.trivia(loose[-1], source, by)

    def _loose(self, node: Node, column: int) -> tuple[list[str], int]:
        source = source_of(node)
        if source is None or not cut.is_block(node._raw):
            return [], 0
        by = column - cut.layout(source, node._raw).slots[0].column
        return loose_lines(source, node._raw, node._own_children()), by

    def _value(self, node: Node, kind: str, column: int, depth: int) -> None:
        """Writes all that follows an entry's indicator."""
        out, seat = self.out, node._seat
        slot = seat.slot if seat else None
        alias = self.anchors.alias_for(node)
        if node._target is not None and not alias:
            node = node.copy()
        self.anchors.define(node)
        if not alias and isinstance(node, Collection) and self._is_block(node):
            stranded = self._collection(node, kind, column, depth)
        else:
            stranded = self._inline(node, alias, kind, column)
        if seat and slot and not self.json:
            if stranded and "#" in slot.gap:
                self._comments(comment_text(slot.gap), column)
            if slot.foot:
                whole = (slot.kind == ROOT) == (kind == ROOT)
                if whole:
                    out.trivia(slot.foot, seat.source, column - slot.column)
                else:
                    self._comments(comment_text(slot.foot), column + (kind != ROOT) * _DEFAULT_STEP)
        elif seat and slot and seat.source is out.source and slot.kind == ROOT:
            out.trivia(slot.foot, seat.source)

    def _is_block(self, node: Collection) -> bool:
        if self.json or node.flow:
            return False
        return node._state == PRISTINE or bool(node._own_children())

    def _gap(self, node: Node, kind: str, column: int, shape: str) -> bool:
        """Writes the space between the indicator and the value. Returns whether the seat's was not used."""
        out, seat = self.out, node._seat
        if seat and seat.slot.kind == kind and seat.slot.shape == shape and seat.slot.gap and not self.json:
            # A document may have gained or lost its marker.
            if kind != ROOT or bool(seat.slot.intro) != out.at_line_start:
                out.copy(seat.slot.gap, seat.source, column - seat.slot.column)
                return False
        if kind == ROOT:
            out.end_line()
        else:
            out.write(" ")
        return True

    def _end_line(self, node: Node) -> None:
        out, seat = self.out, node._seat
        if not self.json:
            tail = line_comment(node)
            if out.at_line_start and tail:
                out.trivia(tail.strip() and tail.strip() + "\n", None)
            else:
                out.write(tail)
        out.end_line(seat.slot.eol if seat and seat.source is out.source else "")

    def _collection(self, node: Collection, kind: str, column: int, depth: int) -> bool:
        out, source, raw = self.out, source_of(node), node._raw
        was_block = source is not None and cut.is_block(raw)
        untouched = node._state == PRISTINE or (node is self.root and node._state != EDITED)
        leaf = cut.last_leaf(source, raw) if source and was_block and untouched else None
        reuse = (
            source is not None
            and leaf is not None
            and self._at_ease(source)
            and not _unterminated(source, leaf)
        )
        written = properties_for(node, verbatim=was_block)
        slot = node._seat.slot if node._seat else None
        shape, step = self._placement(node, slot, kind, bool(written))
        begun = cut.opening(source, raw) if source and reuse else None
        start = 0
        if source and begun:
            start = (
                begun.first if begun.compact else cut.trivia_start(source.text, begun.first - begun.column)
            )
            if shape == COMPACT and start < begun.first - begun.column:
                shape = BELOW
        elif shape == COMPACT and (self._has_head(node._own_children()[0]) or self._leads(node)):
            shape = BELOW
        stranded = True
        if shape == COMPACT:
            out.write(" " * (step - 1))
        else:
            if written:
                stranded = self._gap(node, kind, column, BELOW)
                out.write(out.local(shift(written, column - _origin_column(node), False), source))
            self._end_line(node)
        if source and begun:
            if shape == COMPACT:
                start = begun.first
            elif begun.compact:
                out.write(" " * (column + step))
            by = column + step - begun.column
            out.copy(source.text[start : cut.end_of_lines(source, leaf)], source, by, out.at_line_start)
            if cut.is_block_scalar(leaf):
                self._after_block_scalar(source, leaf, by)
            out.end_line()
        else:
            self._entries(node, column + step, depth)
        return stranded

    def _leads(self, node: Collection) -> bool:
        loose, _ = self._loose(node, 0)
        return bool(loose and loose[0])

    def _placement(
        self, node: Collection, slot: Slot | None, kind: str, has_properties: bool
    ) -> tuple[str, int]:
        """Whether a block collection starts on its indicator's line, and how much deeper it is."""
        seat, is_map = node._seat, isinstance(node, Map)
        can_be_compact = kind == ITEM and not has_properties and not node.comment
        if seat and slot and slot.kind == kind and slot.shape != INLINE and self._at_ease(seat.source):
            same_kind = seat is node._origin or kind != KEY
            if same_kind or (is_map and slot.step):
                # A collection may also start on the line of an explicit key's colon.
                explicit = (
                    seat is node._origin and slot.key == node._key and not (slot.odd_key or node.comment)
                )
                compact = slot.shape == COMPACT and (can_be_compact or (kind == KEY and explicit))
                return COMPACT if compact else BELOW, slot.step
        if kind == ROOT:
            return BELOW, 0
        if kind == ITEM:
            return COMPACT if can_be_compact else BELOW, _DEFAULT_STEP
        habit = self._habit()
        return BELOW, (habit.map_step or _DEFAULT_STEP) if is_map else (habit.seq_step or 0)

    def _inline(self, node: Node, alias: str, kind: str, column: int) -> bool:
        out, source, raw = self.out, source_of(node), node._raw
        origin = node._origin.slot if node._origin else None
        # Text can be reused between block entries, or between documents.
        movable = origin is not None and origin.kind != cut.FLOW and (origin.kind == ROOT) == (kind == ROOT)
        movable = movable and (not self.json or source is out.source)
        by = column - origin.column if origin else 0
        if isinstance(node, Scalar) and not alias:
            reuse = source is not None and movable and unchanged(node)
            if reuse and raw.start_mark.index == raw.end_mark.index:
                self._end_line(node)
                return True
            stranded = self._gap(node, kind, column, INLINE)
            if source and reuse:
                self._old_scalar(node, source, by)
            else:
                self._new_scalar(node, column)
            return stranded
        stranded = self._gap(node, kind, column, INLINE)
        if alias:
            out.write(alias)
        else:
            FlowWriter(out, self.anchors, self.json, by).write(node, " " * column, movable, kind == ROOT)
        self._end_line(node)
        if not alias and not node._own_children() and not self.json:
            loose, by = self._loose(node, column + _DEFAULT_STEP)
            out.trivia("".join(lines for lines in loose if "#" in lines), source, by)
        return stranded

    def _old_scalar(self, node: Scalar, source: Source, by: int) -> None:
        out, raw, text = self.out, node._raw, source.text
        if not cut.is_block_scalar(raw):
            out.copy(text[raw.start_mark.index : raw.end_mark.index], source, by)
            self._end_line(node)
            return
        scalar, start = cut.block_scalar(source, raw), cut.content_start(source, raw)
        out.copy(text[raw.start_mark.index : start], source, by)
        header = text[start : scalar.header_end]
        out.unterminated_header(header) if _unterminated(source, raw) else out.write(header)
        self._end_line(node)
        out.copy(text[scalar.body_start : scalar.end], source, by, first_line=True)
        self._after_block_scalar(source, raw, by)
        out.end_line()

    def _after_block_scalar(self, source: Source, raw: Raw, by: int) -> None:
        scalar = cut.block_scalar(source, raw)
        self.out.after_block_scalar(
            scalar.indent + by if scalar.indent else 0, scalar.keep, raw.value.endswith("\n")
        )

    def _new_scalar(self, node: Scalar, column: int) -> None:
        out, source, text = self.out, source_of(node), node.text
        if self.json:
            FlowWriter(out, self.anchors, True, 0).write(node, "", False, False)
            self._end_line(node)
            return
        if written := properties_for(node):
            out.write(written + " ")
        if node.style not in BLOCK_STYLES or style_for(text, node.style) != node.style:
            out.write(inline(text, node.style) or "null")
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


def _origin_column(node: Node) -> int:
    return node._origin.slot.column if node._origin else 0


def _unterminated(source: Source, leaf: Raw) -> bool:
    """Whether this is a block scalar that would gain a line break if one followed it."""
    return (
        cut.is_block_scalar(leaf)
        and leaf.end_mark.index == len(source.text)
        and source.text[-1] not in cut.BREAKS
        and not leaf.value.endswith("\n")
    )
