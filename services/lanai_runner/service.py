"""Runs the binaries of one directory."""

from __future__ import annotations

import asyncio
import os
import tempfile
from pathlib import Path

from lanai.porch.evaluator_api import FunctionEvaluator
from lanai.porch.evaluator_pb2 import EvaluateFunctionRequest, EvaluateFunctionResponse
from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_exec import process
from lanai_exec.serving import reply

_PATH = "/usr/local/bin:/usr/bin:/bin"


class FunctionRunner(FunctionEvaluator):
    def __init__(self, directory: Path, seconds: float = limits.FUNCTION_SECONDS) -> None:
        self._directory = directory.expanduser().absolute()
        self._seconds = seconds
        self._turns = asyncio.Semaphore(process.AT_ONCE)

    async def EvaluateFunction(self, request: EvaluateFunctionRequest) -> EvaluateFunctionResponse:
        async with self._turns:
            binary = self._find(request.exec_path)
            with tempfile.TemporaryDirectory(prefix="lanai-fn-", ignore_cleanup_errors=True) as home:
                ran = await process.run(
                    [binary],
                    request.resource_list,
                    name=request.image or request.exec_path,
                    environment={"PATH": _PATH, "HOME": home, "TMPDIR": home},
                    directory=home,
                    seconds=self._seconds,
                )
        return reply(request, ran)

    def _find(self, exec_path: str) -> str:
        if "\0" in exec_path:
            raise LanaiError(Reason.INVALID_PATH, "exec_path holds a NUL character", field="exec_path")
        # Resolved for each call: the directory may itself be a link that is moved to a new release.
        root = os.path.realpath(self._directory)
        binary = os.path.realpath(os.path.join(root, exec_path))
        if not Path(binary).is_relative_to(root):
            message = f"{exec_path!r} is outside the functions directory"
            raise LanaiError(Reason.FUNCTION_NOT_ALLOWED, message, field="exec_path")
        if not os.path.isfile(binary):
            message = f"the function runner has no binary {exec_path!r}"
            raise LanaiError(Reason.FUNCTION_NOT_FOUND, message, field="exec_path")
        return binary
