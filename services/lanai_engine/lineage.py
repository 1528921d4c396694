"""A revision's upstreams and dependents, from the index of locks."""

from __future__ import annotations

from lanai.engine.v1.review_calls_pb2 import GetLineageRequest
from lanai.engine.v1.review_pb2 import Lineage, LineageNode
from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai_cache.reader import Cache
from lanai_core import states
from lanai_core.locks import is_locked_to, version_of
from lanai_engine import permissions
from lanai_engine.backends import Calls
from lanai_engine.upstreams import Upstreams, heads

# Far beyond real chains of blueprints, and within what protobuf parsers nest.
_DEPTH = 40


class LineageCalls(Calls):
    async def GetLineage(self, request: GetLineageRequest) -> Lineage:
        permissions.require(permissions.VIEWER, request.namespace, request.name)
        revision = await self.backends.cache.get_revision(request.namespace, request.name)
        tracer = _Tracer(self.backends.cache, request.namespace, request.whole_package)
        lineage = Lineage()
        await tracer.descend(revision, lineage.revision, min(request.depth or _DEPTH, _DEPTH))
        await tracer.ascend(revision, lineage)
        return lineage


class _Tracer:
    def __init__(self, cache: Cache, namespace: str, whole_package: bool) -> None:
        self._cache = cache
        self._namespace = namespace
        self._whole_package = whole_package
        self._upstreams = Upstreams(cache, namespace)
        self._dependents: dict[tuple[str, str], list[PackageRevision]] = {}
        # Locks are written by hand too, so they can form a circle.
        self._shown: set[str] = set()

    async def ascend(self, revision: PackageRevision, lineage: Lineage) -> None:
        passed = {revision.metadata.name}
        while (lock := revision.status.upstream_lock).repo and len(passed) < _DEPTH:
            locked = (await self._upstreams.of(lock)).locked
            if locked is None:
                lineage.upstreams.add(lock=lock)
            if locked is None or locked.metadata.name in passed:
                return
            revision = locked
            passed.add(revision.metadata.name)
            await self._describe(revision, lineage.upstreams.add())

    async def descend(self, revision: PackageRevision, node: LineageNode, depth: int) -> None:
        self._shown.add(revision.metadata.name)
        await self._describe(revision, node)
        if depth <= 0:
            return
        for dependent in await self._of_package(revision):
            if dependent.metadata.name not in self._shown and self._counts(dependent, revision):
                await self.descend(dependent, node.dependents.add(), depth - 1)

    def _counts(self, dependent: PackageRevision, upstream: PackageRevision) -> bool:
        return self._whole_package or is_locked_to(dependent.status.upstream_lock, upstream)

    async def _of_package(self, revision: PackageRevision) -> list[PackageRevision]:
        place = revision.spec.repository, revision.spec.package_name
        if place not in self._dependents:
            found = await self._cache.lock_dependents(self._namespace, revision.status.self_lock)
            current = {head.metadata.name for head in await heads(self._cache, found)}
            found = [one for one in found if one.metadata.name in current or not self._is_minor(one)]
            self._dependents[place] = list(filter(permissions.visible, found))
        return self._dependents[place]

    def _is_minor(self, dependent: PackageRevision) -> bool:
        """Whether it is left out, unless it stands for its package."""
        return states.is_published(dependent) if self._whole_package else dependent.status.placeholder

    async def _describe(self, revision: PackageRevision, node: LineageNode) -> None:
        spec = revision.spec
        node.name, node.repository, node.package_name = (
            revision.metadata.name,
            spec.repository,
            spec.package_name,
        )
        node.revision, node.lifecycle = spec.revision, spec.lifecycle
        node.lock.CopyFrom(revision.status.self_lock)
        upstream = await self._upstreams.of(revision.status.upstream_lock)
        if upstream.lock.repo:
            node.upstream.name = upstream.locked.metadata.name if upstream.locked else ""
            node.upstream.version = version_of(upstream.lock)
        for newer in filter(upstream.is_behind, upstream.releases()):
            node.upstream_updates.add(name=newer.metadata.name, version=version_of(newer.status.self_lock))
