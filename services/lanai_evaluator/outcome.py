"""What a render gives back. These cross from the worker, so they hold plain values only."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from lanai_core.errors import LanaiError
from lanai_functions import Result

if TYPE_CHECKING:
    from lanai.engine.v1.render_pb2 import RenderStatus
    from lanai_core.files import Files


class Run:
    """The record of one step."""

    def __init__(self, image: str, name: str = "", package: str = "", is_validator: bool = False) -> None:
        self.image = image
        self.name = name
        self.package = package
        self.is_validator = is_validator
        self.when = ""
        self.skipped = False
        self.exit_code = 0
        self.stderr = ""
        self.results: list[Result] = []
        # Why the function could not be run, or why its output was refused.
        self.execution_error = ""
        self.seconds = 0.0


class Outcome(NamedTuple):
    put: Files
    deleted: list[str]
    runs: list[Run]
    error: LanaiError | None = None


def fill_status(status: RenderStatus, runs: Sequence[Run], error: LanaiError | None) -> None:
    if error:
        status.error = f"{error.message}. {error.hint}" if error.hint else error.message
        status.fault.path, status.fault.line = error.file, error.line
        status.exit_code = (runs and runs[-1].exit_code) or 1
    for run in runs:
        function = status.functions.add(
            image=run.image,
            name=run.name,
            package_path=run.package,
            exit_code=run.exit_code,
            stderr=run.stderr,
            skipped=run.skipped,
            seconds=run.seconds,
        )
        for result in run.results:
            entry = function.results.add(message=result.message, severity=result.severity, tags=result.tags)
            if result.ref:
                ref = entry.resource_ref
                ref.api_version, ref.kind, ref.name, ref.namespace = result.ref
            if result.field or result.current_value or result.proposed_value:
                field = entry.field
                field.path, field.current_value = result.field, result.current_value
                field.proposed_value = result.proposed_value
            if result.file:
                entry.file.path, entry.file.index, entry.file.line = result.file, result.index, result.line
