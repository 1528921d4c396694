"""A local copy of some resources, kept current by a watch."""

from __future__ import annotations

import asyncio
import logging
import random
from collections.abc import Callable, Iterator
from contextlib import aclosing

from lanai_kube.client import Kube, KubeError
from lanai_kube.kinds import ALL, Kind, Object, Selector

log = logging.getLogger(__name__)

_LONGEST_PAUSE = 10.0
Key = tuple[str, str]


class Mirror:
    """Reads cost no request. The objects are shared, so readers must not change them.

    `on_change` gets the namespace and name of each object that came, changed or went. A kind whose
    definition is not installed has no objects.
    """

    def __init__(
        self,
        kube: Kube,
        kind: Kind,
        namespace: str = "",
        selector: Selector = ALL,
        on_change: Callable[[Key], object] = lambda _: None,
    ) -> None:
        self._kube, self._kind, self._namespace, self._selector = kube, kind, namespace, selector
        self._on_change = on_change
        self._objects: dict[Key, Object] = {}
        self._waiting: set[asyncio.Future[None]] = set()
        self._task: asyncio.Task[None] | None = None

    async def start(self) -> None:
        """Returns with the first full copy, or raises KubeError."""
        self._task = asyncio.create_task(self._follow(await self._copy()))

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    def get(self, name: str, namespace: str = "") -> Object | None:
        return self._objects.get((namespace or self._namespace, name))

    def __iter__(self) -> Iterator[Object]:
        return iter(list(self._objects.values()))

    async def changed(self, seconds: float | None = None) -> None:
        """Waits for the next change, or that long."""
        waiter = asyncio.get_running_loop().create_future()
        self._waiting.add(waiter)
        try:
            await asyncio.wait([waiter], timeout=seconds)
        finally:
            self._waiting.discard(waiter)

    async def _copy(self) -> str:
        try:
            listed, version = await self._kube.list(self._kind, self._namespace, self._selector)
        except KubeError as error:
            if error.status != 404:
                raise
            listed, version = [], ""
        before, self._objects = self._objects, {_key(one): one for one in listed}
        for key in before.keys() | self._objects.keys():
            if before.get(key) != self._objects.get(key):
                self._announce(key)
        return version

    async def _follow(self, version: str) -> None:
        pause = 0.1
        while True:
            try:
                if version := version or await self._copy():
                    version = await self._watch(version)
                    pause = 0.1
            except Exception as error:
                # Whatever went wrong, a mirror that stopped would be stale for ever. 410 is routine.
                if not (isinstance(error, KubeError) and error.status == 410):
                    log.warning("watching %s: %s", self._kind.plural, error)
                version = ""
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, _LONGEST_PAUSE)

    async def _watch(self, version: str) -> str:
        async with aclosing(self._kube.watch(self._kind, self._namespace, self._selector, version)) as events:
            async for event, found in events:
                version = found["metadata"]["resourceVersion"]
                if event == "BOOKMARK":
                    continue
                if event == "DELETED":
                    self._objects.pop(_key(found), None)
                else:
                    self._objects[_key(found)] = found
                self._announce(_key(found))
        return version

    def _announce(self, key: Key) -> None:
        # Outside the watch's task, so that a fault in the callback cannot end the watch.
        asyncio.get_running_loop().call_soon(self._on_change, key)
        while self._waiting:
            self._waiting.pop().set_result(None)


def _key(found: Object) -> Key:
    return found["metadata"].get("namespace", ""), found["metadata"]["name"]
