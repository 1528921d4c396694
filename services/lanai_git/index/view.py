"""Queries on one registration's index in the mirror."""

from __future__ import annotations

import sqlite3
from typing import Any

from lanai.engine.v1.meta_pb2 import ObjectMeta
from lanai.engine.v1.repository_pb2 import RepositoryStatus
from lanai.engine.v1.revision_pb2 import Package, PackageRevision
from lanai_core import names
from lanai_git.registration import Registration
from lanai_git.storage.objects import Objects

# A row's `shown`: a stray ref, or one whose name another holds; a revision; its package's latest.
HIDDEN, SHOWN, LATEST = 0, 1, 2

_WARNINGS = 100
_TABLES = ("mainline", "touches", "branch", "packages", "revisions")
# Joining two serialised messages merges them.
_LATEST_LABEL = PackageRevision(metadata=ObjectMeta(labels={names.LATEST_LABEL: "true"})).SerializeToString()


class View:
    def __init__(self, objects: Objects, registration: Registration, id: int) -> None:
        self.objects = objects
        self.registration = registration
        self.id = id

    def all(self, query: str, *arguments: object) -> list[Any]:
        """Runs a statement whose first parameter is the view."""
        return self.objects.db.execute(query, (self.id, *arguments)).fetchall()

    def one(self, query: str, *arguments: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.all(query, *arguments)
        return rows[0][0] if rows else None

    def tip(self) -> str:
        return str(self.one("SELECT tip FROM views WHERE id = ?"))

    def visible(self, name: str) -> tuple[str, bytes]:
        """The package of a revision, and the revision as clients see it; empty if there is none."""
        query = "SELECT package, data, shown FROM revisions WHERE view = ? AND name = ? AND shown"
        rows = self.all(query, name)
        return (rows[0][0], _labelled(*rows[0][1:])) if rows else ("", b"")

    def revision(self, name: str) -> PackageRevision | None:
        return PackageRevision.FromString(data) if (data := self.visible(name)[1]) else None

    def revisions_of(self, package: str) -> list[PackageRevision]:
        rows = self.all("SELECT data FROM revisions WHERE view = ? AND package = ? AND shown", package)
        return [PackageRevision.FromString(data) for (data,) in rows]

    def revision_count(self, package: str) -> int:
        return int(
            self.one("SELECT count(*) FROM revisions WHERE view = ? AND package = ? AND shown", package)
        )

    def branch_tree(self, package: str) -> str:
        return self.one("SELECT tree FROM branch WHERE view = ? AND package = ?", package) or ""

    def is_on_branch(self, commit: str) -> bool:
        return bool(self.one("SELECT 1 FROM mainline WHERE view = ? AND id = ?", commit))

    def highest_number(self, package: str) -> int:
        """Among its tags, and the approvals in the branch's history."""
        queries = (
            f"SELECT max(number) FROM {table} WHERE view = ? AND package = ?"
            for table in ("revisions", "touches")
        )
        return max(0, *(self.one(query, package) or 0 for query in queries))

    def has_overlap(self, package: str) -> bool:
        """A package has this path, or lies above or below it."""
        return self._has_package(package) or self.overlapping(package) is not None

    def overlapping(self, package: str) -> str | None:
        """A package that lies above or below a path."""
        query = "SELECT package FROM packages WHERE view = ? AND package > ? AND package < ? LIMIT 1"
        above = filter(self._has_package, names.ancestors(package))
        return self.one(query, f"{package}/", f"{package}0") or next(above, None)

    def dependents(self, upstream: str) -> list[str]:
        query = "SELECT name FROM revisions WHERE view = ? AND upstream = ? AND shown"
        return [name for (name,) in self.all(query, upstream)]

    def has_revision_with(self, tree: str) -> bool:
        rows = self.all("SELECT data FROM revisions WHERE view = ? AND instr(data, ?)", tree.encode())
        return any(PackageRevision.FromString(data).status.tree_id == tree for (data,) in rows)

    def summary(self) -> RepositoryStatus:
        ((tip, count),) = self.all("SELECT tip, count FROM views WHERE id = ?")
        query = """SELECT source, name, warning FROM revisions INDEXED BY revisions_not_shown
                   WHERE view = ? AND NOT shown ORDER BY source LIMIT ?"""
        warnings = [
            f"{source}: {warning or f'another revision is already named {name}'}"
            for source, name, warning in self.all(query, _WARNINGS)
        ]
        return RepositoryStatus(commit=tip, revision_count=count, warnings=warnings)

    def snapshot(self) -> tuple[list[Package], list[PackageRevision]]:
        packages = self.all("SELECT data FROM packages WHERE view = ?")
        rows = self.all("SELECT data, shown FROM revisions WHERE view = ? AND shown ORDER BY name")
        revisions = [PackageRevision.FromString(_labelled(*row)) for row in rows]
        return [Package.FromString(data) for (data,) in packages], revisions

    def _has_package(self, path: str) -> bool:
        return bool(self.one("SELECT 1 FROM packages WHERE view = ? AND package = ?", path))


def find(objects: Objects, registration: Registration) -> View | None:
    row = objects.db.execute("SELECT id FROM views WHERE key = ?", (_key(registration),)).fetchone()
    return View(objects, registration, row[0]) if row else None


def create(objects: Objects, registration: Registration) -> View:
    query = "INSERT INTO views (key, shape, tip, count, behind) VALUES (?, '', '', 0, 1)"
    return View(objects, registration, objects.db.execute(query, (_key(registration),)).lastrowid or 0)


def drop_all_but(db: sqlite3.Connection, kept: list[Registration]) -> None:
    keys = set(map(_key, kept))
    for id, key in db.execute("SELECT id, key FROM views").fetchall():
        if key not in keys:
            db.execute("DELETE FROM views WHERE id = ?", (id,))
            for table in _TABLES:
                db.execute(f"DELETE FROM {table} WHERE view = ?", (id,))


def _key(registration: Registration) -> str:
    return ":".join((*registration.key, registration.branch, registration.directory))


def _labelled(data: bytes, shown: int) -> bytes:
    return data + _LATEST_LABEL if shown == LATEST else data
