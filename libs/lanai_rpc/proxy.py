"""Builds an implementation of a service one method at a time, for clients and wrappers."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, aclosing
from typing import Any, ClassVar, Protocol, TypeVar

from google.protobuf.descriptor import MethodDescriptor


class Service(Protocol):
    DESCRIPTOR: ClassVar[Any]


S = TypeVar("S", bound=Service)
Method = Callable[[Any], Awaitable[Any] | AsyncIterator[Any]]
Around = Callable[[MethodDescriptor, Any], AbstractAsyncContextManager[object]]


def implement(api: type[S], make: Callable[[MethodDescriptor], Method]) -> S:
    methods = {method.name: staticmethod(make(method)) for method in api.DESCRIPTOR.methods}
    service: S = type(api.__name__, (api,), methods)()
    return service


def wrap(api: type[S], service: S, around: Around) -> S:
    """Runs each call, and each stream to its end, inside `async with around(method, request)`."""

    def make(method: MethodDescriptor) -> Method:
        inner = getattr(service, method.name)

        async def unary(request: Any) -> Any:
            async with around(method, request):
                return await inner(request)

        async def stream(request: Any) -> AsyncIterator[Any]:
            async with around(method, request), aclosing(inner(request)) as replies:
                async for reply in replies:
                    yield reply

        return stream if method.server_streaming else unary

    return implement(api, make)
