"""The mirror's file, its transactions, and the bound on open files.

A write is one transaction: objects, refs and index rows that are committed once the remote has taken the
push. Readers have a connection of their own, and so never see what the remote might refuse.
"""

from __future__ import annotations

import contextlib
import itertools
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from cachetools import LRUCache
from google.protobuf.message import DecodeError

from lanai_core.errors import LanaiError, Reason

# Raise it when the schema, or what the index derives, changes: older mirrors are then fetched anew.
_VERSION = 3
_IDLE_MIRRORS = 32
_OBJECT_CACHE_BYTES = 16 * 1024 * 1024

_SCHEMA = f"""
BEGIN;
-- As in a pack: compressed, and a delta if there is a base.
CREATE TABLE objects (id BLOB UNIQUE, kind INT, size INT, depth INT, base BLOB, data BLOB);
-- `own`: this installation made the commit. `local`: of a local draft, and not on the remote.
CREATE TABLE refs (name TEXT PRIMARY KEY, id TEXT, own INT, local INT) WITHOUT ROWID;
CREATE TABLE local_notes (file TEXT PRIMARY KEY, path TEXT, workspace TEXT, note TEXT) WITHOUT ROWID;
CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
-- `noted`: its record would outlast its draft's commits.
CREATE TABLE requests (
  subject TEXT, id TEXT, time INT, record TEXT, noted INT, PRIMARY KEY (subject, id)) WITHOUT ROWID;
CREATE TABLE moves (path TEXT, workspace TEXT, record TEXT, local INT);
CREATE INDEX moves_by_revision ON moves (path, workspace);

-- The rest is per registration, which is a `view` of the remote.
CREATE TABLE views (id INTEGER PRIMARY KEY, key TEXT UNIQUE, shape TEXT, tip TEXT, count INT, behind INT);
CREATE TABLE mainline (view INT, id TEXT, PRIMARY KEY (view, id)) WITHOUT ROWID;
CREATE TABLE touches (view INT, package TEXT, id TEXT, annotated INT, number INT);
CREATE INDEX touches_by_package ON touches (view, package);
CREATE TABLE branch (view INT, package TEXT, tree TEXT, PRIMARY KEY (view, package)) WITHOUT ROWID;
CREATE TABLE packages (view INT, package TEXT, data BLOB, PRIMARY KEY (view, package)) WITHOUT ROWID;
CREATE TABLE revisions (
  view INT, source TEXT, package TEXT, name TEXT, rank INT, number INT, created INT, upstream TEXT,
  shown INT, warning TEXT, data BLOB, UNIQUE (view, source));
CREATE INDEX revisions_by_name ON revisions (view, name, rank, source);
CREATE INDEX revisions_by_package ON revisions (view, package, shown, number, created, name);
CREATE INDEX revisions_by_upstream ON revisions (view, upstream) WHERE upstream IS NOT NULL;
CREATE INDEX revisions_not_shown ON revisions (view, source) WHERE NOT shown;
PRAGMA user_version = {_VERSION};
COMMIT;
"""


class DamagedError(Exception):
    """The mirror is not what was written to it, and has to be fetched anew."""


class Shelf:
    """What the mirrors of one adapter share: a directory, a cache of objects, and a few open files."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.objects: LRUCache[tuple[int, str], tuple[int, bytes]] = LRUCache(
            _OBJECT_CACHE_BYTES, getsizeof=lambda found: len(found[1]) + 400
        )
        self.idle: dict[Mirror, None] = {}
        self.lives = itertools.count()


class Mirror:
    def __init__(self, shelf: Shelf, name: str, on_close: Callable[[], None] | None = None) -> None:
        self._on_close = on_close
        self.shelf = shelf
        self.name = name
        self.path = shelf.directory / f"{name}.db"
        # Changes when the file is discarded.
        self.life = next(shelf.lives)
        self._connections: dict[str, sqlite3.Connection] = {}
        self._users = 0
        # How many commits the file should have had; None until it has been looked at.
        self._commits: float | None = None

    def reading(self) -> contextlib.AbstractContextManager[sqlite3.Connection]:
        return self._using("reader")

    @contextlib.contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction, rolled back unless the caller commits it. One at a time."""
        with self._using("writer") as db:
            db.execute("BEGIN")
            try:
                yield db
            finally:
                db.rollback()

    def commit(self, db: sqlite3.Connection) -> None:
        commits = (self._commits or 0) + 1
        db.execute("REPLACE INTO facts VALUES ('commits', ?)", (commits,))
        db.commit()
        self._commits = commits

    def close(self) -> None:
        self.shelf.idle.pop(self, None)
        if self._on_close:
            self._on_close()
        while self._connections:
            self._connections.popitem()[1].close()

    def discard(self) -> None:
        self.close()
        self.life, self._commits = next(self.shelf.lives), None
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    @contextlib.contextmanager
    def _using(self, role: str) -> Iterator[sqlite3.Connection]:
        idle = self.shelf.idle
        idle.pop(self, None)
        self._users += 1
        try:
            db = self._connections.get(role) or self._connect(role)
            self._check_age(db)
            yield db
        except (sqlite3.DatabaseError, zlib.error, DecodeError) as error:
            if is_full(error):
                raise storage_full(error) from error
            raise DamagedError(str(error)) from error
        finally:
            self._users -= 1
            if not self._users and self._connections:
                idle[self] = None
                if len(idle) > _IDLE_MIRRORS:
                    next(iter(idle)).close()

    def _check_age(self, db: sqlite3.Connection) -> None:
        """The cache follows the mirror by differences, so a sound file of another age would mislead it."""
        (commits,) = db.execute("SELECT total(value) FROM facts WHERE name = 'commits'").fetchone()
        if self._commits not in (None, commits):
            raise DamagedError("it is not the file that was last written")
        self._commits = commits

    def _connect(self, role: str) -> sqlite3.Connection:
        db = self._connections[role] = sqlite3.connect(self.path, isolation_level=None, timeout=0)
        # A killed process loses nothing without fsync, and a power cut only costs a fetch.
        db.executescript(
            "PRAGMA synchronous = OFF; PRAGMA cache_size = -1000; PRAGMA journal_size_limit = 8000000"
        )
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if not version:
            db.executescript(f"PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; {_SCHEMA}")
        elif version != _VERSION:
            raise DamagedError(f"the mirror has version {version}")
        return db


def storage_full(error: Exception) -> LanaiError:
    message = f"cannot write to the Git adapter's disk: {getattr(error, 'strerror', error)}"
    return LanaiError(Reason.STORAGE_FULL, message, hint="Free some space in the data directory.")


def is_full(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0)
    write_faults = (sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
    return code & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN) or code in write_faults
