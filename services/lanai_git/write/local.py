"""Local drafts. They are built as any draft is, but their refs, notes and records stay out of the push.

The store has them for good, and the mirror shows them among the remote's refs, so that reads and rules need
not tell the two kinds apart.
"""

from __future__ import annotations

import itertools
import zlib
from functools import partial

from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai.git.v1.change_pb2 import Edit
from lanai_core import names, states
from lanai_core.errors import LanaiError, Reason
from lanai_git.format import commits, layout, loose_json, moves, notes, times
from lanai_git.format.commits import Commit
from lanai_git.format.layout import Place
from lanai_git.index import journal
from lanai_git.index.indexing import Indexing
from lanai_git.index.view import View
from lanai_git.pacing import breathe, crunch
from lanai_git.storage import contents, refs, trees
from lanai_git.storage.drafts import Draft, Drafts, Key
from lanai_git.storage.objects import COMMIT, Objects
from lanai_git.write import edits
from lanai_git.write.staging import Staging

# Leaves room for a suffix in a workspace's 63 characters.
_RENAMED_STEM = 50


def is_shown(objects: Objects, store: Drafts) -> bool:
    """The mirror has what the store has."""
    row = objects.db.execute("SELECT value FROM facts WHERE name = 'drafts'").fetchone()
    return bool((row[0] if row else "") == store.stamp())


async def commit(objects: Objects, store: Drafts) -> None:
    """The mirror's commit has to follow. If it does not, the stamps differ."""
    objects.db.execute("REPLACE INTO facts VALUES ('drafts', ?)", (await store.commit(),))


async def stage(staging: Staging, store: Drafts, edit: Edit) -> None:
    view, objects = staging.view, staging.objects
    current = view.revision(edit.name)
    if current and not refs.is_local(objects.db, layout.HEADS + current.status.self_lock.ref):
        await edits.stage(staging, edit, current)
    elif current and edit.lifecycle == states.PUBLISHED:
        await _stage_approval(staging, store, edit, current)
    else:
        apart, mark = Staging(view, staging.known_notes, staging.audit), objects.mark()
        await edits.stage(apart, edit, current)
        objects.unwrite(mark)
        staging.kept += [apart] if apart.done else []
    if staging.kept and staging.done:
        message = "local drafts and revisions on the remote cannot be deleted in one step"
        raise LanaiError(Reason.WRONG_LIFECYCLE, message, edit.name, hint="Delete the local drafts first.")


async def keep(indexing: Indexing, store: Drafts, staging: Staging) -> None:
    """Does to the store and the mirror what a push would have done to the remote."""
    objects = indexing.objects
    for key in staging.released:
        _hide(indexing, store, key)
        store.remove_records(key)
        objects.db.execute("DELETE FROM moves WHERE path = ? AND workspace = ? AND local", key)
    for apart in staging.kept:
        (move,) = apart.done
        key = move.path, move.workspace
        journal.remember(objects.db, move)
        store.add_records(key, apart.records)
        _index_records(objects, apart.records)
        old = store.find(key)
        old_ref = _ref(old) if old else ""
        ref = next((name for name, id in apart.refs.items() if id), old_ref)
        if not (head := apart.ref(ref)):
            _hide(indexing, store, key)
            continue
        last = commits.read(objects, head)
        tree = trees.subtree(objects, last.tree, move.path)
        if head != refs.get(objects.db, old_ref):
            store.add_commit(key, tree, last.raw)
            await _keep_trees(objects, store, key, [tree, last.trailer("Base-Tree")])
        note = old.note if old else ""
        for document in apart.notes.values():
            note = loose_json.dump(document) if document else ""
        prefix = layout.DRAFTS if ref.startswith(layout.DRAFTS) else layout.PROPOSED
        draft = Draft(*key, prefix, times.parse(last.trailer("Created")), tree, note)
        store.put(draft)
        _move(indexing, dict.fromkeys(apart.refs, ""))
        _show(indexing, draft, head)


async def reconcile(indexing: Indexing, store: Drafts, view: View) -> None:
    """After a fetch: settles what the remote now says of each draft, and shows them anew if need be."""
    objects = indexing.objects
    for draft in store.all():
        await breathe()
        if _is_published(view, draft):
            store.remove(draft.key)
            store.remove_records(draft.key)
        elif _is_taken(view, draft):
            _rename(view, store, draft)
    await store.commit()
    if is_shown(objects, store):
        return
    _move(indexing, dict.fromkeys(refs.local(objects.db), ""))
    indexing.stale += objects.db.execute("SELECT path, workspace FROM local_notes").fetchall()
    objects.db.execute("DELETE FROM local_notes")
    objects.db.execute("DELETE FROM moves WHERE local")
    _index_records(objects, store.all_records())
    for draft in store.all():
        mark = objects.mark()
        _show(indexing, draft, await _rebuild(view, store, draft.key))
        objects.unwrite(mark)
        for _, raw in store.commits(draft.key):
            journal.remember_commit(objects.db, raw)
    await commit(objects, store)


