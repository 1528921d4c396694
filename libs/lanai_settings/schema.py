"""Every setting, with its default. docs/server.md says what each means."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from lanai_settings.local import DEFAULT_PORT, user_directory


class Range(NamedTuple):
    least: float
    most: float


Port = Annotated[int, Range(0, 65535)]


@dataclass(frozen=True)
class Tls:
    cert_file: Path | None = None
    key_file: Path | None = None
    ca_file: Path | None = None
    ended_by_proxy: bool = False


@dataclass(frozen=True)
class Issuer:
    issuer: str
    audience: str
    jwks_url: str = ""
    ca_file: Path | None = None
    token_file: Path | None = None
    user_claim: str = "sub"
    groups_claim: str = "groups"
    prefix: str = ""


@dataclass(frozen=True)
class Log:
    level: Literal["debug", "info", "warning", "error"] = "info"
    format: Literal["auto", "json", "text"] = "auto"


@dataclass(frozen=True)
class Metrics:
    host: str = "127.0.0.1"
    port: Port = 0


@dataclass(frozen=True)
class Traces:
    endpoint: str = ""
    sample_ratio: Annotated[float, Range(0, 1)] = 1.0


@dataclass(frozen=True)
class Services:
    """Where services that run in separate processes find each other."""

    # A unix socket for each, in place of the addresses below.
    directory: Path | None = None
    listen: str = ""
    token: str = field(default="", repr=False)
    engine: str = ""
    validation: str = ""
    lifecycle: str = ""
    draft: str = ""
    task: str = ""
    evaluator: str = ""
    runner: str = ""
    git: str = ""
    patience_seconds: Annotated[float, Range(0, 3600)] = 30.0


@dataclass(frozen=True)
class Shards:
    """Several Git adapters."""

    # With `{index}` in it.
    address: str = ""
    # Only the adapters are told these.
    index: Annotated[int, Range(0, 255)] = 0
    count: Annotated[int, Range(1, 256)] = 1


@dataclass(frozen=True)
class Settings:
    data_dir: Path = field(default_factory=lambda: Path(user_directory("XDG_DATA_HOME", "~/.local/share")))
    host: str = "127.0.0.1"
    port: Port = DEFAULT_PORT
    split: bool = False
    redis_url: str = field(default="", repr=False)
    installation: str = ""
    token: str = field(default="", repr=False)
    controller_token: str = field(default="", repr=False)
    sync_seconds: Annotated[float, Range(0.1, 31 * 24 * 3600)] = 60.0
    shutdown_seconds: Annotated[float, Range(0, 3600)] = 20.0
    workers: Annotated[int, Range(0, 256)] = 0
    kptfile_render_status: bool = True
    envoy: Path | None = None
    cors_origins: tuple[str, ...] = ()
    tls: Tls = Tls()
    oidc: tuple[Issuer, ...] = ()
    log: Log = Log()
    metrics: Metrics = Metrics()
    traces: Traces = Traces()
    services: Services = Services()
    shards: Shards = Shards()
    registry_namespace: str = ""
    # The function runtimes check this section themselves.
    functions: Mapping[str, Any] = field(default_factory=dict)

    def address_of(self, service: str) -> str:
        """As gRPC spells it; empty if it is not set."""
        if self.services.directory:
            return "unix:" + os.path.join(self.services.directory, f"{service}.sock")
        address: str = getattr(self.services, service)
        return address
