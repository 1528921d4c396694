"""The only code that differs between the two clients.

The SDK's logic is coroutines. Over `Blocking` they never suspend, so `Client` needs no event loop.
"""

from __future__ import annotations

import abc
import asyncio
import copy
import time
from collections.abc import AsyncGenerator
from typing import Any, Self, TypeVar

import grpc
from google.protobuf.message import Message

from lanai_core import limits
from lanai_sdk import errors
from lanai_sdk._endpoint import Endpoint

R = TypeVar("R", bound=Message)

_OPTIONS = (
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
    ("grpc.max_send_message_length", limits.MESSAGE_BYTES),
    # gRPC's own back-off runs to minutes, during which every retry would fail untried.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.use_local_subchannel_pool", 1),
    # Notices a server that has vanished while a watch waits.
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.service_config_disable_resolution", 1),
)


class Transport(abc.ABC):
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        # A list, so that copies share the channel whichever of them opens it.
        self._channels: list[Any] = []

    def with_token(self, token: str) -> Self:
        other = copy.copy(self)
        other._endpoint = self._endpoint.with_token(token)
        return other

    @abc.abstractmethod
    async def unary(self, method: str, request: Message, reply: type[R], timeout: float | None) -> R: ...

    @abc.abstractmethod
    def stream(self, method: str, request: Message, reply: type[R]) -> AsyncGenerator[R, None]: ...

    @abc.abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    @abc.abstractmethod
    async def close(self) -> None: ...

    def _start(
        self, library: Any, kind: str, method: str, request: Message, reply: type[R], timeout: float | None
    ) -> Any:
        address, token, tls, ca, loopback, _ = self._endpoint
        if not self._channels:
            options = (*_OPTIONS, ("grpc.enable_http_proxy", int(not loopback)))
            # The scheme keeps a host named like one of gRPC's resolvers, such as `unix`, a host.
            target = f"dns:///{address}"
            self._channels.append(
                library.secure_channel(target, grpc.ssl_channel_credentials(ca), options)
                if tls
                else library.insecure_channel(target, options)
            )
        path = f"/lanai.engine.v1.CaDEngine/{method}"
        start = getattr(self._channels[0], kind)(path, type(request).SerializeToString, reply.FromString)
        return start(
            request, timeout=timeout, metadata=[("authorization", f"Bearer {token}")] if token else []
        )

    def _translate(self, failure: Any) -> errors.Error:
        trailers = list(failure.trailing_metadata() or ())
        code = failure.code()
        if code is grpc.StatusCode.INTERNAL and not trailers:
            # The gateway resets a stream whose engine has died. The server's own errors have trailers.
            code = grpc.StatusCode.UNAVAILABLE
        error = errors.from_call(code.value[0], failure.details() or "", trailers)
        if isinstance(error, errors.UnavailableError) and not trailers:
            way = "TLS" if self._endpoint.tls else "clear text"
            error.message = f"cannot reach the server at {self._endpoint.address} ({way}): {error.message}"
            error.hint = "Check that it runs, and LANAI_SERVER; for TLS also LANAI_CA_FILE."
        return error


class Blocking(Transport):
    async def unary(self, method: str, request: Message, reply: type[R], timeout: float | None) -> R:
        try:
            answer: R = self._start(grpc, "unary_unary", method, request, reply, timeout)
        except grpc.RpcError as failure:
            raise self._translate(failure) from None
        return answer

    async def stream(self, method: str, request: Message, reply: type[R]) -> AsyncGenerator[R, None]:
        call = self._start(grpc, "unary_stream", method, request, reply, None)
        try:
            for answer in call:
                yield answer
        except grpc.RpcError as failure:
            raise self._translate(failure) from None
        finally:
            call.cancel()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def close(self) -> None:
        for channel in self._channels:
            channel.close()


class Asyncio(Transport):
    async def unary(self, method: str, request: Message, reply: type[R], timeout: float | None) -> R:
        try:
            answer: R = await self._start(grpc.aio, "unary_unary", method, request, reply, timeout)
        except grpc.RpcError as failure:
            raise self._translate(failure) from None
        return answer

    async def stream(self, method: str, request: Message, reply: type[R]) -> AsyncGenerator[R, None]:
        call = self._start(grpc.aio, "unary_stream", method, request, reply, None)
        try:
            async for answer in call:
                yield answer
        except grpc.RpcError as failure:
            raise self._translate(failure) from None
        finally:
            call.cancel()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        for channel in self._channels:
            await channel.close()
