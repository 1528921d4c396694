"""Runs a job for a command, with no server. Only a step that is not built in loads the runtimes."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

from lanai_evaluator import host
from lanai_evaluator.outcome import Outcome
from lanai_workers import forked
from lanai_workers.worker import WorkerLost


def run(job: Callable[..., Outcome], *args: Any) -> Outcome:
    own = host.Host()
    with contextlib.ExitStack() as stack:
        runtimes = _Runtimes(stack)
        while True:
            try:
                return forked.run(job, own, *args, callback=runtimes.answer)
            except WorkerLost as lost:
                own.blame(lost)


class _Runtimes:
    def __init__(self, stack: contextlib.ExitStack) -> None:
        self._stack = stack
        self._started: Any = None

    def answer(self, *question: Any) -> Any:
        if self._started is None:
            import asyncio

            from lanai_evaluator.runtimes import build_chain

            runner, chain = self._stack.enter_context(asyncio.Runner()), build_chain(dict)
            self._stack.callback(lambda: runner.run(chain.close()))
            self._started = runner, chain
        runner, chain = self._started
        return runner.run(host.answer(chain, *question))
