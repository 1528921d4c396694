"""Stores derived rows, settles what depends on several, and says what clients will see change."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Mapping

from lanai.engine.v1.revision_pb2 import Package
from lanai_core import names
from lanai_git.index.derive import Row
from lanai_git.index.view import HIDDEN, LATEST, SHOWN, View
from lanai_git.pacing import breathe
from lanai_git.registration import Update, Updates


async def store(view: View, rows: Mapping[str, Row | None]) -> list[Updates]:
    """Puts or removes rows, by their source."""
    # What each name that may change stood for, and the names by package.
    before: dict[str, tuple[str, bytes]] = {}
    affected: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for source, row in rows.items():
        await breathe()
        held = view.one("SELECT name FROM revisions WHERE view = ? AND source = ?", source)
        for name in (held, row and row.name):
            if name and name not in before:
                before[name] = view.visible(name)
        if row:
            query = "REPLACE INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            view.all(query, source, *row[:6], HIDDEN, row.warning, row.data)
        else:
            view.all("DELETE FROM revisions WHERE view = ? AND source = ?", source)
    for name, (package, data) in before.items():
        await breathe()
        if data:
            affected[package][name] = None
        if (winner := _elect(view, name)) is not None:
            affected[winner][name] = None
    found = {}
    for package, members in affected.items():
        await breathe()
        for name in _crown(view, package, before):
            members[name] = None
        found[package] = Updates(package=_store_package(view, package))
    count = 0
    for package, members in affected.items():
        await breathe()
        for name in filter(before.__contains__, members):
            old, new = before.pop(name)[1], view.visible(name)[1]
            count += bool(new) - bool(old)
            if old != new:
                found[package].revisions.append((old, new))
    if count:
        view.all("UPDATE views SET count = count + ?2 WHERE id = ?1", count)
    return list(found.values())


def _elect(view: View, name: str) -> str | None:
    """Shows the best of the rows with one name, and returns its package."""
    query = "SELECT rowid, package, shown FROM revisions WHERE view = ? AND name = ? ORDER BY rank, source"
    rivals = view.all(query, name)
    for place, (rowid, _, shown) in enumerate(rivals):
        if bool(shown) != (place == 0):
            _show(view, rowid, HIDDEN if shown else SHOWN)
    return str(rivals[0][1]) if rivals else None


def _crown(view: View, package: str, before: dict[str, tuple[str, bytes]]) -> list[str]:
    """Moves the latest label, if it has to move. Returns the names that lose and gain it."""
    query = """SELECT number, name, rowid FROM revisions WHERE view = ? AND package = ? AND shown = ?
               AND number > 0 ORDER BY number DESC LIMIT 1"""
    holder, rival = (view.all(query, package, shown) for shown in (LATEST, SHOWN))
    if rival <= holder:
        return []
    moves = [
        (name, rowid, shown) for rows, shown in ((holder, SHOWN), (rival, LATEST)) for _, name, rowid in rows
    ]
    for name, rowid, shown in moves:
        if name not in before:
            before[name] = view.visible(name)
        _show(view, rowid, shown)
    return [name for name, *_ in moves]


def _show(view: View, rowid: int, shown: int) -> None:
    view.objects.db.execute("UPDATE revisions SET shown = ? WHERE rowid = ?", (shown, rowid))


def _store_package(view: View, path: str) -> Update:
    old = view.one("SELECT data FROM packages WHERE view = ? AND package = ?", path) or b""
    created = view.one("SELECT min(created) FROM revisions WHERE view = ? AND package = ? AND shown", path)
    if created is None:
        view.all("DELETE FROM packages WHERE view = ? AND package = ?", path)
        return old, b""
    namespace, repository = view.registration.key
    package = Package()
    metadata, status = package.metadata, package.status
    metadata.namespace, metadata.name = namespace, names.package_name(repository, path)
    metadata.uid = names.uid("package", namespace, metadata.name)
    metadata.creation_timestamp.FromMicroseconds(created)
    package.spec.repository, package.spec.package_name = repository, path
    status.branch_tree_id = view.branch_tree(path)
    query = "SELECT number, name FROM revisions WHERE view = ? AND package = ? AND shown = ?"
    for number, name in view.all(query, path, LATEST):
        status.latest_revision, status.latest_revision_name = number, name
    metadata.resource_version = hashlib.sha256(package.SerializeToString()).hexdigest()[:20]
    if (new := package.SerializeToString()) != old:
        view.all("REPLACE INTO packages VALUES (?, ?, ?)", path, new)
    return old, new
