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
from lanai_rpc.verbs import http_verb

_WATCH = "WatchPackageRevisions"
_SIGNED = "ReceiveWebhook"
_ALL_NAMESPACES = ("ListRepositories", "ListPackages", "ListPackageRevisions", _WATCH)
_CREATIONS = {"CreatePackage": "package", "CreatePackageRevision": "package_revision"}
_CARRIERS = {"RegisterRepository": "repository", **_CREATIONS}


class Guard:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._running: Counter[str] = Counter()

    @asynccontextmanager
    async def __call__(self, method: MethodDescriptor, request: Any) -> AsyncIterator[None]:
        if method.name != _SIGNED:
            caller.current.set(await self._access.authenticate(context.incoming.get()))
        if "namespace" in method.input_type.fields_by_name:
            _settle_namespace(method.name, request)
        shares = _shares(method, request)
        for kind, most in shares.items():
            if self._running[kind] >= most:
                raise load.overloaded(f"the server already has {most} {kind} in flight")
        self._running.update(shares.keys())
        try:
            yield
        finally:
            for kind in shares:
                self._running[kind] -= 1
                if not self._running[kind]:
                    del self._running[kind]


def _shares(method: MethodDescriptor, request: Any) -> dict[str, int]:
    """The kinds of call that one counts among, and the most of each."""
    if method.name == _WATCH:
        return {"watches": limits.WATCHERS}
    if method.name == _SIGNED:
        # Webhooks carry no token, so they must not be able to crowd out calls that do.
        return {"webhooks": limits.CALLS_IN_FLIGHT}
    if http_verb(method) == "get":
        return {"reads": limits.CALLS_IN_FLIGHT}
    if method.name in _CREATIONS:
        repository = getattr(request, _CREATIONS[method.name]).spec.repository
    else:
        repository = names.repository_of(getattr(request, "name", ""))
    place = f"{getattr(request, 'namespace', '')}/{repository[:253]}"
    own = f"writes to {place}" if repository else "calls that name no repository"
    return {own: limits.CALLS_IN_FLIGHT, "writes": limits.WRITES_IN_FLIGHT}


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
