"""Runs cached binaries on the function runner."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from lanai.porch.evaluator_api import FunctionEvaluator
from lanai_core.errors import LanaiError, Reason
from lanai_evaluator.runtimes import remote
from lanai_evaluator.runtimes.settings import Settings
from lanai_exec import guard
from lanai_functions.runtime import Output

if TYPE_CHECKING:
    import grpc


class Binaries:
    def __init__(self, own: FunctionEvaluator | None) -> None:
        self._own = own
        self._remote: dict[str, tuple[grpc.aio.Channel, FunctionEvaluator]] = {}

    async def run(self, settings: Settings, image: str, path: str, stdin: bytes) -> Output | None:
        runner = self._own
        if address := settings.runner_address:
            # Porch's runner takes only absolute paths.
            runner, path = self._connect(address), os.path.join(settings.functions_dir, path)
        try:
            return await remote.evaluate(runner, image, stdin, path) if runner else None
        except LanaiError as error:
            if error.reason is Reason.FUNCTION_NOT_FOUND:
                return None
            if error.reason in (Reason.SERVICE_UNAVAILABLE, Reason.UNAUTHENTICATED):
                # The caller's own token is not at fault.
                message = f"the function runner cannot be used: {error.message}"
                hint = "Check runner_address, and that both sides have the same LANAI_RUNNER_TOKEN."
                raise LanaiError(Reason.SERVICE_UNAVAILABLE, message, hint=hint) from None
            raise

    def _connect(self, address: str) -> FunctionEvaluator:
        if address not in self._remote:
            from lanai_rpc import client

            channel, token = client.channel(address), os.environ.get("LANAI_RUNNER_TOKEN", "").strip()
            api: type[FunctionEvaluator] = FunctionEvaluator
            self._remote[address] = channel, client.connect(api, channel, guard.metadata(token))
        return self._remote[address][1]

    async def close(self) -> None:
        for channel, _ in self._remote.values():
            await channel.close()
