"""Reads one revision from its ref, or a placeholder from the branch."""

from __future__ import annotations

import hashlib
import stat
from functools import partial
from typing import NamedTuple

from lanai.engine.v1.revision_pb2 import Lifecycle, PackageRevision
from lanai_cache import keys
from lanai_core import names, paths, states
from lanai_git.format import commits, layout, loose_json, notes
from lanai_git.format.commits import Commit
from lanai_git.format.layout import Place
from lanai_git.index import origin
from lanai_git.index.branch import kptfile
from lanai_git.index.origin import Origin
from lanai_git.index.view import View
from lanai_git.pacing import crunch
from lanai_git.storage import refs, trees
from lanai_kpt.describe import describe
from lanai_merge import conflict_file

# A row's source is its ref, or this before a package's path.
ON_BRANCH = "branch /"

# Of two rows with one name, the lower rank is shown.
_NUMBERED, _PROPOSED, _DRAFT, _PLACEHOLDER, _UNNUMBERED = range(5)


class Row(NamedTuple):
    package: str
    # None for what cannot be read as a revision.
    name: str | None = None
    rank: int = 0
    number: int = 0
    created: int = 0
    upstream: str | None = None
    warning: str = ""
    data: bytes = b""


class Deriver:
    def __init__(self, view: View, known_notes: notes.Notes) -> None:
        self._view = view
        self._objects = view.objects
        self._registration = view.registration
        self._notes = known_notes

    async def row(self, source: str) -> Row | None:
        if source.startswith(ON_BRANCH):
            return await self._placeholder(source.removeprefix(ON_BRANCH))
        place, id = layout.parse(source), refs.get(self._objects.db, source)
        if not place or not id:
            return None
        package = names.relative(self._registration.directory, place.path) or ""
        number = layout.number(place.leaf) if place.prefix == layout.TAGS else 0
        if not place.path:
            return Row(package, warning="names no package")
        if not (id := self._objects.peel(id)):
            return Row(package, number=number, warning="is not a commit")
        head = commits.read(self._objects, id)
        tree = trees.subtree(self._objects, head.tree, place.path)
        if not kptfile(self._objects, tree):
            return Row(package, number=number, warning=f"has no Kptfile in {place.path}")
        if place.prefix == layout.TAGS:
            return await self._tagged(package, place, head, tree)
        proposed = place.prefix == layout.PROPOSED
        revision = self._start(package, place.leaf, 0, layout.short(source), head.id, tree)
        revision.spec.lifecycle = states.PROPOSED if proposed else states.DRAFT
        began = await origin.find(self._view, place.path, place.leaf, head, self._indexed(source))
        revision.status.base_tree_id = began.base_tree
        return await self._finish(revision, began, _PROPOSED if proposed else _DRAFT)

    async def _tagged(self, package: str, place: Place, head: Commit, tree: str) -> Row:
        number = layout.number(place.leaf)
        # A second tag on an approval is a revision of its own.
        workspaces = (
            it.workspace
            for it in head.annotations
            if it.path == place.path
            and it.workspace.isprintable()
            and layout.number(it.revision) in (0, number)
        )
        workspace = next(filter(None, workspaces), f"v{number}" if number else place.leaf)
        revision = self._start(package, workspace, number or -1, layout.short(place.ref), head.id, tree)
        revision.spec.lifecycle = self._published(layout.marker(place.path, place.leaf))
        _credit(revision, head)
        began = Origin(None, head.time)
        if origin.own_annotation(head, place.path, workspace):
            began = await origin.find(self._view, place.path, workspace, head, self._indexed(place.ref))
        return await self._finish(revision, began, _NUMBERED if number else _UNNUMBERED)

    async def _placeholder(self, package: str) -> Row | None:
        if not (tree := self._view.branch_tree(package)):
            return None
        if package and (fault := paths.path_fault(package)):
            return Row(package, warning=f"its path {fault}")
        branch = self._registration.branch
        query = """SELECT id FROM touches WHERE view = ? AND package = ? AND annotated >= ?
                   ORDER BY rowid DESC LIMIT 1"""
        touched, annotated = (self._view.one(query, package, least) for least in (0, 1))
        last = commits.read(self._objects, touched)
        revision = self._start(package, branch, -1, branch, last.id, tree)
        revision.status.placeholder = True
        revision.spec.lifecycle = self._published(
            Place(layout.MARKERS, self._registration.path(package), branch).ref
        )
        if annotated:
            _credit(revision, last if annotated == touched else commits.read(self._objects, annotated))
        return await self._finish(revision, Origin(None, last.time), _PLACEHOLDER)

    def _start(
        self, package: str, workspace: str, number: int, ref: str, commit: str, tree: str
    ) -> PackageRevision:
        registration = self._registration
        revision = identity(self._view, package, workspace)
        revision.spec.revision = number
        status = revision.status
        status.deployment = registration.repository.spec.deployment
        status.tree_id = tree
        lock = status.self_lock
        lock.repo, lock.directory, lock.ref, lock.commit = (
            registration.git.repo,
            registration.path(package),
            ref,
            commit,
        )
        return revision

    async def _finish(self, revision: PackageRevision, began: Origin, rank: int) -> Row:
        metadata, spec, status = revision.metadata, revision.spec, revision.status
        metadata.creation_timestamp.FromMicroseconds(began.created)
        if began.task:
            spec.tasks.append(began.task)
        note = self._notes.read(notes.revision_file(status.self_lock.directory, spec.workspace_name))
        notes.fill_metadata(note, began.born, metadata)
        fields = loose_json.dump(notes.metadata_fields(metadata)) if note else "{}"
        state = (
            f"{status.tree_id if status.placeholder else status.self_lock.commit} {spec.lifecycle} {fields}"
        )
        metadata.resource_version = hashlib.sha256(state.encode()).hexdigest()[:20]
        await self._describe(revision)
        upstream = keys.task_upstream(revision) if spec.revision >= 0 else ""
        data = revision.SerializeToString(deterministic=True)
        return Row(
            spec.package_name, metadata.name, rank, spec.revision, began.created, upstream or None, "", data
        )

    async def _describe(self, revision: PackageRevision) -> None:
        objects, tree = self._objects, revision.status.tree_id
        conflicts = trees.find(objects.get(tree), conflict_file.PATH.encode())
        if conflicts and stat.S_ISREG(conflicts.mode):
            revision.status.open_conflicts = conflict_file.count(objects.get(conflicts.id))
        data = objects.get(kptfile(objects, tree))
        await crunch(len(data), partial(describe, data, revision))

    def _published(self, marker: str) -> Lifecycle:
        return states.DELETION_PROPOSED if refs.get(self._objects.db, marker) else states.PUBLISHED

    def _indexed(self, source: str) -> PackageRevision | None:
        data = self._view.one("SELECT data FROM revisions WHERE view = ? AND source = ?", source)
        return PackageRevision.FromString(data) if data else None


def identity(view: View, package: str, workspace: str) -> PackageRevision:
    """A revision with nothing but its names."""
    namespace, repository = view.registration.key
    revision = PackageRevision()
    metadata, spec = revision.metadata, revision.spec
    metadata.namespace, metadata.name = namespace, names.revision_name(repository, package, workspace)
    metadata.uid = names.uid("packagerevision", namespace, metadata.name)
    spec.repository, spec.package_name, spec.workspace_name = repository, package, workspace
    return revision


def _credit(revision: PackageRevision, approval: Commit) -> None:
    revision.status.published_by = approval.actor
    revision.status.published_at.FromMicroseconds(approval.time)
