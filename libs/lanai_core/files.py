"""A package's files in memory, and their form on the wire."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from google.protobuf.internal.containers import MessageMap

    from lanai.engine.v1 import files_pb2

REGULAR = 0o100644
EXECUTABLE = 0o100755
SYMLINK = 0o120000
SUBMODULE = 0o160000

# FileMode's numbers, spelled out so that workers and `lanai fn` need not load protobuf.
WIRE_MODES: dict[int, Any] = {REGULAR: 0, EXECUTABLE: 1, SYMLINK: 2, SUBMODULE: 3}
_FROM_WIRE = {wire: mode for mode, wire in WIRE_MODES.items()}


class File(NamedTuple):
    """Bytes and a Git mode. A symlink's data is its target; a submodule's, its commit id in hex."""

    data: bytes
    mode: int = REGULAR


# Keys are paths relative to the package, with forward slashes.
Files = dict[str, File]


def from_wire(files: Mapping[str, files_pb2.File]) -> Files:
    return {path: File(file.data, _FROM_WIRE.get(file.mode, REGULAR)) for path, file in files.items()}


def to_wire(files: Mapping[str, File], into: MessageMap[str, files_pb2.File]) -> None:
    for path, (data, mode) in files.items():
        file = into[path]
        file.data = data
        file.mode = WIRE_MODES[mode]


def changes(old: Mapping[str, File], new: Mapping[str, File]) -> tuple[Files, list[str]]:
    """The files to put and the paths to delete that turn `old` into `new`."""
    put = {path: file for path, file in new.items() if old.get(path) != file}
    return put, [path for path in old if path not in new]


def overlay(base: Mapping[str, File], put: Mapping[str, File], deleted: Iterable[str]) -> Files:
    """The reverse of `changes`."""
    gone = set(deleted)
    return {path: file for path, file in base.items() if path not in gone} | dict(put)
