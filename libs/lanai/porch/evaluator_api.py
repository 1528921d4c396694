# Generated from lanai/porch/evaluator.proto. Do not edit.
import abc
from collections.abc import AsyncIterator as Stream
from typing import Any, ClassVar
import lanai.porch.evaluator_pb2


class FunctionEvaluator(abc.ABC):
    DESCRIPTOR: ClassVar[Any] = lanai.porch.evaluator_pb2.DESCRIPTOR.services_by_name["FunctionEvaluator"]

    @abc.abstractmethod
    async def EvaluateFunction(self, request: lanai.porch.evaluator_pb2.EvaluateFunctionRequest) -> lanai.porch.evaluator_pb2.EvaluateFunctionResponse: ...
