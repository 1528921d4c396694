"""python -m lanai_controller"""

from __future__ import annotations

import asyncio
import contextlib
import secrets
import signal
import socket
import ssl
from contextlib import AsyncExitStack
from typing import Any

import click
import prometheus_client
from aiohttp import web

from lanai_controller import certificate, webhook
from lanai_controller.leader import Leader
from lanai_controller.lease import Election
from lanai_controller.world import World
from lanai_core.errors import LanaiError
from lanai_kube.client import Kube
from lanai_sdk import AsyncClient
from lanai_settings.checks import CONTROLLER_TOKEN_CHARACTERS
from lanai_settings.schema import Log
from lanai_telemetry import logs

# The leader's connections to the API server. Three of them are watches.
_CONNECTIONS = 12


@click.command(context_settings={"show_default": True, "auto_envvar_prefix": "LANAI_CONTROLLER"})
@click.option("--token", required=True, help="The server's controller_token. Prefer LANAI_CONTROLLER_TOKEN.")
@click.option("--kubeconfig", default="", help="By default, the pod's service account or kubectl's file.")
@click.option("--namespace", default="lanai-system", help="Where the lease and the webhook's Service are.")
@click.option("--identity", default="", help="Its name in the lease. No two replicas may share one.")
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--health-port", default=8081, help="For /healthz, /readyz and /metrics.")
@click.option("--webhook-port", default=9443)
@click.option("--webhook-host", default="", help="What the API server calls it; by default, its Service.")
@click.option("--lease-seconds", default=15, type=click.IntRange(1))
@click.option("--poll-seconds", default=15.0, type=click.FloatRange(0.1), help="For Secrets and sync errors.")
@click.option("--drain-seconds", default=3.0, help="How long the webhook answers after SIGTERM.")
@click.option("--log-level", default="info", type=click.Choice(["debug", "info", "warning", "error"]))
def main(**options: Any) -> None:
    """Reconciles Repository and PackageRevision resources with the server at LANAI_SERVER."""
    logs.configure(Log(options["log_level"]), "controller")
    options["token"] = options["token"].strip()
    if len(options["token"]) < CONTROLLER_TOKEN_CHARACTERS:
        raise click.ClickException(f"the token must have at least {CONTROLLER_TOKEN_CHARACTERS} characters")
    try:
        asyncio.run(_serve(options))
    except (LanaiError, OSError) as error:
        raise click.ClickException(f"{error} {getattr(error, 'hint', '')}") from None


async def _serve(options: dict[str, Any]) -> None:
    token, namespace, host = options["token"], options["namespace"], options["host"]
    async with AsyncExitStack() as stack:
        engine = await stack.enter_async_context(AsyncClient(token=token))
        kube = await Kube.connect(options["kubeconfig"])
        stack.push_async_callback(kube.close)
        # The workers have a few connections of their own, so that a backlog cannot hold up the lease.
        working = await Kube.connect(options["kubeconfig"], connections=_CONNECTIONS)
        stack.push_async_callback(working.close)
        pem, tls = certificate.derive(token, options["webhook_host"] or f"lanai-controller.{namespace}.svc")
        await _listen(stack, webhook.application(kube), host, options["webhook_port"], tls)
        await _listen(stack, _probes(), host, options["health_port"])

        world = World(working, engine, token)
        identity = options["identity"] or f"{socket.gethostname()}-{secrets.token_hex(4)}"
        election = Election(kube, namespace, identity, options["lease_seconds"])
        running = asyncio.create_task(election.run(lambda: Leader(world, pem, options["poll_seconds"]).run()))
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, running.cancel)
        with contextlib.suppress(asyncio.CancelledError):
            await running
        # The lease is free by now, but the Service still sends calls here for a moment.
        await asyncio.sleep(options["drain_seconds"])


def _probes() -> web.Application:
    """Ready means that the webhook answers, which needs neither the lease nor the gateway."""

    async def alive(_: web.Request) -> web.Response:
        return web.Response(text="ok")

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=prometheus_client.generate_latest(), content_type="text/plain")

    app = web.Application()
    app.add_routes([web.get("/healthz", alive), web.get("/readyz", alive), web.get("/metrics", metrics)])
    return app


async def _listen(
    stack: AsyncExitStack, app: web.Application, host: str, port: int, tls: ssl.SSLContext | None = None
) -> None:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=5)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    await web.TCPSite(runner, host, port, ssl_context=tls).start()


if __name__ == "__main__":
    main()
