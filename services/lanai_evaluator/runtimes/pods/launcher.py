"""Brings one named pod up, or adopts it, and connects to it."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass
from typing import Any

import grpc

from lanai.porch.evaluator_api import FunctionEvaluator
from lanai_core.errors import LanaiError, Reason
from lanai_evaluator.runtimes.pods import manifests, status
from lanai_evaluator.runtimes.pods.collector import Collector
from lanai_evaluator.runtimes.pods.manifests import Plan
from lanai_evaluator.runtimes.pods.namespace import Namespace
from lanai_exec import guard
from lanai_images import credentials
from lanai_images.reference import parse
from lanai_kube import kinds
from lanai_kube.client import KubeError
from lanai_kube.kinds import Object
from lanai_rpc import client

_LOOK_SECONDS = 0.05
_OPTIONS = {
    **dict(client.CHANNEL_OPTIONS),
    "grpc.max_reconnect_backoff_ms": 100,
    # Pod addresses are reused, and a dead pod's back-off must not be.
    "grpc.use_local_subchannel_pool": 1,
}


@dataclass(eq=False)
class Connection:
    pod: Object
    channel: grpc.aio.Channel
    wrapper: FunctionEvaluator
    # Resolved when the pod has ended or its object is gone.
    gone: asyncio.Future[None]
    load: int = 0
    broken: bool = False


class Launcher:
    def __init__(self, namespace: Namespace, collector: Collector) -> None:
        self._namespace, self._collector = namespace, collector

    async def connect(self, plan: Plan, name: str) -> Connection:
        namespace, pod = self._namespace, None
        seconds = namespace.settings.start_seconds
        try:
            async with asyncio.timeout(seconds):
                while True:
                    pod = await self._obtain(plan, name)
                    if connection := await self._reach(plan, pod):
                        return connection
        except KubeError as error:
            raise _cannot_start(plan, str(error)) from None
        except TimeoutError:
            pod = pod and namespace.current(pod)
            why = status.delay(pod) if pod else "its predecessor has not ended"
            if pod:
                await namespace.remove(pod, why)
            raise _cannot_start(plan, f"it was not ready in {seconds:g} seconds: {why}") from None

    async def _obtain(self, plan: Plan, name: str) -> Object:
        """The API server lets one replica create a name; the others find that pod."""
        namespace, created = self._namespace, None
        while True:
            pod = namespace.pods.get(name)
            if pod is None:
                created = await self._create(plan, name) or created
            elif status.is_live(pod) or (created == pod["metadata"]["uid"] and not status.is_leaving(pod)):
                return pod
            elif not status.is_leaving(pod):
                await namespace.remove(pod, status.failure(pod))
            await self._until_changed(name, pod)

    async def _until_changed(self, name: str, pod: Object | None) -> None:
        # Bounded, since a pod may come and go between two looks.
        deadline = asyncio.get_running_loop().time() + 1
        while self._namespace.pods.get(name) is pod and asyncio.get_running_loop().time() < deadline:
            await self._namespace.pods.changed(1)

    async def _create(self, plan: Plan, name: str) -> str | None:
        namespace = self._namespace
        await self._collector.make_room(name)
        pod = manifests.pod(plan, name, guard.digest(namespace.token(name)), await self._pull_secrets(plan))
        try:
            return str((await namespace.kube.create(kinds.POD, namespace.name, pod))["metadata"]["uid"])
        except KubeError as error:
            if error.status != 409:
                raise
            return None

    async def _pull_secrets(self, plan: Plan) -> list[str]:
        """Only a file that the settings name is copied to the cluster, and only for the registries in use."""
        namespace, names = self._namespace, []
        access = namespace.catalog.settings().registries
        registries = {plan.reference.registry, parse(namespace.settings.wrapper_image).registry}
        for registry in sorted(registries) if access.docker_config else ():
            if found := await asyncio.to_thread(credentials.find, access, registry):
                secret = manifests.pull_secret(registry, *found)
                await namespace.kube.apply(kinds.SECRET, namespace.name, secret)
                names.append(secret["metadata"]["name"])
        return names

    async def _reach(self, plan: Plan, pod: Object) -> Connection | None:
        """None if the pod was deleted meanwhile."""
        namespace, channel = self._namespace, None
        service = await namespace.kube.ensure(kinds.SERVICE, namespace.name, manifests.service(plan, pod))
        try:
            while (latest := namespace.current(pod)) and not status.is_leaving(latest):
                if failure := status.failure(latest) or namespace.early_failure(latest):
                    await namespace.remove(latest, failure)
                    raise _cannot_start(plan, failure)
                channel = channel or self._dial(latest, service)
                # The wrapper listens a second or more before Kubernetes reports it ready.
                if channel and channel.get_state(try_to_connect=True) is grpc.ChannelConnectivity.READY:
                    token = guard.metadata(namespace.token(pod["metadata"]["name"]))
                    api: Any = FunctionEvaluator
                    gone = asyncio.get_running_loop().create_future()
                    connection = Connection(latest, channel, client.connect(api, channel, token), gone)
                    channel = None
                    return connection
                await namespace.pods.changed(_LOOK_SECONDS)
            return None
        finally:
            if channel:
                await channel.close()

    def _dial(self, pod: Object, service: Object) -> grpc.aio.Channel | None:
        host, port, options = pod["status"].get("podIP"), manifests.PORT, _OPTIONS
        if self._namespace.settings.through_service:
            if not status.is_ready(pod):
                return None
            if service["spec"]["clusterIP"] != "None":
                host, port = service["spec"]["clusterIP"], service["spec"]["ports"][0]["port"]
            authority = f"{service['metadata']['name']}.{self._namespace.name}.svc:{port}"
            options = {**options, "grpc.default_authority": authority}
        if not host:
            return None
        target = f"ipv6:[{host}]:{port}" if ":" in host else f"ipv4:{host}:{port}"
        return grpc.aio.insecure_channel(target, list(options.items()))


def _cannot_start(plan: Plan, why: str) -> LanaiError:
    return LanaiError(Reason.FUNCTION_UNAVAILABLE, f"cannot start a pod for {plan.reference}: {why}")
