"""The caller's side: sends each call to the adapter that owns its remote."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from google.protobuf.empty_pb2 import Empty

from lanai.engine.v1.repository_pb2 import Repository
from lanai.git.v1.git_api import GitAdapter
from lanai.git.v1.shards_api import GitShard
from lanai_cache.reader import Cache
from lanai_cache.store import Store
from lanai_core import remotes
from lanai_core.errors import LanaiError, Reason, unanswered_change
from lanai_rpc.patience import RESTARTING, persist
from lanai_rpc.proxy import implement

# Every change has a request id, so it is safe to send again one that may have landed.
_REPEATED = RESTARTING | {Reason.OUTCOME_UNKNOWN}


class Router:
    """`adapter` stands for all the shards. `connect` gives a client of one, by its index and their count.

    The count is asked of `any_shard`, and again after a failure, so callers outlive a change of it.
    """

    def __init__(
        self, store: Store, any_shard: GitShard, connect: Callable[[int, int], GitAdapter], seconds: float
    ) -> None:
        self._any_shard = any_shard
        self._connect = cache(connect)
        self._seconds = seconds
        self._count = 0
        self.adapter = implement(GitAdapter, lambda method: partial(self._call, method.name))
        self._cache = Cache(store, self.adapter)

    async def _call(self, method: str, request: Any) -> Any:
        if method == "RestoreIndex":
            return await self._persist(self._restore)
        url, registered = await self._remote_of(method, request)
        try:
            return await self._persist(
                lambda count: getattr(self._connect(remotes.shard(url, count), count), method)(request)
            )
        except LanaiError as error:
            if (
                method == "UnregisterRepository"
                and registered
                and error.reason is Reason.REPOSITORY_NOT_FOUND
            ):
                # An earlier try removed it.
                return Empty()
            if method == "ApplyChange" and error.reason in RESTARTING:
                raise unanswered_change() from error
            raise

    async def _remote_of(self, method: str, request: Any) -> tuple[str, bool]:
        """The address that picks the shard, and whether it is a registration's.

        Any shard can say that a repository is not registered. A lost cache is restored by reading it.
        """
        if method == "FetchUpstream":
            namespace, name, url = request.namespace, request.source.credentials_from, request.source.repo
        elif isinstance(given := getattr(request, "repository", None), Repository):
            namespace, name, url = given.metadata.namespace, given.metadata.name, given.spec.git.repo
        else:
            namespace, name, url = request.namespace, request.name if given is None else given, ""
        found = await self._cache.find_repository(namespace, name) if name else None
        return (found.spec.git.repo, True) if found else (url, False)

    async def _restore(self, count: int) -> Empty:
        await asyncio.gather(*(self._connect(index, count).RestoreIndex(Empty()) for index in range(count)))
        return Empty()

    async def _persist(self, call: Callable[[int], Any]) -> Any:
        doubtful = False

        async def attempt() -> Any:
            nonlocal doubtful
            if doubtful or not self._count:
                self._count = (await self._any_shard.CountShards(Empty())).count
            doubtful = True
            return await call(self._count)

        return await persist(attempt, self._seconds, _REPEATED)
