"""What runs a function that is not built in: the function runner, then pods or local containers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from lanai_evaluator.runtimes.chain import Chain
from lanai_evaluator.runtimes.settings import Reloading

if TYPE_CHECKING:
    from lanai.porch.evaluator_api import FunctionEvaluator


def build_chain(section: Callable[[], Mapping[str, Any]], runner: FunctionEvaluator | None = None) -> Chain:
    """`section` gives the settings, as the same object until they change. Raises INVALID_SETTINGS.

    `runner` is the function runner to use when the settings give no `runner_address`.
    """
    return Chain(Reloading(section), runner)
