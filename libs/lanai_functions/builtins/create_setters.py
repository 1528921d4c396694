"""create-setters: puts a `kpt-set` comment on each field that holds a setter's value."""

from __future__ import annotations

import re

from lanai_functions import Call, FunctionFailed, Resource
from lanai_functions.builtins import _config, _walk
from lanai_functions.builtins._reports import bracketed, quote, report_field, reporting_failure
from lanai_functions.builtins._setters import MARK, item_texts, parse_value
from lanai_yaml import Node, Scalar, Seq

VERSIONS = ("v0.1.0",)


def run(call: Call) -> None:
    with reporting_failure(call, "failed to create setters: "):
        scalars, lists = _setters(_config.data(call))
        # The longest value wins where several start at one place.
        values = re.compile("|".join(map(re.escape, sorted(scalars, key=len, reverse=True))) or "(?!)")
        for resource in call.resources:
            for node, path in _walk.fields(resource.node):
                if isinstance(node, Seq):
                    texts = item_texts(node)
                    if reference := lists.get(tuple(texts)):
                        _mark(call, resource, node, path, reference, bracketed(texts))
                elif "\n" not in (text := node.text):
                    pattern = values.sub(lambda match: scalars[match[0]], text)
                    if pattern != text:
                        _mark(call, resource, node, path, pattern, text)
        if not call.results:
            raise FunctionFailed("no matches for the input list of setters")


def _setters(config: dict[str, str]) -> tuple[dict[str, str], dict[tuple[str, ...], str]]:
    """The reference to each setter by its value; a list's value is its sorted items."""
    if not config:
        raise FunctionFailed("config map cannot be empty")
    scalars: dict[str, str] = {}
    lists: dict[tuple[str, ...], str] = {}
    for name, text in config.items():
        value = parse_value(text)
        if value is None:
            raise FunctionFailed(f"parsing error: the value of {quote(name)} is empty or not YAML")
        if isinstance(value, Seq):
            lists.setdefault(tuple(item_texts(value)), f"${{{name}}}")
        elif isinstance(value, Scalar):
            scalars.setdefault(text, f"${{{name}}}")
    return scalars, lists


def _mark(call: Call, resource: Resource, node: Node, path: str, pattern: str, value: str) -> None:
    _walk.set_comment(node, MARK + pattern)
    message = f"Added line comment {quote(MARK + pattern)} for field with value {quote(value)}"
    report_field(call, message, resource, node, path)
