"""Runs a whole server, or one service, until it is told to stop."""

from __future__ import annotations

import asyncio
import contextlib
import os
import signal
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from lanai_serve import needs
from lanai_settings.load import CONFIG_VARIABLE, load, variable
from lanai_telemetry import logs

_SECRETS = ("token", "controller_token", "services.token", "redis_url")


def serve(config: Path | None = None, flags: Mapping[str, object] | None = None, service: str = "") -> None:
    if config is None and (named := os.environ.get(CONFIG_VARIABLE)):
        config = Path(named)
    config = config and config.absolute()
    settings = load(config, flags=flags)
    # Git, its hooks and functions inherit the environment.
    for key in _SECRETS:
        os.environ.pop(variable(key), None)
    logs.configure(settings.log, service or "serve")
    if service:
        needs.check_service(settings, service)
    if service == "gateway":
        from lanai_gateway.run import run

        run(settings)
    elif service:
        from lanai_serve.host import start_alone

        asyncio.run(_until_signalled(partial(start_alone, settings, config, service)))
    else:
        from lanai_serve.machine import start_machine

        asyncio.run(_until_signalled(partial(start_machine, settings, config)))


async def _until_signalled(start: Callable[[AsyncExitStack], Awaitable[None]]) -> None:
    """`start` puts on the stack how to stop each thing that it has started."""
    loop = asyncio.get_running_loop()

    async def run() -> None:
        await start(stack)
        await loop.create_future()

    def on_signal(number: int) -> None:
        if not running.cancelling():
            running.cancel()
        if number == signal.SIGINT:
            # A second Ctrl-C ends it at once.
            signal.signal(number, signal.SIG_DFL)

    async with AsyncExitStack() as stack:
        running = asyncio.create_task(run())
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            # As under nohup.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                loop.add_signal_handler(number, on_signal, number)
        with contextlib.suppress(asyncio.CancelledError):
            await running
