"""A package's files, from and to a Git tree."""

from __future__ import annotations

import re
import stat
from collections.abc import AsyncIterator
from functools import partial

from lanai.cache.v1.cache_pb2 import Content
from lanai_core import files, limits, load, paths
from lanai_core.errors import LanaiError, Reason
from lanai_git.pacing import breathe, crunch
from lanai_git.storage import trees
from lanai_git.storage.objects import BLOB, TREE, Objects, pack
from lanai_git.storage.trees import DIRECTORY, Entry

_ID = re.compile("[0-9a-f]{40}")


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def has_tree(objects: Objects, id: str) -> bool:
    return is_id(id) and (objects.header(id) or (0, 0))[0] == TREE


def missing_tree(id: str) -> LanaiError:
    message = f"the tree {id!r} is not in the repository"
    return LanaiError(Reason.TREE_NOT_FOUND, message, hint="Its history may have been rewritten.")


async def walk(objects: Objects, tree: str) -> AsyncIterator[tuple[str, Entry]]:
    """Every file under a tree, within the limits of a package."""
    todo = [(b"", tree)]
    count = directories = 0
    while todo:
        await breathe()
        prefix, id = todo.pop()
        directories += 1
        if prefix.count(b"/") >= limits.PATH_DEPTH:
            raise LanaiError(
                Reason.LIMIT_EXCEEDED, f"the package is deeper than {limits.PATH_DEPTH} directories"
            )
        for name, entry in trees.entries(objects.get(id)).items():
            if entry.mode == DIRECTORY:
                todo.append((b"%s%s/" % (prefix, name), entry.id))
            else:
                count += 1
                yield _text(prefix + name), entry
        paths.check_size(max(count, directories // limits.PATH_DEPTH), 0)


async def read(objects: Objects, tree: str) -> Content:
    found = await _measured(objects, tree)
    content = Content()
    for path, (mode, id) in found.items():
        await breathe()
        if stat.S_ISREG(mode):
            mode = files.EXECUTABLE if mode & stat.S_IXUSR else files.REGULAR
        data = id.encode() if mode == files.SUBMODULE else objects.get(id)
        files.to_wire({path: files.File(data, mode)}, content.put)
    return content


async def write(objects: Objects, content: Content) -> str:
    """Returns the tree of a content. Files that it does not name keep their entries."""
    if content.tree_id and not has_tree(objects, content.tree_id):
        raise missing_tree(content.tree_id)
    put = files.from_wire(content.put)
    paths.check_size(len(put), sum(len(file.data) for file in put.values()))
    edits: dict[bytes, Entry | None] = {path.encode(): None for path in content.deleted}
    for path, (data, mode) in put.items():
        if (fault := paths.path_fault(path)) and not trees.lookup(objects, content.tree_id, path):
            raise LanaiError(Reason.INVALID_PATH, f"the path {path!r} {fault}")
        if mode != files.SUBMODULE:
            id = objects.add(await crunch(len(data), partial(pack, BLOB, data)), data)
        elif not is_id(id := data.decode("latin-1")) or not id.strip("0"):
            raise LanaiError(Reason.INVALID_REQUEST, "a submodule's data is its commit id in hex", file=path)
        edits[path.encode()] = Entry(mode, id)
    return trees.rewrite(objects, content.tree_id, edits)


async def _measured(objects: Objects, tree: str) -> dict[str, Entry]:
    """Checks the size before anything is inflated."""
    found = {path: entry async for path, entry in walk(objects, tree)}
    size = 0
    for entry in found.values():
        await breathe()
        size += (objects.header(entry.id) or (0, 0))[1]
    paths.check_size(len(found), size)
    load.admit(size)
    return found


def _text(path: bytes) -> str:
    try:
        return path.decode()
    except UnicodeDecodeError:
        message = f"the name of the file {path!r} is not UTF-8"
        raise LanaiError(Reason.INVALID_PATH, message, hint="Rename it with Git.") from None
