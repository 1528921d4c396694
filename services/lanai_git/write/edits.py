"""What each edit does to Porch's refs and to the notes.

A push checks only the refs that it moves, so two edits that must not both succeed have to share one. Files
and lifecycle move a draft's own ref, and metadata moves the notes. Those two meet by this rule: only the
installation that made a draft's last commit may move just one of them.
"""

from __future__ import annotations

from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai.git.v1.change_pb2 import Edit
from lanai_core import states
from lanai_core.errors import LanaiError, Reason
from lanai_git.format import commits, layout, moves, notes, tasks
from lanai_git.format.commits import Annotation
from lanai_git.format.layout import Place
from lanai_git.index import journal, origin
from lanai_git.index.branch import kptfile
from lanai_git.index.origin import Origin
from lanai_git.storage import contents, refs, trees
from lanai_git.write import preconditions
from lanai_git.write.staging import Staging

_PREFIXES = {states.DRAFT: layout.DRAFTS, states.PROPOSED: layout.PROPOSED}
_KEEPS_A_DIRECTORY = (".gitkeep", ".keep")


async def stage(staging: Staging, edit: Edit, current: PackageRevision | None) -> None:
    if edit.HasField("task") and current is None:
        await _Editor(staging, edit, edit.package_name, edit.workspace_name).create()
        return
    if edit.HasField("task") or current is None:
        raise preconditions.changed(
            f"{edit.name} has been {'created' if current else 'deleted'} meanwhile", edit.name
        )
    editor = _Editor(staging, edit, current.spec.package_name, current.spec.workspace_name)
    if edit.delete:
        editor.delete(current)
    elif states.is_published(current):
        editor.change_published(current)
    else:
        await editor.change_unpublished(current)


