# Generated from lanai/lifecycle/v1/lifecycle.proto. Do not edit.
import abc
from collections.abc import AsyncIterator as Stream
from typing import Any, ClassVar
import lanai.lifecycle.v1.lifecycle_pb2


class LifecycleManager(abc.ABC):
    DESCRIPTOR: ClassVar[Any] = lanai.lifecycle.v1.lifecycle_pb2.DESCRIPTOR.services_by_name["LifecycleManager"]

    @abc.abstractmethod
    async def PlanAction(self, request: lanai.lifecycle.v1.lifecycle_pb2.PlanActionRequest) -> lanai.lifecycle.v1.lifecycle_pb2.Plan: ...

    @abc.abstractmethod
    async def ListStates(self, request: lanai.lifecycle.v1.lifecycle_pb2.ListStatesRequest) -> lanai.lifecycle.v1.lifecycle_pb2.ListStatesResponse: ...
