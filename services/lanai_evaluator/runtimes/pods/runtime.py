"""Runs any image in a pod, and keeps the pools, the warm pods and the FunctionConfigs current."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import Coroutine
from typing import Any

from lanai_core.errors import LanaiError, Reason
from lanai_evaluator.runtimes.catalog import Catalog
from lanai_evaluator.runtimes.pods import manifests, status
from lanai_evaluator.runtimes.pods.collector import Collector
from lanai_evaluator.runtimes.pods.function_configs import ClusterConfigs
from lanai_evaluator.runtimes.pods.namespace import Namespace
from lanai_evaluator.runtimes.pods.pool import PodLost, Pool, Retired
from lanai_evaluator.runtimes.settings import PodSettings
from lanai_functions import images
from lanai_functions.runtime import Output
from lanai_images.reference import Reference, parse
from lanai_kube.client import Kube, KubeError
from lanai_kube.kinds import Object

log = logging.getLogger(__name__)

_ATTEMPTS = 3


class Pods:
    def __init__(self, kube: Kube, settings: PodSettings, catalog: Catalog) -> None:
        self._catalog = catalog
        self._namespace = Namespace(kube, settings, catalog, lambda _: self._on_config())
        self._configs = ClusterConfigs(self._namespace)
        self._collector = Collector(self._namespace)
        # Each image's pool, with what its plan was made from.
        self._pools: dict[Reference, tuple[object, Pool]] = {}
        self._retired: list[Pool] = []
        self._warmed: set[tuple[str, str]] = set()
        self._wake = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()

    @classmethod
    async def start(cls, settings: PodSettings, catalog: Catalog) -> Pods:
        pods = cls(await Kube.connect(settings.kubeconfig, settings.context), settings, catalog)
        try:
            await pods._namespace.start()
        except KubeError as error:
            await pods.close()
            message = f"cannot use namespace {settings.namespace} for function pods: {error}"
            raise LanaiError(Reason.FUNCTION_UNAVAILABLE, message) from None
        pods._on_config()
        pods._spawn(pods._maintain())
        return pods

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for pool in [*self._retired, *(pool for _, pool in self._pools.values())]:
            await pool.close()
        await self._namespace.close()

    async def run(self, reference: Reference, stdin: bytes) -> Output:
        losses = 0
        while True:
            pool = await self._pool(reference)
            try:
                return await pool.call(stdin)
            except Retired:
                if self._pools.get(reference, (None, None))[1] is pool:
                    raise LanaiError(Reason.SERVICE_UNAVAILABLE, "the evaluator is stopping") from None
            except PodLost as lost:
                losses += 1
                if losses == _ATTEMPTS:
                    message = f"{losses} pods of {reference} were lost during the call; the last: {lost}"
                    hint = "If it runs out of memory, raise its limit in its FunctionConfig."
                    raise LanaiError(Reason.FUNCTION_UNAVAILABLE, message, hint=hint) from None

    async def _pool(self, reference: Reference) -> Pool:
        image = await self._catalog.images.image(reference)
        namespace, settings = self._namespace, self._namespace.settings
        executor = self._catalog.pod_executor(reference)
        sources = (
            image.digest,
            image.command,
            settings.wrapper_image,
            _body(namespace.pod_templates.get(settings.pod_template)),
            _body(namespace.service_templates.get(settings.service_template)),
            executor.template_overrides,
        )
        known, pool = self._pools.get(reference, (None, None))
        if pool is None or known != sources:
            # The salt keeps pods that were made with another key from being adopted.
            plan = manifests.plan(reference, *sources, salt=namespace.token(""))
            if pool is None or pool.plan != plan:
                pool = self._replace(pool, plan)
            self._pools[reference] = sources, pool
        pool.cap = executor.max_parallel_executions or settings.max_pods_per_function
        pool.queue_length = executor.preferred_max_queue_length or settings.queue_length
        return pool

    def _replace(self, old: Pool | None, plan: manifests.Plan) -> Pool:
        """Outdated pods are deleted once, here, so replicas that disagree for a while do not fight."""
        if old:
            old.retire()
            self._retired.append(old)
        for pod in self._namespace.pods:
            labels = pod["metadata"]["labels"]
            outdated = (
                labels[manifests.FUNCTION] == plan.function and labels.get(manifests.PLAN) != plan.version
            )
            if outdated and not status.is_leaving(pod):
                self._spawn(self._namespace.remove(pod, "outdated"))
        return Pool(plan, self._namespace, self._collector)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _on_config(self) -> None:
        self._configs.load()
        self._wake.set()

    async def _maintain(self) -> None:
        while True:
            self._wake.clear()
            try:
                self._pools = {key: one for key, one in self._pools.items() if not one[1].is_empty}
                self._retired = [pool for pool in self._retired if not pool.is_empty]
                self._warm_up()
                await self._configs.report()
                await self._collector.sweep()
            except Exception:
                log.exception("maintaining function pods failed")
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), self._namespace.settings.scan_seconds)

    def _warm_up(self) -> None:
        """One pod for each FunctionConfig's first prefix and first pod tag, once."""
        prefix = self._catalog.settings().default_prefix
        wanted = {
            (config.names(prefix)[0], config.pod_executor.tags[0])
            for config in self._catalog.configs.values()
            if config.pod_executor and config.pod_executor.tags and self._namespace.settings.warm_up
        }
        for name, tag in wanted - self._warmed:
            self._spawn(self._warm(name, tag))
        self._warmed = wanted

    async def _warm(self, name: str, tag: str) -> None:
        try:
            image, constraint = images.resolve(name, tag)
            if self._catalog.settings().allows(parse(image)):
                (await self._pool(await self._catalog.resolve(parse(image), constraint))).warm()
        except LanaiError as error:
            log.warning("cannot warm up %s: %s", name, error)


def _body(template: Object | None) -> Object:
    body: Object = (template or {}).get("template", {})
    return body
