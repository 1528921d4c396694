"""The record of a render in the root Kptfile. Equal renders write equal records, of bounded size."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from lanai_core.errors import LanaiError
from lanai_evaluator.outcome import Run
from lanai_kpt.kptfile import RENDERED, Kptfile

_RESULTS = 20
_CHARACTERS = 2000


def says_success(kptfile: Kptfile) -> bool:
    condition = kptfile.condition(RENDERED)
    return condition is not None and condition.text_at("status") == "True"


def record(kptfile: Kptfile, runs: Sequence[Run], error: LanaiError | None) -> None:
    if error is None:
        kptfile.set_condition({"type": RENDERED, "status": "True", "reason": "RenderSuccess"})
    else:
        message = _bounded(str(error))
        kptfile.set_condition(
            {"type": RENDERED, "status": "False", "reason": "RenderFailed", "message": message}
        )
    status = {
        "mutationSteps": [_step(run) for run in runs if not run.is_validator],
        "validationSteps": [_step(run) for run in runs if run.is_validator],
        "errorSummary": _bounded("\n".join(_summary(run) for run in runs if run.exit_code)),
    }
    status = {key: value for key, value in status.items() if value}
    old = kptfile.node.lookup("status", "renderStatus")
    if old is None or not status or not old.equals(status):
        kptfile.put("status", "renderStatus", status)


def _summary(run: Run) -> str:
    return f"{run.name or run.image}: {run.execution_error or f'exit code {run.exit_code}'}"


def _step(run: Run) -> dict[str, Any]:
    step: dict[str, Any] = {
        "name": run.name,
        "image": run.image,
        "executionError": _bounded(run.execution_error),
        "stderr": _bounded(run.stderr.rstrip()),
        "exitCode": run.exit_code,
    }
    # Notes such as "3 values changed" differ from one render to the next, and would clutter every diff.
    notable = [result for result in run.results if result.severity in ("warning", "error")]
    if notable:
        from lanai_functions.resource_list import result_data

        step["results"] = [_bounded(result_data(result)) for result in notable[:_RESULTS]]
        errors = [result for result in notable if result.severity == "error"]
        step["errorResults"] = [_bounded(result_data(result)) for result in errors[:_RESULTS]]
    step |= {"when": run.when, "skipped": run.skipped}
    return {key: value for key, value in step.items() if value or key == "exitCode"}


def _bounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key[:_CHARACTERS]: _bounded(entry) for key, entry in list(value.items())[:_RESULTS]}
    if isinstance(value, str) and len(value) > _CHARACTERS:
        return f"{value[: _CHARACTERS // 2]} ... {value[-_CHARACTERS // 2 :]}"
    return value
