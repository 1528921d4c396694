"""Puts the public services together."""

from __future__ import annotations

from lanai.engine.v1.engine_api import CaDEngine
from lanai.porch.evaluator_api import FunctionEvaluator
from lanai.porch.evaluator_pb2 import EvaluateFunctionRequest, EvaluateFunctionResponse
from lanai_engine import permissions
from lanai_engine.access import AccessCalls
from lanai_engine.backends import Backends, Calls
from lanai_engine.bulk import BulkCalls
from lanai_engine.creation import CreateCalls
from lanai_engine.edits import EditCalls
from lanai_engine.guard import Guard
from lanai_engine.lineage import LineageCalls
from lanai_engine.moves import MoveCalls
from lanai_engine.outdated import starting_over
from lanai_engine.reads import ReadCalls
from lanai_engine.repositories import RepositoryCalls
from lanai_engine.review import ReviewCalls
from lanai_engine.watch import WatchCalls
from lanai_rpc.proxy import wrap


class Engine(
    RepositoryCalls,
    ReadCalls,
    WatchCalls,
    CreateCalls,
    EditCalls,
    MoveCalls,
    ReviewCalls,
    LineageCalls,
    BulkCalls,
    AccessCalls,
    CaDEngine,
):
    pass


class PublicEvaluator(Calls, FunctionEvaluator):
    async def EvaluateFunction(self, request: EvaluateFunctionRequest) -> EvaluateFunctionResponse:
        # An author can run any allowed function anyway, by naming it in a pipeline.
        permissions.require_somewhere(permissions.AUTHOR, "")
        return await self.backends.evaluator.EvaluateFunction(request)


def public_services(backends: Backends) -> tuple[CaDEngine, FunctionEvaluator]:
    guard = Guard(backends.access)
    engine = starting_over(CaDEngine, Engine(backends))
    return wrap(CaDEngine, engine, guard), wrap(FunctionEvaluator, PublicEvaluator(backends), guard)
