"""The only copy of local drafts: a durable file, apart from the mirror that shows them.

A draft is kept as its commits' texts and its package's trees. It needs nothing of the remote's, so it can be
built again on whatever the branch has become.
"""

from __future__ import annotations

import asyncio
import contextlib
import secrets
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from lanai_core.errors import LanaiError, Reason
from lanai_git.pacing import crunch
from lanai_git.storage.mirror import is_full, storage_full
from lanai_git.storage.objects import Packed

# Later releases must read every earlier version.
_VERSION = 1
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE drafts (
  path TEXT, workspace TEXT, prefix TEXT, created INT, tree TEXT, note TEXT, PRIMARY KEY (path, workspace))
  WITHOUT ROWID;
CREATE TABLE commits (path TEXT, workspace TEXT, tree TEXT, raw BLOB);
CREATE INDEX commits_by_draft ON commits (path, workspace);
CREATE TABLE objects (
  path TEXT, workspace TEXT, id TEXT, kind INT, size INT, data BLOB, UNIQUE (path, workspace, id));
CREATE TABLE records (path TEXT, workspace TEXT, kind TEXT, record TEXT);
CREATE INDEX records_by_draft ON records (path, workspace);
CREATE TABLE stamp (value TEXT);
INSERT INTO stamp VALUES ('');
PRAGMA user_version = {_VERSION};
COMMIT;
"""
_OF_DRAFT = "WHERE path = ? AND workspace = ?"

# A package's whole path, and a workspace.
Key = tuple[str, str]


class Draft(NamedTuple):
    path: str
    workspace: str
    # Of its ref, which tells Draft from Proposed.
    prefix: str
    created: int
    tree: str
    # As JSON; empty if it has none.
    note: str

    @property
    def key(self) -> Key:
        return self.path, self.workspace


class Drafts:
    """For whoever holds the remote's lock. Changes last once they are committed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._db: sqlite3.Connection | None = None
        self._in_use = False

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        self._in_use = True
        try:
            yield
        finally:
            self._in_use = False
            if self._db:
                self._db.rollback()

    async def commit(self) -> str:
        """Returns the stamp, once the disk has everything."""
        if self._db and self._db.in_transaction:
            self._run("UPDATE stamp SET value = ?", secrets.token_hex(8))
            with self._faults():
                await asyncio.to_thread(self._db.commit)
        return self.stamp()

    def stamp(self) -> str:
        """Changes with every commit, and so tells whether a mirror is behind."""
        return str(self._run("SELECT value FROM stamp")[0][0])

    def close(self) -> None:
        if self._db and not self._in_use:
            self._db.close()
            self._db = None

    def all(self) -> list[Draft]:
        return [Draft(*row) for row in self._run("SELECT * FROM drafts")]

    def find(self, key: Key) -> Draft | None:
        return next((Draft(*row) for row in self._run(f"SELECT * FROM drafts {_OF_DRAFT}", *key)), None)

    def put(self, draft: Draft) -> None:
        self._run("REPLACE INTO drafts VALUES (?, ?, ?, ?, ?, ?)", *draft)

    def remove(self, key: Key) -> None:
        """Its records stay, as they do in the notes."""
        for table in ("drafts", "commits", "objects"):
            self._run(f"DELETE FROM {table} {_OF_DRAFT}", *key)

    def commits(self, key: Key) -> list[tuple[str, bytes]]:
        """The package's tree and the text of each, oldest first."""
        return self._run(f"SELECT tree, raw FROM commits {_OF_DRAFT} ORDER BY rowid", *key)

    def add_commit(self, key: Key, tree: str, raw: bytes) -> None:
        self._run("INSERT INTO commits VALUES (?, ?, ?, ?)", *key, tree, raw)

    def object_ids(self, key: Key) -> set[str]:
        return {id for (id,) in self._run(f"SELECT id FROM objects {_OF_DRAFT}", *key)}

    def objects(self, key: Key) -> list[Packed]:
        return [
            Packed(*row)
            for row in self._run(f"SELECT id, kind, size, data, size FROM objects {_OF_DRAFT}", *key)
        ]

    async def inflate(self, packed: Packed) -> bytes:
        """For one of `objects`, whose damage must not be taken for the mirror's."""
        with self._faults():
            return await crunch(packed.size, partial(zlib.decompress, packed.data))

    def add_object(self, key: Key, packed: Packed) -> None:
        self._run("INSERT INTO objects VALUES (?, ?, ?, ?, ?, ?)", *key, *packed[:4])

    def all_records(self) -> list[tuple[str, str]]:
        return self._run("SELECT kind, record FROM records ORDER BY rowid")

    def records(self, key: Key) -> list[tuple[str, str]]:
        """The trailers that notes commits would have had, oldest first."""
        return self._run(f"SELECT kind, record FROM records {_OF_DRAFT} ORDER BY rowid", *key)

    def add_records(self, key: Key, records: Iterable[tuple[str, str]]) -> None:
        for record in records:
            self._run("INSERT INTO records VALUES (?, ?, ?, ?)", *key, *record)

    def remove_records(self, key: Key) -> None:
        self._run(f"DELETE FROM records {_OF_DRAFT}", *key)

    def _run(self, query: str, *arguments: object) -> list[Any]:
        with self._faults():
            self._db = self._db or self._connect()
            return self._db.execute(query, arguments).fetchall()

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, exist_ok=True)
        db = sqlite3.connect(self.path, check_same_thread=False)
        db.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -500")
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if not version:
            db.executescript(_SCHEMA)
        elif version != _VERSION:
            db.close()
            message = (
                f"the local drafts in {self.path} have format {version}, and this release reads {_VERSION}"
            )
            raise LanaiError(Reason.UNSUPPORTED_FORMAT, message, hint="Run the release that wrote them.")
        return db

    @contextlib.contextmanager
    def _faults(self) -> Iterator[None]:
        """Unlike a mirror, a damaged file is never dropped."""
        try:
            yield
        except (sqlite3.DatabaseError, zlib.error, OSError) as error:
            if isinstance(error, OSError) or is_full(error):
                raise storage_full(error) from error
            message = f"the local drafts in {self.path} cannot be read: {error}"
            hint = "Restore the file from a backup, or move it away to go on without them."
            raise LanaiError(Reason.INTERNAL, message, hint=hint) from error
