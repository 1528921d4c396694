"""Cuts the text between libyaml's nodes into the pieces that belong to each entry.

Writing every piece of a collection in order gives its text back, byte for byte.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from yaml import MappingNode, ScalarNode, SequenceNode

from lanai_yaml._quoting import BLOCK_STYLES
from lanai_yaml._source import Raw, Source, is_empty, is_merge

BREAKS = "\r\n\x85\u2028\u2029"
BREAK = rf"(?:\r\n|[{BREAKS}])"
COMMENT = rf"#[^{BREAKS}]*+"
_SPACE = rf"(?:[ \t{BREAKS}]++|{COMMENT})*+"
_PROPERTY = rf"(?:&[\w-]++|!<[^>]*+>|![^ \t{BREAKS}]*+)"

_SKIP = re.compile(_SPACE)
TAIL = re.compile(rf"([ \t]*+(?:{COMMENT})?)({BREAK}?)")
_FLOW_TAIL = re.compile(rf"(?:[ \t]*+{COMMENT})?")
_TRIVIA = re.compile(rf"(?:[ \t]*+(?:{COMMENT})?{BREAK})*+")
_PROPERTIES = re.compile(rf"(?:{_PROPERTY}(?:{_SPACE}{_PROPERTY})?)?")
_HEADER = re.compile(r"[|>][-+0-9]*")
_MARKER = re.compile(rf"(?<![^{BREAKS}])(?:---|%)")

KEY, ITEM, FLOW, ROOT = "key", "item", "flow", "root"
# Where a value stands: after its indicator, on the lines below it, or begun on a dash's line.
INLINE, BELOW, COMPACT = "inline", "below", "compact"
# Tells the merge key from the string "<<". No key in a text is a lone surrogate.
MERGE_KEY = "\ud800"


@dataclass(slots=True)
class Slot:
    """The text around one value, in the order written."""

    kind: str
    key: str | None = None
    # Blank lines and detached comments, which belong to the place and not to the entry.
    lead: str = ""
    # The comment lines directly above. In flow style, all between the previous entry and this one.
    head: str = ""
    column: int = 0
    # "key:", "-" or "---".
    intro: str = ""
    gap: str = ""
    shape: str = INLINE
    # How much deeper than this entry a block collection's entries are.
    step: int = 0
    # In flow style, what follows the value, up to and including its comma.
    comma: str = ""
    # Spaces and the line comment.
    tail: str = ""
    eol: str = ""
    # Set when the tail ends the key's line and the value is on a later one: what ends the value's line.
    second_tail: str | None = None
    # Comments after the value that are indented deeper than the entry.
    foot: str = ""
    # An explicit `? key` may have no colon, and a key may be an alias.
    odd_key: bool = False
    # A block entry's lines from its intro to its foot, and the last node on them.
    start: int = 0
    end: int = 0
    leaf: Raw = None


class Layout(NamedTuple):
    slots: list[Slot]
    # A flow collection's brackets and what is next to them; or what follows the last document.
    opening: str = ""
    closing: str = ""


class Opening(NamedTuple):
    """How a block collection begins."""

    properties: str
    first: int
    column: int
    compact: bool


class BlockScalar(NamedTuple):
    header_end: int
    body_start: int
    end: int
    indent: int
    keep: bool


def match_end(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def is_block(raw: Raw) -> bool:
    return type(raw) in (MappingNode, SequenceNode) and not raw.flow_style


def is_block_scalar(raw: Raw) -> bool:
    return type(raw) is ScalarNode and raw.style in BLOCK_STYLES


def properties(source: Source, raw: Raw) -> str:
    """A node's anchor and tag, as written."""
    start = raw.start_mark.index
    if source.text[start : start + 1] not in ("&", "!"):
        return ""
    end = raw.value[0][0].start_mark.index if type(raw) is MappingNode and raw.value else raw.end_mark.index
    match = _PROPERTIES.match(source.text, start, end)
    return match[0] if match else ""


def content_start(source: Source, raw: Raw) -> int:
    return match_end(_SKIP, source.text, raw.start_mark.index + len(properties(source, raw)))


def opening(source: Source, raw: Raw) -> Opening:
    text, written = source.text, properties(source, raw)
    first = content_start(source, raw) if written else raw.start_mark.index
    line_start = first
    while line_start and text[line_start - 1] in " \t":
        line_start -= 1
    if line_start and text[line_start - 1] not in BREAKS:
        return Opening("", first, raw.start_mark.column, True)
    return Opening(written, first, first - line_start, False)


