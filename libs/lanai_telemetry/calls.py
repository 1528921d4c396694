"""Logs, counts and traces the calls of a service. The calls that the engine makes are a write's phases."""

from __future__ import annotations

import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from google.protobuf.descriptor import MethodDescriptor

from lanai.render.v1.render_api import Renderer
from lanai.render.v1.render_pb2 import EvalRequest, RenderRequest, RenderResponse
from lanai_access import caller
from lanai_core.errors import LanaiError, Reason
from lanai_rpc import context
from lanai_rpc.proxy import S, wrap
from lanai_rpc.verbs import http_verb
from lanai_settings.schema import Settings

if TYPE_CHECKING:
    from lanai_telemetry.metrics import Metrics
    from lanai_telemetry.traces import Traces

log = logging.getLogger(__name__)


class Observer:
    def __init__(self, settings: Settings, service: str) -> None:
        self._metrics: Metrics | None = None
        self._traces: Traces | None = None
        if settings.metrics.port:
            from lanai_telemetry import metrics

            self._metrics = metrics.Metrics()
        if settings.traces.endpoint:
            from lanai_telemetry import traces

            self._traces = traces.Traces(settings.traces, service)
        self._in_use = bool(self._metrics or self._traces) or log.isEnabledFor(logging.DEBUG)

    def internal(self, api: type[S], service: S) -> S:
        """The service itself, when nobody is looking."""
        return wrap(api, service, self._call) if self._in_use else service

    def public(self, api: type[S], service: S) -> S:
        return wrap(api, service, self._call)

    def timing_functions(self, service: Renderer) -> Renderer:
        return _FunctionTimes(service, self) if self._in_use else service

    def refused(self, path: str, reason: Reason) -> None:
        """A call that was turned away before it was read."""
        service, _, method = path.rpartition(".")[2].partition("/")
        if self._metrics:
            self._metrics.count(service, method, reason.code.name, reason.name)
        log.info(
            "%s/%s", service, method, extra={"fields": {"code": reason.code.name, "reason": reason.name}}
        )

    @asynccontextmanager
    async def _call(self, method: MethodDescriptor, request: Any) -> AsyncIterator[None]:
        service = method.containing_service.name
        outer = context.outgoing.get()
        span = self._traces.begin(service, method.name) if self._traces else None
        if self._metrics:
            self._metrics.began(service, method.name)
        began = time.perf_counter()
        failure = None
        try:
            yield
        except BaseException as error:
            failure = _reason_of(error)
            raise
        finally:
            seconds = time.perf_counter() - began
            code, reason = (failure.code.name, failure.name) if failure else ("OK", "")
            if self._metrics:
                self._metrics.ended(service, method.name, code, reason, seconds)
            if log.isEnabledFor(level := _level(method, failure)):
                fields = {"code": code, "reason": reason, "seconds": round(seconds, 6), **_subject(request)}
                shown = {name: value for name, value in fields.items() if value}
                log.log(level, "%s/%s", service, method.name, extra={"fields": shown})
            if self._traces and span:
                self._traces.end(span, _subject(request), reason)
                context.outgoing.set(outer)

    def functions_ran(self, reply: RenderResponse) -> RenderResponse:
        runs = [run for run in reply.status.functions if not run.skipped]
        if self._metrics:
            for run in runs:
                self._metrics.function_ran(run.image, bool(run.exit_code), run.seconds)
        if self._traces:
            self._traces.functions_ran(runs)
        return reply

    def close(self) -> None:
        if self._traces:
            self._traces.close()


class _FunctionTimes(Renderer):
    def __init__(self, inner: Renderer, observer: Observer) -> None:
        self._inner = inner
        self._observer = observer

    async def Render(self, request: RenderRequest) -> RenderResponse:
        return self._observer.functions_ran(await self._inner.Render(request))

    async def Eval(self, request: EvalRequest) -> RenderResponse:
        return self._observer.functions_ran(await self._inner.Eval(request))


def _reason_of(error: BaseException) -> Reason:
    if isinstance(error, LanaiError):
        return error.reason
    return Reason.INTERNAL if isinstance(error, Exception) else Reason.CANCELLED


def _level(method: MethodDescriptor, failure: Reason | None) -> int:
    """Public writes and public failures are news; the rest is detail."""
    verb = http_verb(method)
    failed = failure not in (None, Reason.CANCELLED)
    return logging.INFO if verb and (failed or verb != "get") else logging.DEBUG


def _subject(request: Any) -> dict[str, str]:
    """Who asked about what. Nothing else of a request is recorded: it may hold credentials."""
    found = {name: getattr(request, name, "")[:253] for name in ("namespace", "name")}
    if verified := caller.current.get(None):
        found["user"] = verified.user
    return {name: value for name, value in found.items() if value}
