"""The servicers. They carry jobs to the workers, and the workers' questions to the runtimes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from lanai.engine.v1.render_pb2 import RenderStatus
from lanai.porch.evaluator_api import FunctionEvaluator
from lanai.porch.evaluator_pb2 import EvaluateFunctionRequest, EvaluateFunctionResponse
from lanai.render.v1.render_api import Renderer
from lanai.render.v1.render_pb2 import EvalRequest, RenderRequest, RenderResponse
from lanai_core import files
from lanai_core.errors import LanaiError, Reason
from lanai_evaluator import host, render, single
from lanai_evaluator.outcome import Outcome, fill_status
from lanai_functions.runtime import Runtime
from lanai_kpt.pipeline import Step
from lanai_workers.pool import Pool
from lanai_workers.worker import WorkerLost

T = TypeVar("T")

# For `Pool(preload=...)`.
PRELOAD = ("lanai_evaluator.render",)


class _Servicer:
    def __init__(self, pool: Pool, runtime: Runtime | None = None) -> None:
        self._pool = pool
        self._runtime = runtime

    async def _run(self, job: Callable[..., T], *args: Any) -> T:
        """A job that waits for another runtime keeps its worker, so only some may at a time.

        One that finds no turn stops at its first such call, waits with no worker, and starts again.
        """
        own, turns = host.Host(self._runtime), self._pool.long_waits
        has_turn = put_off = False

        async def answer(image: str, constraint: str, data: bytes | None = None) -> Any:
            nonlocal has_turn, put_off
            if data is not None and not has_turn:
                if put_off := put_off or turns.locked():
                    raise LanaiError(Reason.OVERLOADED, "too many functions are running")
                has_turn = await turns.acquire()
            return await host.answer(self._runtime, image, constraint, data)

        try:
            while True:
                if put_off:
                    has_turn, put_off = await turns.acquire(), False
                try:
                    result = await self._pool.run(job, own, *args, callback=answer)
                except WorkerLost as lost:
                    own.blame(lost)
                except LanaiError:
                    if not put_off:
                        raise
                else:
                    if not put_off:
                        return result
        finally:
            if has_turn:
                turns.release()


class RendererService(_Servicer, Renderer):
    def __init__(self, pool: Pool, runtime: Runtime | None = None, record_steps: bool = True) -> None:
        super().__init__(pool, runtime)
        self._render = render.render if record_steps else render.render_without_steps

    async def Render(self, request: RenderRequest) -> RenderResponse:
        return _response(await self._run(self._render, files.from_wire(request.files)))

    async def Eval(self, request: EvalRequest) -> RenderResponse:
        function = request.function
        step = Step(function.image, config_map=dict(sorted(function.config_map.items())))
        return _response(
            await self._run(render.evaluate, files.from_wire(request.files), step, function.config)
        )


class EvaluatorService(_Servicer, FunctionEvaluator):
    """A caller's `exec_path` is ignored: only the server's own settings choose binaries."""

    async def EvaluateFunction(self, request: EvaluateFunctionRequest) -> EvaluateFunctionResponse:
        try:
            output, run, error = await self._run(
                single.evaluate, request.image, request.Tag, request.resource_list
            )
        except LanaiError as refusal:
            if refusal.reason is Reason.FUNCTION_UNAVAILABLE:
                refusal.reason = Reason.FUNCTION_NOT_FOUND
            raise
        if error and not request.report_exit_code:
            status = RenderStatus()
            fill_status(status, [run], error)
            error.reason, error.details = Reason.FUNCTION_FAILED, [status]
            raise error
        return EvaluateFunctionResponse(
            resource_list=output, log=run.stderr.encode(), exit_code=run.exit_code
        )


def _response(outcome: Outcome) -> RenderResponse:
    response = RenderResponse(deleted=outcome.deleted)
    files.to_wire(outcome.put, response.put)
    fill_status(response.status, outcome.runs, outcome.error)
    if outcome.error:
        response.reason = outcome.error.reason.name
    return response
