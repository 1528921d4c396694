"""How clients find a server that the same user runs on this machine.

A server keeps a locked file in the user's state directory, so one that has died is never found, and its
token never goes to whoever has its port now. Every `lanai` command imports this: keep it light.
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import time
from collections.abc import Iterator
from typing import NamedTuple

DEFAULT_PORT = 7650


class LocalServer(NamedTuple):
    address: str
    # Empty unless the server made it.
    token: str
    # The certificate to trust; empty without TLS.
    ca_file: str


def user_directory(variable: str, default: str) -> str:
    """Lanai's place under an XDG base directory."""
    return os.path.join(os.environ.get(variable) or os.path.expanduser(default), "lanai")


def _directory() -> str:
    return os.path.join(user_directory("XDG_STATE_HOME", "~/.local/state"), "servers")


def find(address: str = "") -> LocalServer | None:
    """The running server at this address or, with none given, the one that has run longest."""
    wanted = _same_host(address)
    return next((found for found in _running() if wanted in ("", _same_host(found.address))), None)


def _same_host(address: str) -> str:
    return address.replace("localhost:", "127.0.0.1:")


def _running() -> Iterator[LocalServer]:
    try:
        names = sorted(os.listdir(_directory()))
    except OSError:
        return
    for name in names:
        path = os.path.join(_directory(), name)
        with contextlib.suppress(OSError, ValueError, KeyError), open(path, "rb") as file:
            stored = json.load(file)
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                yield LocalServer(*(stored[field] for field in LocalServer._fields))
            else:
                os.unlink(path)


@contextlib.contextmanager
def announce(server: LocalServer) -> Iterator[None]:
    os.makedirs(_directory(), mode=0o700, exist_ok=True)
    path = os.path.join(_directory(), f"{time.time_ns()}-{os.getpid()}.json")
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        # Locked before it holds JSON, so that no reader takes it for a dead server's.
        fcntl.flock(file, fcntl.LOCK_EX)
        json.dump(server._asdict(), file)
        file.flush()
        try:
            yield
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path)
