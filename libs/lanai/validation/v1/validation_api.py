# Generated from lanai/validation/v1/validation.proto. Do not edit.
import abc
from collections.abc import AsyncIterator as Stream
from typing import Any, ClassVar
import lanai.engine.v1.bulk_calls_pb2
import lanai.validation.v1.validation_pb2


class Validator(abc.ABC):
    DESCRIPTOR: ClassVar[Any] = lanai.validation.v1.validation_pb2.DESCRIPTOR.services_by_name["Validator"]

    @abc.abstractmethod
    async def ValidateRepository(self, request: lanai.validation.v1.validation_pb2.ValidateRepositoryRequest) -> lanai.validation.v1.validation_pb2.ValidateRepositoryResponse: ...

    @abc.abstractmethod
    async def ValidateCreate(self, request: lanai.validation.v1.validation_pb2.ValidateCreateRequest) -> lanai.validation.v1.validation_pb2.Verdict: ...

    @abc.abstractmethod
    async def ValidateUpdate(self, request: lanai.validation.v1.validation_pb2.ValidateUpdateRequest) -> lanai.validation.v1.validation_pb2.Verdict: ...

    @abc.abstractmethod
    async def ValidateDelete(self, request: lanai.validation.v1.validation_pb2.ValidateDeleteRequest) -> lanai.validation.v1.validation_pb2.Verdict: ...

    @abc.abstractmethod
    async def ValidateApproval(self, request: lanai.validation.v1.validation_pb2.ValidateApprovalRequest) -> lanai.validation.v1.validation_pb2.Verdict: ...

    @abc.abstractmethod
    async def ValidateTargets(self, request: lanai.engine.v1.bulk_calls_pb2.RollOutRequest) -> lanai.validation.v1.validation_pb2.Verdict: ...
