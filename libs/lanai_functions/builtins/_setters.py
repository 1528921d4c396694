"""Setter comments, such as `# kpt-set: ${image}:${tag}`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lanai_core.errors import LanaiError
from lanai_functions.builtins import _regex, _walk
from lanai_yaml import Map, Node, Scalar, Seq, parse

MARK = "kpt-set: "
# A name stops at the next "${", which keeps the search linear.
REFERENCE = re.compile(r"\$\{((?:[^}$]|\$(?!\{))*+)\}")


def marked(root: Map) -> Iterator[tuple[Scalar | Seq, str]]:
    """The fields that have a setter comment, each with its pattern."""
    found = list(root.commented(MARK))
    for node in _as_they_come(root) if any(isinstance(node, Seq) for node in found) else found:
        if not node.raw_comment.startswith("# " + MARK) or node.is_alias:
            continue
        # After a key with no value at all, kpt takes the comment for the key's.
        if isinstance(node, Seq) or (isinstance(node, Scalar) and (node.text or node.style)):
            yield node, node.comment[len(MARK) :].strip()


def _as_they_come(root: Map) -> Iterator[Node]:
    """Setting a list replaces the fields inside it."""
    seen: set[Node] = set()
    for node, _ in _walk.fields(root):
        seen.add(node)
        yield node
    # The walk misses a map that is written in place under a `<<` key.
    yield from [node for node in root.commented(MARK) if node not in seen]


def current_values(pattern: str, text: str) -> dict[str, str]:
    """The setter values that turn the pattern into the text; none unless each has one."""
    parts = REFERENCE.split(pattern)
    if len(parts) == 3 and not parts[0] and not parts[2] and "\n" not in text:
        values = [text]
    else:
        values = _regex.groups("(.*)".join(map(_regex.escape, parts[::2])), text) or [""]
    return dict(zip(parts[1::2], values, strict=True)) if all(values) else {}


def parse_value(text: str) -> Node | None:
    """A setter's value read as YAML; None if it is empty or not YAML."""
    try:
        return next(iter(parse(text).documents), None)
    except LanaiError:
        return None


def item_texts(items: Seq) -> list[str]:
    return sorted(item.text if isinstance(item, Scalar) else "" for item in items)
