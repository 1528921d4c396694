"""Results and failures, worded as the Go functions word them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from lanai_functions.call import Call, FunctionFailed, Result
from lanai_kpt.resource import Resource
from lanai_kpt.schema import field_name
from lanai_yaml import Node

_ESCAPES = {ord(raw): "\\" + name for raw, name in zip('\a\b\f\n\r\t\v"\\', 'abfnrtv"\\', strict=True)}
# Go's JSON encoder also escapes these, for the sake of HTML.
JSON_ESCAPES = {ord(char): f"\\u{ord(char):04x}" for char in "<>&\u2028\u2029"}


def quote(text: str) -> str:
    """The text as Go's %q prints it."""
    text = text.translate(_ESCAPES)
    if not text.isprintable():
        text = "".join(char if char.isprintable() else _escape(ord(char)) for char in text)
    return f'"{text}"'


def _escape(code: int) -> str:
    return f"\\x{code:02x}" if code < 0x80 else f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def bracketed(texts: Iterable[str]) -> str:
    """A list as Go's %v prints it."""
    return f"[{' '.join(texts)}]"


def report_field(call: Call, message: str, resource: Resource, node: Node, field: str = "") -> None:
    call.results.append(Result(message, field=field or field_name(node), file=resource.file, line=node.line))


def failed_at(resource: Resource | None, node: Node, message: str) -> FunctionFailed:
    return FunctionFailed(message, file=resource.file if resource else "", line=node.line)


@contextmanager
def reporting_failure(call: Call, prefix: str = "") -> Iterator[None]:
    """A failure inside replaces the results so far, since none of their edits will be kept."""
    try:
        yield
    except FunctionFailed as failure:
        message = prefix + failure.stderr
        call.results[:] = [Result(message, "error", file=failure.file, line=failure.line)]
        raise FunctionFailed(message, file=failure.file, line=failure.line) from None
