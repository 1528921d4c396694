"""Carries a new value, or old comments, onto a tree with the fewest edits."""

from __future__ import annotations

import json
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import Any

from lanai_yaml._collections import Map, Seq, to_node
from lanai_yaml._node import Node
from lanai_yaml._scalar import Scalar


def assign(node: Node, value: Any) -> Node:
    new = to_node(value)
    root = node
    while root._parent is not None:
        root = root._parent
    linked = bool(root._origin and root._origin.source.linked) or bool(
        node._origin and node._origin.source.linked
    )
    # The value may be part of the tree that is about to change.
    new = new.copy() if new is value else new
    node = _assign(node, new)
    # An alias that was right may have followed its anchor since.
    while linked and not node.equals(new):
        node = _assign(node, new)
    return node


def _assign(node: Node, new: Node) -> Node:
    if type(node) is not type(new):
        if node._parent is not None:
            return node.replace_with(new)
        new._take_seat(node)
        return new
    if new._seat is not None or new._comment or new._head:
        node.comment = new.comment or node.comment
        node.head_comment = new.head_comment or node.head_comment
    if isinstance(node, Scalar) and isinstance(new, Scalar):
        if not node.equals(new):
            # A number keeps its spelling, unless the old node's tag would make it something else.
            if new.tag != "str":
                node.set_raw(new.text, style="")
            node.set(new.plain())
    elif isinstance(node, Map) and isinstance(new, Map):
        for key in node:
            if key not in new:
                node.pop(key)
        for key, child in new.items():
            old = node.get(key)
            node.set(key, child) if old is None else _assign(old, child)
    elif isinstance(node, Seq) and isinstance(new, Seq):
        items = list(new)
        pairs = zip(_pair(list(node), items), items, strict=True)
        node.replace([item if old is None else _assign(old, item) for old, item in pairs])
    return node


def copy_comments(source: Node, target: Node) -> None:
    if target.is_alias:
        return
    target.comment = target.comment or source.comment
    target.head_comment = target.head_comment or source.head_comment
    if isinstance(source, Map) and isinstance(target, Map):
        for key, child in target.items():
            if old := source.get(key):
                copy_comments(old, child)
    elif isinstance(source, Seq) and isinstance(target, Seq):
        for old, child in zip(_pair(list(source), list(target)), target, strict=True):
            if old:
                copy_comments(old, child)


def fingerprint(node: Node) -> str:
    return json.dumps(node.plain(), sort_keys=True)


def _by_name(node: Node) -> str:
    return node.text_at("name")


def _pair(old: Sequence[Node], new: Sequence[Node]) -> list[Node | None]:
    """For each new item, the old one that it continues: an equal one, a namesake, or one in its place."""
    if len(old) == len(new) == 1:
        return [old[0]]
    partners: list[int | None] = [None] * len(new)
    free = dict.fromkeys(range(len(old)))
    identities: tuple[Callable[[Node], str], ...] = (fingerprint, _by_name)
    for identify in identities:
        waiting: dict[str, deque[int]] = defaultdict(deque)
        for position in free:
            waiting[identify(old[position])].append(position)
        waiting.pop("", None)
        for place, item in enumerate(new):
            if free and partners[place] is None and (candidates := waiting.get(identify(item))):
                del free[candidates[0]]
                partners[place] = candidates.popleft()
    following = 0
    for place, partner in enumerate(partners):
        if partner is None and following in free:
            del free[following]
            partner = partners[place] = following
        if partner is not None:
            following = partner + 1
    return [None if partner is None else old[partner] for partner in partners]
