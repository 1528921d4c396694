"""Decides where a client connects, how, and with which token."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from lanai_core.errors import Reason
from lanai_sdk.errors import InvalidArgumentError, UnavailableError
from lanai_settings import local

_ADDRESS = re.compile(r"(?:(https?)://)?(\[[0-9a-fA-F:.]+\]|[A-Za-z0-9_.-]+)(?::([0-9]{1,5}))?/?")
_LOOPBACK = re.compile(r"localhost|\[::1\]|127(?:\.(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])){3}")


class Endpoint(NamedTuple):
    address: str
    token: str
    tls: bool
    # PEM; the usual public roots when None.
    ca: bytes | None
    loopback: bool
    # The user allows a token in clear text.
    plaintext: bool

    def with_token(self, token: str) -> Endpoint:
        token = token.strip()
        if not (token.isascii() and token.isprintable()):
            message = "the token holds characters that no token has"
            raise InvalidArgumentError(Reason.INVALID_SETTINGS, message)
        if token and not (self.tls or self.loopback or self.plaintext):
            message = f"the token would reach {self.address.rpartition(':')[0]} in clear text"
            hint = "Use https://, or allow it with --plaintext or LANAI_PLAINTEXT=1."
            raise InvalidArgumentError(Reason.INVALID_SETTINGS, message, hint=hint)
        return self._replace(token=token)


def resolve(
    server: str | None, token: str | None, ca_file: str | os.PathLike[str] | None, plaintext: bool | None
) -> Endpoint:
    """Arguments win over the environment, and that over the server that runs on this machine."""
    server = server or os.environ.get("LANAI_SERVER")
    token = os.environ.get("LANAI_TOKEN") or None if token is None else token
    ca_file = ca_file or os.environ.get("LANAI_CA_FILE")
    if plaintext is None:
        plaintext = os.environ.get("LANAI_PLAINTEXT", "").lower() in ("1", "true")

    if server:
        scheme, host, port = _split(server)
        # A local server's token is for that server's address alone.
        own = local.find(f"{host}:{port}")
    elif own := local.find():
        scheme = ""
    else:
        hint = "Start one with `lanai serve`, or name one with LANAI_SERVER=host:port."
        raise UnavailableError(Reason.SERVICE_UNAVAILABLE, "no server runs on this machine", hint=hint)
    if own:
        # Not `localhost`: somebody else may have the same port on ::1.
        _, host, port = _split(own.address)
        token = own.token if token is None else token
        ca_file = ca_file or own.ca_file

    loopback = _LOOPBACK.fullmatch(host) is not None
    tls = scheme == "https" if scheme else not plaintext and (bool(ca_file) or not loopback)
    ca = _read(ca_file) if tls and ca_file else None
    return Endpoint(f"{host}:{port}", "", tls, ca, loopback, plaintext).with_token(token or "")


def _split(server: str) -> tuple[str, str, int]:
    found = _ADDRESS.fullmatch(server.strip())
    if not found or not 0 < (port := int(found[3] or (80 if found[1] == "http" else 443))) < 65536:
        message = "the server's address is not host:port, http://host:port or https://host:port"
        raise InvalidArgumentError(Reason.INVALID_SETTINGS, message)
    return found[1] or "", found[2].lower(), port


def _read(ca_file: str | os.PathLike[str]) -> bytes:
    with open(ca_file, "rb") as stream:
        pem = stream.read()
    if b"-----BEGIN CERTIFICATE-----" not in pem:
        raise InvalidArgumentError(
            Reason.INVALID_SETTINGS, "holds no PEM certificate", file=os.fspath(ca_file)
        )
    return pem
