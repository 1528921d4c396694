"""The data directory, and the registry in it."""

from __future__ import annotations

import asyncio
import contextlib
import os
import tempfile
from pathlib import Path
from urllib.parse import quote, unquote

from lanai_core.errors import LanaiError, Reason
from lanai_registry import Registry

FORMAT = "1"
_SUFFIX = ".json"


def open_data_directory(path: Path) -> None:
    """Makes the directory if need be, and refuses one of a format that this release does not know."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    marker = path / "format"
    if not marker.exists():
        write_private(marker, f"{FORMAT}\n".encode())
    if (found := marker.read_text().strip()) != FORMAT:
        message = f"the data directory {path} has format {found!r}, and this release reads format {FORMAT}"
        raise LanaiError(
            Reason.UNSUPPORTED_FORMAT, message, hint="Run the release that wrote it, or a later one."
        )


def write_private(path: Path, data: bytes) -> None:
    """Replaces a file whole and durably. Only its owner can read it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, suffix=".tmp")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, path)
    except OSError:
        os.unlink(temporary)
        raise
    _sync_directory(path.parent)


def _sync_directory(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class DirectoryRegistry(Registry):
    """A file for each document, under `<data directory>/registry/<kind>`."""

    def __init__(self, data_directory: Path) -> None:
        self._root = data_directory / "registry"

    async def load(self, kind: str) -> dict[str, bytes]:
        def read() -> dict[str, bytes]:
            documents = {}
            for path in (self._root / kind).glob(f"*{_SUFFIX}"):
                # It may have been deleted since it was listed.
                with contextlib.suppress(FileNotFoundError):
                    documents[unquote(path.stem)] = path.read_bytes()
            return documents

        return await asyncio.to_thread(read)

    async def add(self, kind: str, name: str, document: bytes) -> bytes:
        # One process at a time uses the directory, and its writers take turns by name.
        if (path := self._path(kind, name)).exists():
            return path.read_bytes()
        await self.put(kind, name, document)
        return document

    async def put(self, kind: str, name: str, document: bytes) -> None:
        try:
            await asyncio.to_thread(write_private, self._path(kind, name), document)
        except OSError as error:
            raise LanaiError(
                Reason.STORAGE_FULL, f"cannot write to the data directory: {error.strerror}"
            ) from error

    async def delete(self, kind: str, name: str) -> None:
        path = self._path(kind, name)
        if path.exists():
            path.unlink()
            await asyncio.to_thread(_sync_directory, path.parent)

    def _path(self, kind: str, name: str) -> Path:
        return self._root / kind / (quote(name, safe="") + _SUFFIX)