class _Editor:
    def __init__(self, staging: Staging, edit: Edit, package: str, workspace: str) -> None:
        self._staging = staging
        self._view = staging.view
        self._objects = staging.objects
        self._edit = edit
        self._package = package
        self._path = self._view.registration.path(package)
        self._workspace = workspace
        self._branch = self._view.registration.branch_ref

    async def create(self) -> None:
        staging, edit = self._staging, self._edit
        if (prefix := _PREFIXES.get(edit.lifecycle or states.DRAFT)) is None:
            raise LanaiError(Reason.INVALID_LIFECYCLE, "a revision starts as Draft or Proposed", edit.name)
        tree = await self._tree()
        if not self._view.revision_count(self._package):
            await self._check_room(tree, staging.time)
        base = edit.base_tree_id if edit.HasField("base_tree_id") else self._view.branch_tree(self._package)
        began = Origin(edit.task, staging.time, base)
        task = tasks.to_porch(edit.task)
        head = self._commit([staging.ref(self._branch)], tree, tasks.SUBJECTS[task["type"]], began, task=task)
        ref = Place(prefix, self._path, self._workspace).ref
        staging.add_ref(ref, head)
        staging.own.add(ref)
        self._set_metadata(began, notes.metadata_fields(edit.metadata))
        # That a name and a path are free is a rule over many refs.
        staging.record(self._path, self._workspace, moves.REQUEST)

    async def change_unpublished(self, current: PackageRevision) -> None:
        staging, edit, status = self._staging, self._edit, current.status
        old_state, state = current.spec.lifecycle, edit.lifecycle or current.spec.lifecycle
        ref, head = layout.HEADS + status.self_lock.ref, status.self_lock.commit
        tree = await self._tree() if edit.HasField("content") else status.tree_id
        began = origin.of(current)
        rebased = edit.HasField("base_tree_id") and edit.base_tree_id != began.base_tree
        began = began._replace(base_tree=edit.base_tree_id) if rebased else began
        annotated = self._change_metadata(current)
        was_own = refs.is_own(self._objects.db, ref)
        fenced = annotated and not was_own and "Created" in commits.read(self._objects, head).trailers
        proposing = (old_state, state) == (states.DRAFT, states.PROPOSED)
        if committed := tree != status.tree_id or rebased or proposing or fenced:
            # The second parent keeps the new base within reach.
            parents = [head, staging.ref(self._branch)] if rebased else [head]
            head = self._commit(parents, tree, tasks.SUBJECTS["render"], began, task=tasks.RENDER)
        elif state == old_state and not annotated:
            return
        if state == states.PUBLISHED:
            await self._publish(head, tree, began)
            staging.drop_ref(ref)
            committed = True
        elif state in _PREFIXES:
            new_ref = Place(_PREFIXES[state], self._path, self._workspace).ref
            if committed or new_ref != ref:
                staging.drop_ref(ref)
                staging.add_ref(new_ref, head)
            if committed or was_own:
                staging.own.add(new_ref)
        else:
            raise _impossible(current, edit)
        kind = moves.MOVE if not committed else "" if was_own else moves.REQUEST
        staging.record(self._path, self._workspace, kind)

    def change_published(self, current: PackageRevision) -> None:
        state = self._edit.lifecycle or current.spec.lifecycle
        if state in _PREFIXES or self._edit.HasField("content"):
            raise _impossible(current, self._edit)
        moved = state != current.spec.lifecycle
        if moved and state == states.DELETION_PROPOSED:
            self._staging.add_ref(self._marker(current), current.status.self_lock.commit)
        elif moved:
            self._staging.drop_ref(self._marker(current))
        if self._change_metadata(current) or moved:
            self._staging.record(self._path, self._workspace, moves.MOVE)

    def delete(self, current: PackageRevision) -> None:
        staging, published, commit = self._staging, states.is_published(current), ""
        if current.status.placeholder:
            if not self._path:
                raise LanaiError(Reason.INVALID_PATH, "the package is the whole repository", self._edit.name)
            tip = staging.ref(self._branch)
            root = trees.graft(self._objects, commits.read(self._objects, tip).tree, self._path, "")
            commit = staging.refs[self._branch] = staging.commit(root, [tip], f"Delete {self._path}")
        else:
            staging.drop_ref((layout.TAGS if published else layout.HEADS) + current.status.self_lock.ref)
        if published:
            staging.drop_ref(self._marker(current))
            if (highest := self._view.highest_number(self._package)) > staging.known_notes.highest(
                self._path
            ):
                staging.notes[notes.package_file(self._path)] = notes.package_document(self._path, highest)
        else:
            # Its commits go with it, and they alone knew of these requests.
            earlier = journal.unnoted_requests(self._objects.db, self._path, self._workspace)
            staging.records += [(moves.REQUEST, move.dump()) for move in earlier]
        staging.set_note(self._path, self._workspace, None)
        staging.record(self._path, self._workspace, moves.MOVE, commit)

    async def _publish(self, head: str, tree: str, began: Origin) -> None:
        staging, path = self._staging, self._path
        await self._check_room(tree, began.created)
        number = max(self._view.highest_number(self._package), staging.known_notes.highest(path)) + 1
        subject = f"Approving package revision {path}/{number}"
        approval = self._commit(
            [staging.ref(self._branch), head], tree, subject, began._replace(base_tree=""), number
        )
        staging.refs[self._branch] = approval
        staging.add_ref(Place(layout.TAGS, path, f"v{number}").ref, approval)
        # What is left of revisions that were deleted from outside must not stick to the new ones.
        staging.drop_ref(layout.marker(path, f"v{number}"))
        if not self._view.branch_tree(self._package):
            staging.drop_ref(Place(layout.MARKERS, path, self._view.registration.branch).ref)
            staging.set_note(path, self._view.registration.branch, None)

    def _commit(
        self, parents: list[str], tree: str, subject: str, began: Origin, number: int = 0, task: object = None
    ) -> str:
        """The first parent's files, with the package swapped in."""
        root = trees.graft(self._objects, commits.read(self._objects, parents[0]).tree, self._path, tree)
        annotation = Annotation(self._path, self._workspace, str(number), task)
        return self._staging.commit(root, dict.fromkeys(parents), subject, annotation, began.trailers())

    async def _tree(self) -> str:
        tree = await contents.write(self._objects, self._edit.content)
        if not kptfile(self._objects, tree):
            raise LanaiError(
                Reason.INVALID_KPTFILE, "a package must contain a Kptfile at its root", self._edit.name
            )
        return tree

    async def _check_room(self, tree: str, opened: int) -> None:
        """Where the branch does not have the package, its path may hold another's files, or nobody's."""
        objects = self._objects
        if self._view.branch_tree(self._package):
            return
        found = trees.Entry(trees.DIRECTORY, commits.read(objects, self._staging.ref(self._branch)).tree)
        place = ""
        for name in self._path.split("/"):
            if (entry := trees.lookup(objects, found.id, name)) is None:
                return
            found, place = entry, layout.join(place, name)
            if found.mode != trees.DIRECTORY:
                raise self._in_the_way(place)
        own = [tree] + [
            revision.status.tree_id
            for revision in self._view.revisions_of(self._package)
            if states.is_published(revision) and revision.status.published_at.ToMicroseconds() <= opened
        ]
        async for file, entry in contents.walk(objects, found.id):
            if file not in _KEEPS_A_DIRECTORY and all(trees.lookup(objects, it, file) != entry for it in own):
                raise self._in_the_way(f"{place}/{file}")

    def _in_the_way(self, file: str) -> LanaiError:
        message = f"publishing {self._package!r} would remove or overwrite {file!r}, which is not part of it"
        hint = "Choose another path, or put that file in the draft as it is on the branch."
        return LanaiError(Reason.PACKAGE_OVERLAP, message, self._edit.name, hint=hint)

    def _change_metadata(self, current: PackageRevision) -> bool:
        if not self._edit.HasField("metadata"):
            return False
        fields = notes.metadata_fields(self._edit.metadata)
        if changed := fields != notes.metadata_fields(current.metadata):
            self._set_metadata(origin.of(current), fields)
        return changed

    def _set_metadata(self, began: Origin, fields: notes.Document) -> None:
        document = notes.revision_document(self._path, self._workspace, began.born, fields)
        self._staging.set_note(self._path, self._workspace, document)

    def _marker(self, current: PackageRevision) -> str:
        if current.status.placeholder:
            return Place(layout.MARKERS, self._path, self._workspace).ref
        return layout.marker(self._path, current.status.self_lock.ref.rpartition("/")[2])


def _impossible(current: PackageRevision, edit: Edit) -> LanaiError:
    message = (
        f"{edit.name} is {states.title(current.spec.lifecycle)}, and Git's layout has no such change for it"
    )
    return LanaiError(Reason.INVALID_TRANSITION, message, edit.name)
