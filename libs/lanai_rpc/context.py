"""What travels with a call, whether or not it crosses a process."""

from __future__ import annotations

from collections.abc import Mapping
from contextvars import ContextVar
from types import MappingProxyType

_EMPTY: Mapping[str, str] = MappingProxyType({})

# The metadata of the call that this process is serving.
incoming: ContextVar[Mapping[str, str]] = ContextVar("incoming", default=_EMPTY)
# Sent with every call to another service. A server starts it with the incoming `FORWARDED` keys.
outgoing: ContextVar[Mapping[str, str]] = ContextVar("outgoing", default=_EMPTY)

FORWARDED = ("x-request-id", "traceparent", "tracestate")
