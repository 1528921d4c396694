# Generated from lanai/git/v1/git.proto. Do not edit.
import abc
from collections.abc import AsyncIterator as Stream
from typing import Any, ClassVar
import google.protobuf.empty_pb2
import lanai.cache.v1.cache_pb2
import lanai.engine.v1.repository_calls_pb2
import lanai.engine.v1.repository_pb2
import lanai.engine.v1.review_calls_pb2
import lanai.git.v1.change_pb2
import lanai.git.v1.git_pb2


class GitAdapter(abc.ABC):
    DESCRIPTOR: ClassVar[Any] = lanai.git.v1.git_pb2.DESCRIPTOR.services_by_name["GitAdapter"]

    @abc.abstractmethod
    async def RegisterRepository(self, request: lanai.git.v1.git_pb2.PutRepositoryRequest) -> lanai.engine.v1.repository_pb2.Repository: ...

    @abc.abstractmethod
    async def UpdateRepository(self, request: lanai.git.v1.git_pb2.PutRepositoryRequest) -> lanai.engine.v1.repository_pb2.Repository: ...

    @abc.abstractmethod
    async def SyncRepository(self, request: lanai.engine.v1.repository_calls_pb2.SyncRepositoryRequest) -> lanai.engine.v1.repository_pb2.Repository: ...

    @abc.abstractmethod
    async def UnregisterRepository(self, request: lanai.engine.v1.repository_calls_pb2.UnregisterRepositoryRequest) -> google.protobuf.empty_pb2.Empty: ...

    @abc.abstractmethod
    async def ReceiveWebhook(self, request: lanai.git.v1.git_pb2.WebhookRequest) -> google.protobuf.empty_pb2.Empty: ...

    @abc.abstractmethod
    async def RestoreIndex(self, request: google.protobuf.empty_pb2.Empty) -> google.protobuf.empty_pb2.Empty: ...

    @abc.abstractmethod
    async def ReadTree(self, request: lanai.cache.v1.cache_pb2.Content) -> lanai.cache.v1.cache_pb2.Content: ...

    @abc.abstractmethod
    async def FetchUpstream(self, request: lanai.git.v1.git_pb2.FetchUpstreamRequest) -> lanai.git.v1.git_pb2.FetchUpstreamResponse: ...

    @abc.abstractmethod
    async def ApplyChange(self, request: lanai.git.v1.change_pb2.Change) -> lanai.git.v1.change_pb2.Outcome: ...

    @abc.abstractmethod
    async def FindRequest(self, request: lanai.git.v1.change_pb2.RequestRef) -> lanai.git.v1.change_pb2.Outcome: ...

    @abc.abstractmethod
    async def ReadHistory(self, request: lanai.git.v1.git_pb2.ReadHistoryRequest) -> lanai.engine.v1.review_calls_pb2.ListHistoryResponse: ...
