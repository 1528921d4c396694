"""What every call shares: the namespace, dry runs, request ids, deadlines, retries and paging."""

from __future__ import annotations

import copy
import os
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from typing import Any, Self, TypedDict, TypeVar, Unpack

from google.protobuf.message import Message

from lanai_sdk._transport import R, Transport
from lanai_sdk.errors import ConflictError, Error, Reason, UnavailableError

T = TypeVar("T")

# These take no request id, and would fail if their first attempt had got through.
_NOT_REPEATABLE = {"UnregisterRepository", "CreateToken", "RevokeToken", "RevokeRole"}
_CONFLICT_ATTEMPTS = 16
_FIRST_PAUSE = 0.2
_LONGEST_PAUSE = 5.0


class Options(TypedDict, total=False):
    namespace: str
    # Seconds for one call with its retries; None for no limit. Watches and bulk calls have none.
    timeout: float | None
    # How often a call is sent again while the server or a Git remote is unavailable.
    retries: int
    # Writes tell what they would do, and do nothing.
    dry_run: bool


class Core:
    def __init__(self, transport: Transport, options: Options) -> None:
        self._transport = transport
        namespace = os.environ.get("LANAI_NAMESPACE") or "default"
        self.options: Options = {"namespace": namespace, "timeout": 300.0, "retries": 4, "dry_run": False}
        self._set(options)

    def with_options(self, **options: Unpack[Options]) -> Self:
        """A client on the same connection, with other options."""
        other = copy.copy(self)
        other._set(options)
        return other

    def with_token(self, token: str) -> Self:
        """A client on the same connection, which calls as someone else."""
        other = copy.copy(self)
        other._transport = self._transport.with_token(token)
        return other

    async def close(self) -> None:
        """Ends the connection, and the calls on it."""
        await self._transport.close()

    async def call(self, method: str, request: Message, reply: type[R]) -> R:
        """Any unary method of `CaDEngine`. A request's own namespace and request id are kept."""
        return await self._send(method, self._complete(copy.copy(request)), reply)

    def _set(self, options: Options) -> None:
        # A misspelt `dry_run` must not write.
        if unknown := options.keys() - self.options.keys():
            raise TypeError(f"unknown options: {', '.join(sorted(unknown))}")
        self.options = self.options | options

    async def _call(self, method: str, request: Message, reply: type[R]) -> R:
        return await self._send(method, self._complete(request), reply)

    def _complete(self, request: Any, all_namespaces: bool = False) -> Any:
        fields = request.DESCRIPTOR.fields_by_name
        if "namespace" in fields and not request.namespace and not all_namespaces:
            request.namespace = self.options["namespace"] or "default"
        if "validate_only" in fields and self.options["dry_run"]:
            request.validate_only = True
        if "request_id" in fields and not request.request_id:
            request.request_id = os.urandom(16).hex()
        return request

    async def _send(self, method: str, request: Message, reply: type[R]) -> R:
        timeout = self.options["timeout"]
        deadline = None if timeout is None else time.monotonic() + timeout
        retries = 0 if method in _NOT_REPEATABLE else self.options["retries"]
        failures = 0
        while True:
            try:
                left = None if deadline is None else deadline - time.monotonic()
                return await self._transport.unary(method, request, reply, left)
            except Error as error:
                if not (isinstance(error, UnavailableError) or error.reason is Reason.OVERLOADED):
                    raise
                wait = pause(failures)
                if failures >= retries or (deadline is not None and time.monotonic() + wait >= deadline):
                    raise
            failures += 1
            await self._transport.sleep(wait)

    async def _pages(
        self, method: str, request: Any, reply: type[R], all_namespaces: bool = False
    ) -> AsyncGenerator[R, None]:
        self._complete(request, all_namespaces)
        while True:
            page: Any = await self._send(method, request, reply)
            request.page_token = page.next_page_token
            yield page
            if not request.page_token:
                return

    async def _on_conflict(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Runs a read-modify-write again while others win the race."""
        for failures in range(_CONFLICT_ATTEMPTS - 1):
            try:
                return await attempt()
            except ConflictError:
                await self._transport.sleep(pause(failures) / 10)
        return await attempt()


def texts(given: Iterable[str]) -> list[str]:
    """One string is one item, and not its letters."""
    return [given] if isinstance(given, str) else list(given)


def pause(failures: int) -> float:
    """Doubles with each failure, with jitter so that clients do not return together."""
    return min(_FIRST_PAUSE * 2.0 ** min(failures, 16), _LONGEST_PAUSE) * (0.5 + os.urandom(1)[0] / 512)
