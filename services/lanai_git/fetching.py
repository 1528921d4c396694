"""Brings a mirror's objects and refs up to the remote's."""

from __future__ import annotations

import itertools
import sqlite3
import tempfile
from collections.abc import Collection, Iterable

from lanai_core import limits
from lanai_git.format import layout, notes
from lanai_git.index import journal
from lanai_git.index.indexing import Indexing
from lanai_git.storage import packs, refs
from lanai_git.storage.mirror import Mirror, storage_full
from lanai_git.storage.objects import Objects
from lanai_git.wire.link import Link
from lanai_git.wire.protocol import Advertisement

# Naming fewer commits than we have only makes the server send some objects twice.
_HAVES = 256
REPACK_BYTES = 32 * limits.MIB


async def download(
    mirror: Mirror,
    objects: Objects,
    link: Link,
    listed: Advertisement,
    wants: Collection[str],
    haves: Iterable[str] = (),
    shallow: bool = False,
) -> None:
    if not wants:
        return
    try:
        with tempfile.TemporaryFile(dir=mirror.shelf.directory) as pack:
            await link.fetch(listed, wants, haves, pack, shallow)
            async for commit in packs.ingest(pack, objects):
                journal.remember_commit(objects.db, commit)
    except OSError as error:
        raise storage_full(error) from error


async def update(
    mirror: Mirror, db: sqlite3.Connection, link: Link, listed: Advertisement, repack: bool
) -> Indexing:
    """Returns what is left to index.

    To repack, the objects are fetched anew: the server sends only what is reachable, and finds the deltas.
    """
    objects = Objects(mirror, db)
    old, new = refs.remote(db), listed.refs
    moved = {ref: id for ref, id in new.items() if old.get(ref) != id} | dict.fromkeys(
        old.keys() - new.keys(), ""
    )
    old_notes = old.get(layout.NOTES, "")
    if repack and not moved:
        db.execute("DELETE FROM objects")
        # Local drafts have to be written again.
        db.execute("DELETE FROM facts WHERE name = 'drafts'")
        journal.forget_old(db)
        old = {}
    # The branches first: those that moved, and those that drafts start from.
    closest = sorted(old, key=lambda ref: (ref not in moved, layout.parse(ref) is not None))
    haves = itertools.islice(dict.fromkeys(map(old.__getitem__, closest)), _HAVES)
    await download(mirror, objects, link, listed, set(new.values()).difference(old.values()), haves)
    if not old:
        db.execute("REPLACE INTO facts VALUES ('packed', ?)", (_size(db),))
    refs.update(db, moved)
    indexing = Indexing(objects)
    indexing.stale += sorted(moved)
    if layout.NOTES in moved:
        await journal.follow_notes(objects, old_notes, moved[layout.NOTES])
        if old:
            indexing.stale += notes.changed_revisions(objects, old_notes, moved[layout.NOTES])
    return indexing


def is_bloated(db: sqlite3.Connection) -> bool:
    """It has doubled since it was last fetched whole. An index that is behind still needs its old objects."""
    (packed,) = db.execute("SELECT total(value) FROM facts WHERE name = 'packed'").fetchone()
    behind = db.execute("SELECT 1 FROM views WHERE behind").fetchone()
    return bool(not behind and _size(db) > 2 * packed + REPACK_BYTES)


def _size(db: sqlite3.Connection) -> int:
    query = """SELECT (page_count - freelist_count) * page_size
               FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    return int(db.execute(query).fetchone()[0])
