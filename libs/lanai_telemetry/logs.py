"""One line for each record, on standard error, with the id of the request that caused it."""

from __future__ import annotations

import json
import logging
import sys
import time
from typing import Any

from lanai_rpc import context
from lanai_settings.schema import Log


def configure(settings: Log, service: str) -> None:
    """Records may carry `extra={"fields": {...}}`."""
    as_text = settings.format == "text" or (settings.format == "auto" and sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(service, as_text))
    # Libraries' chatter can hold headers and addresses, and so credentials.
    handler.addFilter(lambda record: record.levelno >= logging.WARNING or record.name.startswith("lanai"))
    logging.basicConfig(level=settings.level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False


class _Formatter(logging.Formatter):
    def __init__(self, service: str, as_text: bool) -> None:
        super().__init__()
        self._service = service
        self._as_text = as_text

    def format(self, record: logging.LogRecord) -> str:
        fields: dict[str, Any] = dict(getattr(record, "fields", ()))
        outgoing = context.outgoing.get()
        if request_id := outgoing.get("x-request-id"):
            fields["request_id"] = request_id
        if parent := outgoing.get("traceparent"):
            fields["trace_id"] = parent[3:35]
        stamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(record.created)) + f".{int(record.msecs):03}Z"
        head = {"time": stamp, "level": record.levelname.lower(), "service": self._service}
        trace = self.formatException(record.exc_info) if record.exc_info else ""
        if not self._as_text:
            exception = {"exception": trace} if trace else {}
            return json.dumps({**head, "message": record.getMessage(), **fields, **exception}, default=str)
        words = [*head.values(), record.getMessage(), *(f"{name}={value}" for name, value in fields.items())]
        return "\n  ".join(map(_printable, [" ".join(words), *trace.splitlines()]))


def _printable(text: str) -> str:
    """Users' text must not forge a line, or steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
