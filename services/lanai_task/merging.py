"""Upgrade, rebase and resolve: merge, render, and account for every local edit that did not survive."""

from __future__ import annotations

from collections.abc import Sequence

from lanai.engine.v1 import review_pb2 as review
from lanai.engine.v1.render_pb2 import ResourceRef
from lanai.task.v1.task_pb2 import Resolve
from lanai_core.errors import LanaiError, Reason
from lanai_core.files import Files
from lanai_merge import conflict_file, conflicts, losses, probes, strategies, twins
from lanai_merge.conflicts import Conflict
from lanai_merge.losses import Loss
from lanai_merge.strategies import Merged, Strategy, Upgrade
from lanai_merge.trees import Sides
from lanai_task.workbench import Rendered, Workbench

_NAMED = 5


class Merging:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench

    async def upgrade(self, sides: Sides, how: Upgrade, on_conflict: review.OnConflict) -> Rendered:
        earlier = await self.open_conflicts(sides.local)
        _refuse_open([c for c in earlier if f"{c.place.path}/".startswith(f"{how.directory}/")])
        if how.strategy is Strategy.FAST_FORWARD:
            await self._refuse_edits(sides, how)
        bench = self._bench
        merged = await bench.run(sides, strategies.upgrade, sides, how)
        rendered = await bench.render(merged.files)
        if merged.additions:
            files = rendered.files
            if joined := await bench.run([files], twins.joined, merged.additions, merged.sides, files):
                merged = await bench.run(sides, strategies.upgrade, sides, how, joined)
                rendered = await bench.render(merged.files)
        return await self._settle(merged, rendered, on_conflict, earlier)

    async def rebase(self, sides: Sides, on_conflict: review.OnConflict) -> Rendered:
        _refuse_open(await self.open_conflicts(sides.local))
        merged = await self._bench.run(sides, strategies.rebase, sides)
        return await self._settle(merged, await self._bench.render(merged.files), on_conflict, [])

    async def resolve(self, files: Files, request: Resolve) -> Rendered:
        if request.keep == review.SIDE_CURRENT and not request.ids:
            return await self._bench.render(conflicts.recorded(files, []))
        found = await self.open_conflicts(files)
        wanted = set(request.ids)
        if unknown := sorted(wanted - {conflict.id for conflict in found}):
            message = f"no open conflict has the id {', '.join(map(repr, unknown[:_NAMED]))}"
            raise LanaiError(Reason.CONFLICT_NOT_FOUND, message, field="ids", hint="List the conflicts.")
        chosen = [conflict for conflict in found if not wanted or conflict.id in wanted]
        files = conflicts.recorded(
            files, [conflict for conflict in found if wanted and conflict.id not in wanted]
        )
        if request.keep == review.SIDE_CURRENT:
            return await self._bench.render(files)
        local = request.keep == review.SIDE_LOCAL
        rendered, undone = await self._keep(
            files, conflicts.with_inner(chosen, found) if local else chosen, local
        )
        if undone:
            hint = "Change what the pipeline sets there, or resolve these to upstream."
            raise _about(undone, Reason.MERGE_FAILED, "the pipeline overwrites the local value", hint)
        return rendered

    async def open_conflicts(self, files: Files) -> list[Conflict]:
        if conflict_file.PATH not in files:
            return []
        record = {conflict_file.PATH: files[conflict_file.PATH]}
        return await self._bench.run([record], conflicts.read, record)

    async def _refuse_edits(self, sides: Sides, how: Upgrade) -> None:
        bench, local = self._bench, sides.local
        expected = await bench.run(sides, strategies.unedited, sides, how)
        edited = await bench.run(sides, strategies.local_edits, expected, local, how.directory)
        if edited and not (rendered := await bench.render(expected)).failure:
            edited = await bench.run(sides, strategies.local_edits, rendered.files, local, how.directory)
        if edited:
            message = f"local package files have been modified: {_some(edited)}"
            raise LanaiError(Reason.MERGE_FAILED, message, hint="Upgrade with the resource-merge strategy.")

    async def _settle(
        self, merged: Merged, rendered: Rendered, on_conflict: review.OnConflict, earlier: list[Conflict]
    ) -> Rendered:
        bench = self._bench
        # A conflict may be what broke the render, and a decision made in advance may mend it.
        files = merged.files if rendered.failure else rendered.files
        found = await bench.run([*merged.sides, files], losses.find, merged, files)
        edits, stale = await self._sort(found, merged.sides.local)
        edits += await self._inside_json(merged, files, conflicts.displaced_json(edits))
        edits.sort(key=lambda conflict: conflict.place.path)
        if stale:
            files = await bench.run(
                [*merged.sides], conflicts.keep, files, stale, False, merged.sides.original
            )
            rendered = await bench.render(files)
            files = files if rendered.failure else rendered.files
        still_open = conflicts.numbered(edits, earlier)
        if still_open and on_conflict == review.ON_CONFLICT_FAIL:
            hint = "Decide for local or upstream in advance, or save the draft and resolve them there."
            raise _about(still_open, Reason.OPEN_CONFLICTS, "local and upstream changes conflict", hint)
        if still_open and on_conflict in (review.ON_CONFLICT_LOCAL, review.ON_CONFLICT_UPSTREAM):
            rendered, still_open = await self._keep(
                files, still_open, on_conflict == review.ON_CONFLICT_LOCAL
            )
        elif still_open and rendered.failure:
            rendered.failure.hint = (
                "The merge also had conflicts: deciding them in advance may mend the render."
            )
        return rendered._replace(files=conflicts.recorded(rendered.files, earlier + still_open))

    async def _inside_json(self, merged: Merged, files: Files, whole: list[Conflict]) -> list[Conflict]:
        """The edits that the pipeline would overwrite if these files were resolved to local."""
        if not whole:
            return []
        paths = [conflict.place.path for conflict in whole]
        merged = merged._replace(files=files | {path: merged.sides.local[path] for path in paths})
        rendered = await self._bench.render(merged.files)
        if rendered.failure:
            return []
        found = await self._bench.run(merged.sides, losses.inside_json, merged, rendered.files, paths)
        return (await self._sort(found, merged.sides.local))[0]

    async def _sort(self, found: list[Loss], local: Files) -> tuple[list[Conflict], list[Conflict]]:
        """The real conflicts, and what the merge kept only because a render had changed it."""
        rendered_values: set[int] = set()
        # Apart, so that a value which follows from a disputed setter is not disputed as well.
        for inputs in (False, True):
            asked = {
                n: loss.probe for n, loss in enumerate(found) if loss.probe and loss.probe.is_input == inputs
            }
            if asked:
                answers = await self._ask(local, list(asked.values()))
                rendered_values.update(n for n, answer in zip(asked, answers, strict=True) if answer)
        return (
            [loss.conflict for n, loss in enumerate(found) if n not in rendered_values],
            [loss.conflict for n, loss in enumerate(found) if n in rendered_values and loss.held_back],
        )

    async def _ask(self, local: Files, questions: list[losses.Probe]) -> list[bool]:
        asked = await self._bench.run([local], probes.taken_back, local, questions)
        rendered = await self._bench.render(asked)
        if rendered.failure:
            return [False] * len(questions)
        return await self._bench.run([local, asked], probes.put_back, local, asked, rendered.files, questions)

    async def _keep(
        self, files: Files, chosen: list[Conflict], local: bool
    ) -> tuple[Rendered, list[Conflict]]:
        """Writes one side and renders. Also returns the conflicts whose local value the render undid."""
        reads = [files, conflicts.recorded({}, chosen)]
        rendered = await self._bench.render(
            await self._bench.run(reads, conflicts.keep, files, chosen, local)
        )
        if not local or rendered.failure:
            return rendered, []
        return rendered, await self._bench.run(reads, conflicts.overridden, files, rendered.files, chosen)


def to_message(conflict: Conflict) -> review.Conflict:
    original, local, upstream = conflict.shown
    return review.Conflict(
        id=conflict.id,
        file=conflict.place.path,
        resource=ResourceRef(**conflict.resource._asdict()) if conflict.resource else None,
        field_path=conflict.field_path,
        original=original,
        local=local,
        upstream=upstream,
    )


def _refuse_open(found: Sequence[Conflict]) -> None:
    if found:
        raise _about(found, Reason.OPEN_CONFLICTS, "the draft has open conflicts", "Resolve them first.")


def _about(found: Sequence[Conflict], reason: Reason, message: str, hint: str) -> LanaiError:
    places = _some([f"{conflict.id} ({conflict})" for conflict in found])
    return LanaiError(reason, f"{message}: {places}", hint=hint, details=[to_message(c) for c in found])


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
