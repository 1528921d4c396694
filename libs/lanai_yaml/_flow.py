"""Writes flow collections and JSON, in the manner of the entries that are already there."""

from __future__ import annotations

import math
import re

from lanai_yaml import _layout as cut
from lanai_yaml._collections import Collection, Map, check_depth
from lanai_yaml._layout import Layout, Slot
from lanai_yaml._node import PRISTINE, Node, comment_text
from lanai_yaml._output import Output, comment_lines, has_break, shift
from lanai_yaml._quoting import double_quoted, inline
from lanai_yaml._scalar import Scalar
from lanai_yaml._source import Source
from lanai_yaml._tokens import Anchors, flow_intro, line_comment, properties_for, source_of, unchanged
from lanai_yaml._typing import spell

_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_FIRST_INDENT = re.compile(r"[\r\n]([ \t]+)\S")


def _json_scalar(node: Scalar) -> str:
    value = node.plain()
    if isinstance(value, str) or (isinstance(value, float) and not math.isfinite(value)):
        return double_quoted(node.text)
    return node.text if _JSON_NUMBER.fullmatch(node.text) and not node._tag else spell(value)


def _last_line(text: str) -> str:
    return (text + ".").splitlines()[-1][:-1]


class FlowWriter:
    """Writes one outermost flow collection, whose old lines move by `by` columns."""

    def __init__(self, out: Output, anchors: Anchors, json: bool, by: int) -> None:
        self.out = out
        self.anchors = anchors
        self.json = json
        self.by = by
        # After a comment, nothing more can go on the line.
        self._line_is_closed = False
        self._depth = 0
        found = json and out.source and _FIRST_INDENT.search(out.source.text, 0, 4096)
        self._step = found[1] if found else "  "

    def write(self, node: Node, margin: str, in_place: bool, spread: bool) -> None:
        """`in_place`: the node's old text suits this spot. `spread`: new JSON gets a line per entry."""
        source, raw = source_of(node), node._raw
        if isinstance(node, Scalar):
            if source and in_place and unchanged(node) and raw.start_mark.index < raw.end_mark.index:
                self._reuse(node, source)
            elif self.json:
                self.out.write(_json_scalar(node))
            else:
                written = properties_for(node)
                self.out.write(
                    written + " " * bool(written) + (inline(node.text, node.style, True) or "null")
                )
            return
        assert isinstance(node, Collection)
        if (
            source
            and in_place
            and raw.flow_style
            and node._state == PRISTINE
            and not cut.is_bare_pair(source, raw)
        ):
            self._reuse(node, source)
            return
        check_depth(self._depth)
        self._depth += 1
        old = cut.layout(source, raw) if source and in_place and raw.flow_style else None
        children = node._visible() if self.json else node._own_children()
        if source and old and self._still_fits(old, children):
            self._edited(node, source, old, margin)
        else:
            self._new(node, children, margin, spread and self.json)
        self._depth -= 1

    def _reuse(self, node: Node, source: Source) -> None:
        self.out.copy(source.text[node._raw.start_mark.index : node._raw.end_mark.index], source, self.by)

    def _still_fits(self, old: Layout, children: list[Node]) -> bool:
        if not old.closing:
            return len(children) == 1 and not (children[0].comment or children[0].head_comment)
        return bool(old.slots) == bool(children) or "#" in old.opening + old.closing

    def _space(self, text: str, margin: str) -> None:
        """Writes the space before an entry or a closing bracket."""
        if self._line_is_closed and not has_break(text):
            text = self.out.newline + margin + text.lstrip()
        self._line_is_closed = False
        self.out.write(text)

    def _old(self, text: str, source: Source) -> str:
        return self.out.local(shift(text, self.by, False), source)

    def _comment(self, node: Node) -> None:
        if not self.json and "#" in (tail := line_comment(node)):
            self.out.write(tail)
            self._line_is_closed = True

    def _with_head(self, node: Node, space: str, margin: str) -> str:
        lines = [] if self.json else comment_lines(node.head_comment)
        return "".join(self.out.newline + margin + line for line in [*lines, ""]) if lines else space

    def _entry(
        self, parent: Node, node: Node, slot: Slot | None, gap: str, margin: str, spread: bool
    ) -> None:
        """`slot` is the node's old one, if it is still in the same collection."""
        out, source = self.out, source_of(parent)
        if isinstance(parent, Map):
            if source and slot and slot.key == node._key and not slot.odd_key:
                out.copy(slot.intro, source, self.by)
                # Only a quoted key may touch its value.
                out.copy(slot.gap or " " * (slot.intro[-2:-1] != '"' or not self.json), source, self.by)
            else:
                out.write(flow_intro(node, node is parent._merge, self.json) + gap)
        if alias := self.anchors.alias_for(node):
            out.write(alias)
            return
        in_place = slot is not None and node._seat is node._origin
        if node._target is not None:
            node = node.copy()
        if not self.json:
            self.anchors.define(node)
        self.write(node, margin, in_place, spread)

    def _new(self, node: Collection, children: list[Node], margin: str, spread: bool) -> None:
        out, (opening, closing) = self.out, "{}" if isinstance(node, Map) else "[]"
        written = "" if self.json else properties_for(node)
        out.write(written + " " * bool(written) + opening)
        spread = spread or (not self.json and any(child.comment or child.head_comment for child in children))
        inner = margin + self._step
        for place, child in enumerate(children):
            space = out.newline + inner if spread else " " * bool(place)
            self._space(self._with_head(child, space, inner), inner)
            self._entry(node, child, None, " ", inner, spread)
            out.write("," * (place < len(children) - 1))
            self._comment(child)
        indented = margin if self.json else inner
        self._space((out.newline + indented if spread and children else "") + closing, inner)

    def _edited(self, node: Collection, source: Source, old: Layout, margin: str) -> None:
        out, children, slots = self.out, node._own_children(), old.slots
        out.copy(old.opening, source, self.by)
        self._line_is_closed = "#" in _last_line(old.opening)
        last = slots[-1] if slots else Slot(cut.FLOW, head="\n" + margin + self._step)
        spread = has_break(last.head)
        inner = _last_line(self._old(last.head, source)) if spread else margin + self._step
        tight = self.json and any(slot.key is not None and not slot.gap for slot in slots[:1])
        usual = out.newline + inner if spread else last.head if len(slots) > 1 else " " * (not tight)
        for place, child in enumerate(children):
            seat = child._seat
            slot = seat.slot if seat and seat.collection is node._raw else None
            space = usual
            if slot and (has_break(slot.head) or (place and slot is not slots[0])):
                space = self._old(slot.head, source)
            if not place and slots and not (slot and has_break(slot.head) and has_break(slots[0].head)):
                space = out.newline + inner if has_break(slots[0].head) else slots[0].head
            if child.head_comment != comment_text(space):
                space = self._with_head(child, out.newline + inner, inner)
            self._space(space, inner)
            self._entry(
                node,
                child,
                slot,
                " " * (not tight),
                _last_line(space) if has_break(space) else margin,
                spread,
            )
            wants_comma = place < len(children) - 1 or bool(last.comma)
            if slot and slot.comma and (wants_comma or "#" in slot.comma):
                out.copy(slot.comma if wants_comma else slot.comma[:-1], source, self.by)
            elif wants_comma:
                out.write(",")
            self._comment(child)
        self._space(self._old(old.closing, source), inner)
