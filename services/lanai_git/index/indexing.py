"""Brings the registrations' indexes up to date with the refs and notes of one transaction."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from lanai_core import names
from lanai_git.format import commits, layout
from lanai_git.format.layout import Place
from lanai_git.format.notes import Notes
from lanai_git.index import branch, rows
from lanai_git.index import view as views
from lanai_git.index.derive import ON_BRANCH, Deriver, Row
from lanai_git.index.view import View
from lanai_git.pacing import breathe
from lanai_git.registration import Registration, Updates
from lanai_git.storage import refs
from lanai_git.storage.objects import Objects

# A ref that moved, or the path and workspace of a note that changed.
Stale = str | tuple[str, str]

_MANY = 100


@dataclass
class _Progress:
    view: View
    is_new: bool
    seen: int = 0
    updates: list[Updates] = field(default_factory=list)


class Indexing:
    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.notes = Notes(objects)
        self.stale: list[Stale] = []
        self._progress: dict[Registration, _Progress] = {}

    async def view(self, registration: Registration) -> View:
        """The registration's index, with everything that is in `stale` taken in."""
        if (progress := self._progress.get(registration)) is None:
            progress = self._progress[registration] = await self._open(registration)
        if stale := self.stale[progress.seen :]:
            progress.seen = len(self.stale)
            await self._update(progress, [source for it in stale for source in _sources(progress.view, it)])
        return progress.view

    async def finish(self, registrations: Iterable[Registration]) -> None:
        """Updates the indexes of those that may see the change, and marks the others as behind."""
        paths = {_path(stale) for stale in self.stale}
        directories = {
            above for path in paths if path is not None for above in (path, *names.ancestors(path))
        }
        moved = set(self.stale)
        for registration in list(registrations):
            if registration.directory not in directories and registration.branch_ref not in moved:
                continue
            has_branch = refs.get(self.objects.db, registration.branch_ref)
            if registration in self._progress or (registration.error is None and has_branch):
                await self.view(registration)
            elif view := views.find(self.objects, registration):
                view.all("UPDATE views SET behind = 1 WHERE id = ?")

    def commit(self) -> None:
        """Ends the transaction, and leaves with each registration what the cache has to learn."""
        summaries = {
            registration: progress.view.summary() for registration, progress in self._progress.items()
        }
        self.objects.mirror.commit(self.objects.db)
        for registration, progress in self._progress.items():
            if progress.is_new:
                registration.cache_life = None
            registration.changed |= registration.summary != summaries[registration]
            registration.backlog += progress.updates
            registration.summary = summaries[registration]

    async def _open(self, registration: Registration) -> _Progress:
        found = views.find(self.objects, registration)
        view = found or views.create(self.objects, registration)
        progress = _Progress(view, is_new=found is None)
        # The settings that show in every revision.
        shape = f"{registration.repository.spec.deployment} {registration.git.repo}"
        is_behind = view.one("SELECT behind OR shape != ?2 FROM views WHERE id = ?1", shape)
        # A new registration may find the index of an earlier one, which nobody has kept current.
        if is_behind or not registration.listed:
            view.all("UPDATE views SET behind = 0, shape = ?2 WHERE id = ?1", shape)
            sources = [source for (source,) in view.all("SELECT source FROM revisions WHERE view = ?")]
            sources += [source for ref in refs.everything(self.objects.db) for source in _sources(view, ref)]
            progress.seen = len(self.stale)
            await self._update(progress, sources)
        return progress

    async def _update(self, progress: _Progress, sources: list[str]) -> None:
        view = progress.view
        touched = await branch.advance(view, refs.get(self.objects.db, view.registration.branch_ref))
        found: dict[str, Row | None] = dict.fromkeys(
            [*sources, *(ON_BRANCH + package for package in sorted(touched))]
        )
        deriver = Deriver(view, self.notes)
        for source in await self._by_age(found) if len(found) > _MANY else list(found):
            await breathe()
            found[source] = await deriver.row(source)
        updates = await rows.store(view, found)
        if not progress.is_new:
            progress.updates += updates

    async def _by_age(self, sources: Iterable[str]) -> list[str]:
        """Trees of about one age are deltas of each other, so this order finds their bases in the cache."""
        ages = {}
        for source in sources:
            await breathe()
            id = refs.get(self.objects.db, source)
            commit = commits.find(self.objects, id and self.objects.peel(id))
            ages[source] = commit.author_time if commit else 0
        return sorted(ages, key=ages.__getitem__)


def _path(stale: Stale) -> str | None:
    if isinstance(stale, tuple):
        return stale[0]
    return place.path if (place := layout.parse(stale)) else None


def _sources(view: View, stale: Stale) -> Iterator[str]:
    """The rows that depend on a ref or a note."""
    registration = view.registration
    if isinstance(stale, tuple):
        if (package := names.relative(registration.directory, stale[0])) is not None:
            name = names.revision_name(registration.name, package, stale[1])
            yield from (
                row[0] for row in view.all("SELECT source FROM revisions WHERE view = ? AND name = ?", name)
            )
        return
    if (place := layout.parse(stale)) is None or (place.prefix == layout.TAGS and not place.path):
        return
    inside = names.relative(registration.directory, place.path) is not None
    if place.prefix != layout.MARKERS:
        yield from [stale] if inside else []
        return
    if inside:
        leaves = (place.leaf, place.leaf.removeprefix("v"))
        yield from (Place(layout.TAGS, place.path, leaf).ref for leaf in leaves)
    # The branch's name may hold slashes.
    path = stale.removeprefix(layout.MARKERS).removesuffix(f"/{registration.branch}")
    if (package := names.relative(registration.directory, path)) is not None:
        yield ON_BRANCH + package
