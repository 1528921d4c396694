"""apply-setters: gives new values to the fields that carry a `kpt-set` comment."""

from __future__ import annotations

import json
from collections import defaultdict

from lanai_functions import Call, FunctionFailed, Resource
from lanai_functions.builtins import _config
from lanai_functions.builtins._reports import bracketed, failed_at, quote, report_field, reporting_failure
from lanai_functions.builtins._setters import REFERENCE, current_values, marked, parse_value
from lanai_yaml import Node, Scalar, Seq

VERSIONS = ("v0.1.1", "v0.2.0", "v0.2.1", "v0.2.2", "v0.2.3", "v0.2.4")


def run(call: Call) -> None:
    values = _config.data(call)
    with reporting_failure(call, "failed to apply setters: "):
        for resource in call.resources:
            for node, pattern in marked(resource.node):
                if values.keys().isdisjoint(REFERENCE.findall(pattern)):
                    continue
                if isinstance(node, Scalar):
                    text = _set_scalar(resource, node, pattern, values)
                else:
                    text = _set_list(resource, node, pattern, values)
                report_field(call, f"set field value to {quote(text)}", resource, node)
        if not call.results and call.version < (0, 2):
            raise FunctionFailed(
                "no matches for the input list of setters" if values else "input setters list cannot be empty"
            )
    if not call.results:
        call.report("no matches for input setter(s)")


def _fill(pattern: str, values: dict[str, str]) -> str:
    return REFERENCE.sub(lambda match: values.get(match[1], match[0]), pattern)


def _set_scalar(resource: Resource, node: Scalar, pattern: str, values: dict[str, str]) -> str:
    text = _fill(pattern, values)
    if "${" in text:
        # A setter that was not given keeps its part of the field, and a value may name another setter.
        text = _fill(text, current_values(pattern, node.text) | values)
        if missing := [match[0] for match in REFERENCE.finditer(text)]:
            raise failed_at(resource, node, f"values for setters {bracketed(missing)} must be provided")
    if text:
        node.set_raw(text)
    else:
        node.set("")
    return text


def _set_list(resource: Resource, node: Seq, pattern: str, values: dict[str, str]) -> str:
    reference = REFERENCE.fullmatch(pattern)
    if not reference:
        raise failed_at(resource, node, f"invalid setter pattern for array node: {quote(pattern)}")
    text = values[reference[1]]
    items = parse_value(text) if text else Seq()
    if not isinstance(items, Seq):
        message = f"input to array setter must be an array of values, but found {quote(text)}"
        raise failed_at(resource, node, message)
    # An item that stays keeps its line and its comments.
    staying: dict[str, list[Node]] = defaultdict(list)
    for item in reversed(list(node)):
        staying[_identity(item)].append(item)
    node.replace([old.pop() if (old := staying.get(_identity(item))) else item for item in items])
    return text


def _identity(item: Node) -> str:
    return json.dumps(item.plain(), sort_keys=True)
