"""Decides which Git addresses a caller may make the server read, and with whose credentials."""

from __future__ import annotations

from lanai.engine.v1.revision_pb2 import GitSource
from lanai.git.v1.git_pb2 import FetchUpstreamRequest, FetchUpstreamResponse
from lanai_access import caller
from lanai_core import remotes
from lanai_core.errors import LanaiError, Reason
from lanai_engine import permissions
from lanai_engine.backends import Backends
from lanai_engine.permissions import ADMINISTRATOR
from lanai_engine.upstreams import Upstreams


async def fetch(
    backends: Backends, namespace: str, source: GitSource, commit: str = ""
) -> FetchUpstreamResponse:
    request = FetchUpstreamRequest(namespace=namespace, source=source, commit=commit)
    request.source.credentials_from = await _admit(backends, namespace, source)
    return await backends.git.FetchUpstream(request)


async def is_registered(backends: Backends, namespace: str, source: GitSource) -> bool:
    return bool(await _holders(backends, namespace, source))


async def _holders(backends: Backends, namespace: str, source: GitSource) -> list[str]:
    upstreams = Upstreams(backends.cache, namespace)
    found = await upstreams.holders(remotes.key(source.repo), source.directory.strip("/"))
    return [repository.metadata.name for repository in found]


async def _admit(backends: Backends, namespace: str, source: GitSource) -> str:
    """Returns the registration whose credentials to use, if any."""
    remote, lender = remotes.parse(source.repo), source.credentials_from
    holders = await _holders(backends, namespace, source)
    if holders and (not lender or lender in holders):
        return lender or holders[0]
    if remote.scheme == "file":
        _require_administrator("", f"the local path {source.repo}")
    elif lender:
        # The credentials may open more on that host than the repository that they were given for.
        _require_administrator(namespace, f"{source.repo} with the credentials of {lender!r}")
    elif await backends.cache.repositories_of(remote.key) or not await _is_known_host(
        backends, namespace, remote
    ):
        _require_administrator(namespace, source.repo)
    if lender:
        theirs = (await backends.cache.get_repository(namespace, lender)).spec.git.repo
        if remotes.parse(theirs).origin != remote.origin:
            message = f"the credentials of repository {lender!r} are not for {remote.origin}"
            raise LanaiError(Reason.INVALID_TASK, message, lender, "credentials_from")
    return lender


async def _is_known_host(backends: Backends, namespace: str, remote: remotes.Remote) -> bool:
    found = await backends.cache.repositories_at(f"{remote.origin}/")
    return any(
        one.metadata.namespace == namespace and permissions.may_view(namespace, one.metadata.name)
        for one in found
    )


def _require_administrator(namespace: str, what: str) -> None:
    if not caller.current.get().may(ADMINISTRATOR, namespace):
        message = f"only an administrator may make the server read {what}"
        raise LanaiError(Reason.PERMISSION_DENIED, message, hint="Ask an administrator to register it.")
