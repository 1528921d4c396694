"""What a server takes for itself on its machine: the data directory, a port, a directory for sockets."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from lanai_core.errors import LanaiError, Reason
from lanai_registry.directory import open_data_directory, write_private

# A socket's path holds 104 bytes on macOS and 108 on Linux, and we add up to 35.
_PARENT_BYTES = 60
_PREFIX = "lanai-run-"
# Long enough for the children of a killed server to have gone.
_LOCK_SECONDS = 0.6


@contextlib.contextmanager
def data_directory(path: Path) -> Iterator[int]:
    """Locks it, for as long as any process has the descriptor."""
    try:
        open_data_directory(path)
        lock = os.open(path / "lock", os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        message = f"cannot use {path} as the data directory: {error.strerror}"
        raise LanaiError(Reason.INVALID_SETTINGS, message, hint="Choose another with --data-dir.") from None
    try:
        deadline = time.monotonic() + _LOCK_SECONDS
        while not _try_lock(lock):
            if time.monotonic() > deadline:
                owner = os.pread(lock, 20, 0).decode()
                message = f"another Lanai server (process {owner}) is using the data directory {path}"
                hint = "Stop it, or choose another with --data-dir."
                raise LanaiError(Reason.INVALID_SETTINGS, message, hint=hint)
            time.sleep(0.02)
        os.ftruncate(lock, 0)
        os.pwrite(lock, str(os.getpid()).encode(), 0)
        yield lock
    finally:
        os.close(lock)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def remembered(file: Path, make: Callable[[], str]) -> str:
    """A value that is made once for a data directory."""
    if not (file.exists() and file.read_text().strip()):
        write_private(file, f"{make()}\n".encode())
    return file.read_text().strip()


@contextlib.contextmanager
def port(host: str, wanted: int) -> Iterator[int]:
    """Finds that the port is free, or for 0 finds a free one."""
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            reserved.bind((host, wanted))
        except OSError as error:
            message = f"cannot listen on {host} port {wanted}: {error.strerror}"
            raise LanaiError(Reason.INVALID_SETTINGS, message, hint="Choose another with --port.") from None
        number: int = reserved.getsockname()[1]
        # Only Linux lets Envoy listen on a port that we hold, which keeps it from being handed out again.
        if sys.platform != "linux":
            reserved.close()
        yield number


@contextlib.contextmanager
def socket_directory() -> Iterator[Path]:
    """Only this user can enter it. Those that killed servers left behind are removed."""
    parents = (os.environ.get("XDG_RUNTIME_DIR", ""), tempfile.gettempdir(), "/tmp")
    parent = next(found for found in parents if _suits_sockets(found))
    for stale in Path(parent).glob(f"{_PREFIX}*/envoy.json"):
        with contextlib.suppress(OSError), _locked(stale.parent):
            shutil.rmtree(stale.parent)
    # The lock also keeps systemd-tmpfiles away.
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent) as made, _locked(Path(made)):
        yield Path(made)


def _suits_sockets(path: str) -> bool:
    # The path goes into URLs unescaped.
    plain = all(character.isascii() and (character.isalnum() or character in "/._-") for character in path)
    return plain and path.startswith("/") and len(path) <= _PARENT_BYTES and os.access(path, os.W_OK)


@contextlib.contextmanager
def _locked(directory: Path) -> Iterator[None]:
    descriptor = os.open(directory, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        if os.fstat(descriptor).st_uid != os.getuid():
            raise PermissionError(directory)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
