"""Runs one fixed command."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from lanai.porch.evaluator_api import FunctionEvaluator
from lanai.porch.evaluator_pb2 import EvaluateFunctionRequest, EvaluateFunctionResponse
from lanai_core.errors import LanaiError, Reason
from lanai_exec import process
from lanai_exec.serving import reply


class Wrapper(FunctionEvaluator):
    def __init__(self, command: Sequence[str], message_bytes: int) -> None:
        self._command, self._message_bytes = command, message_bytes
        self._turns = asyncio.Semaphore(process.AT_ONCE)

    async def EvaluateFunction(self, request: EvaluateFunctionRequest) -> EvaluateFunctionResponse:
        stdin = request.resource_list
        if len(stdin) > self._message_bytes:
            raise LanaiError(Reason.LIMIT_EXCEEDED, f"the input is more than {self._message_bytes} bytes")
        name = request.image or self._command[0]
        async with self._turns:
            ran = await process.run(self._command, stdin, name=name, output_bytes=self._message_bytes)
        return reply(request, ran)
