"""Finds a registry's credentials in a Docker config file. It is read each time, so that they can rotate."""

from __future__ import annotations

import base64
import subprocess

import msgspec

from lanai_core.errors import LanaiError, Reason
from lanai_images.access import RegistryAccess
from lanai_images.reference import DOCKER_HUB

_HUB_KEY = "https://index.docker.io/v1/"


class _Entry(msgspec.Struct):
    auth: str = ""
    username: str = ""
    password: str = ""


class _Config(msgspec.Struct, rename="camel"):
    auths: dict[str, _Entry] = {}
    creds_store: str = ""
    cred_helpers: dict[str, str] = {}


class _Helped(msgspec.Struct, rename="pascal"):
    username: str
    secret: str


def find(access: RegistryAccess, registry: str) -> tuple[str, str] | None:
    """The user and the password."""
    path = access.config_path
    if not access.docker_config and not path.exists():
        return None
    try:
        config = msgspec.json.decode(path.read_text("utf-8-sig"), type=_Config)
        for key, entry in config.auths.items():
            if _host(key) == registry and entry.auth:
                user, _, password = base64.b64decode(entry.auth).decode().partition(":")
                return user, password
            if _host(key) == registry and entry.username:
                return entry.username, entry.password
        helpers = {_host(key): name for key, name in config.cred_helpers.items()}
        helper = helpers.get(registry, config.creds_store)
        return _ask(helper, registry, access.timeout_seconds) if helper else None
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise LanaiError(
            Reason.FUNCTION_UNAVAILABLE, f"cannot read the registry credentials of {path}: {error}"
        ) from None


def _host(key: str) -> str:
    host = key.rpartition("://")[2].partition("/")[0].lower()
    return DOCKER_HUB if host == "index.docker.io" else host


def _ask(helper: str, registry: str, seconds: float) -> tuple[str, str] | None:
    server = _HUB_KEY if registry == DOCKER_HUB else registry
    command = [f"docker-credential-{helper}", "get"]
    done = subprocess.run(command, input=server.encode(), capture_output=True, timeout=seconds)
    # Helpers fail when they hold nothing for a registry.
    if done.returncode:
        return None
    found = msgspec.json.decode(done.stdout, type=_Helped)
    return found.username, found.secret
