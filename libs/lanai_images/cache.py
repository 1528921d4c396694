"""Remembers what registries said, and asks again often enough to notice a moved tag."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from cachetools import LRUCache

from lanai_core.errors import LanaiError, Reason
from lanai_functions import versions
from lanai_images.access import RegistryAccess
from lanai_images.reference import Reference

if TYPE_CHECKING:
    from lanai_images.registry import Image, Repository

log = logging.getLogger(__name__)
T = TypeVar("T")
# Of their own, so that slow registries hold up nothing else in the process.
_THREADS = ThreadPoolExecutor(16, "registry")


@dataclass
class _Entry:
    value: Any = None
    expires: float = float("-inf")
    asking: asyncio.Future[Any] | None = None


class Images:
    """Many callers share one request. While a registry is down, its last answer stands."""

    def __init__(self, access: RegistryAccess, clock: Callable[[], float] = time.monotonic) -> None:
        self.access = access
        self._clock = clock
        self._entries: LRUCache[Reference, _Entry] = LRUCache(4096)

    async def image(self, reference: Reference) -> Image:
        return await self._get(reference, lambda repository, known: repository.image(known))

    async def highest(self, reference: Reference, constraint: str) -> Reference:
        untagged = replace(reference, tag="", digest="")
        listed: list[str] = await self._get(untagged, lambda repository, _: repository.tags())
        tag = versions.highest(constraint, listed)
        if tag is None:
            raise LanaiError(Reason.FUNCTION_NOT_FOUND, f"no tag of {untagged} fits {constraint!r}")
        return replace(untagged, tag=tag)

    async def _get(self, reference: Reference, ask: Callable[[Repository, T | None], T]) -> T:
        entry = self._entries.setdefault(reference, _Entry())
        if self._clock() >= entry.expires:
            if entry.asking is None or entry.asking.done():
                entry.asking = asyncio.create_task(self._refresh(reference, entry, ask))
            if failure := await asyncio.shield(entry.asking):
                raise replace(failure)
        value: T = entry.value
        return value

    async def _refresh(
        self, reference: Reference, entry: _Entry, ask: Callable[[Repository, Any], Any]
    ) -> LanaiError | None:
        def blocking() -> Any:
            from lanai_images.registry import Repository

            with closing(Repository(self.access, reference)) as repository:
                return ask(repository, entry.value)

        try:
            entry.value = await asyncio.get_running_loop().run_in_executor(_THREADS, blocking)
        except LanaiError as error:
            if entry.value is None or error.reason is not Reason.REMOTE_UNREACHABLE:
                entry.value = None
                return error
            log.warning("%s; using its last answer", error)
        entry.expires = float("inf") if reference.digest else self._clock() + self.access.refresh_seconds
        return None
