"""Reads, compares and rewrites trees on their raw bytes, which keeps a root of 10,000 entries cheap."""

from __future__ import annotations

import bisect
import re
from collections.abc import Mapping
from typing import NamedTuple

from lanai_core.files import SUBMODULE
from lanai_git.storage.deltas import shared_ends
from lanai_git.storage.objects import TREE, Objects, Packed

DIRECTORY = 0o40000

_ENTRY = re.compile(rb"[^\0]++\0.{20}", re.DOTALL)
_WHOLE_ENTRIES = re.compile(rb"(?:[^\0]++\0.{20})*+", re.DOTALL)
_MODE_BYTES = 7
_FEW_EDITS = 16


class Entry(NamedTuple):
    mode: int
    id: str


def entries(raw: bytes) -> dict[bytes, Entry]:
    return dict(map(_parse, _ENTRY.findall(raw)))


def children(objects: Objects, parent: Packed) -> list[str]:
    """The objects that a tree names. A submodule's commit is another repository's."""
    found = entries(objects.get(parent.id)) if parent.kind == TREE else {}
    return [entry.id for entry in found.values() if entry.mode != SUBMODULE]


def find(raw: bytes, name: bytes) -> Entry | None:
    start, end = _span(raw, name)
    return _parse(raw[start:end])[1] if end else None


def lookup(objects: Objects, root: str, path: str) -> Entry | None:
    entry = Entry(DIRECTORY, root) if root else None
    for name in path.encode().split(b"/") if path else ():
        entry = find(objects.get(entry.id), name) if entry and entry.mode == DIRECTORY else None
    return entry


def subtree(objects: Objects, root: str, path: str) -> str:
    """The tree at a path; empty if there is none."""
    entry = lookup(objects, root, path)
    return entry.id if entry and entry.mode == DIRECTORY else ""


def differences(old: bytes, new: bytes) -> list[tuple[bytes, Entry | None, Entry | None]]:
    """The names whose entries differ, each with its old and its new one."""
    prefix, suffix = shared_ends(old, new)
    here = there = _boundary(old, 0, prefix)
    before: dict[bytes, Entry] = {}
    after: dict[bytes, Entry] = {}
    # Both sides advance until the same shared bytes are left of each.
    while (left := len(old) - here) != len(new) - there or left > suffix:
        if left >= len(new) - there:
            start, here = here, old.index(0, here) + 21
            before.update([_parse(old[start:here])])
        else:
            start, there = there, new.index(0, there) + 21
            after.update([_parse(new[start:there])])
    return [
        (name, before.get(name), after.get(name))
        for name in before | after
        if before.get(name) != after.get(name)
    ]


def rewrite(objects: Objects, root: str, edits: Mapping[bytes, Entry | None]) -> str:
    """Sets or removes paths. Returns the new tree, or nothing if it is left empty."""
    raw = objects.get(root) if root else b""
    own: dict[bytes, Entry | None] = {}
    below: dict[bytes, dict[bytes, Entry | None]] = {}
    for path, entry in edits.items():
        name, _, rest = path.partition(b"/")
        (below.setdefault(name, {}) if rest else own)[rest or name] = entry
    known = entries(raw) if len(below) > _FEW_EDITS else None
    for name, inner in below.items():
        # A file may take the place of a directory that is being emptied, and the reverse.
        if own.get(name) is None:
            old = find(raw, name) if known is None else known.get(name)
            was_tree = old is not None and old.mode == DIRECTORY
            if tree := rewrite(objects, old.id if old and was_tree else "", inner):
                own[name] = Entry(DIRECTORY, tree)
            elif was_tree:
                own[name] = None
    new = _edited(raw, own)
    return root if new == raw else objects.put(TREE, new, like=root) if new else ""


def graft(objects: Objects, root: str, path: str, tree: str) -> str:
    """The root with a directory swapped in, or removed if `tree` is empty."""
    grafted = (
        rewrite(objects, root, {path.encode(): Entry(DIRECTORY, tree) if tree else None}) if path else tree
    )
    return grafted or objects.put(TREE, b"")


def _edited(raw: bytes, edits: dict[bytes, Entry | None]) -> bytes:
    if len(edits) > _FEW_EDITS:
        merged = {**entries(raw), **edits}
        return b"".join(sorted((_format(name, entry) for name, entry in merged.items() if entry), key=_order))
    for name, entry in edits.items():
        start, end = _span(raw, name)
        line = _format(name, entry) if entry else b""
        if end and (not line or _order(line) == _order(raw[start:end])):
            raw = raw[:start] + line + raw[end:]
        elif line:
            lines = _ENTRY.findall(raw[:start] + raw[end:])
            bisect.insort(lines, line, key=_order)
            raw = b"".join(lines)
    return raw


def _span(raw: bytes, name: bytes) -> tuple[int, int]:
    """Where a name's entry lies, or zeros. The same bytes may also occur inside another name or a hash."""
    needle = b" %s\0" % name
    start, found = 0, raw.find(needle)
    while found >= 0:
        start = _boundary(raw, start, found)
        if raw.find(b" ", start, start + _MODE_BYTES) == found:
            return start, found + len(needle) + 20
        found = raw.find(needle, found + 1)
    return 0, 0


def _boundary(raw: bytes, start: int, limit: int) -> int:
    """The start of the last entry that begins by `limit`."""
    whole = _WHOLE_ENTRIES.match(raw, start, limit)
    return whole.end() if whole else start


def _parse(line: bytes) -> tuple[bytes, Entry]:
    mode, _, name = line[:-21].partition(b" ")
    return name, Entry(int(mode, 8), line[-20:].hex())


def _format(name: bytes, entry: Entry) -> bytes:
    return b"%o %s\0%s" % (entry.mode, name, bytes.fromhex(entry.id))


def _order(line: bytes) -> bytes:
    mode, _, name = line[:-21].partition(b" ")
    return name + b"/" if mode.endswith(b"40000") else name
