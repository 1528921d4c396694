"""Registrations."""

from __future__ import annotations

from google.protobuf.empty_pb2 import Empty

from lanai.engine.v1 import repository_calls_pb2 as pb
from lanai.engine.v1.repository_pb2 import Repository
from lanai.git.v1.git_pb2 import PutRepositoryRequest, WebhookRequest
from lanai.validation.v1.validation_pb2 import ValidateRepositoryRequest
from lanai_cache import keys
from lanai_core import remotes
from lanai_engine import masks, permissions
from lanai_engine.backends import Calls
from lanai_engine.paging import Page
from lanai_engine.permissions import ADMINISTRATOR, AUTHOR, VIEWER
from lanai_rpc import context

_GIT_FIELDS = ("repo", "branch", "directory", "create_branch", "author", "email")
_FIELDS = (
    "metadata.labels",
    "metadata.annotations",
    "spec.description",
    "spec.deployment",
    "spec.sync_schedule",
    "spec.require_second_approver",
    "spec.drafts",
    *(f"spec.git.{field}" for field in _GIT_FIELDS),
)


class RepositoryCalls(Calls):
    async def RegisterRepository(self, request: pb.RegisterRepositoryRequest) -> Repository:
        permissions.require(ADMINISTRATOR, request.namespace)
        request.repository.metadata.namespace = request.namespace
        repository = await self._validated(ValidateRepositoryRequest(repository=request.repository))
        if remotes.parse(repository.spec.git.repo).scheme == "file":
            # The server's disk holds every namespace's repositories.
            permissions.require(ADMINISTRATOR, "")
        return await self.backends.git.RegisterRepository(_put(repository, request))

    async def GetRepository(self, request: pb.GetRepositoryRequest) -> Repository:
        permissions.require(VIEWER, request.namespace, request.name)
        return await self.backends.cache.get_repository(request.namespace, request.name)

    async def ListRepositories(self, request: pb.ListRepositoriesRequest) -> pb.ListRepositoriesResponse:
        permissions.require_somewhere(VIEWER, request.namespace)
        page = Page.of(request.page_size, request.page_token)
        response = pb.ListRepositoriesResponse()

        def take(value: bytes) -> bool:
            repository = Repository.FromString(value)
            if wanted := permissions.may_view(repository.metadata.namespace, repository.metadata.name):
                response.repositories.append(repository)
            return wanted

        prefix = keys.prefix(keys.REPOSITORY, *filter(None, [request.namespace]))
        response.next_page_token = await page.fill(self.backends.cache.rows(prefix, page.after), take)
        return response

    async def UpdateRepository(self, request: pb.UpdateRepositoryRequest) -> Repository:
        permissions.require(ADMINISTRATOR, request.namespace, request.name)
        current = await self.backends.cache.get_repository(request.namespace, request.name)
        desired = masks.updated(current, request.repository, request.update_mask, _FIELDS)
        desired.metadata.resource_version = request.repository.metadata.resource_version
        repository = await self._validated(ValidateRepositoryRequest(repository=desired, current=current))
        return await self.backends.git.UpdateRepository(_put(repository, request))

    async def SyncRepository(self, request: pb.SyncRepositoryRequest) -> Repository:
        permissions.require(AUTHOR, request.namespace, request.name)
        return await self.backends.git.SyncRepository(request)

    async def UnregisterRepository(self, request: pb.UnregisterRepositoryRequest) -> Empty:
        permissions.require(ADMINISTRATOR, request.namespace, request.name)
        return await self.backends.git.UnregisterRepository(request)

    async def ReceiveWebhook(self, request: pb.ReceiveWebhookRequest) -> Empty:
        headers = {name: value for name, value in context.incoming.get().items() if name.startswith("x-")}
        return await self.backends.git.ReceiveWebhook(
            WebhookRequest(
                namespace=request.namespace, name=request.name, body=request.body.data, headers=headers
            )
        )

    async def _validated(self, request: ValidateRepositoryRequest) -> Repository:
        return (await self.backends.validator.ValidateRepository(request)).repository


def _put(
    repository: Repository, request: pb.RegisterRepositoryRequest | pb.UpdateRepositoryRequest
) -> PutRepositoryRequest:
    credentials = request.credentials if request.HasField("credentials") else None
    return PutRepositoryRequest(
        repository=repository, credentials=credentials, validate_only=request.validate_only
    )
