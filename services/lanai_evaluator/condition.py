"""A step's `when`: a CEL expression over the resources that the step selects."""

from __future__ import annotations

from functools import cache, lru_cache

from cel_expr_python import cel  # type: ignore[import-untyped]
from cel_expr_python.ext import ext_strings  # type: ignore[import-untyped]

from lanai_functions import Resource, exchange
from lanai_kpt.pipeline import Step


@cache
def _environment() -> cel.Env:
    variables = {"resources": cel.Type.List(cel.Type.DYN)}
    return cel.NewEnv(variables=variables, extensions=[ext_strings.ExtStrings()])


@lru_cache(maxsize=256)
def _compile(expression: str) -> cel.Expression:
    return _environment().compile(expression)


def holds(step: Step, resources: list[Resource]) -> bool:
    data = [exchange.marked_data(r.node.plain(), exchange.marks_of(r)) for r in resources]
    try:
        result = _compile(step.when).eval(data={"resources": data})
    except RuntimeError as error:
        raise step.error(f"cannot evaluate `when`: {error}") from None
    if result.type() == cel.Type.ERROR:
        raise step.error(f"cannot evaluate `when`: {result.value()}")
    if result.type() != cel.Type.BOOL:
        raise step.error(f"`when` must be true or false, but its type is {result.type().name().lower()}")
    return bool(result.value())
