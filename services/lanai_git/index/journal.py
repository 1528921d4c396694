"""Indexes what commit messages record: recent requests, and the moves that made no commit of their own."""

from __future__ import annotations

import sqlite3

from lanai.engine.v1 import review_pb2
from lanai.git.v1.change_pb2 import Outcome
from lanai_core import limits, names
from lanai_core.errors import LanaiError, Reason
from lanai_git.format import commits, moves, times
from lanai_git.format.commits import Commit
from lanai_git.format.moves import Move
from lanai_git.index.derive import identity
from lanai_git.index.view import View
from lanai_git.pacing import breathe
from lanai_git.storage.objects import Objects


def remember(db: sqlite3.Connection, move: Move, noted: bool = False) -> None:
    if move.request_id:
        query = """INSERT INTO requests VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (subject, id)
                   DO UPDATE SET time = ?3, record = ?4, noted = ?5 OR (noted AND time = ?3)"""
        subject = _subject(move.path, move.workspace)
        db.execute(query, (subject, move.request_id, move.time, move.as_request().dump(), noted))


def remember_commit(db: sqlite3.Connection, raw: bytes) -> None:
    if b"\nLanai-" in raw and (commit := Commit("", raw)).author_time >= _horizon():
        if own := moves.of_commit(commit):
            remember(db, own)
        for move in moves.listed(commit, moves.MOVE, moves.REQUEST):
            remember(db, move, noted=True)


def forget_old(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM requests WHERE time < ?", (_horizon(),))


def unnoted_requests(db: sqlite3.Connection, path: str, workspace: str) -> list[Move]:
    query = "SELECT record FROM requests WHERE subject = ? AND time >= ? AND NOT noted"
    return [moves.load(record) for (record,) in db.execute(query, (_subject(path, workspace), _horizon()))]


def find_request(view: View, name: str, request_id: str, request_hash: str) -> Outcome | None:
    """What a request did to the revision or package of this name, if it has been done."""
    directory = view.registration.directory
    subject = _subject(directory, name.partition(".")[2])
    query = """SELECT subject, record FROM requests WHERE subject = ?1 AND id = ?2 AND time >= ?3 UNION ALL
               SELECT subject, record FROM requests WHERE subject > ?1 || '.' AND subject < ?1 || '/'
               AND id = ?2 AND time >= ?3"""
    outcome = Outcome(changed=True, deleted=True)
    for found, record in view.objects.db.execute(query, (subject, request_id, _horizon())).fetchall():
        move = moves.load(record)
        package = names.relative(directory, move.path)
        of_package = move.action == review_pb2.ACTION_DELETE and _subject(move.path, "") == subject
        if package is None or not (found == subject or of_package):
            continue
        if move.request_hash != request_hash:
            message = f"the request id {request_id!r} was already used for another request to {name}"
            raise LanaiError(Reason.REQUEST_ID_REUSED, message, name, "request_id", hint="Use a new id.")
        gone = identity(view, package, move.workspace)
        current = view.revision(gone.metadata.name)
        if current and move.action == review_pb2.ACTION_DELETE and not current.metadata.finalizers:
            # A later revision of the same name.
            current = None
        outcome.revisions.append(current or gone)
        outcome.deleted &= current is None
    return outcome if outcome.revisions else None


async def follow_notes(objects: Objects, old_tip: str, new_tip: str) -> None:
    line = []
    commit = commits.find(objects, new_tip and objects.peel(new_tip))
    while commit and commit.id != old_tip:
        await breathe()
        line.append(commit.id)
        commit = commits.parent(objects, commit)
    if commit is None:
        objects.db.execute("DELETE FROM moves WHERE NOT local")
    for id in reversed(line):
        await breathe()
        for move in moves.listed(commits.read(objects, id), moves.MOVE):
            add_move(objects.db, move)


def add_move(db: sqlite3.Connection, move: Move, local: bool = False) -> None:
    db.execute("INSERT INTO moves VALUES (?, ?, ?, ?)", (move.path, move.workspace, move.dump(), local))


def moves_of(db: sqlite3.Connection, path: str, workspace: str) -> list[Move]:
    """Newest first; those of all workspaces if none is given."""
    query = "SELECT record FROM moves WHERE path = ?1 AND (?2 = '' OR workspace = ?2) ORDER BY rowid DESC"
    return [moves.load(record) for (record,) in db.execute(query, (path, workspace))]


def _subject(*parts: str) -> str:
    """Dotted, since a request gives a name, which does not tell a slash from a dot."""
    return ".".join(filter(None, parts)).replace("/", ".")


def _horizon() -> int:
    return times.now() - limits.REQUEST_ID_SECONDS * times.SECOND
