"""What the function runner and the wrapper server do alike."""

from __future__ import annotations

import asyncio
import signal

from lanai.porch.evaluator_api import FunctionEvaluator
from lanai.porch.evaluator_pb2 import EvaluateFunctionRequest, EvaluateFunctionResponse
from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_exec.guard import Guarded
from lanai_exec.process import Exit
from lanai_rpc.server import Server

_SHOWN_BYTES = 1500


def reply(request: EvaluateFunctionRequest, ran: Exit) -> EvaluateFunctionResponse:
    """Porch's callers expect a failure as `INTERNAL`. Lanai's ask for the whole output instead."""
    if ran.code and not request.report_exit_code:
        # By convention the results are the last key of the output.
        _, found, results = ran.stdout.rpartition(b"\nresults:")
        parts = [ran.stderr[-_SHOWN_BYTES:], found and found + results[:_SHOWN_BYTES]]
        said = "\n".join(part.decode(errors="replace").strip() for part in parts if part)
        raise LanaiError(Reason.FUNCTION_FAILED, f"{request.image} exited with code {ran.code}: {said}")
    return EvaluateFunctionResponse(resource_list=ran.stdout, log=ran.stderr, exit_code=ran.code)


async def serve(evaluator: FunctionEvaluator, address: str, token_digest: str | None) -> None:
    """Serves until SIGTERM, then lets the calls in flight finish. With no digest, anyone may call."""
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    server = Server([Guarded(evaluator, token_digest) if token_digest else evaluator], address)
    await server.start()
    await server.ready()
    print(f"listening on port {server.port}", flush=True)
    await stop.wait()
    await server.stop(limits.FUNCTION_SECONDS)
