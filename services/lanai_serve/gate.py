"""Turns a stranger away on a call's headers, before any of its message is read."""

from __future__ import annotations

import hmac
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import grpc

from lanai_core.errors import LanaiError, Reason
from lanai_rpc import context
from lanai_rpc.status import STATUS_KEY, to_status

SERVICE_TOKEN = "x-lanai-service-token"
# Health, reflection, and webhooks, which are signed instead. The gateway bounds their size.
_OPEN = ("/grpc.", "/lanai.engine.v1.CaDEngine/ReceiveWebhook")

Admit = Callable[[Mapping[str, str]], Awaitable[object]]


def fellow_service(token: str) -> Admit:
    async def admit(metadata: Mapping[str, str]) -> None:
        if not hmac.compare_digest(metadata.get(SERVICE_TOKEN, "").encode(), token.encode()):
            message = "this service takes calls only from Lanai's other services"
            raise LanaiError(Reason.PERMISSION_DENIED, message, hint="Each needs the same services.token.")

    return admit


class Gate(grpc.aio.ServerInterceptor):
    def __init__(self, admit: Admit, on_refusal: Callable[[str, Reason], None]) -> None:
        self._admit = admit
        self._on_refusal = on_refusal

    async def intercept_service(self, continuation: Any, handler_call_details: Any) -> Any:
        handler = await continuation(handler_call_details)
        path = handler_call_details.method
        if handler is None or path.startswith(_OPEN):
            return handler
        metadata = dict(handler_call_details.invocation_metadata)
        try:
            await self._admit(metadata)
        except LanaiError as error:
            context.outgoing.set({key: metadata[key] for key in context.FORWARDED if key in metadata})
            self._on_refusal(path, error.reason)
            return _refusing(error)
        return handler


def _refusing(error: LanaiError) -> Any:
    async def refuse(requests: Any, call: grpc.aio.ServicerContext[Any, Any]) -> None:
        status = to_status(error)
        trailers = ((STATUS_KEY, status.SerializeToString()),)
        await call.abort(grpc.StatusCode[error.code.name], status.message, trailers)

    # Only a streaming handler runs before its request has arrived.
    return grpc.stream_stream_rpc_method_handler(refuse)
