"""A package's files on a local disk. Symlinks are stored as links, and never followed."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Mapping
from pathlib import Path

from lanai_core import paths
from lanai_core.errors import LanaiError, Reason
from lanai_core.files import EXECUTABLE, REGULAR, SUBMODULE, SYMLINK, File, Files, changes


def read(directory: str | os.PathLike[str], uncounted: str = "") -> Files:
    """Every file below the directory but `.git`. Stops as soon as the package is past the limits.

    `uncounted` is the path of a file that is not the package's own.
    """
    found: dict[str, str] = {}
    count = size = 0
    pending = [("", os.fspath(directory))]
    while pending:
        prefix, folder = pending.pop()
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name == ".git":
                    continue
                path = prefix + entry.name
                _check(path)
                if entry.is_dir(follow_symlinks=False):
                    pending.append((f"{path}/", entry.path))
                    continue
                found[path] = entry.path
                if path != uncounted:
                    count, size = count + 1, size + entry.stat(follow_symlinks=False).st_size
                    paths.check_size(count, size)
    return {path: read_file(found[path]) for path in sorted(found)}


def read_file(path: str | os.PathLike[str]) -> File:
    status = os.lstat(path)
    if stat.S_ISLNK(status.st_mode):
        return File(os.fsencode(os.readlink(path)), SYMLINK)
    if not stat.S_ISREG(status.st_mode):
        raise LanaiError(Reason.INVALID_PATH, "is neither a file nor a symlink", file=os.fspath(path))
    paths.check_size(1, status.st_size)
    return File(Path(path).read_bytes(), EXECUTABLE if status.st_mode & stat.S_IXUSR else REGULAR)


def write(
    directory: str | os.PathLike[str], files: Mapping[str, File], previous: Mapping[str, File] | None = None
) -> list[str]:
    """Turns a directory that holds `previous` into one that holds `files`, touching only what differs.

    Returns the paths that it left out: submodules, and symlinks that would lead out of the directory.
    """
    root = Path(directory)
    put, deleted = changes(previous or {}, files)
    for path in (*put, *deleted):
        _check(path)
    left_out = sorted(path for path, file in put.items() if not _fits(path, file))
    root.mkdir(parents=True, exist_ok=True)
    for path in deleted:
        _place(root, path).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            for parent in Path(path).parents[:-1]:
                (root / parent).rmdir()
    # A reply's files come in no fixed order, and the outcome must not depend on it.
    for path, file in sorted(put.items()):
        if _fits(path, file):
            _put(_place(root, path), file, known=path in (previous or ()))
    return left_out


def _check(path: str) -> None:
    readable = os.fsencode(path).decode(errors="replace")
    if fault := "is not UTF-8" if readable != path else paths.path_fault(path):
        raise LanaiError(Reason.INVALID_PATH, f"the path {readable!r} {fault}")


def _fits(path: str, file: File) -> bool:
    if file.mode != SYMLINK:
        return file.mode != SUBMODULE
    target = file.data.decode(errors="replace")
    steps = [step for step in target.split("/") if step not in ("", ".")]
    ups = next((index for index, step in enumerate(steps) if step != ".."), len(steps))
    # A later `..` is refused too: it could climb out of wherever another link leads.
    rest = "/".join(steps[ups:])
    inside = ups <= path.count("/") and not (rest and paths.path_fault(rest))
    return bool(target) and not target.startswith("/") and inside


def _place(root: Path, path: str) -> Path:
    """Where a path lies, once no directory on the way has proved to be a symlink."""
    for parent in Path(path).parents[:-1]:
        if (root / parent).is_symlink():
            raise LanaiError(
                Reason.INVALID_PATH, f"the path {path!r} runs through the symlink {str(parent)!r}"
            )
    return root / path


def _put(place: Path, file: File, known: bool) -> None:
    # Also catches two names that differ only in case, on a disk that ignores it.
    if not known and os.path.lexists(place):
        raise LanaiError(Reason.INVALID_PATH, "is in the way, and would be overwritten", file=str(place))
    place.parent.mkdir(parents=True, exist_ok=True)
    # Renamed into place, so that a full disk or an interrupt leaves the old file whole.
    fresh = place.with_name(f".lanai-{os.urandom(6).hex()}")
    try:
        if file.mode == SYMLINK:
            os.symlink(file.data, fresh)
        else:
            executable = file.mode == EXECUTABLE
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with open(os.open(fresh, flags, 0o777 if executable else 0o666), "wb") as stream:
                if known and place.is_file() and not place.is_symlink():
                    _keep_permissions(stream.fileno(), place.stat().st_mode, executable)
                stream.write(file.data)
        fresh.replace(place)
    finally:
        fresh.unlink(missing_ok=True)


def _keep_permissions(descriptor: int, mode: int, executable: bool) -> None:
    if executable != bool(mode & stat.S_IXUSR):
        mode = mode | (mode & 0o444) >> 2 if executable else mode & ~0o111
    os.fchmod(descriptor, stat.S_IMODE(mode))
