"""The remote's refs as the mirror last saw them, and local drafts'. An absent ref has the empty id."""

from __future__ import annotations

import sqlite3
from collections.abc import Container, Mapping

from lanai_core import names


def get(db: sqlite3.Connection, name: str) -> str:
    row = db.execute("SELECT id FROM refs WHERE name = ?", (name,)).fetchone()
    return row[0] if row else ""


def nested_with(db: sqlite3.Connection, name: str) -> list[str]:
    """The refs above and below a name. Git holds no ref where another needs a directory."""
    below = db.execute("SELECT name FROM refs WHERE name > ?1 || '/' AND name < ?1 || '0' LIMIT 1", (name,))
    return [above for above in names.ancestors(name)[3:] if get(db, above)] + [row[0] for row in below]


def is_own(db: sqlite3.Connection, name: str) -> bool:
    return bool(db.execute("SELECT 1 FROM refs WHERE name = ? AND own", (name,)).fetchone())


def is_local(db: sqlite3.Connection, name: str) -> bool:
    return bool(db.execute("SELECT 1 FROM refs WHERE name = ? AND local", (name,)).fetchone())


def everything(db: sqlite3.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM refs")]


def local(db: sqlite3.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM refs WHERE local")]


def remote(db: sqlite3.Connection) -> dict[str, str]:
    return dict(db.execute("SELECT name, id FROM refs WHERE NOT local"))


def update(
    db: sqlite3.Connection, moved: Mapping[str, str], own: Container[str] = (), local: bool = False
) -> None:
    db.executemany("DELETE FROM refs WHERE name = ?", [(name,) for name, id in moved.items() if not id])
    rows = [(name, id, name in own, local) for name, id in moved.items() if id]
    db.executemany("REPLACE INTO refs VALUES (?, ?, ?, ?)", rows)
