"""Prometheus metrics."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

import prometheus_client as prometheus
from prometheus_client import multiprocess

from lanai_core.errors import LanaiError, Reason
from lanai_settings import schema

# Packages choose their images, and each label costs memory for good.
IMAGE_LABELS = 200
_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)


class Metrics:
    def __init__(self) -> None:
        call = ("service", "method")
        self._calls = prometheus.Counter("lanai_calls", "Finished calls.", (*call, "code", "reason"))
        self._seconds = prometheus.Histogram("lanai_call_seconds", "Time of a call.", call, buckets=_BUCKETS)
        self._in_flight = prometheus.Gauge(
            "lanai_calls_in_flight", "Unfinished calls and streams.", call, multiprocess_mode="livesum"
        )
        self._functions = prometheus.Histogram(
            "lanai_function_seconds", "Time of a pipeline's step.", ("image", "outcome"), buckets=_BUCKETS
        )
        self._images: set[str] = set()

    def began(self, service: str, method: str) -> None:
        self._in_flight.labels(service, method).inc()

    def ended(self, service: str, method: str, code: str, reason: str, seconds: float) -> None:
        self._in_flight.labels(service, method).dec()
        self._seconds.labels(service, method).observe(seconds)
        self.count(service, method, code, reason)

    def count(self, service: str, method: str, code: str, reason: str) -> None:
        self._calls.labels(service, method, code, reason).inc()

    def function_ran(self, image: str, failed: bool, seconds: float) -> None:
        name = re.sub(r":[^/]*$", "", image[:200].partition("@")[0])
        if len(self._images) < IMAGE_LABELS:
            self._images.add(name)
        label = name if name in self._images else "other"
        self._functions.labels(label, "failed" if failed else "ok").observe(seconds)


def publish(settings: schema.Metrics, directory: Path | None = None) -> Callable[[], None]:
    """Serves this process's metrics, or those that several keep in `directory`. Returns how to stop."""
    registry = prometheus.REGISTRY
    if directory:
        registry = prometheus.CollectorRegistry()
        multiprocess.MultiProcessCollector(registry, str(directory))  # type: ignore[no-untyped-call]
    try:
        server, _ = prometheus.start_http_server(settings.port, settings.host, registry)
    except OSError as error:
        message = f"cannot serve metrics on {settings.host}:{settings.port}: {error.strerror}"
        raise LanaiError(Reason.INVALID_SETTINGS, message, hint="Choose another metrics.port.") from None
    return server.shutdown


def forget(process: int, directory: Path) -> None:
    """A process that has died has no calls in flight."""
    multiprocess.mark_process_dead(process, str(directory))  # type: ignore[no-untyped-call]
