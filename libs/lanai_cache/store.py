"""What the cache needs of a store."""

from __future__ import annotations

import abc
from collections.abc import Mapping, Sequence
from typing import NamedTuple

LOG_ENTRIES = 100_000
LOG_BYTES = 256 * 1024 * 1024
BLOB_BYTES = 128 * 1024 * 1024


class StoreLostError(Exception):
    """The store has been emptied, or its index was never finished. The Git adapter has to restore it."""


class Position(NamedTuple):
    """A point in the log: after entry `number` of one life of the store."""

    epoch: str
    number: int


class Store(abc.ABC):
    """An ordered map and a log that change together, and a bounded cache of blobs.

    A store lives from `begin` until it is emptied. Reads of the map and log raise StoreLostError until
    it is `finish`ed, so that a lost index is never taken for an empty one. Keys sort as UTF-8 bytes.
    """

    @abc.abstractmethod
    async def begin(self) -> str:
        """Returns the current epoch, starting one if there is none."""

    @abc.abstractmethod
    async def reset(self) -> None:
        """Empties the map and the log, and ends the epoch."""

    @abc.abstractmethod
    async def finish(self, epoch: str, writer: int, writers: int) -> None:
        """One of `writers` has written all that it has. The store can be read when each has said so."""

    @abc.abstractmethod
    async def commit(self, epoch: str, changes: Mapping[str, bytes | None], entries: Sequence[bytes]) -> None:
        """Sets keys, deletes those with None, and appends to the log, all at once and only in `epoch`."""

    @abc.abstractmethod
    async def get(self, keys: Sequence[str]) -> list[bytes | None]: ...

    @abc.abstractmethod
    async def scan(
        self, prefix: str, after: str, limit: int, unfinished: bool = False
    ) -> list[tuple[str, bytes]]:
        """The first keys that start with `prefix` and sort after `after`. Writers may read `unfinished`."""

    @abc.abstractmethod
    async def head(self) -> Position: ...

    @abc.abstractmethod
    async def read_log(self, after: Position, limit: int, wait: float) -> list[bytes] | None:
        """The next entries, waiting that long for the first. None if the log no longer reaches `after`."""

    @abc.abstractmethod
    async def get_blob(self, key: str) -> bytes | None: ...

    @abc.abstractmethod
    async def put_blob(self, key: str, data: bytes) -> None:
        """May drop it, or older ones, to stay within bounds."""

    @abc.abstractmethod
    async def close(self) -> None: ...
