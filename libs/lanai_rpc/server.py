"""Serves servicers over gRPC, with health and reflection."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from contextlib import aclosing
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from lanai_core import limits, load
from lanai_core.errors import LanaiError, Reason
from lanai_rpc import context, reflection
from lanai_rpc.client import INTERNAL_OPTIONS
from lanai_rpc.intake import Intake
from lanai_rpc.proxy import Service
from lanai_rpc.status import STATUS_KEY, to_detail, to_status

log = logging.getLogger(__name__)

_CODES = {code.value[0]: code for code in grpc.StatusCode}
# The gateway adds it to a call that came as JSON.
_TRANSCODED = "x-envoy-original-method"
_OPTIONS = (
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
    ("grpc.max_send_message_length", limits.MESSAGE_BYTES),
    # Calls queue in gRPC until the event loop takes them. By default it cancels those that have waited 30
    # seconds, and sheds any past 1,000, where a busy server should answer or say that it is overloaded.
    ("grpc.server_max_unrequested_time_in_server", 3600),
    ("grpc.server.max_pending_requests", 2 * limits.WATCHERS),
    ("grpc.server.max_pending_requests_hard_limit", 4 * limits.WATCHERS),
    # A port that is taken must fail, not be shared with a stranger.
    ("grpc.so_reuseport", 0),
)


class Server:
    """Reports NOT_SERVING until `ready` is called. An internal one is called only by other services."""

    def __init__(
        self,
        services: Sequence[Service],
        address: str,
        interceptors: Sequence[grpc.aio.ServerInterceptor] = (),
        options: Sequence[tuple[str, int]] = (),
        is_internal: bool = False,
    ) -> None:
        chosen = dict([*_OPTIONS, *(INTERNAL_OPTIONS if is_internal else ()), *options])
        self._server = grpc.aio.server(interceptors=interceptors, options=list(chosen.items()))
        self._names = [service.DESCRIPTOR.full_name for service in services]
        for name, service in zip(self._names, services, strict=True):
            methods = service.DESCRIPTOR.methods
            self._add(name, {m.name: _handler(m, getattr(service, m.name), is_internal) for m in methods})
        self._health = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        for name in reflection.SERVICES:
            self._add(name, reflection.handlers([*self._names, health.SERVICE_NAME]))
        self.port = self._server.add_insecure_port(address)

    async def start(self) -> None:
        await self.ready(False)
        await self._server.start()

    async def ready(self, serving: bool = True) -> None:
        statuses = health_pb2.HealthCheckResponse
        for name in ("", *self._names):
            await self._health.set(name, statuses.SERVING if serving else statuses.NOT_SERVING)

    async def stop(self, grace: float) -> None:
        await self._health.enter_graceful_shutdown()
        await self._server.stop(grace)

    def _add(self, name: str, handlers: dict[str, grpc.RpcMethodHandler[Any, Any]]) -> None:
        self._server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, handlers)])


def _handler(method: MethodDescriptor, serve: Any, is_internal: bool) -> grpc.RpcMethodHandler[Any, Any]:
    intake, request_type = Intake(), GetMessageClass(method.input_type)

    async def receive(given: Any, call: grpc.aio.ServicerContext[Any, Any]) -> Any:
        _enter(call)
        weight = load.Weight()
        # The reply is in memory until the client has taken it.
        call.add_done_callback(lambda _: weight.release())  # type: ignore[arg-type]
        data = given if is_internal else await intake.read(call)
        load.admit(len(data))
        try:
            return request_type.FromString(data)
        except DecodeError:
            raise LanaiError(Reason.INVALID_REQUEST, f"the request is no {method.input_type.name}") from None

    async def unary(given: Any, call: grpc.aio.ServicerContext[Any, Any]) -> Any:
        try:
            return await serve(await receive(given, call))
        except Exception as error:
            await _abort(call, method, error)

    async def stream(given: Any, call: grpc.aio.ServicerContext[Any, Any]) -> None:
        reply = None
        try:
            async with aclosing(serve(await receive(given, call))) as replies:
                async for reply in replies:
                    await call.write(reply)
        except Exception as error:
            # Writing to a client that has left raises, and is no fault.
            if call.done():
                return
            failure = as_lanai_error(error, method.name)
            # A JSON reply that has begun has its status already, and few clients show trailers.
            if reply is not None and _TRANSCODED in context.incoming.get():
                await call.write(type(reply)(error=to_detail(failure)))
            await _abort(call, method, failure)

    # Only a handler of a stream of requests runs before its request has arrived. It costs more, and
    # what reaches an internal service has been admitted already.
    requests, replies = "unary" if is_internal else "stream", "stream" if method.server_streaming else "unary"
    make = getattr(grpc, f"{requests}_{replies}_rpc_method_handler")
    handler: grpc.RpcMethodHandler[Any, Any] = make(
        stream if method.server_streaming else unary,
        None,
        GetMessageClass(method.output_type).SerializeToString,
    )
    return handler


def _enter(call: grpc.aio.ServicerContext[Any, Any]) -> None:
    pairs: Any = call.invocation_metadata() or ()
    metadata = {key: value for key, value in pairs if isinstance(value, str)}
    context.incoming.set(metadata)
    context.outgoing.set({key: metadata[key] for key in context.FORWARDED if key in metadata})


def as_lanai_error(error: Exception, doing: str) -> LanaiError:
    """An unforeseen exception goes to the log: its text may hold what the caller must not see."""
    if isinstance(error, LanaiError):
        return error
    log.error("%s failed", doing, exc_info=error)
    return LanaiError(Reason.INTERNAL, f"{doing} failed unexpectedly", hint="The server's log has the cause.")


async def _abort(
    call: grpc.aio.ServicerContext[Any, Any], method: MethodDescriptor, error: Exception
) -> None:
    status = to_status(as_lanai_error(error, method.name))
    await call.abort(_CODES[status.code], status.message, ((STATUS_KEY, status.SerializeToString()),))
