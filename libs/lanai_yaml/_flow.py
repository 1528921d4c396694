"""Writes flow collections and JSON, in the manner of the entries that are already there."""

from __future__ import annotations

import math
import re

from lanai_yaml import _layout as cut
from lanai_yaml._collections import Collection, Map, check_depth
from lanai_yaml._layout import Layout, Slot
from lanai_yaml._node import PRISTINE, Node, comment_text
from lanai_yaml._output import Output, comment_lines, has_break, last_line
from lanai_yaml._quoting import double_quoted
from lanai_yaml._scalar import Scalar
from lanai_yaml._source import Source, is_empty
from lanai_yaml._tokens import (
    Anchors,
    flow_intro,
    has_old_key,
    line_comment,
    one_line,
    properties_for,
    source_of,
    unchanged,
)
from lanai_yaml._typing import spell

_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_TIGHT_JSON = re.compile(r'\{"[^"]*":\S')
_FIRST_INDENT = re.compile(r"[\r\n]([ \t]+)\S")


def _json_scalar(node: Scalar) -> str:
    value = node.plain()
    if isinstance(value, str) or (isinstance(value, float) and not math.isfinite(value)):
        return double_quoted(node.text)
    return node.text if _JSON_NUMBER.fullmatch(node.text) and not node._tag else spell(value)


class FlowWriter:
    """Writes one outermost flow collection, whose old lines move by `by` columns."""

    def __init__(self, out: Output, anchors: Anchors, json: bool = False, by: int = 0) -> None:
        self.out = out
        self.anchors = anchors
        self.json = json
        self.by = by
        # After a comment, nothing more can go on the line.
        self._line_is_closed = False
        self._depth = 0
        text = out.source.text[:4096] if json and out.source else ""
        self._step = found[1] if (found := _FIRST_INDENT.search(text)) else "  "
        # What follows a new colon or comma.
        self._pad = "" if _TIGHT_JSON.match(text) else " "

    def write(self, node: Node, margin: str, in_place: bool, spread: bool = False) -> None:
        """`in_place`: the node's old text suits this spot. `spread`: new JSON gets a line per entry."""
        source, raw = source_of(node) if in_place else None, node._raw
        if isinstance(node, Scalar):
            # Wrapped text that ends in --- could become a document marker.
            if source and unchanged(node) and not is_empty(raw) and not raw.value.endswith((" ---", " ...")):
                self._reuse(node, source)
            elif self.json:
                self.out.write(_json_scalar(node))
            else:
                self._properties(node)
                self.out.write(one_line(node, flow=True))
            return
        assert isinstance(node, Collection)
        if source and not raw.flow_style:
            source = None
        if source and node._state == PRISTINE and not cut.is_bare_pair(source, raw):
            self._reuse(node, source)
            return
        check_depth(self._depth)
        self._depth += 1
        children = node._visible() if self.json else node._own_children()
        if source and _still_fits(old := cut.layout(source, raw), children):
            self._edited(node, source, old, margin)
        else:
            self._new(node, children, margin, spread and self.json)
        self._depth -= 1

    def _reuse(self, node: Node, source: Source) -> None:
        self.out.copy(source.text[node._raw.start_mark.index : node._raw.end_mark.index], source, self.by)

    def _properties(self, node: Node) -> None:
        if not self.json and (written := properties_for(node)):
            self.out.write(written + " ")

    def _space(self, text: str, margin: str) -> None:
        """Writes the space before an entry or a closing bracket."""
        if self._line_is_closed and not has_break(text):
            text = self.out.newline + margin + text.lstrip()
        self._line_is_closed = False
        self.out.write(text)

    def _comment(self, node: Node) -> None:
        if not self.json and "#" in (tail := line_comment(node)):
            self.out.write(tail)
            self._line_is_closed = True

    def _with_head(self, node: Node, space: str, margin: str) -> str:
        """The space before an entry, made to hold its head comment and no other."""
        if self.json or node.head_comment == comment_text(space):
            return space
        return "".join(self.out.newline + margin + line for line in [*comment_lines(node.head_comment), ""])

    def _entry(self, parent: Node, node: Node, slot: Slot | None, margin: str, spread: bool) -> None:
        """`slot` is the node's old one, if it is still in the same collection."""
        out, source = self.out, source_of(parent)
        if isinstance(parent, Map):
            if source and slot and has_old_key(parent, node, slot):
                # Only a quoted key may touch its value.
                gap = slot.gap or ("" if slot.intro.endswith('":') else " ")
                out.copy(slot.intro + gap, source, self.by)
            else:
                out.write(flow_intro(parent, node, self.json) + self._pad)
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
        out, brackets = self.out, "{}" if isinstance(node, Map) else "[]"
        self._properties(node)
        out.write(brackets[0])
        spread = spread or (not self.json and any(map(_has_comments, children)))
        inner = margin + self._step
        for place, child in enumerate(children):
            space = out.newline + inner if spread else self._pad * bool(place)
            self._space(self._with_head(child, space, inner), inner)
            self._entry(node, child, None, inner, spread)
            out.write("," * (place < len(children) - 1))
            self._comment(child)
        # In YAML, the closing bracket must be deeper than the key.
        closing_line = out.newline + (margin if self.json else inner)
        self._space(closing_line * bool(spread and children) + brackets[1], inner)

    def _edited(self, node: Collection, source: Source, old: Layout, margin: str) -> None:
        out, children = self.out, node._own_children()
        slots = old.slots or [Slot(cut.FLOW, head=out.newline + margin + self._step)]
        first, last = slots[0], slots[-1]
        spread = has_break(last.head)
        inner = last_line(out.local(last.head, source, self.by)) if spread else margin + self._step
        between = out.newline + inner if spread else self._pad if first is last else last.head
        out.copy(old.opening, source, self.by)
        self._line_is_closed = "#" in last_line(old.opening)
        for place, child in enumerate(children):
            slot = child._seat.slot if child._seat and child._seat.collection is node._raw else None
            if slot and (has_break(slot.head) or (slot is first) == (place == 0)):
                space = out.local(slot.head, source, self.by)
            else:
                space = between if place else out.newline + inner if has_break(first.head) else first.head
            space = self._with_head(child, space, inner)
            self._space(space, inner)
            wants_comma = place < len(children) - 1 or bool(last.comma)
            if slot and _is_bare_key(child, slot) and wants_comma == bool(slot.comma):
                out.copy(slot.intro, source, self.by)
            else:
                self._entry(node, child, slot, last_line(space) if has_break(space) else margin, spread)
            if slot and slot.comma and (wants_comma or "#" in slot.comma):
                out.copy(slot.comma if wants_comma else slot.comma[:-1], source, self.by)
            elif wants_comma:
                out.write(",")
            self._comment(child)
        self._space(out.local(old.closing, source, self.by), inner)


def _has_comments(node: Node) -> bool:
    return bool(node.comment or node.head_comment)


def _still_fits(old: Layout, children: list[Node]) -> bool:
    if not old.closing:
        # A pair without braces can hold nothing more.
        return len(children) == 1 and not _has_comments(children[0])
    return bool(old.slots) == bool(children) or "#" in old.opening + old.closing


def _is_bare_key(node: Node, slot: Slot) -> bool:
    """Whether an entry still has no value, as in `{a, b: }`."""
    as_parsed = node._seat is node._origin and slot.key == node._key and slot.intro[:1] not in "*&"
    return as_parsed and isinstance(node, Scalar) and unchanged(node) and is_empty(node._raw)
