"""Which sets of files may be a package, in Git and on a user's disk."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Mapping

from lanai_core import limits
from lanai_core.errors import LanaiError, Reason, raise_all
from lanai_core.files import SYMLINK, File

# What Git refuses because some file system reads it as `.git`.
_IGNORABLE = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_DOT_GIT = re.compile(r"(?:^|[/\\])(?:\.git|git~1)[. ]*(?:$|[/\\:])", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_REPORTED = 20


def path_fault(path: str) -> str:
    """Why a path may not be in a package; empty if it may."""
    segments = path.split("/")
    if path.startswith("/") or ".." in segments:
        return "leaves the package"
    if "" in segments or "." in segments:
        return "has an empty or `.` segment"
    if _DOT_GIT.search(path if path.isascii() else _IGNORABLE.sub("", path)):
        return "lies in `.git`, which is Git's own"
    if _CONTROL.search(path):
        return "holds a control character"
    if len(path.encode()) > limits.PATH_BYTES or len(segments) > limits.PATH_DEPTH:
        return f"is longer than {limits.PATH_BYTES} bytes or deeper than {limits.PATH_DEPTH} directories"
    if max(map(len, path.encode().split(b"/"))) > limits.NAME_BYTES:
        return f"has a segment of more than {limits.NAME_BYTES} bytes, which no disk can hold"
    return ""


def check_size(count: int, size: int) -> None:
    if count > limits.PACKAGE_FILES:
        raise LanaiError(Reason.LIMIT_EXCEEDED, f"the package has more than {limits.PACKAGE_FILES} files")
    if size > limits.PACKAGE_BYTES:
        most = limits.PACKAGE_BYTES // limits.MIB
        raise LanaiError(Reason.LIMIT_EXCEEDED, f"the package is larger than {most} MiB")


def check_kptfile_size(data: bytes, path: str) -> None:
    if len(data) > limits.KPTFILE_BYTES:
        message = f"a Kptfile is at most {limits.KPTFILE_BYTES // limits.MIB} MiB"
        raise LanaiError(
            Reason.LIMIT_EXCEEDED, message, file=path, hint="Move configs to files of their own."
        )


def check_files(files: Mapping[str, File], known: Collection[str] = ()) -> None:
    """Refuses a package past the limits, or with a bad path. Paths in `known` are in Git already."""
    check_size(len(files), sum(len(file.data) for file in files.values()))
    new = [path for path in files if path not in known]
    faults = {path: fault for path in new if (fault := path_fault(path) or _link_fault(path, files[path]))}
    if new and not faults:
        faults = _collisions(files, new)
    reported = list(faults.items())[:_REPORTED]
    raise_all([LanaiError(Reason.INVALID_PATH, f"the path {path!r} {fault}") for path, fault in reported])


def _link_fault(path: str, file: File) -> str:
    if file.mode == SYMLINK and path.rpartition("/")[2].lower() == ".gitmodules":
        return "may not be a symlink"
    return ""


def _collisions(files: Collection[str], new: list[str]) -> dict[str, str]:
    """New paths that would overwrite another on a disk that ignores case, or that run through a file."""
    fresh = set(new)
    seen: dict[str, str] = {}
    directories: dict[str, str] = {}
    faults = {}
    for path in [*(path for path in files if path not in fresh), *new]:
        folded = unicodedata.normalize("NFD", path).casefold()
        other = seen.get(folded) or directories.get(folded)
        parent = folded
        while (parent := parent.rpartition("/")[0]) and parent not in directories:
            other = other or seen.get(parent)
            directories[parent] = path
        seen[folded] = path
        if other and path in fresh:
            faults[path] = f"collides with {other!r}"
    return faults
