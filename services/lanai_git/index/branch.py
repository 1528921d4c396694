"""Follows the registered branch: which packages are on it, and which commits touched each."""

from __future__ import annotations

import stat

from lanai_core import limits, names
from lanai_core.errors import LanaiError, Reason
from lanai_git.format import commits, layout
from lanai_git.index.view import View
from lanai_git.pacing import breathe
from lanai_git.storage import trees
from lanai_git.storage.objects import Objects

_DIRECTORIES = 1_000_000


def kptfile(objects: Objects, tree: str) -> str:
    """The blob of a tree's Kptfile; empty if the tree is not a package."""
    entry = trees.find(objects.get(tree), layout.KPTFILE) if tree else None
    return entry.id if entry and stat.S_ISREG(entry.mode) else ""


def package_tree(objects: Objects, root: str, path: str) -> str:
    tree = trees.subtree(objects, root, path)
    return tree if kptfile(objects, tree) else ""


async def advance(view: View, tip: str) -> set[str]:
    """Takes in the commits up to `tip`, along first parents. Returns the packages that they touched."""
    objects, directory, old_tip = view.objects, view.registration.directory, view.tip()
    if tip == old_tip:
        return set()
    line = []
    commit = commits.find(objects, tip)
    while commit and commit.id != old_tip:
        await breathe()
        line.append(commit.id)
        commit = commits.parent(objects, commit)
    found = {} if commit else _forget(view)
    before = trees.subtree(objects, commit.tree, directory) if commit else ""
    touched = set(found)
    for id in reversed(line):
        commit = commits.read(objects, id)
        after = trees.subtree(objects, commit.tree, directory)
        changed = await _changed_packages(objects, before, after)
        found |= changed
        touched |= _record(view, commit, changed)
        before = after
    for package, tree in found.items():
        await breathe()
        view.all("DELETE FROM branch WHERE view = ? AND package = ?", package)
        if tree:
            view.all("INSERT INTO branch VALUES (?, ?, ?)", package, tree)
    view.all("UPDATE views SET tip = ?2 WHERE id = ?1", tip)
    return touched


def _forget(view: View) -> dict[str, str]:
    """The branch was rewritten, so all of its packages are gone until they are found again."""
    view.all("DELETE FROM mainline WHERE view = ?")
    view.all("DELETE FROM touches WHERE view = ?")
    return {package: "" for (package,) in view.all("SELECT package FROM branch WHERE view = ?")}


def _record(view: View, commit: commits.Commit, changed: dict[str, str]) -> set[str]:
    touches = dict.fromkeys(changed, (False, 0))
    for annotation in commit.annotations:
        if (package := names.relative(view.registration.directory, annotation.path)) is not None:
            touches[package] = True, layout.number(annotation.revision) if annotation.is_approval else 0
    view.all("INSERT INTO mainline VALUES (?, ?)", commit.id)
    for package, facts in touches.items():
        view.all("INSERT INTO touches VALUES (?, ?, ?, ?, ?)", package, commit.id, *facts)
    return set(touches)


async def _changed_packages(objects: Objects, old: str, new: str) -> dict[str, str]:
    """The new tree of each package that differs; empty for one that is gone. Descent ends at a Kptfile."""
    changed = {}
    todo = [("", old, new)]
    for _ in range(_DIRECTORIES):
        await breathe()
        path, old, new = todo.pop()
        if old != new and path.count("/") < limits.PATH_DEPTH:
            if kptfile(objects, old):
                changed[path], old = "", ""
            if kptfile(objects, new):
                changed[path], new = new, ""
            for name, *sides in trees.differences(*(objects.get(id) if id else b"" for id in (old, new))):
                before, after = (side.id if side and side.mode == trees.DIRECTORY else "" for side in sides)
                if before != after:
                    todo.append((layout.join(path, name.decode(errors="backslashreplace")), before, after))
        if not todo:
            return changed
    raise LanaiError(Reason.LIMIT_EXCEEDED, f"the branch has more than {_DIRECTORIES} directories")