async def _stage_approval(staging: Staging, store: Drafts, edit: Edit, current: PackageRevision) -> None:
    view, lock, package = staging.view, current.status.self_lock, current.spec.package_name
    # Other installations could not see this draft when they chose their paths.
    other = view.overlapping(package)
    if other is not None and not any(map(states.is_published, view.revisions_of(package))):
        message = f"{package!r} overlaps the package {other!r}, which was created elsewhere meanwhile"
        hint = "Pull this draft's files, and create a package at another path."
        raise LanaiError(Reason.PACKAGE_OVERLAP, message, edit.name, hint=hint)
    key = lock.directory, current.spec.workspace_name
    lock.commit = await _rebuild(view, store, key)
    # The record of its creation is among these, so the notes move, as for any new name.
    staging.records += store.records(key)
    if note := staging.known_notes.read(file := notes.revision_file(*key)):
        staging.notes[file] = note
    await edits.stage(staging, edit, current)
    del staging.refs[layout.HEADS + lock.ref]
    staging.released.append(key)


async def _rebuild(view: View, store: Drafts, key: Key) -> str:
    """Writes a draft's objects, and returns its head: the same as before, unless the branch was rewritten."""
    objects, head = view.objects, ""
    for packed in store.objects(key):
        objects.add(packed, await store.inflate(packed))
    for tree, raw in store.commits(key):
        await breathe()
        old = Commit("", raw)
        first, *merged = old.parents
        parent = head or (first if view.is_on_branch(first) else view.tip())
        root = trees.graft(objects, commits.read(objects, parent).tree, key[0], tree)
        head = objects.put(COMMIT, old.replanted(root, [parent, *filter(view.is_on_branch, merged)]))
    return head


async def _keep_trees(objects: Objects, store: Drafts, key: Key, roots: list[str]) -> None:
    kept = store.object_ids(key)
    todo = [id for id in roots if contents.has_tree(objects, id)]
    while todo:
        await breathe()
        if (id := todo.pop()) not in kept:
            kept.add(id)
            packed = objects.whole(id)
            # This raises for damage, which the mirror can shed and the store could not.
            await crunch(packed.size, partial(zlib.decompress, packed.data))
            store.add_object(key, packed)
            todo += trees.children(objects, packed)


def _is_published(view: View, draft: Draft) -> bool:
    """Its approval was pushed, and the adapter did not live to learn it."""
    query = "SELECT id FROM touches WHERE view = ? AND package = ? AND number ORDER BY rowid DESC"
    approvals = (commits.read(view.objects, id) for (id,) in view.all(query, _package(view, draft)))
    return any(
        times.parse(approval.trailer("Created")) == draft.created
        and trees.subtree(view.objects, approval.tree, draft.path) == draft.tree
        for approval in itertools.takewhile(lambda it: it.time >= draft.created, approvals)
    )


def _is_taken(view: View, draft: Draft) -> bool:
    """The remote has a revision of its name."""
    db = view.objects.db
    name = names.revision_name(view.registration.name, _package(view, draft), draft.workspace)
    sources = [
        source for (source,) in view.all("SELECT source FROM revisions WHERE view = ? AND name = ?", name)
    ]
    sources += [_ref(draft)] if refs.get(db, _ref(draft)) else []
    return not all(refs.is_local(db, source) for source in sources)


def _rename(view: View, store: Drafts, draft: Draft) -> None:
    """Under the old name it would be hidden, and its work out of reach."""
    stem = draft.workspace[:_RENAMED_STEM].rstrip("-")
    candidates = (draft._replace(workspace=f"{stem}-local-{number}") for number in itertools.count(1))
    new = next(it for it in candidates if not store.find(it.key) and not _is_taken(view, it))
    for packed in store.objects(draft.key):
        store.add_object(new.key, packed)
    for tree, raw in store.commits(draft.key):
        (said,) = Commit("", raw).annotations
        lines = (f"\n{it.line()}\n".encode() for it in (said, said._replace(workspace=new.workspace)))
        store.add_commit(new.key, tree, raw.replace(next(lines), next(lines)))
    records = [
        (kind, moves.load(it)._replace(workspace=new.workspace)) for kind, it in store.records(draft.key)
    ]
    store.add_records(new.key, [(kind, move.dump()) for kind, move in records])
    document = draft.note and loose_json.load(draft.note)
    note = loose_json.dump(document | {"workspace": new.workspace}) if isinstance(document, dict) else ""
    store.put(new._replace(note=note))
    store.remove(draft.key)
    store.remove_records(draft.key)


def _show(indexing: Indexing, draft: Draft, head: str) -> None:
    _move(indexing, {_ref(draft): head})
    row = (notes.revision_file(*draft.key), *draft.key, draft.note)
    indexing.objects.db.execute("REPLACE INTO local_notes VALUES (?, ?, ?, ?)", row)


def _hide(indexing: Indexing, store: Drafts, key: Key) -> None:
    if draft := store.find(key):
        _move(indexing, {_ref(draft): ""})
    store.remove(key)
    indexing.objects.db.execute("DELETE FROM local_notes WHERE file = ?", (notes.revision_file(*key),))


def _move(indexing: Indexing, moved: dict[str, str]) -> None:
    refs.update(indexing.objects.db, moved, own=moved, local=True)
    indexing.stale += moved


def _index_records(objects: Objects, records: list[tuple[str, str]]) -> None:
    for kind, record in records:
        journal.remember(objects.db, move := moves.load(record), noted=True)
        if kind == moves.MOVE:
            journal.add_move(objects.db, move, local=True)


def _ref(draft: Draft) -> str:
    return Place(draft.prefix, *draft.key).ref


def _package(view: View, draft: Draft) -> str:
    return names.relative(view.registration.directory, draft.path) or ""
