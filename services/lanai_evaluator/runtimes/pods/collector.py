"""Removes the pods that have failed or gone unused. Every replica does so, by what the pods record."""

from __future__ import annotations

import contextlib
import logging
import time
from collections import Counter
from collections.abc import Iterator

from lanai_core.errors import LanaiError, Reason
from lanai_evaluator.runtimes.configs import seconds
from lanai_evaluator.runtimes.pods import status
from lanai_evaluator.runtimes.pods.manifests import IMAGE, LAST_USED
from lanai_evaluator.runtimes.pods.namespace import Namespace
from lanai_images.reference import parse
from lanai_kube import kinds
from lanai_kube.client import KubeError
from lanai_kube.kinds import Object

log = logging.getLogger(__name__)


class Collector:
    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace
        # By pod name: this replica's calls and starts, and when the last one ended.
        self._busy: Counter[str] = Counter()
        self._used: dict[str, float] = {}
        # Ahead of the watch: the pods that this replica is creating, and the ids of those it has evicted.
        self._coming: set[str] = set()
        self._evicted: set[str] = set()

    @contextlib.contextmanager
    def using(self, name: str) -> Iterator[None]:
        self._busy[name] += 1
        try:
            yield
        finally:
            self._busy -= Counter([name])
            self._used[name] = time.time()
            self._coming.discard(name)

    async def make_room(self, name: str) -> None:
        """Packages may name any number of images. At the limit, the pod longest unused gives way."""
        limit = self._namespace.settings.max_pods
        live = {
            pod["metadata"]["name"]: pod
            for pod in self._namespace.pods
            if status.is_live(pod) and pod["metadata"]["uid"] not in self._evicted
        }
        full = len((live.keys() | self._coming) - {name}) >= limit
        idle = [pod for other, pod in live.items() if other not in self._busy]
        if full and not idle:
            hint = "Try again, or raise functions.pods.max_pods."
            raise LanaiError(Reason.OVERLOADED, f"all {limit} function pods are busy", hint=hint)
        self._coming.add(name)
        if full:
            oldest = min(idle, key=self._last_used)
            self._evicted.add(oldest["metadata"]["uid"])
            await self._namespace.remove(oldest, "another function needs its place")

    async def sweep(self) -> None:
        namespace = self._namespace
        self._used = {name: when for name, when in self._used.items() if namespace.pods.get(name)}
        self._evicted &= {pod["metadata"]["uid"] for pod in namespace.pods}
        for pod in namespace.pods:
            try:
                await self._tend(pod)
            except (KubeError, LanaiError, ValueError) as error:
                log.warning("cannot tend function pod %s: %s", pod["metadata"]["name"], error)

    async def _tend(self, pod: Object) -> None:
        namespace, now = self._namespace, time.time()
        executor = namespace.catalog.pod_executor(
            parse(pod["metadata"].get("annotations", {}).get(IMAGE, ""))
        )
        life = seconds(executor.time_to_live or namespace.settings.time_to_live)
        used = self._last_used(pod)
        if status.is_leaving(pod):
            if now > status.moment(pod, "deletionTimestamp"):
                await namespace.remove(pod, "its node has not ended it", now=True)
        elif failure := status.failure(pod):
            # A start in progress reports the failure first.
            if pod["metadata"]["name"] not in self._coming:
                await namespace.remove(pod, failure)
        elif now - used > life + namespace.settings.scan_seconds:
            # The extra scan gives other replicas time to record a use, which then fails this deletion.
            await namespace.remove(pod, "unused", unchanged=True)
        elif used - _recorded(pod) > life / 10:
            await namespace.kube.patch(
                kinds.POD, pod, {"metadata": {"annotations": {LAST_USED: f"{used:.3f}"}}}
            )

    def _last_used(self, pod: Object) -> float:
        name = pod["metadata"]["name"]
        return time.time() if name in self._busy else max(_recorded(pod), self._used.get(name, 0))


def _recorded(pod: Object) -> float:
    stamp = pod["metadata"].get("annotations", {}).get(LAST_USED)
    return float(stamp) if stamp else status.moment(pod, "creationTimestamp")
