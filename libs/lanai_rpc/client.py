"""Calls a service in another process."""

from __future__ import annotations

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_rpc import context
from lanai_rpc.proxy import Method, S, implement
from lanai_rpc.status import from_call

CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
    ("grpc.max_send_message_length", limits.MESSAGE_BYTES),
    # A restarted service is back within moments, and gRPC's own back-off runs to minutes.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    # Despite its name, how long an attempt to connect may take.
    ("grpc.min_reconnect_backoff_ms", 1000),
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.enable_http_proxy", 0),
)
# For both ends of a call from one of Lanai's services to another.
INTERNAL_OPTIONS = (
    ("grpc.max_receive_message_length", limits.INTERNAL_MESSAGE_BYTES),
    ("grpc.max_send_message_length", limits.INTERNAL_MESSAGE_BYTES),
    ("grpc.enable_channelz", 0),
)


def channel(address: str, options: Sequence[tuple[str, int]] = ()) -> grpc.aio.Channel:
    return grpc.aio.insecure_channel(address, list(dict([*CHANNEL_OPTIONS, *options]).items()))


def connect(api: type[S], through: grpc.aio.Channel, metadata: Mapping[str, str] | None = None) -> S:
    """A client that raises the LanaiError that the servicer raised. Cancelling a caller cancels its call."""

    def make(method: MethodDescriptor) -> Method:
        factory: Any = through.unary_stream if method.server_streaming else through.unary_unary
        start = factory(
            f"/{method.containing_service.full_name}/{method.name}",
            request_serializer=GetMessageClass(method.input_type).SerializeToString,
            response_deserializer=GetMessageClass(method.output_type).FromString,
        )

        def call(request: Any) -> Any:
            return start(request, metadata=(*context.outgoing.get().items(), *(metadata or {}).items()))

        async def unary(request: Any) -> Any:
            try:
                return await call(request)
            except grpc.aio.AioRpcError as error:
                raise _translate(error) from None

        async def stream(request: Any) -> AsyncIterator[Any]:
            replies = call(request)
            try:
                async for reply in replies:
                    yield reply
            except grpc.aio.AioRpcError as error:
                raise _translate(error) from None
            finally:
                replies.cancel()

        return stream if method.server_streaming else unary

    return implement(api, make)


def _translate(error: grpc.aio.AioRpcError) -> LanaiError:
    # A server that stops cancels the calls that it has not yet taken up. Our own cancelling is no RpcError.
    if error.code() is grpc.StatusCode.CANCELLED:
        return LanaiError(Reason.SERVICE_UNAVAILABLE, "the service stopped before it answered")
    trailers: Any = error.trailing_metadata() or ()
    return from_call(error.code().value[0], error.details() or "", list(trailers))
