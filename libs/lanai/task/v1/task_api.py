# Generated from lanai/task/v1/task.proto. Do not edit.
import abc
from collections.abc import AsyncIterator as Stream
from typing import Any, ClassVar
import lanai.cache.v1.cache_pb2
import lanai.engine.v1.review_pb2
import lanai.engine.v1.revision_pb2
import lanai.task.v1.task_pb2


class TaskCoordinator(abc.ABC):
    DESCRIPTOR: ClassVar[Any] = lanai.task.v1.task_pb2.DESCRIPTOR.services_by_name["TaskCoordinator"]

    @abc.abstractmethod
    async def ApplyTask(self, request: lanai.task.v1.task_pb2.ApplyTaskRequest) -> lanai.task.v1.task_pb2.TaskResult: ...

    @abc.abstractmethod
    async def DoPRMutations(self, request: lanai.task.v1.task_pb2.DoPRMutationsRequest) -> lanai.task.v1.task_pb2.TaskResult: ...

    @abc.abstractmethod
    async def DoPRResourceMutations(self, request: lanai.task.v1.task_pb2.DoPRResourceMutationsRequest) -> lanai.task.v1.task_pb2.TaskResult: ...

    @abc.abstractmethod
    async def Compare(self, request: lanai.task.v1.task_pb2.CompareRequest) -> lanai.engine.v1.review_pb2.Diff: ...

    @abc.abstractmethod
    async def ReadUpstreamLock(self, request: lanai.task.v1.task_pb2.ReadUpstreamLockRequest) -> lanai.engine.v1.revision_pb2.GitLock: ...

    @abc.abstractmethod
    async def ReadConflicts(self, request: lanai.cache.v1.cache_pb2.Content) -> lanai.task.v1.task_pb2.TaskResult: ...

    @abc.abstractmethod
    async def TryValues(self, request: lanai.task.v1.task_pb2.TryValuesRequest) -> lanai.task.v1.task_pb2.TryValuesResponse: ...
