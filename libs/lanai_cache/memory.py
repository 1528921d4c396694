"""The store of a single process."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import secrets
from collections.abc import Mapping, Sequence

from cachetools import LRUCache
from sortedcontainers import SortedDict

from lanai_cache.store import BLOB_BYTES, LOG_BYTES, LOG_ENTRIES, Position, Store, StoreLostError


class MemoryStore(Store):
    def __init__(
        self, log_entries: int = LOG_ENTRIES, blob_bytes: int = BLOB_BYTES, log_bytes: int = LOG_BYTES
    ) -> None:
        self._log_entries = log_entries
        self._log_bytes = log_bytes
        self._blobs: LRUCache[str, bytes] = LRUCache(blob_bytes, getsizeof=len)
        self._grown = asyncio.Event()
        self._empty()

    def _empty(self) -> None:
        self._epoch = ""
        self._finished: set[tuple[int, int]] = set()
        self._ready = False
        self._map: SortedDict[str, bytes] = SortedDict()
        self._log: dict[int, bytes] = {}
        self._head = self._logged_bytes = 0

    async def begin(self) -> str:
        self._epoch = self._epoch or secrets.token_hex(8)
        return self._epoch

    async def reset(self) -> None:
        self._empty()
        self._wake()

    async def finish(self, epoch: str, writer: int, writers: int) -> None:
        self._require(epoch == self._epoch)
        self._finished.add((writer, writers))
        self._ready |= self._finished.issuperset((other, writers) for other in range(writers))

    async def commit(self, epoch: str, changes: Mapping[str, bytes | None], entries: Sequence[bytes]) -> None:
        self._require(epoch == self._epoch)
        for key, value in changes.items():
            if value is None:
                self._map.pop(key, None)
            else:
                self._map[key] = value
        for entry in entries:
            self._head += 1
            self._log[self._head] = entry
            self._logged_bytes += len(entry)
        while len(self._log) > self._log_entries or self._logged_bytes > self._log_bytes:
            self._logged_bytes -= len(self._log.pop(self._head - len(self._log) + 1))
        if entries:
            self._wake()

    async def get(self, keys: Sequence[str]) -> list[bytes | None]:
        self._require(self._ready)
        return [self._map.get(key) for key in keys]

    async def scan(
        self, prefix: str, after: str, limit: int, unfinished: bool = False
    ) -> list[tuple[str, bytes]]:
        self._require(self._ready or unfinished)
        keys = self._map.irange(max(prefix, after), prefix + "\U0010ffff", inclusive=(after < prefix, False))
        return [(key, self._map[key]) for key in itertools.islice(keys, limit)]

    async def head(self) -> Position:
        self._require(self._ready)
        return Position(self._epoch, self._head)

    async def read_log(self, after: Position, limit: int, wait: float) -> list[bytes] | None:
        if wait and after == (self._epoch, self._head):
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await self._grown.wait()
        if after.epoch != self._epoch or not self._head - len(self._log) <= after.number <= self._head:
            return None
        return [self._log[n + 1] for n in range(after.number, min(after.number + limit, self._head))]

    async def get_blob(self, key: str) -> bytes | None:
        return self._blobs.get(key)

    async def put_blob(self, key: str, data: bytes) -> None:
        if len(data) <= self._blobs.maxsize // 4:
            self._blobs[key] = data

    async def close(self) -> None:
        self._blobs.clear()

    def _wake(self) -> None:
        self._grown.set()
        self._grown = asyncio.Event()

    @staticmethod
    def _require(alive: bool) -> None:
        if not alive:
            raise StoreLostError
