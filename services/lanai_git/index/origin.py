"""How a revision began. Lanai's commits say so themselves; behind others', history has to be walked."""

from __future__ import annotations

from collections.abc import AsyncIterator
from typing import NamedTuple

from lanai.engine.v1.revision_pb2 import PackageRevision, Task
from lanai_git.format import commits, tasks, times
from lanai_git.format.commits import Annotation, Commit
from lanai_git.index.branch import package_tree
from lanai_git.index.view import View
from lanai_git.pacing import breathe
from lanai_git.storage.contents import is_id


class Origin(NamedTuple):
    task: Task | None
    created: int
    base_tree: str = ""

    @property
    def born(self) -> int:
        """Tells this revision from others of its name; 0 for one made by hand, which nothing does."""
        return self.created if self.task else 0

    def trailers(self) -> list[tuple[str, str]]:
        texts = commits.quoted({"Created": times.text(self.created), "Base-Tree": self.base_tree})
        return [*texts, ("Task", tasks.to_trailer(self.task))] if self.task else texts


def of(revision: PackageRevision) -> Origin:
    task = next(iter(revision.spec.tasks), None)
    return Origin(task, revision.metadata.creation_timestamp.ToMicroseconds(), revision.status.base_tree_id)


def own_annotation(commit: Commit, path: str, workspace: str) -> Annotation | None:
    found = (
        it for it in commit.annotations if it.path == path and (it.workspace or it.revision) == workspace
    )
    return next(found, None)


async def own_commits(view: View, path: str, workspace: str, head: Commit) -> AsyncIterator[Commit]:
    """A revision's commits, from its head back to its creation or to where it left the branch."""
    commit: Commit | None = head
    while commit:
        await breathe()
        own = own_annotation(commit, path, workspace)
        if own and own.is_approval and commit is not head:
            return
        if not own and (commit.annotations or view.is_on_branch(commit.id)):
            return
        yield commit
        if own and tasks.from_porch(own.task):
            return
        commit = commits.parent(view.objects, commit, -1 if own and own.is_approval else 0)


async def find(view: View, path: str, workspace: str, head: Commit, known: PackageRevision | None) -> Origin:
    """`known` is the revision as it was last indexed, which ends the walk early."""
    oldest = head
    async for oldest in own_commits(view, path, workspace, head):
        if own := own_annotation(oldest, path, workspace):
            if created := times.parse(oldest.trailer("Created")):
                base = oldest.trailer("Base-Tree")
                task = tasks.from_trailer(oldest.trailers.get("Task", ""))
                return Origin(task, created, base if is_id(base) else "")
            if task := tasks.from_porch(own.task):
                return Origin(task, oldest.time, _tree_in(view, commits.parent(view.objects, oldest), path))
        if known and known.status.self_lock.commit == oldest.id:
            return of(known)
    fork: Commit | None = oldest
    while fork and not view.is_on_branch(fork.id):
        await breathe()
        fork = commits.parent(view.objects, fork)
    return Origin(None, oldest.time, _tree_in(view, fork, path))


def _tree_in(view: View, commit: Commit | None, path: str) -> str:
    return package_tree(view.objects, commit.tree, path) if commit else ""
