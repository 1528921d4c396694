"""Carries a new value, or old comments, onto a tree with the fewest edits."""

from __future__ import annotations

import json
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

from lanai_yaml._collections import Map, Seq, check_depth, to_node
from lanai_yaml._node import PRISTINE, Node
from lanai_yaml._quoting import reads_as_string
from lanai_yaml._scalar import Scalar
from lanai_yaml._typing import same


def assign(node: Node, value: Any) -> Node:
    old = node.plain()
    if not isinstance(value, Node) and _same(old, value):
        return node
    # A node may be part of the tree that is about to change.
    model = value.copy() if isinstance(value, Node) else None if _is_plain(value) else to_node(value)
    new = model.plain() if model else value
    node = _assign(node, old, new, model)
    # An alias that was right may have followed its anchor since.
    while _has_aliases(node) and not same(old := node.plain(), new):
        node = _assign(node, old, new, model)
    return node


def _same(old: Any, new: Any) -> bool:
    # `==` finds most differences far sooner.
    return bool(old == new) and same(old, new)


def _is_plain(value: Any, depth: int = 0) -> bool:
    """Whether data is just as `Node.plain` would give it, with no nodes, tuples or odd keys."""
    if type(value) is dict:
        check_depth(depth)
        return all(type(key) is str and _is_plain(item, depth + 1) for key, item in value.items())
    if type(value) is list:
        check_depth(depth)
        return all(_is_plain(item, depth + 1) for item in value)
    return value is None or type(value) in (str, int, float, bool)


def _has_aliases(node: Node) -> bool:
    return bool(node._origin and node._origin.source.linked) or bool(
        node._parent and _has_aliases(node._parent)
    )


def _assign(node: Node, old: Any, new: Any, model: Node | None) -> Node:
    """`old` is the node's value, and `model` the new value's node if it has one."""
    if node._state != PRISTINE and _has_aliases(node):
        # It may have followed an anchor since `old` was read.
        old = node.plain()
    kind = Map if isinstance(new, dict) else Seq if isinstance(new, list) else Scalar
    if not isinstance(node, kind):
        if node._parent is not None:
            return node.replace_with(model or new)
        root = model or to_node(new)
        root._take_seat(node)
        return root
    if model:
        node.comment = model.comment or node.comment
        node.head_comment = model.head_comment or node.head_comment
    if (model is None or (model._state == PRISTINE and not model._holds("#"))) and _same(old, new):
        return node
    if isinstance(node, Map):
        for key in old:
            if key not in new:
                node.pop(key)
        for key, value in new.items():
            below = model and model.lookup(key)
            _assign(node[key], old[key], value, below) if key in old else node.set(key, below or value)
    elif isinstance(node, Seq):
        items = []
        for place, (partner, value) in enumerate(zip(_pair(old, new), new, strict=True)):
            below = model and model.lookup(place)
            items.append(
                below or value if partner is None else _assign(node[partner], old[partner], value, below)
            )
        node.replace(items)
    elif isinstance(node, Scalar) and not same(old, new):
        # 0x10 keeps its spelling, and a plain `on` stays a boolean to Kubernetes.
        if isinstance(model, Scalar) and not model.style and not reads_as_string(model.text):
            node.set_raw(model.text, style="")
        node.set(new)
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
        for partner, child in zip(_pair(source.plain(), target.plain()), target, strict=True):
            if partner is not None:
                copy_comments(source[partner], child)


def fingerprint(node: Node) -> str:
    return _by_value(node.plain())


def _by_value(item: Any) -> str:
    return json.dumps(item, sort_keys=True)


def _by_name(item: Any) -> str:
    return _by_value(item["name"]) if isinstance(item, dict) and "name" in item else ""


def _pair(old: list[Any], new: list[Any]) -> list[int | None]:
    """For each new item, the old one that it continues: an equal one, a namesake, or one in its place."""
    if len(old) == len(new) == 1:
        return [0]
    partners: list[int | None] = [None] * len(new)
    free = dict.fromkeys(range(len(old)))
    # First what has not moved, so that of equal items each keeps its own comments.
    for place in range(len(new) if len(old) == len(new) else 0):
        if _same(old[place], new[place]):
            del free[place]
            partners[place] = place
    identities: tuple[Callable[[Any], str], ...] = (_by_value, _by_name)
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
    return partners
