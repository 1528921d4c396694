"""A reader's Redis, whose restart is waited for."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from lanai_cache.redis import RedisStore
from lanai_cache.store import Position
from lanai_rpc.patience import persist


class PatientRedisStore(RedisStore):
    """Commits are not repeated, since that could log a change twice. The Git adapter reconciles instead."""

    def __init__(self, url: str, installation: str, seconds: float) -> None:
        super().__init__(url, installation)
        self._seconds = seconds

    async def get(self, keys: Sequence[str]) -> list[bytes | None]:
        return await persist(partial(super().get, keys), self._seconds)

    async def scan(
        self, prefix: str, after: str, limit: int, unfinished: bool = False
    ) -> list[tuple[str, bytes]]:
        return await persist(partial(super().scan, prefix, after, limit, unfinished), self._seconds)

    async def head(self) -> Position:
        return await persist(super().head, self._seconds)

    async def read_log(self, after: Position, limit: int, wait: float) -> list[bytes] | None:
        return await persist(partial(super().read_log, after, limit, wait), self._seconds)

    async def get_blob(self, key: str) -> bytes | None:
        return await persist(partial(super().get_blob, key), self._seconds)

    async def put_blob(self, key: str, data: bytes) -> None:
        await persist(partial(super().put_blob, key, data), self._seconds)
