"""Serves one service over gRPC from this process: the engine with all that it calls, or any one alone."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import os
import resource
from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from lanai_core.errors import LanaiError, Reason
from lanai_registry.directory import open_data_directory
from lanai_rpc.proxy import wrap
from lanai_rpc.server import Server
from lanai_serve import gate
from lanai_serve.drain import Drain
from lanai_serve.network import SERVER_OPTIONS
from lanai_serve.wiring import Wiring
from lanai_settings.schema import Settings
from lanai_telemetry.calls import Observer

# For the last replies to leave. Reflection and health streams are cut off after it.
_SENDING_SECONDS = 1.0
# An engine takes calls for this long after it has said that it is stopping. Gateways ask every second.
_NOTICE_SECONDS = 2.5
_YOUNG_OBJECTS = 20_000


async def start_together(settings: Settings, config: Path | None, stack: AsyncExitStack) -> None:
    await _start(settings, config, "", stack)


async def start_alone(settings: Settings, config: Path | None, service: str, stack: AsyncExitStack) -> None:
    if service in ("engine", "git"):
        open_data_directory(settings.data_dir)
    await _start(settings, config, service, stack)


async def _start(settings: Settings, config: Path | None, alone: str, stack: AsyncExitStack) -> None:
    name = alone or "engine"
    _allow_many_files()
    observer = Observer(settings, alone or "serve")
    stack.callback(observer.close)
    # With --split, the parent publishes every process's metrics.
    if settings.metrics.port and "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        from lanai_telemetry import metrics

        stack.callback(metrics.publish(settings.metrics))

    wiring = Wiring(settings, config, alone, observer, stack)
    drain = Drain()
    servicers = [wrap(api, servicer, drain) for api, servicer in wiring.build(name).items()]
    for start in wiring.starts:
        await start()

    admit = wiring.access.authenticate if name == "engine" else gate.fellow_service(settings.services.token)
    address = settings.address_of(name) if settings.services.directory else settings.services.listen
    network = wiring.network
    if network and network.member:
        servicers.append(network.member)
    is_internal = name != "engine"
    options = SERVER_OPTIONS if network and is_internal else ()
    try:
        server = Server(servicers, address, [gate.Gate(admit, observer.refused)], options, is_internal)
    except RuntimeError:
        raise LanaiError(Reason.INVALID_SETTINGS, f"cannot listen on {address}") from None
    await server.start()
    stack.push_async_callback(server.stop, _SENDING_SECONDS)
    stack.push_async_callback(drain.close, settings.shutdown_seconds)
    if network and name == "engine":
        stack.push_async_callback(asyncio.sleep, _NOTICE_SECONDS)
    stack.push_async_callback(server.ready, False)
    if network and network.member:
        # It counts as ready while it waits, or a rolling update would never replace those it waits for.
        await network.member.join(on_wait=server.ready)
    # What has been imported stays for good, so collections need not walk it.
    gc.freeze()
    # Most of a call's objects are gone within it, and the usual threshold would walk them several times.
    gc.set_threshold(_YOUNG_OBJECTS)
    # Among replicas, one service's trouble must not take every engine out of use.
    if alone == "engine" and not network:
        following = asyncio.create_task(_follow_health(server, wiring.channels))
        stack.callback(following.cancel)
    else:
        await server.ready()


def _allow_many_files() -> None:
    """Each mirror keeps packs open, and the usual soft limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65536)), hard))


async def _follow_health(server: Server, channels: Mapping[str, grpc.aio.Channel]) -> None:
    """The engine is healthy while every service that it calls is."""
    serving = dict.fromkeys(channels, False)

    async def report(name: str, is_serving: bool) -> None:
        serving[name] = is_serving
        await server.ready(all(serving.values()))

    async def follow(name: str) -> None:
        health: Any = HealthStub(channels[name])
        while True:
            with contextlib.suppress(grpc.RpcError):
                async for reply in health.Watch(HealthCheckRequest(), wait_for_ready=True):
                    await report(name, reply.status == HealthCheckResponse.SERVING)
                    # The service is stopping, and would wait for this stream.
                    if not serving[name]:
                        break
            await report(name, False)
            await asyncio.sleep(0.05)

    await asyncio.gather(*map(follow, channels))
