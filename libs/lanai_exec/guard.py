"""Keeps a function server to the callers that hold its token. The server needs only the token's digest."""

from __future__ import annotations

import hashlib
import hmac

from lanai.porch.evaluator_api import FunctionEvaluator
from lanai.porch.evaluator_pb2 import EvaluateFunctionRequest, EvaluateFunctionResponse
from lanai_core.errors import LanaiError, Reason
from lanai_rpc import context

# Where the wrapper server finds the digest. Not a flag, since Porch's wrapper would refuse one.
DIGEST_VARIABLE = "LANAI_TOKEN_DIGEST"


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def metadata(token: str) -> dict[str, str]:
    return {"authorization": f"Bearer {token}"} if token else {}


class Guarded(FunctionEvaluator):
    def __init__(self, evaluator: FunctionEvaluator, token_digest: str) -> None:
        self._evaluator, self._digest = evaluator, token_digest.encode()

    async def EvaluateFunction(self, request: EvaluateFunctionRequest) -> EvaluateFunctionResponse:
        token = context.incoming.get().get("authorization", "").removeprefix("Bearer ")
        if not hmac.compare_digest(digest(token).encode(), self._digest):
            raise LanaiError(Reason.UNAUTHENTICATED, "the call does not carry this function server's token")
        return await self._evaluator.EvaluateFunction(request)
