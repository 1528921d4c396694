"""The remote's refs, as the mirror last saw them. An absent ref has the empty id."""

from __future__ import annotations

import sqlite3
from collections.abc import Container, Mapping


def get(db: sqlite3.Connection, name: str) -> str:
    row = db.execute("SELECT id FROM refs WHERE name = ?", (name,)).fetchone()
    return row[0] if row else ""


def is_own(db: sqlite3.Connection, name: str) -> bool:
    return bool(db.execute("SELECT 1 FROM refs WHERE name = ? AND own", (name,)).fetchone())


def everything(db: sqlite3.Connection) -> dict[str, str]:
    return dict(db.execute("SELECT name, id FROM refs"))


def update(db: sqlite3.Connection, moved: Mapping[str, str], own: Container[str] = ()) -> None:
    db.executemany("DELETE FROM refs WHERE name = ?", [(name,) for name, id in moved.items() if not id])
    rows = [(name, id, name in own) for name, id in moved.items() if id]
    db.executemany("REPLACE INTO refs VALUES (?, ?, ?)", rows)
