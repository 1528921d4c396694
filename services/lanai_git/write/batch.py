"""Builds changes on top of each other in one transaction, and one push out of them all."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from lanai.git.v1.change_pb2 import Change, Outcome
from lanai_git.format import commits, layout
from lanai_git.index import journal
from lanai_git.index.derive import identity
from lanai_git.index.indexing import Indexing
from lanai_git.pacing import crunch
from lanai_git.registration import Registration
from lanai_git.storage import packs, refs
from lanai_git.storage.drafts import Drafts
from lanai_git.storage.objects import COMMIT, Objects, Packed, pack
from lanai_git.wire.protocol import Lease
from lanai_git.write import edits, local, preconditions
from lanai_git.write.staging import Staging


class Push(NamedTuple):
    leases: dict[str, Lease]
    pack: bytes
    # New commits that refs will lead to. If a later fetch brings them all, the push landed.
    witnesses: list[str]


class Batch:
    def __init__(self, objects: Objects, drafts: Drafts | None) -> None:
        self.indexing = Indexing(objects)
        # Some change went to the store of local drafts.
        self.has_kept = False
        self._objects = objects
        self._drafts = drafts
        self._leases: dict[str, Lease] = {}
        self._records: list[tuple[str, str]] = []
        self._time = 0

    @property
    def is_empty(self) -> bool:
        return not (self._leases or self._records or self.indexing.notes.edits)

    @property
    def expected(self) -> dict[str, str]:
        """Where its push would need to find each ref."""
        notes = self.indexing.notes
        noted = {layout.NOTES: notes.tip} if self._records or notes.edits else {}
        return noted | {ref: lease.old for ref, lease in self._leases.items() if lease.old != lease.new}

    async def stage(self, registration: Registration, change: Change) -> Staging | Outcome:
        """Builds a change, or finds it done. A failure leaves the batch as it was."""
        view = await self.indexing.view(registration)
        audit = change.audit
        if audit.request_id and change.edits:
            done = journal.find_request(view, change.edits[0].name, audit.request_id, audit.request_hash)
            if done:
                return done
        self.indexing.notes.check_writable()
        preconditions.check(view, change)
        staging = Staging(view, self.indexing.notes, audit)
        mark = self._objects.mark()
        try:
            for edit in change.edits:
                if self._drafts:
                    await local.stage(staging, self._drafts, edit)
                else:
                    await edits.stage(staging, edit, view.revision(edit.name))
        except BaseException:
            self._objects.unwrite(mark)
            raise
        return staging

    async def add(self, change: Change, staging: Staging) -> Outcome:
        db, view = self._objects.db, staging.view
        deleted = {edit.name: view.revision(edit.name) for edit in change.edits if edit.delete}
        if self._drafts:
            await local.keep(self.indexing, self._drafts, staging)
            self.has_kept |= bool(staging.kept)
        self._move(staging.refs, staging.own)
        self._records += staging.records
        self._time = max(self._time, staging.time)
        self.indexing.notes.edits |= staging.notes
        self.indexing.stale += [*staging.refs, *staging.noted]
        for move in staging.done:
            journal.remember(db, move)
        await self.indexing.view(view.registration)
        revisions = [
            deleted.get(edit.name)
            or view.revision(edit.name)
            or identity(view, edit.package_name, edit.workspace_name)
            for edit in change.edits
        ]
        gone = bool(deleted) and len(deleted) == len(revisions)
        return Outcome(revisions=revisions, changed=bool(staging.done or staging.kept), deleted=gone)

    async def seal(self, capabilities: frozenset[str]) -> Push:
        objects, notes = self._objects, self.indexing.notes
        if self._records or notes.edits:
            message = commits.message("Update Lanai's notes", None, self._records)
            raw = commits.encode(notes.write_tree(), [notes.tip], commits.COMMITTER, self._time, message)
            tip = objects.put(COMMIT, raw)
            journal.remember_commit(objects.db, raw)
            self._move({layout.NOTES: tip}, set())
            await journal.follow_notes(objects, notes.tip, tip)
        # A checked-out branch has its files updated as soon as its turn comes, so branches that stay go last.
        ordered = sorted(self._leases.items(), key=lambda item: all(item[1]) and item[0] != layout.NOTES)
        leases = {ref: lease for ref, lease in ordered if lease.old != lease.new}
        sent = self._sent(leases, thin="no-thin" not in capabilities)
        data = await crunch(
            sum(len(packed.data) for packed in sent.values()), partial(packs.encode, sent.values())
        )
        return Push(leases, data, [new for _, new in leases.values() if new in objects.written])

    def _sent(self, leases: dict[str, Lease], thin: bool) -> dict[str, Packed]:
        """The objects of a push. Two are chosen for what a server does after it has pruned an old commit."""
        objects = self._objects
        sent = dict(objects.written)
        for id, packed in objects.written.items():
            if packed.base and not thin:
                sent[id] = pack(packed.kind, objects.get(id))
            elif packed.kind == COMMIT and thin:
                # It drops a ref whose history is incomplete from an atomic push, and applies the rest. A
                # delta against the missing parent fails the whole pack instead.
                commit = commits.read(objects, id)
                if commit.parents and commit.parents[0] not in sent:
                    sent[id] = objects.pack_as_delta(COMMIT, commit.raw, commit.parents[0])
        # It does not check a deletion whose old id it does not know.
        deleted = [old for old, new in leases.values() if not new]
        return sent | {id: pack(*found) for id in deleted if (found := objects.find(id))}

    def _move(self, moved: dict[str, str], own: set[str]) -> None:
        db = self._objects.db
        for ref, id in moved.items():
            self._leases[ref] = Lease(self._leases[ref].old if ref in self._leases else refs.get(db, ref), id)
        refs.update(db, moved, own)
