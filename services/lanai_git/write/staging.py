"""The effects of one change, held apart until all of its edits have succeeded."""

from __future__ import annotations

from collections.abc import Iterable

from dulwich.refs import Ref, check_ref_format

from lanai.git.v1.change_pb2 import Audit
from lanai_core.errors import LanaiError, Reason
from lanai_git.format import commits, moves, notes, times
from lanai_git.format.commits import Annotation, Identity
from lanai_git.format.moves import Move
from lanai_git.index.view import View
from lanai_git.storage import refs
from lanai_git.storage.objects import COMMIT


class Staging:
    def __init__(self, view: View, known_notes: notes.Notes, audit: Audit) -> None:
        self.view = view
        self.objects = view.objects
        self.known_notes = known_notes
        self.audit = audit
        self.time = audit.time.ToMicroseconds()
        self.refs: dict[str, str] = {}
        # The refs that lead to a commit of this installation's.
        self.own: set[str] = set()
        self.notes: dict[str, notes.Document | None] = {}
        # The paths and workspaces of those notes.
        self.noted: list[tuple[str, str]] = []
        # The trailers for a notes commit. With any, the notes ref moves.
        self.records: list[tuple[str, str]] = []
        self.done: list[Move] = []
        # The effects of its edits to local drafts, and the paths and workspaces of those that it publishes.
        self.kept: list[Staging] = []
        self.released: list[tuple[str, str]] = []

    def ref(self, name: str) -> str:
        return self.refs[name] if name in self.refs else refs.get(self.objects.db, name)

    def add_ref(self, name: str, id: str) -> None:
        if "//" in name or not check_ref_format(Ref(name.encode())):
            raise LanaiError(Reason.INVALID_NAME, f"{name!r} cannot be the name of a Git ref")
        if self.ref(name):
            raise LanaiError(
                Reason.WORKSPACE_EXISTS, f"the ref {name} is in the way", hint="Delete it with Git."
            )
        if blocking := refs.nested_with(self.objects.db, name):
            message = f"Git cannot hold the ref {name} beside {blocking[0]}"
            hint = f"Rename or delete {blocking[0]} with Git, and sync."
            raise LanaiError(Reason.REMOTE_REFUSED, message, hint=hint)
        self.refs[name] = id

    def drop_ref(self, name: str) -> None:
        if self.ref(name):
            self.refs[name] = ""

    def set_note(self, path: str, workspace: str, document: notes.Document | None) -> None:
        file = notes.revision_file(path, workspace)
        if (document or {}) != self.known_notes.read(file):
            self.notes[file] = document
            self.noted.append((path, workspace))

    def commit(
        self,
        root: str,
        parents: Iterable[str],
        subject: str,
        annotation: Annotation | None = None,
        trailers: Iterable[tuple[str, str]] = (),
    ) -> str:
        audit, git = self.audit, self.view.registration.git
        said = {
            "Action": moves.ACTION_NAMES.get(audit.action, "unspecified"),
            "Actor": audit.actor,
            "Time": times.text(self.time),
            "Comment": audit.comment,
            "Request-Id": audit.request_id,
            "Request-Hash": audit.request_hash,
        }
        author = Identity(git.author or git.email or audit.actor, git.email or git.author or audit.actor)
        message = commits.message(subject, annotation, [*commits.quoted(said), *trailers])
        raw = commits.encode(root, parents, author if author.name else commits.COMMITTER, self.time, message)
        return self.objects.put(COMMIT, raw)

    def record(self, path: str, workspace: str, kind: str = "", commit: str = "") -> None:
        """Notes that the change did something to a revision; with a kind, in a notes commit too."""
        audit = self.audit
        said = (
            audit.action,
            audit.actor,
            self.time,
            audit.comment,
            commit,
            audit.request_id,
            audit.request_hash,
        )
        move = Move(path, workspace, *said)
        self.done.append(move)
        if kind:
            self.records.append((kind, (move if kind == moves.MOVE else move.as_request()).dump()))
