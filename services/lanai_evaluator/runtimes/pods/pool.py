"""The pods of one function: who waits, which pod takes a call, and when another starts."""

from __future__ import annotations

import asyncio
import logging
import math
import time
from dataclasses import replace
from typing import Any

from lanai_core.errors import LanaiError, Reason
from lanai_evaluator.runtimes import remote
from lanai_evaluator.runtimes.pods import status
from lanai_evaluator.runtimes.pods.collector import Collector
from lanai_evaluator.runtimes.pods.launcher import Connection, Launcher
from lanai_evaluator.runtimes.pods.manifests import Plan
from lanai_evaluator.runtimes.pods.namespace import Namespace
from lanai_exec.process import AT_ONCE
from lanai_functions.runtime import Output
from lanai_rpc.server import as_lanai_error

log = logging.getLogger(__name__)

_GROW_AGAIN_SECONDS = 5
_LOOK_SECONDS = 5
# A refused token means that the address has passed to another pod.
_LOST = (Reason.SERVICE_UNAVAILABLE, Reason.UNAUTHENTICATED)


class PodLost(Exception):
    """The call may be made again: functions have no effect but their output."""


class Retired(Exception):
    """The function has a newer pool."""


class Pool:
    """Pods fill numbered slots, and a slot fixes its pod's name. So the cap holds across replicas."""

    def __init__(self, plan: Plan, namespace: Namespace, collector: Collector) -> None:
        self.plan = plan
        self.cap = self.queue_length = 1
        self._namespace, self._collector = namespace, collector
        self._launcher = Launcher(namespace, collector)
        # A slot's task lasts from the start of its pod to the end.
        self._slots: dict[int, asyncio.Task[None]] = {}
        self._connections: dict[int, Connection] = {}
        self._callers = 0
        self._changed = asyncio.Event()
        self._failure: LanaiError | None = None
        self._grow_after = 0.0
        self._retired = False

    @property
    def is_empty(self) -> bool:
        return not self._slots and not self._callers

    def retire(self) -> None:
        self._retired = True
        for slot, task in self._slots.items():
            if slot not in self._connections:
                task.cancel()
        self._announce()

    async def close(self) -> None:
        """The pods stay, for the other replicas and for the next start."""
        tasks = list(self._slots.values())
        self.retire()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def warm(self) -> None:
        if not self._slots:
            self._grow()

    async def call(self, stdin: bytes) -> Output:
        self._callers += 1
        try:
            connection = await self._choose()
            connection.load += 1
            try:
                with self._collector.using(connection.pod["metadata"]["name"]):
                    return await self._call(connection, stdin)
            finally:
                connection.load -= 1
                self._announce()
        finally:
            self._callers -= 1

    async def _choose(self) -> Connection:
        earlier = self._failure
        while not self._retired:
            usable = [one for slot, one in sorted(self._connections.items()) if self._is_usable(slot, one)]
            active = len(usable) + len(self._slots) - len(self._connections)
            if self._failure is not None and self._failure is not earlier:
                if not active:
                    raise replace(self._failure)
            elif not active or time.monotonic() >= self._grow_after:
                for _ in range(min(self.cap, math.ceil(self._callers / self.queue_length)) - active):
                    self._grow()
            # The rest wait here and not in a pod, so that the next pod to come up takes its share.
            if free := [one for one in usable if one.load < AT_ONCE]:
                return min(free, key=lambda one: one.load)
            await self._changed.wait()
        raise Retired

    def _is_usable(self, slot: int, connection: Connection) -> bool:
        pod = self._namespace.current(connection.pod)
        return slot < self.cap and not connection.broken and pod is not None and status.is_live(pod)

    def _grow(self) -> None:
        def effort(slot: int) -> int:
            pod = self._namespace.pods.get(self.plan.name(slot))
            return 1 if pod is None else 0 if status.is_live(pod) else 2

        if free := [slot for slot in range(self.cap) if slot not in self._slots]:
            slot = min(free, key=effort)
            self._slots[slot] = asyncio.create_task(self._keep(slot))
            self._slots[slot].add_done_callback(lambda _: self._vacate(slot))

    async def _keep(self, slot: int) -> None:
        namespace, name = self._namespace, self.plan.name(slot)
        try:
            with self._collector.using(name):
                connection = await self._launcher.connect(self.plan, name)
        except Exception as error:
            self._failure = as_lanai_error(error, f"starting a pod for {self.plan.reference}")
            self._grow_after = time.monotonic() + _GROW_AGAIN_SECONDS
            log.warning("%s", self._failure)
            return
        self._connections[slot] = connection
        try:
            # A pod that is being deleted still finishes its calls.
            while (pod := namespace.current(connection.pod)) and not status.failure(pod):
                if connection.broken and not connection.load and not status.is_leaving(pod):
                    # It could not be deleted. Connecting afresh finds out whether it still serves.
                    break
                self._announce()
                await namespace.pods.changed(_LOOK_SECONDS)
            connection.pod = pod or connection.pod
        finally:
            connection.gone.set_result(None)
            # Closing a channel cancels its calls, so their callers must learn of the loss first.
            while connection.load:
                await self._changed.wait()
            await connection.channel.close()

    def _vacate(self, slot: int) -> None:
        del self._slots[slot]
        self._connections.pop(slot, None)
        self._announce()

    async def _call(self, connection: Connection, stdin: bytes) -> Output:
        call = asyncio.create_task(remote.evaluate(connection.wrapper, str(self.plan.reference), stdin))
        try:
            ends: list[asyncio.Future[Any]] = [call, connection.gone]
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            if not call.done():
                raise PodLost(status.failure(connection.pod) or "it was deleted")
            return call.result()
        except LanaiError as error:
            if error.reason not in _LOST:
                raise
            if not connection.broken:
                connection.broken = True
                await self._namespace.remove(connection.pod, "it stopped answering")
            raise PodLost("it stopped answering") from None
        finally:
            call.cancel()

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
