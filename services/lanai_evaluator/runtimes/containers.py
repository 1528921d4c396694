"""Runs function images on this machine with docker or podman, with no network and no privileges."""

from __future__ import annotations

import asyncio
import contextlib
import os
import re
import secrets
import shutil
import tempfile
import time
from collections.abc import Coroutine
from dataclasses import replace
from typing import Any

from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_exec import process
from lanai_functions.runtime import Output
from lanai_images.access import RegistryAccess
from lanai_images.reference import Reference

_ASK_SECONDS = 15
_PULL_SECONDS = 600
_PROBE_AGAIN_SECONDS = 10
# The engine's own failure, as against the function's.
_ENGINE_FAILED = 125
_PROXIES = ("http_proxy", "https_proxy", "ftp_proxy", "all_proxy")
_SANDBOX = (
    *("--rm", "--interactive", "--pull=never", "--log-driver=none", "--stop-timeout=0"),
    *("--network=none", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--user=65534:65534"),
    *("--read-only", "--tmpfs=/tmp:mode=1777,size=512m"),
    *(f"--memory={limits.FUNCTION_MEMORY_BYTES}", "--pids-limit=1024"),
    # Both engines hand on the host's proxy settings, passwords included.
    *(f"--env={name}=" for proxy in _PROXIES for name in (proxy, proxy.upper())),
)
# To podman, `oci:5000/x` is a directory of the host, and not a registry.
_TRANSPORTS = re.compile(r"atomic|containers-storage|dir|(docker|oci)(-archive|-daemon)?|ostree|sif|tarball")


class Containers:
    def __init__(self) -> None:
        # Why the last search found no engine.
        self.absence = ""
        self._found: dict[str, tuple[str | None, float]] = {}
        self._probing = asyncio.Lock()
        self._turns = asyncio.Semaphore(process.AT_ONCE)
        self._present: set[tuple[str, Reference]] = set()
        self._pulls: dict[tuple[str, Reference], asyncio.Task[LanaiError | None]] = {}
        self._tasks: set[asyncio.Task[Any]] = set()

    async def engine(self, wanted: str) -> str | None:
        """The first engine that answers. A client alone does not count."""
        async with self._probing:
            engine, again = self._found.get(wanted, (None, 0))
            if engine is None and time.monotonic() >= again:
                engine = await self._probe(("docker", "podman") if wanted == "auto" else (wanted,))
                self._found[wanted] = engine, time.monotonic() + _PROBE_AGAIN_SECONDS
            return engine

    async def _probe(self, names: tuple[str, ...]) -> str | None:
        reasons = []
        for name in names:
            with contextlib.suppress(LanaiError):
                if (await _ask(name, "version")).code == 0:
                    return name
            installed = shutil.which(name)
            reasons.append(f"{name}'s engine does not answer" if installed else f"{name} is not installed")
        self.absence = " and ".join(reasons)
        return None

    async def run(self, engine: str, access: RegistryAccess, reference: Reference, stdin: bytes) -> Output:
        if _TRANSPORTS.fullmatch(reference.registry.partition(":")[0]):
            raise LanaiError(Reason.INVALID_IMAGE, f"{reference} names a transport, not a registry")
        # podman refuses a tag beside a digest.
        image = replace(reference, tag="") if reference.digest else reference
        known = (engine, image) in self._present
        await self._have(engine, access, image)
        name = f"lanai-fn-{secrets.token_hex(8)}"
        # podman can end a container even if Lanai is killed first.
        backstop = [f"--timeout={2 * limits.FUNCTION_SECONDS}"] if engine == "podman" else []
        async with self._turns:
            try:
                command = [engine, "run", f"--name={name}", *_SANDBOX, *backstop, str(image)]
                ran = await process.run(command, stdin, name=str(reference))
            except BaseException:
                # Killing the client leaves its container running.
                self._spawn(_remove(engine, name))
                raise
        if ran.code == _ENGINE_FAILED and not ran.stdout:
            self._present.discard((engine, image))
            if known:
                # The image may have been pruned since.
                return await self.run(engine, access, reference, stdin)
            raise LanaiError(Reason.FUNCTION_UNAVAILABLE, f"{engine} cannot run {reference}: {_said(ran)}")
        return Output(ran.stdout, ran.stderr, ran.code)

    async def _have(self, engine: str, access: RegistryAccess, image: Reference) -> None:
        key = engine, image
        if key in self._present:
            return
        if key not in self._pulls:
            self._pulls[key] = self._spawn(_pull(engine, access, image))
            self._pulls[key].add_done_callback(lambda _: self._pulls.pop(key))
        if failure := await asyncio.shield(self._pulls[key]):
            raise replace(failure)
        self._present.add(key)

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def close(self) -> None:
        for pull in self._pulls.values():
            pull.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


async def _pull(engine: str, access: RegistryAccess, image: Reference) -> LanaiError | None:
    """As with kpt, an image that the engine has is not pulled again, so one built here is used."""
    try:
        if (await _ask(engine, "image", "inspect", "--format={{.Id}}", str(image))).code == 0:
            return None
        with tempfile.TemporaryDirectory() as certificates:
            flags = _podman_flags(access, image, certificates) if engine == "podman" else []
            ran = await _ask(engine, "pull", "--quiet", *flags, str(image), seconds=_PULL_SECONDS)
    except LanaiError as error:
        return error
    if ran.code == 0:
        return None
    hint = f"Check the name and `{engine} login {image.registry}`, or map the image to a cached binary."
    return LanaiError(Reason.FUNCTION_UNAVAILABLE, f"{engine} cannot pull {image}: {_said(ran)}", hint=hint)


def _podman_flags(access: RegistryAccess, image: Reference, certificates: str) -> list[str]:
    """docker has no such flags: its daemon holds these settings."""
    flags = [f"--authfile={access.config_path}"] if access.docker_config else []
    if access.ca_file:
        os.symlink(os.path.abspath(os.path.expanduser(access.ca_file)), os.path.join(certificates, "ca.crt"))
        flags.append(f"--cert-dir={certificates}")
    if image.registry in access.plain_http:
        flags.append("--tls-verify=false")
    return flags


async def _remove(engine: str, name: str) -> None:
    with contextlib.suppress(LanaiError):
        await _ask(engine, "rm", "--force", "--volumes", name)


async def _ask(engine: str, *arguments: str, seconds: float = _ASK_SECONDS) -> process.Exit:
    return await process.run([engine, *arguments], name=f"{engine} {arguments[0]}", seconds=seconds)


def _said(ran: process.Exit) -> str:
    lines = ran.stderr.decode(errors="replace").splitlines()
    return next((line for line in reversed(lines) if line and "--help" not in line), "it gave no reason")
