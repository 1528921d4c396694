"""The pieces that block and flow style write alike: keys, anchors, tags and line comments."""

from __future__ import annotations

import re

from yaml import ScalarNode

from lanai_yaml import _layout as cut
from lanai_yaml._collections import Map
from lanai_yaml._layout import MERGE_KEY, Slot
from lanai_yaml._node import Node, comment_text
from lanai_yaml._output import Output
from lanai_yaml._quoting import double_quoted, inline, key_text
from lanai_yaml._scalar import Scalar
from lanai_yaml._source import Source
from lanai_yaml._typing import STANDARD

# YAML allows an implicit key 1024 characters.
_LONGEST_KEY = 1000
_ANCHOR = re.compile(r"(?:\A|\s)&([\w-]+)")


def source_of(node: Node) -> Source | None:
    """The text that holds the node's raw form, if it has one."""
    return node._origin.source if node._origin and node._raw is not None else None


def unchanged(node: Scalar) -> bool:
    raw = node._raw
    return type(raw) is ScalarNode and (node._text, node._style, node._tag) == (raw.value, raw.style, raw.tag)


def one_line(node: Scalar, flow: bool = False) -> str:
    # Empty text is null, unless a tag says otherwise.
    return inline(node.text, node.style, flow) or ("null" if node.is_null else '""')


def anchor_of(node: Node) -> str:
    source = source_of(node)
    if source is None or id(node._raw) not in source.linked:
        return ""
    match = _ANCHOR.search(cut.properties(source, node._raw))
    return match[1] if match else ""


def properties_for(node: Node, verbatim: bool = False) -> str:
    """The anchor and tag to write before a node."""
    source = source_of(node)
    if source and verbatim:
        return cut.properties(source, node._raw)
    anchor, tag = anchor_of(node), getattr(node, "_tag", "")
    if tag:
        tag = (
            "!!" + tag.removeprefix(STANDARD)
            if tag.startswith(STANDARD)
            else tag
            if tag[0] == "!"
            else f"!<{tag}>"
        )
    return " ".join(filter(None, [anchor and "&" + anchor, tag]))


class Anchors:
    """The anchors written so far in a document."""

    def __init__(self) -> None:
        self._nodes: dict[str, Node] = {}

    def define(self, node: Node) -> None:
        if name := anchor_of(node):
            self._nodes[name] = node

    def alias_for(self, node: Node) -> str:
        """The node as an alias, or "" if it is none or its anchor is not in force."""
        if node._target is None:
            return ""
        name = anchor_of(node._target)
        return "*" + name if self._nodes.get(name) is node._target else ""


def line_comment(node: Node) -> str:
    """What ends the node's line, with the spaces before it."""
    tail = node._seat.slot.tail if node._seat else ""
    if node._comment is None or node._comment == comment_text(tail):
        return " " + tail if tail.startswith("#") else tail
    spaces = tail.partition("#")[0] if "#" in tail else ""
    return node._comment and (spaces or " ") + node.raw_comment


def has_old_key(parent: Map, node: Node, slot: Slot) -> bool:
    return slot.key == (MERGE_KEY if node is parent._merge else node._key) and not slot.odd_key


def block_intro(out: Output, parent: Map, node: Node, column: int) -> str:
    """A block entry's key and colon."""
    seat = node._seat
    if seat and (slot := seat.slot).kind == cut.KEY and has_old_key(parent, node, slot):
        return out.local(slot.intro, seat.source, column - slot.column)
    text = "<<" if node is parent._merge else key_text(node._key or "")
    return f"{text}:" if len(text) < _LONGEST_KEY else f"? {text}{out.newline}{' ' * column}:"


def flow_intro(parent: Map, node: Node, json: bool) -> str:
    key = node._key or ""
    text = double_quoted(key) if json else "<<" if node is parent._merge else key_text(key, flow=True)
    return f"{text}:" if json or len(text) < _LONGEST_KEY else f"? {text}:"
