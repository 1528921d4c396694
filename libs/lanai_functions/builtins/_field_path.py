"""The field paths of replacements, such as `spec.containers.[name=app].args.0`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from lanai_core import limits
from lanai_functions.builtins import _regex
from lanai_functions.builtins._reports import failed_at
from lanai_functions.call import FunctionFailed
from lanai_kpt.resource import Resource
from lanai_kpt.schema import field_name
from lanai_yaml import Map, Node, Scalar, Seq

_INDEX = re.compile(r"[-+]?[0-9]{1,18}")


class _Where(NamedTuple):
    """`[key=value]`. With no key it tests the item itself."""

    key: str
    value: str
    test: Callable[[str], bool]


# A key, a position, a test on items, or None for every item.
_Step = str | int | _Where | None


def split(path: str, separator: str) -> list[str]:
    """A backslash keeps the separator after it."""
    parts = re.split(rf"(?<!\\){re.escape(separator)}", path.removeprefix(separator))
    if len(parts) > limits.YAML_DEPTH // 2:
        raise FunctionFailed(f"a field path has at most {limits.YAML_DEPTH // 2} steps")
    return [part.replace("\\" + separator, separator) for part in parts]


def _parts(path: str) -> Iterator[str]:
    parts = iter(split(path, "."))
    for part in parts:
        if part.startswith("[") and not part.endswith("]"):
            inside = [part]
            for following in parts:
                inside.append(following)
                if following.endswith("]"):
                    break
            part = ".".join(inside)
            # Brackets with no test only protect the dots of a key.
            part = part if "=" in part else part.strip("[]")
        if part := part.strip():
            yield part


class FieldPath:
    """With `many`, `*` is every item, a test is a regular expression, and a position must exist.

    Without it, a test is for equality and picks the first item that passes, and `-` is the last item.
    """

    def __init__(self, text: str, *, many: bool = False) -> None:
        self.text = text
        self._many = many
        self._steps = [self._step(part) for part in _parts(text)]

    def _step(self, part: str) -> _Step:
        if _INDEX.fullmatch(part):
            if int(part) >= 0:
                return int(part)
            if not self._many:
                raise FunctionFailed(f"array index {part} cannot be negative")
        if part == "-" and not self._many:
            return -1
        if part == "*":
            if not self._many:
                raise FunctionFailed(f"wildcard is not supported in `{self.text}`")
            return None
        if part.startswith("[") and part.endswith("]"):
            key, equals, value = part[1:-1].partition("=")
            if not equals:
                raise FunctionFailed(
                    f"list path element must contain fieldName=fieldValue for element to match: `{self.text}`"
                )
            return _Where(key, value, _regex.matcher(value) if self._many else value.__eq__)
        return part

    def find(self, resource: Resource, *, create: bool = False) -> list[Node]:
        """A field that `create` adds is null."""
        nodes: list[Node] = [resource.node]
        try:
            for step in self._steps:
                nodes = [child for node in nodes for child in self._follow(node, step, create)]
        except FunctionFailed as failure:
            raise failed_at(resource, nodes[0], f"cannot follow `{self.text}`: {failure.stderr}") from None
        return nodes

    def _follow(self, node: Node, step: _Step, create: bool) -> list[Node]:
        if node.is_null:
            if not create:
                return []
            node = node.replace_with({} if isinstance(step, str) else [])
        if isinstance(step, str):
            if not isinstance(node, Map):
                raise _wrong_kind(node, "a map")
            child = node.get(step) or (node.set(step, None) if create else None)
            return [child] if child else []
        if not isinstance(node, Seq):
            raise _wrong_kind(node, "a list")
        if step is None:
            return list(node)
        return self._at(node, step, create) if isinstance(step, int) else self._where(node, step, create)

    def _at(self, items: Seq, index: int, create: bool) -> list[Node]:
        if item := items.lookup(index):
            return [item]
        if self._many and create and index == len(items):
            return [items.append(None)]
        if self._many or (create and not len(items) and not items.line):
            raise FunctionFailed(f"index {index} specified but only {len(items)} elements found")
        return []

    def _where(self, items: Seq, where: _Where, create: bool) -> list[Node]:
        keys = (where.key,) if where.key else ()
        found = [item for item in items if (field := item.scalar_at(*keys)) and where.test(field.text)]
        if create and not found:
            value = Scalar.raw(where.value)
            found.append(items.append({where.key: value} if where.key else value))
        return found if self._many else found[:1]


def _wrong_kind(node: Node, wanted: str) -> FunctionFailed:
    return FunctionFailed(f"`{field_name(node)}` is not {wanted}")
