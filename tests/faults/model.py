"""The lifecycle as docs/api.md states it, written again without any of Lanai's code.

A state is one family's revisions, by package and workspace. No rule reaches from one family to another.
"""

import hashlib
from dataclasses import dataclass, field, replace

REPOSITORY = "sites"
BRANCH = "main"
# `net` and `net/vpc` exclude each other, and `site` is cloned from `net`.
MEMBERS = ("net", "net/vpc", "site")
WORKSPACES = ("a", "b", "c", "d", "e")
DRAFT, PROPOSED, PUBLISHED, DOOMED = "Draft", "Proposed", "Published", "DeletionProposed"
CREATIONS = ("init", "copy", "clone")


class RefusedError(Exception):
    pass


@dataclass(frozen=True)
class Revision:
    lifecycle: str
    # What `files_of` was given; empty until the first edit.
    files: str = ""
    number: int = 0
    upstream: str = ""
    label: str = ""
    finalizer: bool = False
    deleting: bool = False
    # The package's files on the branch when the draft was opened.
    base: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Write:
    kind: str
    package: str
    workspace: str = ""
    # The revision as it was at the version that the request names.
    seen: Revision | None = None
    # The new files or label.
    value: str = ""
    source: tuple = ()
    # Create as Proposed, set the finalizer, or supersede.
    flag: bool = False

    @property
    def key(self):
        return self.package, self.workspace


def family_of(package):
    return package.partition("/")[0]


def keys_of(package):
    return [(package, workspace) for workspace in (*WORKSPACES, BRANCH)]


def name_of(key):
    return ".".join(filter(None, (REPOSITORY, *key))).replace("/", ".")


def files_of(value):
    """Two files, so that half a change shows, with bytes that a careless hand would alter."""
    return {
        "value.txt": f"\ufeff{value}\r\n".encode(),
        "value.bin": hashlib.shake_128(value.encode()).digest(900),
    }


def value_of(files):
    found = {path: files[path] for path in files_of("") if path in files}
    value = found.get("value.txt", b"").decode("utf-8-sig", "replace").strip()
    return value if not found or found == files_of(value) else f"damaged files of {value!r}"


def apply(state, highest, write):
    """What a write changes; None deletes. `highest` is the greatest number that its package ever had."""
    if write.kind in CREATIONS:
        return _create(state, write)
    if write.kind == "delete_package":
        return _delete_package(state, write.package)
    key, seen = write.key, write.seen
    current = state.get(key)
    _require(current, "it does not exist")
    if write.workspace == BRANCH and write.kind != "delete":
        # A push that does not move the branch cannot tell that the branch has moved.
        seen = replace(seen, files=current.files)
    _require(current == seen, f"it has changed to {current}")
    _require(not current.deleting or write.kind in ("mark", "delete"), "it is being deleted")
    match write.kind, current.lifecycle:
        case "edit", "Draft":
            return {key: replace(current, files=write.value)}
        case "mark", _ if current.deleting and not write.flag:
            return _delete(state, key)
        case "mark", _:
            return {key: replace(current, label=write.value, finalizer=write.flag)}
        case "propose", "Draft":
            return {key: replace(current, lifecycle=PROPOSED)}
        case "reject", "Proposed":
            return {key: replace(current, lifecycle=DRAFT)}
        case "approve", "Proposed":
            return _approve(state, highest, write)
        case "propose_deletion", "Published":
            return {key: replace(current, lifecycle=DOOMED)}
        case "reject", "DeletionProposed":
            return {key: replace(current, lifecycle=PUBLISHED)}
        case "delete", "Draft" | "Proposed" | "DeletionProposed":
            gone = _delete(state, key)
            return {key: replace(current, deleting=True)} if current.finalizer else gone
        case ("propose", "Proposed") | ("approve", "Published") | ("propose_deletion", "DeletionProposed"):
            return {}
    raise RefusedError(f"it is {current.lifecycle}")


def _create(state, write):
    _require(write.key not in state, "the workspace is taken")
    created = Revision(PROPOSED if write.flag else DRAFT, label=write.value)
    if write.kind != "copy":
        for package, _ in state:
            shorter, longer = sorted((f"{package}/", f"{write.package}/"), key=len)
            _require(not longer.startswith(shorter), f"it overlaps {package}")
    if write.kind != "init":
        source = state.get(write.source)
        _require(source, "its source does not exist")
        _require(write.kind == "clone" or source.number > 0, "its source is not published")
        upstream = name_of(write.source) if write.kind == "clone" else ""
        created = replace(created, files=source.files, upstream=upstream)
    return {write.key: created}


def _approve(state, highest, write):
    current, on_branch = state[write.key], state.get((write.package, BRANCH))
    published = on_branch.files if on_branch else None
    _require(write.flag or published in (current.base, current.files), "it would undo a publication")
    return {
        write.key: replace(current, lifecycle=PUBLISHED, number=highest + 1),
        (write.package, BRANCH): replace(on_branch or Revision(PUBLISHED, number=-1), files=current.files),
    }


def _delete(state, key):
    _require(all(other.upstream != name_of(key) for other in state.values()), "it is an upstream")
    return {key: None}


def _delete_package(state, package):
    changes = {}
    for key in filter(state.get, keys_of(package)):
        _require(state[key].lifecycle != PUBLISHED and not state[key].finalizer, f"{key} must stay")
        changes |= _delete(state, key)
    _require(changes, "it does not exist")
    return changes


def _require(holds, otherwise):
    if not holds:
        raise RefusedError(otherwise)
