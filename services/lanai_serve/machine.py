"""`lanai serve`: the gateway and all the services, on one machine. They stop in the reverse order."""

from __future__ import annotations

import asyncio
import logging
import os
import secrets
import shutil
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from lanai_access import new_secret
from lanai_core.errors import LanaiError, Reason
from lanai_gateway import admin
from lanai_serve import claims, needs
from lanai_serve.children import Child
from lanai_settings import local
from lanai_settings.load import CONFIG_VARIABLE, variable
from lanai_settings.schema import Services, Settings

_POLL_SECONDS = 0.02
_SPARE_SECONDS = 5.0
_FLUSH_SECONDS = 2.0
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}


async def start_machine(asked: Settings, config: Path | None, stack: AsyncExitStack) -> None:
    lock = stack.enter_context(claims.data_directory(asked.data_dir))
    port = stack.enter_context(claims.port(asked.host, asked.port))
    sockets = stack.enter_context(claims.socket_directory())
    settings = replace(
        asked,
        port=port,
        token=asked.token or claims.remembered(asked.data_dir / "admin-token", new_secret),
        installation=asked.installation
        or claims.remembered(asked.data_dir / "installation", partial(secrets.token_hex, 8)),
        services=Services(directory=sockets),
    )
    # Before /healthz can say that all is ready.
    greeting = _announce(settings, made_token=not asked.token, stack=stack)
    machine = _Machine(settings, config, sockets, stack)
    # First, so that its configuration is built while the services are imported.
    await machine.start_gateway()
    if settings.split:
        await machine.start_processes(lock)
    else:
        from lanai_serve.host import start_together

        await start_together(settings, config, stack)
    await machine.wait_until_ready()
    print(greeting, end="", flush=True)


class _Machine:
    def __init__(self, settings: Settings, config: Path | None, sockets: Path, stack: AsyncExitStack) -> None:
        self._settings = settings
        self._sockets = sockets
        self._stack = stack
        self._children: list[Child] = []
        # A child reads the same settings, under what has been decided here.
        decided = {key: getattr(settings, key) for key in ("data_dir", "host", "port", "installation")}
        self._environment = {
            **os.environ,
            **{variable(key): str(value) for key, value in decided.items()},
            variable("services.directory"): str(sockets),
            CONFIG_VARIABLE: str(config or ""),
        }

    async def start_gateway(self) -> None:
        await self._start(Child("gateway", _command("gateway"), self._environment, relay=logging.ERROR))
        self._stack.push_async_callback(admin.wait_until_idle, self._sockets, _FLUSH_SECONDS)

    async def start_processes(self, lock: int) -> None:
        settings = self._settings
        environment = {
            **self._environment,
            variable("redis_url"): settings.redis_url or await self._start_redis(),
        }
        on_exit = self._share_metrics(environment) if settings.metrics.port else None
        for name in reversed(needs.CALLS):
            if name != "gateway" and (name != "runner" or needs.has_own_runner(settings)):
                keys = ("token", "controller_token") if name == "engine" else ()
                token = {variable(key): getattr(settings, key) for key in keys}
                child = Child(name, _command(name), environment | token, keep_open=[lock], on_exit=on_exit)
                await self._start(child)

    async def wait_until_ready(self) -> None:
        while not await admin.is_ready(self._sockets):
            await self._pause()
        for child in self._children:
            child.keep_running()

    async def _start_redis(self) -> str:
        if not (program := shutil.which("redis-server")):
            hint = "Install Redis, or give --redis-url."
            raise LanaiError(Reason.INVALID_SETTINGS, "--split needs redis-server on PATH", hint=hint)
        socket = self._sockets / "redis.sock"
        options = ["--port", "0", "--unixsocket", str(socket), "--save", "", "--dir", str(self._sockets)]
        command = [program, *options, "--loglevel", "warning"]
        await self._start(Child("redis", command, relay=logging.DEBUG))
        while not socket.exists():
            await self._pause()
        return f"unix://{socket}"

    def _share_metrics(self, environment: dict[str, str]) -> Callable[[int], None]:
        from lanai_telemetry import metrics

        environment["PROMETHEUS_MULTIPROC_DIR"] = str(self._sockets)
        self._stack.callback(metrics.publish(self._settings.metrics, self._sockets))
        return partial(metrics.forget, directory=self._sockets)

    async def _start(self, child: Child) -> None:
        await child.start()
        self._children.append(child)
        self._stack.push_async_callback(child.stop, self._settings.shutdown_seconds + _SPARE_SECONDS)

    async def _pause(self) -> None:
        await asyncio.sleep(_POLL_SECONDS)
        for child in self._children:
            child.check()


def _command(service: str) -> list[str]:
    # -P keeps the working directory, which may be anyone's package, off the import path.
    return [sys.executable, "-P", "-m", "lanai_serve", service]


def _announce(settings: Settings, made_token: bool, stack: AsyncExitStack) -> str:
    """Lets clients find the server. Returns what to tell the user once it is ready."""
    host = _LOOPBACK.get(settings.host, settings.host)
    address = f"[{host}]:{settings.port}" if ":" in host else f"{host}:{settings.port}"
    certificate = settings.tls.cert_file and (settings.tls.ca_file or settings.tls.cert_file)
    server = local.LocalServer(address, settings.token if made_token else "", str(certificate or ""))
    try:
        stack.enter_context(local.announce(server))
    except OSError as error:
        logging.getLogger(__name__).warning("clients will need LANAI_SERVER and LANAI_TOKEN: %s", error)
    lines = [f"Lanai is ready at {'https' if certificate else 'http'}://{address}"]
    if made_token:
        lines.append(f"The administrator's token is in {settings.data_dir / 'admin-token'}")
    return "\n".join([*lines, ""])
