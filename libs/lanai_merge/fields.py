"""The three-way merge of one document. Local's nodes are edited in place; upstream wins a clash."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace

from lanai_merge.order import merge_order, weave
from lanai_merge.schema import PLAIN, ItemKey, Schema, from_comments
from lanai_yaml import Map, Node, Scalar, Seq, assign, copy_comments, to_node


def is_absent(node: Node | None) -> bool:
    return node is None or node.is_null


def equal(left: Node | None, right: Node | None) -> bool:
    return left is right or (left is not None and right is not None and left.equals(right))


def child(node: Node | None, key: str) -> Node | None:
    return node.get(key) if isinstance(node, Map) else None


def all_of(kind: type[Node], *nodes: Node | None) -> bool:
    """Whether those that are there are of one kind."""
    return all(isinstance(node, kind) or is_absent(node) for node in nodes)


def schema_at(schema: Schema, *nodes: Node | None) -> Schema:
    """A field's schema, which a comment may give to a field that has none."""
    return (schema is PLAIN and from_comments(nodes)) or schema


@dataclass(frozen=True)
class Merger:
    # Between two copies of one package, as in a rebase, kpt's rules would undo changes: there a null is
    # a value, and the order of a keyed list is merged too.
    exact: bool = False
    # False if upstream changed no comment, so that what it left as it was need not be entered.
    comments: bool = True
    # Local may hold aliases.
    aliases: bool = False

    def document(self, original: Node | None, upstream: Node, local: Node, schema: Schema) -> Node:
        # An edit to an anchor reaches its aliases, which a merge without them then puts right.
        unlinked = _without_aliases(local) if self.aliases else None
        merged = self.node(original, upstream, local, schema) or local
        if unlinked and (wanted := self.node(original, upstream, unlinked, schema)):
            return merged if merged.equals(wanted) else assign(merged, wanted.plain())
        return merged

    def node(
        self, original: Node | None, upstream: Node | None, local: Node | None, schema: Schema
    ) -> Node | None:
        """Returns `local`, another node to put in its place, or None to remove it."""
        if equal(original, upstream):
            if not (original and upstream and local) or local.is_alias:
                return local
            if original.commented_as(upstream) if self.comments else original.written_as(upstream):
                return local
        elif not self.exact and (_clears(original, upstream) or _clears(original, local)):
            return None
        elif is_absent(original) and upstream is None:
            return local if not is_absent(local) else None
        elif upstream is not None and original is None and local is None:
            return self._added(upstream, schema)
        clash = isinstance(local, Scalar) and _all_differ(original, upstream, local)
        merged = self._value(original, upstream, local, schema)
        if merged is not None and upstream is not None and (self.comments or merged is not local):
            merge_comments(original, upstream, local, merged, clash)
        return merged

    def _value(
        self, original: Node | None, upstream: Node | None, local: Node | None, schema: Schema
    ) -> Node | None:
        nodes = original, upstream, local
        present = [node for node in nodes if node is not None and (self.exact or not node.is_null)]
        kinds = {type(node) for node in present}
        if local is not None and local.is_null and equal(original, upstream):
            return local
        if self.exact and local is None and upstream is not None:
            return upstream.copy()
        if kinds == {Map} and not schema.whole:
            return self._map(original, upstream, local, schema_at(schema, *nodes))
        if kinds == {Seq} and upstream is not None and not upstream.is_null:
            schema = schema_at(schema, *nodes)
            if (indexes := schema.align(*nodes)) is not None:
                return self._keyed_list(indexes, is_absent(original), local, schema)
            if isinstance(local, Seq) and isinstance(upstream, Seq):
                return self._plain_list(original, upstream, local)
        if equal(original, upstream) or equal(local, upstream):
            if not (
                isinstance(original, Scalar) and isinstance(upstream, Scalar) and isinstance(local, Scalar)
            ):
                return local
            # A change of spelling is a change: to Kubernetes, `on` and `"on"` are not one value.
            if original.written_as(upstream) or not original.written_as(local):
                return _quoted_alike(original, upstream, local)
        if isinstance(local, Scalar) and isinstance(upstream, Scalar):
            return self._scalar(upstream, local)
        return upstream and upstream.copy()

    def _scalar(self, upstream: Scalar, local: Scalar) -> Node:
        """In place if local may carry an anchor, or if there is no layout to bring: that is cheaper."""
        if self.aliases or upstream.is_verbatim:
            local.set_raw(upstream.text, upstream.style)
            if self.aliases:
                local.set(upstream.plain())
            if self.aliases or local.written_as(upstream):
                return local
        return upstream.copy()

    def _added(self, upstream: Node, schema: Schema) -> Node:
        node = upstream.copy()
        if not self.exact:
            _drop_nulls(node, schema)
        return node

    def _map(
        self, original: Node | None, upstream: Node | None, local: Node | None, schema: Schema
    ) -> Node | None:
        if upstream is None and equal(original, local):
            return None
        target = local if isinstance(local, Map) else Map()
        had_fields = len(target) > 0
        self.fields(original, upstream, target, schema)
        emptied = had_fields and upstream is None
        never_there = target is not local and not is_absent(original)
        return None if (emptied or never_there) and not len(target) else target

    def fields(self, original: Node | None, upstream: Node | None, local: Map, schema: Schema) -> None:
        """Merges a map key by key."""
        keys = weave(local.keys(), upstream.keys() if isinstance(upstream, Map) else [])
        added = False
        for key in keys:
            old = local.get(key)
            new = self.node(child(original, key), child(upstream, key), old, schema.field(key))
            if new is None:
                local.pop(key)
            elif new is not old:
                _set_with_comments(local, key, new)
                added = added or old is None
        if added:
            local.reorder(keys)

    def _keyed_list(
        self, indexes: list[dict[ItemKey, Node]], is_new: bool, node: Node | None, schema: Schema
    ) -> Node | None:
        original, upstream, local = indexes
        keys = merge_order(original, upstream, local) if self.exact else dict.fromkeys([*local, *upstream])
        items = []
        for key in keys:
            old, new, own = original.get(key), upstream.get(key), local.get(key)
            if new is None:
                item = own if old is None else None
            elif own is not None:
                item = self.node(old, new, own, schema)
            elif equal(old, new):
                item = None
            elif old is None or isinstance(node, Seq):
                item = self._added(new, schema)
            else:
                item = self._changed_part(old, new, key, schema)
            if item is not None:
                items.append(item)
        if not isinstance(node, Seq):
            return Seq(items) if items or is_new else node
        node.replace(items)
        return node

    def _changed_part(self, original: Node, upstream: Node, key: ItemKey, schema: Schema) -> Node:
        """What kpt brings back of an item when the whole list was deleted locally."""
        part = Map({name: field for name, _ in key if (field := child(upstream, name))})
        self.fields(original, upstream, part, schema)
        return part

    def _plain_list(self, original: Node | None, upstream: Seq, local: Seq) -> Node:
        """One value, but an item that survives keeps its local comments."""
        olds, owns = list(original) if isinstance(original, Seq) else [], list(local)
        merger = replace(self, exact=True)
        same = equal(original, upstream)
        if same and not equal(original, local):
            rewritten = {
                _text(old): (old, new)
                for old, new in zip(olds, upstream, strict=True)
                if not old.written_as(new)
            }
            for item in owns if rewritten else ():
                if versions := rewritten.get(_text(item)):
                    item.replace_with(merger.node(*versions, item, PLAIN) or item)
            return local
        old_by_value, own_by_value = _by_value(olds), _by_value(owns)
        news = [(new, _text(new)) for new in upstream]
        staying = {text for _, text in news}
        in_place = len(olds) == len(owns) == len(news)
        items = []
        for position, (new, text) in enumerate(news):
            old, own = old_by_value.get(text), own_by_value.pop(text, None)
            if same:
                # Of equal items, each keeps its own.
                old, own = olds[position], owns[position]
            elif own is None and in_place and _text(olds[position]) not in staying:
                old = olds[position]
                own = owns[position] if isinstance(old, Map) and old.equals(owns[position]) else None
            merged = merger.node(old if old is not None else own, new, own, PLAIN) if own else None
            items.append(merged if merged is not None and merged.equals(new) else new)
        local.replace(items)
        return local


