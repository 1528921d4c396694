"""How registries are reached."""

from __future__ import annotations

import os
from pathlib import Path

import msgspec


class RegistryAccess(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    # Credentials, in Docker's config.json format. Empty means Docker's own file.
    docker_config: str = ""
    # Certificates to trust beside the usual ones.
    ca_file: str = ""
    # The registries, as host:port, that are reached without TLS.
    plain_http: tuple[str, ...] = ()
    # How long what a registry said is believed, and so how soon a moved tag is noticed.
    refresh_seconds: float = 30
    timeout_seconds: float = 10

    @property
    def config_path(self) -> Path:
        usual = Path(os.environ.get("DOCKER_CONFIG") or "~/.docker", "config.json")
        return Path(self.docker_config or usual).expanduser()