def trivia_start(text: str, line_start: int) -> int:
    """Where the blank and comment lines above a line begin."""
    window = 256
    while True:
        start = line_start
        lines = text[max(0, line_start - window) : line_start].splitlines(keepends=True)
        # The window's first line may be cut short.
        for line in reversed(lines if window >= line_start else lines[1:]):
            if line.lstrip(" \t")[0] not in "#" + BREAKS:
                return start
            start -= len(line)
        if window >= line_start:
            return start
        window *= 4


def block_scalar(source: Source, raw: Raw) -> BlockScalar:
    text, start, end = source.text, content_start(source, raw), raw.end_mark.index
    header_end = match_end(_HEADER, text, start)
    body_start = match_end(TAIL, text, header_end)
    keep = "+" in text[start:header_end]
    lines = text[body_start:end].splitlines(keepends=True)
    written = next((line for line in lines if line.strip(" " + BREAKS)), None)
    if written is None:
        # Without content, anything indented that followed would become the content.
        return BlockScalar(header_end, body_start, end if keep or raw.value else body_start, 0, keep)
    meant = next(line for line in raw.value.splitlines() if line.strip(" "))
    indent = indent_of(written) - indent_of(meant)
    while not keep and not lines[-1][indent:].strip(BREAKS):
        end -= len(lines.pop())
    return BlockScalar(header_end, body_start, end, indent, keep)


def last_leaf(source: Source, raw: Raw) -> Raw:
    """The scalar, alias or flow collection that a node's text ends with."""
    while is_block(raw):
        if type(raw) is SequenceNode:
            raw = raw.value[-1]
        else:
            key, raw = raw.value[-1]
            if is_empty(raw) and _after_colon(source, key, raw) is None:
                raw = key
    return raw


def end_of_lines(source: Source, leaf: Raw) -> int:
    """The start of the line after a leaf."""
    if is_block_scalar(leaf):
        return block_scalar(source, leaf).end
    return match_end(TAIL, source.text, leaf.end_mark.index)


def _after_colon(source: Source, key: Raw, value: Raw) -> int | None:
    position = key.end_mark.index
    if not source.text.startswith(":", position):
        position = match_end(_SKIP, source.text, position)
    found = source.text.startswith(":", position) and position < value.start_mark.index
    return position + 1 if found else None


def _cut_key(source: Source, slot: Slot, start: int, key: Raw, value: Raw) -> int:
    mark = _after_colon(source, key, value)
    slot.key = MERGE_KEY if is_merge(key, value) else source.key(key)
    slot.odd_key = mark is None or id(key) in source.linked
    if mark is None:
        mark = last_leaf(source, key).end_mark.index
    slot.intro = source.text[start:mark]
    return mark


def _cut_value(source: Source, slot: Slot, mark: int, value: Raw) -> int:
    """Fills in what follows the indicator that ends at `mark`. Returns where the value's lines end."""
    text, start = source.text, value.start_mark.index
    slot.leaf = value
    if is_block(value):
        slot.leaf = last_leaf(source, value)
        begun = opening(source, value)
        slot.step = begun.column - slot.column
        slot.shape = COMPACT if begun.compact else BELOW
        if begun.compact or begun.properties:
            slot.gap, mark = text[mark:start], start + len(begun.properties)
        if not begun.compact and (slot.intro or begun.properties):
            _cut_tail(text, slot, mark)
        return end_of_lines(source, slot.leaf)
    if is_empty(value):
        return mark if text[mark - 1] in BREAKS else _cut_tail(text, slot, mark)
    slot.gap = text[mark:start]
    if is_block_scalar(value):
        scalar = block_scalar(source, value)
        _cut_tail(text, slot, scalar.header_end)
        return scalar.end
    return _cut_tail(text, slot, value.end_mark.index)


def _cut_tail(text: str, slot: Slot, position: int) -> int:
    match = TAIL.match(text, position)
    assert match
    slot.tail, slot.eol = match.groups()
    return match.end()


def _share_trivia(trivia: str, previous: Slot | None, slot: Slot) -> None:
    lines = trivia.splitlines(keepends=True)
    foot = 0
    if previous:
        for count, line in enumerate(lines, 1):
            if "#" in line:
                if indent_of(line) <= slot.column:
                    break
                foot = count
        previous.foot = "".join(lines[:foot])
    head = len(lines)
    while head > foot and "#" in lines[head - 1]:
        head -= 1
    slot.lead, slot.head = "".join(lines[foot:head]), "".join(lines[head:])


