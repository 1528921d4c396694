"""Diffs, history, lineage, rebases and conflicts."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Iterable

from lanai.engine.v1 import review_calls_pb2 as review
from lanai.engine.v1.review_pb2 import Conflict, HistoryEntry, Lineage, OnConflict, Side
from lanai.engine.v1.revision_calls_pb2 import WriteResponse
from lanai_sdk._core import Core, texts


class ReviewCalls(Core):
    async def rebase(
        self, name: str, resource_version: str = "", *, on_conflict: OnConflict | None = None
    ) -> WriteResponse:
        """Merges into a draft what has been published since it was opened."""
        request = review.RebasePackageRevisionRequest(
            name=name, resource_version=resource_version, on_conflict=on_conflict
        )
        return await self._call("RebasePackageRevision", request, WriteResponse)

    async def list_conflicts(self, name: str) -> list[Conflict]:
        request = review.ListConflictsRequest(name=name)
        return list((await self._call("ListConflicts", request, review.ListConflictsResponse)).conflicts)

    async def resolve(
        self, name: str, keep: Side, ids: Iterable[str] = (), *, resource_version: str = ""
    ) -> WriteResponse:
        """Settles the conflicts with these ids, or all of them."""
        request = review.ResolveConflictsRequest(
            name=name, resource_version=resource_version, keep=keep, ids=texts(ids)
        )
        return await self._call("ResolveConflicts", request, WriteResponse)

    async def diff(self, name: str, base: str = "") -> review.DiffPackageRevisionsResponse:
        """From `base` to the revision. By default from what it replaces, or else its upstream."""
        request = review.DiffPackageRevisionsRequest(name=name, base=base)
        return await self._call("DiffPackageRevisions", request, review.DiffPackageRevisionsResponse)

    async def history(self, name: str = "", *, package: str = "") -> AsyncGenerator[HistoryEntry, None]:
        """Who did what to a revision, or to a whole package, newest first."""
        request = review.ListHistoryRequest(name=name, package=package)
        async for page in self._pages("ListHistory", request, review.ListHistoryResponse):
            for entry in page.entries:
                yield entry

    async def lineage(self, name: str, *, whole_package: bool = False, depth: int = 0) -> Lineage:
        """Upstreams, and `depth` levels of dependents: all when 0, none when negative."""
        request = review.GetLineageRequest(name=name, whole_package=whole_package, depth=depth)
        return await self._call("GetLineage", request, Lineage)
