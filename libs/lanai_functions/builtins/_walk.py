"""Visits the fields of a resource in the order in which the Go functions report them."""

from __future__ import annotations

from collections.abc import Iterator

from lanai_yaml import Map, Node, Scalar, Seq, dump


def fields(root: Node) -> Iterator[tuple[Scalar | Seq, str]]:
    """Every scalar, and every list that a key holds, with its dotted path. A map's lists come first.

    Aliases are left out: they follow their anchors. A list may be edited when it is yielded.
    """
    todo = [(root, "")]
    while todo:
        node, path = todo.pop()
        if node.is_alias:
            continue
        if isinstance(node, Scalar):
            yield node, path
        elif isinstance(node, Map):
            prefix = path and path + "."
            children = [(child, prefix + key) for key, child in node.items()]
            for child, place in children:
                if isinstance(child, Seq) and not child.is_alias:
                    yield child, place
            todo += children[::-1]
        elif isinstance(node, Seq):
            todo += [(item, f"{path}[{index}]") for index, item in enumerate(node)][::-1]


def set_comment(node: Node, text: str) -> None:
    """Opens the flow collections around the node, so that it has a line of its own."""
    outer = node.parent
    while outer is not None:
        outer.flow = False
        outer = outer.parent
    node.comment = text


def written(node: Node) -> str:
    """The node as YAML, with its quotes and its comment."""
    if not isinstance(node, Scalar):
        return dump(node.copy()).decode().strip()
    text = node.text
    if node.style:
        alone = Scalar()
        alone.set_raw(text, node.style)
        text = dump(alone).decode().strip()
    first, newline, rest = text.partition("\n")
    return f"{first} # {node.comment}{newline}{rest}" if node.comment else text