def _take_keys_comment(slot: Slot) -> None:
    """A value that starts below `key: # comment` has that comment, unless it has one of its own."""
    if "#" not in slot.tail and (split := match_end(_FLOW_TAIL, slot.gap, 0)):
        slot.second_tail, slot.tail, slot.gap = slot.tail, slot.gap[:split], slot.gap[split:]


def _cut_block(source: Source, raw: Raw) -> Layout:
    text = source.text
    _, start, column, compact = opening(source, raw)
    slots: list[Slot] = []
    position = start - column if compact else trivia_start(text, start - column)
    for entry in raw.value:
        slot = Slot(KEY if type(raw) is MappingNode else ITEM, column=column)
        if slots:
            start = match_end(_TRIVIA, text, position) + column
        if start - column > position:
            _share_trivia(text[position : start - column], slots[-1] if slots else None, slot)
        if slot.kind == KEY:
            position = _cut_value(source, slot, _cut_key(source, slot, start, *entry), entry[1])
        else:
            slot.intro = "-"
            position = _cut_value(source, slot, start + 1, entry)
        slot.start, slot.end = start, position
        if "#" in slot.gap and (slot.kind, slot.shape) == (KEY, INLINE):
            _take_keys_comment(slot)
        slots.append(slot)
    return Layout(slots)


def is_bare_pair(source: Source, raw: Raw) -> bool:
    """Whether a flow node is a map without braces, as in `[a: b]`."""
    if type(raw) is not MappingNode or len(raw.value) != 1:
        return False
    start = raw.start_mark.index
    return bool(source.text[start] == "?" or start == raw.value[0][0].start_mark.index)


def _cut_flow(source: Source, raw: Raw) -> Layout:
    text, is_map = source.text, type(raw) is MappingNode
    position = content_start(source, raw)
    bracketed = not is_bare_pair(source, raw)
    if bracketed:
        position = match_end(_FLOW_TAIL, text, position + 1)
    opened = text[raw.start_mark.index : position]
    slots = []
    for entry in raw.value:
        start = match_end(_SKIP, text, position)
        slot = Slot(FLOW, head=text[position:start])
        value = entry[1] if is_map else entry
        position = _cut_key(source, slot, start, *entry) if is_map else start
        if not is_empty(value):
            slot.gap, position = text[position : value.start_mark.index], _flow_end(source, value)
        if bracketed:
            if text[after := match_end(_SKIP, text, position)] == ",":
                slot.comma, position = text[position : after + 1], after + 1
            slot.tail = text[position : (position := match_end(_FLOW_TAIL, text, position))]
        slots.append(slot)
    return Layout(slots, opened, text[position : raw.end_mark.index] if bracketed else "")


def _flow_end(source: Source, raw: Raw) -> int:
    if is_bare_pair(source, raw):
        key, raw = raw.value[0]
        if is_empty(raw):
            return _after_colon(source, key, raw) or int(key.end_mark.index)
    return int(raw.end_mark.index)


def _cut_documents(source: Source) -> Layout:
    text, position = source.text, 0
    slots: list[Slot] = []
    for root in source.roots:
        slot, begin = Slot(ROOT), root.start_mark.index
        markers = list(_MARKER.finditer(text, position, begin))
        if markers:
            mark = markers[-1].end()
            own = len(markers) - 1
            while own and markers[own - 1][0] == "%":
                own -= 1
            start = markers[own].start()
            slot.intro = text[start:mark]
        else:
            mark = begin - root.start_mark.column
            start = trivia_start(text, mark)
            if not is_block(root) or properties(source, root):
                slot.head = text[start:mark]
        if slots:
            foot_end = markers[0].start() if markers else start
            slots[-1].foot, position = text[position:foot_end], foot_end
        slot.lead = text[position:start]
        position = _cut_value(source, slot, mark, root)
        slots.append(slot)
    if slots:
        marker = _MARKER.search(text, position)
        foot_end = marker.start() if marker else len(text)
        slots[-1].foot, position = text[position:foot_end], foot_end
    return Layout(slots, closing=text[position:])


def layout(source: Source, raw: Raw | None) -> Layout:
    """The pieces of a collection, or of the whole file for None."""
    found = source.layouts.get(id(raw))
    if found is None:
        found = (
            _cut_documents(source)
            if raw is None
            else (_cut_flow if raw.flow_style else _cut_block)(source, raw)
        )
        source.layouts[id(raw)] = found
    return found
