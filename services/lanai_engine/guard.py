"""What happens before every public call: admission, authentication and the namespace."""

from __future__ import annotations

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from google.protobuf.descriptor import MethodDescriptor

from lanai_access import caller
from lanai_access.access import Access
from lanai_core import limits, load, names, syntax
from lanai_core.errors import LanaiError, Reason
from lanai_rpc import context

_WATCH = "WatchPackageRevisions"
_SIGNED = "ReceiveWebhook"
_ALL_NAMESPACES = ("ListRepositories", "ListPackages", "ListPackageRevisions", _WATCH)
_CARRIERS = {
    "RegisterRepository": "repository",
    "CreatePackage": "package",
    "CreatePackageRevision": "package_revision",
}


class Guard:
    def __init__(
        self, access: Access, calls: int = limits.CALLS_IN_FLIGHT, watchers: int = limits.WATCHERS
    ) -> None:
        self._access = access
        # Webhooks carry no token, so they must not be able to crowd out calls that do.
        self._most = {"calls": calls, "watches": watchers, "webhooks": calls}
        self._running: Counter[str] = Counter()

    @asynccontextmanager
    async def __call__(self, method: MethodDescriptor, request: Any) -> AsyncIterator[None]:
        if method.name != _SIGNED:
            caller.current.set(await self._access.authenticate(context.incoming.get()))
        if "namespace" in method.input_type.fields_by_name:
            _settle_namespace(method.name, request)
        kind = {_WATCH: "watches", _SIGNED: "webhooks"}.get(method.name, "calls")
        if self._running[kind] >= self._most[kind]:
            raise load.overloaded(f"the server already has {self._most[kind]} {kind} in flight")
        self._running[kind] += 1
        try:
            yield
        finally:
            self._running[kind] -= 1


def _settle_namespace(method: str, request: Any) -> None:
    inner = getattr(request, _CARRIERS[method]).metadata.namespace if method in _CARRIERS else ""
    namespace = request.namespace or inner or ("" if method in _ALL_NAMESPACES else names.DEFAULT_NAMESPACE)
    if inner not in ("", namespace):
        message = f"the object is in namespace {inner!r}, but the request is for {namespace!r}"
        raise LanaiError(Reason.INVALID_REQUEST, message, field="namespace")
    if namespace and not syntax.is_dns_label(namespace):
        message = f"the namespace {namespace!r} must be {syntax.DNS_LABEL}"
        raise LanaiError(Reason.INVALID_NAME, message, field="namespace")
    request.namespace = namespace
