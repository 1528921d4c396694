"""The GitAdapter servicer."""

from __future__ import annotations

import contextlib
from pathlib import Path

from google.protobuf.empty_pb2 import Empty

from lanai.cache.v1.cache_pb2 import Content
from lanai.engine.v1.repository_calls_pb2 import SyncRepositoryRequest, UnregisterRepositoryRequest
from lanai.engine.v1.repository_pb2 import Credentials, Repository
from lanai.engine.v1.review_calls_pb2 import ListHistoryResponse
from lanai.git.v1.change_pb2 import Change, Outcome, RequestRef
from lanai.git.v1.git_api import GitAdapter
from lanai.git.v1.git_pb2 import (
    FetchUpstreamRequest,
    FetchUpstreamResponse,
    PutRepositoryRequest,
    ReadHistoryRequest,
    WebhookRequest,
)
from lanai_cache.store import Store
from lanai_core import remotes
from lanai_core.errors import LanaiError, Reason
from lanai_git import webhooks
from lanai_git.index import history, journal
from lanai_git.index.view import View
from lanai_git.repositories import Repositories
from lanai_git.storage import contents
from lanai_git.storage.mirror import DamagedError
from lanai_git.upstream import Upstreams
from lanai_registry import Registry


class GitService(GitAdapter):
    """Call `start` before anything else. `directory` holds the mirrors, and may be lost at any time.

    `drafts` holds local drafts, and must last. Without it they are refused.
    """

    def __init__(
        self,
        store: Store,
        registry: Registry,
        directory: Path,
        sync_seconds: float,
        shard: int = 0,
        shards: int = 1,
        drafts: Path | None = None,
    ) -> None:
        self._repositories = Repositories(store, registry, directory, sync_seconds, (shard, shards), drafts)
        self._upstreams = Upstreams(self._repositories.shelf, self._repositories.dialer)
        self._finish = self._repositories.tasks.finish

    async def start(self) -> None:
        await self._repositories.start()

    async def stop(self) -> None:
        await self._repositories.stop()

    async def RegisterRepository(self, request: PutRepositoryRequest) -> Repository:
        return await self._finish(self._repositories.put(request, must_exist=False))

    async def UpdateRepository(self, request: PutRepositoryRequest) -> Repository:
        return await self._finish(self._repositories.put(request, must_exist=True))

    async def SyncRepository(self, request: SyncRepositoryRequest) -> Repository:
        return await self._finish(
            self._repositories.sync(*self._repositories.get(request.namespace, request.name))
        )

    async def UnregisterRepository(self, request: UnregisterRepositoryRequest) -> Empty:
        registration, _ = self._repositories.get(request.namespace, request.name)
        if not request.validate_only:
            await self._finish(self._repositories.remove(registration.key))
        return Empty()

    async def ReceiveWebhook(self, request: WebhookRequest) -> Empty:
        registration = self._repositories.find(request.namespace, request.name)
        # The caller has no token, and so does not learn whether the repository exists.
        secret = registration.credentials.webhook_secret if registration else ""
        if not registration or not webhooks.is_authentic(secret, request.body, request.headers):
            hint = "Give the repository and the host the same webhook secret, and have the host send JSON."
            raise LanaiError(Reason.UNAUTHENTICATED, "the webhook's signature is not valid", hint=hint)
        self._repositories.schedule.soon(registration)
        return Empty()

    async def RestoreIndex(self, request: Empty) -> Empty:
        await self._finish(self._repositories.publisher.restore())
        return Empty()

    async def ReadTree(self, request: Content) -> Content:
        async def read(view: View) -> Content:
            if contents.has_tree(view.objects, request.tree_id):
                return await contents.read(view.objects, request.tree_id)
            if contents.is_id(request.tree_id) and view.has_revision_with(request.tree_id):
                raise DamagedError(f"the tree {request.tree_id} is missing")
            raise contents.missing_tree(request.tree_id)

        registration, remote = self._repositories.get(request.namespace, request.repository)
        return await remote.read(registration, read)

    async def FetchUpstream(self, request: FetchUpstreamRequest) -> FetchUpstreamResponse:
        address = remotes.parse(request.source.repo)
        if not request.source.credentials_from:
            return await self._upstreams.from_address(Credentials(), request)
        registration, remote = self._repositories.get(request.namespace, request.source.credentials_from)
        registered = remotes.parse(registration.git.repo)
        if registered.key == address.key:
            return await self._upstreams.from_mirror(remote, registration, request)
        if registered.origin != address.origin:
            message = (
                f"the credentials of {registration.name!r} are for {registered.origin}, not {address.origin}"
            )
            raise LanaiError(Reason.PERMISSION_DENIED, message, registration.name, "credentials_from")
        return await self._upstreams.from_address(registration.credentials, request)

    async def ApplyChange(self, request: Change) -> Outcome:
        registration, remote = self._repositories.get(request.namespace, request.repository)
        return await self._repositories.writer(remote).apply(registration, request)

    async def FindRequest(self, request: RequestRef) -> Outcome:
        async def find(view: View) -> Outcome | None:
            return journal.find_request(view, request.name, request.request_id, request.request_hash)

        registration, remote = self._repositories.get(request.namespace, request.repository)
        if remote.unsure:
            # If the remote is down, the write that follows says so.
            with contextlib.suppress(LanaiError):
                await self._finish(remote.sync(registration))
        if (done := await remote.read(registration, find)) is None:
            return Outcome()
        await self._finish(self._repositories.publisher.flush(registration))
        return done

    async def ReadHistory(self, request: ReadHistoryRequest) -> ListHistoryResponse:
        registration, remote = self._repositories.get(request.namespace, request.repository)
        return await remote.read(registration, lambda view: history.read(view, request))
