"""Tells the user about errors, function results and conflicts, on standard error."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING

from lanai.engine.v1.render_pb2 import FunctionResult, RenderStatus, ResourceRef
from lanai.engine.v1.review_pb2 import Conflict
from lanai_cli.terminal import err

if TYPE_CHECKING:
    from lanai_core.errors import LanaiError

_SEVERITY_COLOURS = {"error": "red", "warning": "yellow"}


def error(failure: LanaiError, subject: str = "") -> None:
    """Prints what the functions said, then each cause with its place and the next step."""
    for detail in failure.details:
        if isinstance(detail, RenderStatus):
            render_status(detail)
        elif isinstance(detail, Conflict):
            err(conflict(detail))
    hints = {}
    for cause in (failure, *failure.others):
        place = _place(cause.file, cause.line)
        message = f"{place}: {cause.message}" if place else cause.message
        err(f"{subject} failed ({message})" if subject else f"Error: {message}", "red")
        hints[cause.hint] = True
    for hint in filter(None, hints):
        err(f"  {hint}")


def warnings(subject: str, texts: Iterable[str]) -> None:
    for text in texts:
        err(f"Warning: {subject}: {text}", "yellow")


def stale(subject: str) -> None:
    warnings(subject, ["the remote did not answer the last sync, so there may be something newer"])


def render_status(status: RenderStatus) -> None:
    """Prints each function's outcome as kpt does."""
    for run in status.functions:
        if run.skipped:
            err(f'[SKIPPED] "{run.image}"')
            continue
        where = f" in {run.package_path}" if run.package_path else ""
        err(f'[RUNNING] "{run.image}"{where}')
        err(f'[{"FAIL" if run.exit_code else "PASS"}] "{run.image}"', "red" if run.exit_code else "green")
        if run.results:
            err("  Results:")
            for result in run.results:
                err(_indent(_result(result)), _SEVERITY_COLOURS.get(result.severity))
        if run.stderr.strip():
            err(f"  Stderr:\n{_indent(run.stderr.rstrip())}")
        if run.exit_code:
            err(f"  Exit code: {run.exit_code}")


def conflicts(name: str, found: Iterable[Conflict], saved: bool = True) -> None:
    texts = [conflict(one) for one in found]
    if texts:
        err("\n".join(texts))
    if texts and saved:
        err(f"{name} has {count(len(texts), 'open conflict')}, and cannot be proposed yet.", "yellow")
        err(f"  Decide with: lanai rpkg resolve {name} --keep local|upstream|current [CONFLICT...]")


def conflict(one: Conflict) -> str:
    place = [one.file, resource(one.resource), one.field_path]
    lines = [f"Conflict {one.id}: {' '.join(filter(None, place))}"]
    for side in ("original", "local", "upstream"):
        value = getattr(one, side).rstrip("\n") if one.HasField(side) else "(absent)"
        lines.append(f"  {side}:\n{_indent(value)}" if "\n" in value else f"  {side + ':':<10}{value}")
    return "\n".join(lines)


def resource(ref: ResourceRef) -> str:
    return "/".join(filter(None, [ref.kind, ref.namespace, ref.name]))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _result(result: FunctionResult) -> str:
    place = [_place(result.file.path, result.file.line), resource(result.resource_ref), result.field.path]
    severity = f"[{result.severity or 'info'}]"
    return f"{' '.join([severity, *filter(None, place)])}: {result.message}"


def _place(file: str, line: int) -> str:
    return f"{file}:{line}" if file and line else file


def _indent(text: str) -> str:
    return textwrap.indent(text, "    ")
