"""Starts a call over when the version that it was reading has gone from the mirror.

A mirror that is fetched anew holds only what the remote still has. By then the index knows what that is.
"""

from __future__ import annotations

from typing import Any

from google.protobuf.descriptor import MethodDescriptor

from lanai_core.errors import LanaiError, Reason
from lanai_rpc.proxy import Method, S, implement


def starting_over(api: type[S], service: S) -> S:
    def make(method: MethodDescriptor) -> Method:
        inner = getattr(service, method.name)

        async def unary(request: Any) -> Any:
            try:
                return await inner(request)
            except LanaiError as error:
                if error.reason is not Reason.TREE_NOT_FOUND:
                    raise
            return await inner(request)

        made: Method = inner if method.server_streaming else unary
        return made

    return implement(api, make)
