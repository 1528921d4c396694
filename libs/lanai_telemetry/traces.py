"""OpenTelemetry traces. The current span travels in `context.outgoing`, within a process as between them."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence

from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.sampling import ParentBasedTraceIdRatio
from opentelemetry.trace import Span, SpanKind, StatusCode, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from lanai.engine.v1.render_pb2 import FunctionRun
from lanai_rpc import context
from lanai_settings import schema

_W3C = TraceContextTextMapPropagator()


class Traces:
    def __init__(self, settings: schema.Traces, service: str) -> None:
        self._provider = TracerProvider(
            ParentBasedTraceIdRatio(settings.sample_ratio),
            Resource.create({"service.name": f"lanai-{service}"}),
            shutdown_on_exit=False,
        )
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(settings.endpoint, timeout=2)))
        self._tracer = self._provider.get_tracer("lanai")

    def begin(self, service: str, method: str) -> Span:
        """Calls made from here on are the span's children, until `context.outgoing` is set back."""
        outgoing = dict(context.outgoing.get())
        attributes = {"rpc.system": "grpc", "rpc.service": service, "rpc.method": method}
        attributes["lanai.request_id"] = outgoing.get("x-request-id", "")
        parent = _W3C.extract(outgoing)
        span = self._tracer.start_span(f"{service}/{method}", parent, SpanKind.SERVER, attributes)
        _W3C.inject(outgoing, set_span_in_context(span))
        context.outgoing.set(outgoing)
        return span

    def end(self, span: Span, fields: Mapping[str, str], reason: str) -> None:
        span.set_attributes({f"lanai.{name}": value for name, value in fields.items()})
        if reason:
            span.set_status(StatusCode.ERROR, reason)
        span.end()

    def functions_ran(self, runs: Sequence[FunctionRun]) -> None:
        """Steps report only how long they took, so their spans are laid end to end, up to now."""
        parent = _W3C.extract(dict(context.outgoing.get()))
        at = time.time_ns() - int(sum(run.seconds for run in runs) * 1e9)
        for run in runs:
            attributes = {"lanai.image": run.image, "lanai.package_path": run.package_path}
            span = self._tracer.start_span("function", parent, attributes=attributes, start_time=at)
            if run.exit_code:
                span.set_status(StatusCode.ERROR, f"exit code {run.exit_code}")
            at += int(run.seconds * 1e9)
            span.end(at)

    def close(self) -> None:
        self._provider.shutdown()
