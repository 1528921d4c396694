"""Who did what to a revision or a package, newest first, from commits and notes."""

from __future__ import annotations

import hashlib
import heapq
from collections.abc import AsyncIterator, Iterable

from lanai.engine.v1 import review_pb2
from lanai.engine.v1.review_calls_pb2 import ListHistoryResponse
from lanai.engine.v1.review_pb2 import Action, HistoryEntry
from lanai.git.v1.git_pb2 import ReadHistoryRequest
from lanai_core import limits, names
from lanai_core.errors import LanaiError, Reason
from lanai_git.format import commits, layout, moves, tasks
from lanai_git.format.commits import Annotation, Commit
from lanai_git.format.moves import Move
from lanai_git.index import journal, origin
from lanai_git.index.view import View
from lanai_git.pacing import breathe

Entries = AsyncIterator[HistoryEntry]


async def read(view: View, request: ReadHistoryRequest) -> ListHistoryResponse:
    size = min(request.page_size, limits.MAX_PAGE_SIZE) if request.page_size > 0 else limits.PAGE_SIZE
    history = _History(view, request.package_name)
    streams = history.of_revision(request.workspace_name) if request.workspace_name else history.of_package()
    page = ListHistoryResponse()
    # A token names the last entry that was returned, so what happens meanwhile does not shift the pages.
    awaited = request.page_token
    async for entry in _merged(streams):
        if awaited:
            awaited = "" if _token(entry) == awaited else awaited
        elif len(page.entries) < size:
            page.entries.append(entry)
        else:
            page.next_page_token = _token(page.entries[-1])
            break
    if awaited:
        message = "the page token is not one of this history"
        raise LanaiError(
            Reason.INVALID_REQUEST, message, field="page_token", hint="Start from the first page."
        )
    return page


class _History:
    def __init__(self, view: View, package: str) -> None:
        self._view = view
        self._package = package
        self._path = view.registration.path(package)

    def of_revision(self, workspace: str) -> list[Entries]:
        name = self._name(workspace)
        if (revision := self._view.revision(name)) is None:
            raise LanaiError(Reason.REVISION_NOT_FOUND, f"package revision {name!r} does not exist", name)
        made = journal.moves_of(self._view.objects.db, self._path, workspace)
        if revision.status.placeholder:
            return [self._moves(made), self._branch(self._touches(), name)]
        born = origin.of(revision).born
        head = commits.read(self._view.objects, revision.status.self_lock.commit)
        return [self._moves(move for move in made if move.time >= born), self._chain(workspace, head)]

    def of_package(self) -> list[Entries]:
        objects = self._view.objects
        made = journal.moves_of(objects.db, self._path, "")
        heads = {
            revision.status.self_lock.commit: revision.spec.workspace_name
            for revision in self._view.revisions_of(self._package)
            if not revision.status.placeholder
        }
        # The approvals on the branch also lead to the commits of revisions that have been deleted.
        others = []
        for id in self._touches():
            if annotation := commits.read(objects, id).annotation(self._path):
                heads[id] = annotation.workspace or annotation.revision
            else:
                others.append(id)
        chains = [
            self._chain(workspace, commits.read(objects, id)) for id, workspace in sorted(heads.items())
        ]
        return [self._moves(made), *chains, self._branch(others, self._name(self._view.registration.branch))]

    def _touches(self) -> list[str]:
        query = "SELECT id FROM touches WHERE view = ? AND package = ? ORDER BY rowid DESC"
        return [id for (id,) in self._view.all(query, self._package)]

    async def _chain(self, workspace: str, head: Commit) -> Entries:
        name = self._name(workspace)
        yield self._entry(head, name)
        async for commit in origin.own_commits(self._view, self._path, workspace, head):
            if commit is not head:
                yield self._entry(commit, name)

    async def _branch(self, ids: list[str], name: str) -> Entries:
        for id in ids:
            commit = commits.read(self._view.objects, id)
            annotation = commit.annotation(self._path)
            yield self._entry(
                commit, self._name(annotation.workspace) if annotation and annotation.workspace else name
            )

    async def _moves(self, made: Iterable[Move]) -> Entries:
        for move in made:
            yield _from_move(move, self._name(move.workspace))

    def _entry(self, commit: Commit, name: str) -> HistoryEntry:
        annotation = commit.annotation(self._path)
        move = moves.of_commit(commit) if annotation else None
        entry = _from_move(
            move or Move("", "", _action(annotation), commit.actor, commit.time, "", commit.id), name
        )
        entry.summary = commit.subject
        if annotation and annotation.is_approval:
            entry.revision = layout.number(annotation.revision)
        return entry

    def _name(self, workspace: str) -> str:
        return names.revision_name(self._view.registration.name, self._package, workspace)


def _from_move(move: Move, name: str) -> HistoryEntry:
    entry = HistoryEntry(
        name=name, action=move.action, actor=move.actor, comment=move.comment, commit=move.commit
    )
    entry.time.FromMicroseconds(move.time)
    return entry


def _action(annotation: Annotation | None) -> Action:
    if annotation is None:
        return review_pb2.ACTION_UNSPECIFIED
    if annotation.is_approval:
        return review_pb2.ACTION_APPROVE
    return review_pb2.ACTION_CREATE if tasks.from_porch(annotation.task) else review_pb2.ACTION_UPDATE_FILES


async def _merged(streams: list[Entries]) -> Entries:
    """By time, with each stream in its own order, and each commit once."""
    heap: list[tuple[int, int, HistoryEntry]] = []
    seen = set()

    async def draw(index: int) -> None:
        await breathe()
        if (entry := await anext(streams[index], None)) is not None:
            heapq.heappush(heap, (-entry.time.ToMicroseconds(), index, entry))

    for index in range(len(streams)):
        await draw(index)
    while heap:
        _, index, entry = heapq.heappop(heap)
        if not entry.commit or entry.commit not in seen:
            seen.add(entry.commit)
            yield entry
        await draw(index)


def _token(entry: HistoryEntry) -> str:
    return entry.commit or hashlib.sha256(entry.SerializeToString()).hexdigest()[:20]
