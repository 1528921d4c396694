"""Calls a function server: a runner or a wrapper, Lanai's or Porch's."""

from __future__ import annotations

import asyncio

from lanai.porch.evaluator_api import FunctionEvaluator
from lanai.porch.evaluator_pb2 import EvaluateFunctionRequest
from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_functions.runtime import Output

# Lanai's servers stop a function themselves, but may queue it first. Porch's never stop one.
_SECONDS = 2 * limits.FUNCTION_SECONDS


async def evaluate(server: FunctionEvaluator, image: str, stdin: bytes, exec_path: str = "") -> Output:
    request = EvaluateFunctionRequest(
        resource_list=stdin, image=image, exec_path=exec_path, report_exit_code=True
    )
    try:
        async with asyncio.timeout(_SECONDS):
            reply = await server.EvaluateFunction(request)
    except TimeoutError:
        raise LanaiError(Reason.DEADLINE_EXCEEDED, f"{image} did not answer in {_SECONDS} seconds") from None
    except LanaiError as error:
        if error.reason is not Reason.INTERNAL:
            raise
        # All that Porch's servers tell of a function that failed.
        return Output(b"", error.message.encode(), 1)
    return Output(reply.resource_list, reply.log, reply.exit_code)