def merge_comments(
    original: Node | None, upstream: Node, local: Node | None, merged: Node, clash: bool = False
) -> None:
    """A comment that was changed locally stays, unless its value lost a clash too."""
    if local is None:
        merged.comment, merged.head_comment = upstream.comment, upstream.head_comment
        return
    for name in ("comment", "head_comment"):
        old, new, own = (getattr(node, name, "") for node in (original, upstream, local))
        setattr(merged, name, new if old == own or (clash and new and new != old) else own)


def _without_aliases(node: Node) -> Node:
    copy = to_node(node.plain())
    copy_comments(node, copy)
    return copy


def _set_with_comments(parent: Map, key: str, node: Node) -> None:
    comments = node.comment, node.head_comment
    node = parent.set(key, node)
    node.comment, node.head_comment = comments


def _all_differ(original: Node | None, upstream: Node | None, local: Node) -> bool:
    return not (equal(original, local) or equal(upstream, local) or equal(original, upstream))


def _quoted_alike(original: Scalar, upstream: Scalar, local: Scalar) -> Scalar:
    """Quotes that upstream added go around local's own string too, such as one that a setter wrote."""
    if upstream.style in ("'", '"') and not (original.style or local.style) and local.tag == "str":
        local.set_raw(local.text, upstream.style)
    return local


def _clears(original: Node | None, node: Node | None) -> bool:
    return node is not None and node.is_null and not (original is not None and original.is_null)


def _drop_nulls(node: Node, schema: Schema) -> None:
    if isinstance(node, Map):
        for key, value in node.items():
            node.pop(key) if value.is_null else _drop_nulls(value, schema.field(key))
    elif isinstance(node, Seq) and schema.keys:
        for item in node:
            _drop_nulls(item, schema)


def _text(node: Node) -> str:
    return json.dumps(node.plain(), sort_keys=True)


def _by_value(items: list[Node]) -> dict[str, Node]:
    return {_text(item): item for item in reversed(items)}
