"""Tells when two Git addresses mean one repository, or one host."""

from __future__ import annotations

import functools
import os.path
import re
import zlib
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from lanai_core.errors import LanaiError, Reason

_PORTS = {"http": 80, "https": 443, "ssh": 22}
_SCP = re.compile(r"(?P<login>(?:[^@/:]+@)?[^@/:]+):(?P<path>(?!//|:).+)")


class Remote(NamedTuple):
    # `http`, `https`, `ssh` or `file`.
    scheme: str
    # With its port; empty for a local path.
    host: str
    path: str

    @property
    def origin(self) -> str:
        """Where credentials may go."""
        return f"{self.scheme}://{self.host}"

    @property
    def key(self) -> str:
        """Equal for the spellings of one address, with or without `.git`."""
        return self.origin + self.path.removesuffix(".git").rstrip("/")


@functools.lru_cache(maxsize=4096)
def parse(url: str) -> Remote:
    if not url.isprintable():
        raise _invalid("a Git address may not hold control characters")
    if url.startswith("/"):
        return Remote("file", "", os.path.normpath(url))
    scp = _SCP.fullmatch(url)
    try:
        parts = urlsplit(f"ssh://{scp['login']}/{scp['path'].lstrip('/')}" if scp else url)
        port = parts.port
    except ValueError:
        raise _invalid("the Git address has a malformed host or port") from None
    if parts.password is not None or (parts.username and parts.scheme != "ssh"):
        raise _invalid("a Git address may not hold credentials", "Give the user and password as credentials.")
    if parts.scheme == "file" and parts.path.startswith("/"):
        return Remote("file", "", os.path.normpath(unquote(parts.path)))
    if parts.scheme not in _PORTS or not parts.hostname or parts.netloc.startswith("-") or parts.query:
        raise _invalid(f"{url!r} is not an HTTP(S) or SSH address, or an absolute path")
    return Remote(parts.scheme, f"{parts.hostname}:{port or _PORTS[parts.scheme]}", parts.path.rstrip("/"))


def key(url: str) -> str:
    """Like `parse(url).key`, for addresses found in packages, which may be anything."""
    try:
        return parse(url).key
    except LanaiError:
        return url


def shard(url: str, count: int) -> int:
    """Which of that many Git adapters owns the remote."""
    return zlib.crc32(key(url).encode()) % count


def _invalid(message: str, hint: str = "") -> LanaiError:
    return LanaiError(Reason.INVALID_REQUEST, message, hint=hint)
