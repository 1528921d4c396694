"""Leader election, on a Lease."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime

from lanai_kube.client import Kube, KubeError
from lanai_kube.kinds import Kind, Object

log = logging.getLogger(__name__)

LEASE = Kind("coordination.k8s.io/v1", "Lease", "leases")
NAME = "lanai-controller"


class Election:
    """Clocks are never compared: a lease has run out once this process has seen it unchanged for its term."""

    def __init__(self, kube: Kube, namespace: str, identity: str, seconds: int) -> None:
        self._kube, self._namespace, self._identity, self._seconds = kube, namespace, identity, seconds
        self._seen = ("", 0.0)
        # As this process last wrote it. A renewal then takes one call.
        self._own: Object | None = None

    async def run(self, lead: Callable[[], Coroutine[object, object, None]]) -> None:
        """Runs `lead` whenever this process holds the lease."""
        while True:
            began = _clock()
            if not await self._try_to_hold():
                await asyncio.sleep(self._seconds / 15)
                continue
            log.info("leading as %s", self._identity)
            try:
                async with asyncio.TaskGroup() as group:
                    leading = group.create_task(lead())
                    await self._keep(began)
                    log.warning("the lease is lost")
                    leading.cancel()
            finally:
                await self._give_up()

    async def _keep(self, renewed: float) -> None:
        """Returns well before another may take the lease."""
        with contextlib.suppress(TimeoutError):
            while True:
                async with asyncio.timeout(renewed + self._seconds * 2 / 3 - _clock()):
                    await asyncio.sleep(self._seconds / 7)
                    began = _clock()
                    if await self._try_to_hold():
                        renewed = began

    async def _try_to_hold(self) -> bool:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec: Object = {
            "holderIdentity": self._identity,
            "leaseDurationSeconds": self._seconds,
            "renewTime": now,
        }
        own, self._own = self._own, None
        try:
            if (lease := own or await self._kube.find(LEASE, self._namespace, NAME)) is None:
                await self._kube.create(LEASE, self._namespace, {"metadata": {"name": NAME}, "spec": spec})
            elif self._is_free(lease):
                self._own = await self._write(lease, spec)
            else:
                return False
        except KubeError as error:
            if error.status != 409:
                log.warning("cannot reach the lease: %s", error)
            return False
        return True

    def _is_free(self, lease: Object) -> bool:
        spec, version = lease["spec"], lease["metadata"]["resourceVersion"]
        if version != self._seen[0]:
            self._seen = (version, _clock())
        expired: bool = _clock() - self._seen[1] > spec.get("leaseDurationSeconds", 0)
        return expired or spec.get("holderIdentity") in (None, "", self._identity)

    async def _give_up(self) -> None:
        self._own = None
        with contextlib.suppress(KubeError, TimeoutError):
            async with asyncio.timeout(self._seconds / 5):
                lease = await self._kube.get(LEASE, self._namespace, NAME)
                if lease["spec"].get("holderIdentity") == self._identity:
                    await self._write(lease, {"holderIdentity": None})

    async def _write(self, lease: Object, spec: Object) -> Object:
        version = {"resourceVersion": lease["metadata"]["resourceVersion"]}
        return await self._kube.patch(LEASE, lease, {"metadata": version, "spec": spec})


def _clock() -> float:
    return asyncio.get_running_loop().time()
