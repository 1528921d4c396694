"""Rules about settings that their types do not state."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from lanai_settings.schema import Settings, Shards

CONTROLLER_TOKEN_CHARACTERS = 32

_TOKEN = re.compile(r"[!-~]*")
_ORIGIN = re.compile(r"https?://[^/\s*]+")
_HOST_PORT = re.compile(r"(\[[0-9A-Fa-f:]+\]|[A-Za-z0-9._-]+):[0-9]{1,5}")


def is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_address(host) and ipaddress.ip_address(host).is_loopback)


def is_trusted_url(url: str) -> bool:
    """Nobody on the network can change what it answers."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    host = parts.hostname or ""
    return (parts.scheme == "https" and bool(host)) or (parts.scheme == "http" and is_loopback(host))


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def faults(settings: Settings) -> Iterator[tuple[str, str]]:
    """Each setting at fault, and what is wrong with it."""
    yield from _listener_faults(settings)
    yield from _issuer_faults(settings)
    yield from _shard_faults(settings.shards)
    if settings.shards.count > 1 and not settings.registry_namespace:
        yield "shards.count", "above 1 needs registry_namespace, where the adapters share their registrations"
    for key, token in (("token", settings.token), ("services.token", settings.services.token)):
        if not _TOKEN.fullmatch(token):
            yield key, "may hold only visible ASCII characters, and no spaces"
    if own := settings.controller_token:
        if len(own) < CONTROLLER_TOKEN_CHARACTERS or not _TOKEN.fullmatch(own):
            yield (
                "controller_token",
                f"must be at least {CONTROLLER_TOKEN_CHARACTERS} visible ASCII characters",
            )
        elif own in (settings.token, settings.services.token):
            yield "controller_token", "must differ from the other tokens"
    if settings.redis_url and not settings.redis_url.startswith(("redis://", "rediss://", "unix://")):
        yield "redis_url", "must start with redis://, rediss:// or unix://"
    if settings.traces.endpoint and not _ORIGIN.fullmatch(settings.traces.endpoint.rstrip("/")):
        yield "traces.endpoint", "must be an OTLP/gRPC address such as http://localhost:4317"
    for name, address in vars(settings.services).items():
        if (
            name not in ("directory", "token", "patience_seconds")
            and address
            and not _HOST_PORT.fullmatch(address)
        ):
            yield f"services.{name}", f"must be HOST:PORT, not {address!r}"


def _shard_faults(shards: Shards) -> Iterator[tuple[str, str]]:
    first = shards.address.replace("{index}", "0")
    if (shards.address or shards.count > 1) and (first == shards.address or not _HOST_PORT.fullmatch(first)):
        yield "shards.address", f"must be HOST:PORT with {{index}} in it, not {shards.address!r}"
    if shards.index >= shards.count:
        yield "shards.index", f"is {shards.index}, and must be below shards.count, which is {shards.count}"


def _listener_faults(settings: Settings) -> Iterator[tuple[str, str]]:
    tls = settings.tls
    if settings.host != "localhost" and not _is_address(settings.host):
        yield "host", f"must be an IP address, not {settings.host!r}"
    elif not (is_loopback(settings.host) or tls.cert_file or tls.ended_by_proxy):
        remedy = "set tls.cert_file and tls.key_file, or tls.ended_by_proxy if a proxy in front ends TLS"
        yield "host", f"is beyond loopback, where tokens would travel in clear text: {remedy}"
    if tls.cert_file and not tls.key_file:
        yield "tls.cert_file", "needs tls.key_file too"
    if tls.key_file and not tls.cert_file:
        yield "tls.key_file", "needs tls.cert_file too"
    for index, origin in enumerate(settings.cors_origins):
        if not _ORIGIN.fullmatch(origin):
            yield f"cors_origins[{index}]", f"must be an origin such as https://ui.example, not {origin!r}"


def _issuer_faults(settings: Settings) -> Iterator[tuple[str, str]]:
    for index, issuer in enumerate(settings.oidc):
        source = "jwks_url" if issuer.jwks_url else "issuer"
        if not is_trusted_url(getattr(issuer, source)):
            yield f"oidc[{index}].{source}", "must be an https:// address"
        for earlier in settings.oidc[:index]:
            if earlier.issuer == issuer.issuer:
                yield f"oidc[{index}].issuer", "is listed twice"
            elif issuer.prefix.startswith(earlier.prefix) or earlier.prefix.startswith(issuer.prefix):
                why = "with several issuers, none may begin another, or one could speak for the other's users"
                yield f"oidc[{index}].prefix", f"overlaps that of {earlier.issuer}: {why}"
