"""What a reviewer reads: diffs, conflicts and history."""

from __future__ import annotations

from lanai.cache.v1.cache_pb2 import Content
from lanai.engine.v1 import review_calls_pb2 as pb
from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai.git.v1.git_pb2 import ReadHistoryRequest
from lanai.task.v1.task_pb2 import CompareRequest
from lanai_cache.reader import content_of
from lanai_core import names, states
from lanai_core.errors import LanaiError, Reason
from lanai_engine import permissions, reach
from lanai_engine.backends import Calls
from lanai_engine.paging import page_size
from lanai_engine.sources import source_of
from lanai_engine.upstreams import Upstreams, age


class ReviewCalls(Calls):
    async def DiffPackageRevisions(
        self, request: pb.DiffPackageRevisionsRequest
    ) -> pb.DiffPackageRevisionsResponse:
        revision = await self._readable(request.namespace, request.name)
        if request.base:
            base, old = request.base, content_of(await self._readable(request.namespace, request.base))
        else:
            base, old = await self._replaced(revision) or await self._upstream(revision) or ("", Content())
        diff = await self.backends.tasks.Compare(CompareRequest(old=old, new=content_of(revision)))
        return pb.DiffPackageRevisionsResponse(package_revision=revision, base=base, diff=diff)

    async def ListConflicts(self, request: pb.ListConflictsRequest) -> pb.ListConflictsResponse:
        revision = await self._readable(request.namespace, request.name)
        return pb.ListConflictsResponse(
            resource_version=revision.metadata.resource_version,
            conflicts=await self.backends.open_conflicts(revision),
        )

    async def ListHistory(self, request: pb.ListHistoryRequest) -> pb.ListHistoryResponse:
        if bool(request.name) == bool(request.package):
            raise LanaiError(Reason.INVALID_REQUEST, "name either a revision or a package", field="name")
        asked = ReadHistoryRequest(
            namespace=request.namespace, page_size=page_size(request.page_size), page_token=request.page_token
        )
        if request.name:
            spec = (await self._readable(request.namespace, request.name)).spec
            asked.repository, asked.package_name = spec.repository, spec.package_name
            asked.workspace_name = spec.workspace_name
        else:
            permissions.require(permissions.VIEWER, request.namespace, request.package)
            package = (await self.backends.cache.get_package(request.namespace, request.package)).spec
            asked.repository, asked.package_name = package.repository, package.package_name
        return await self.backends.git.ReadHistory(asked)

    async def _readable(self, namespace: str, name: str) -> PackageRevision:
        permissions.require(permissions.VIEWER, namespace, name)
        return await self.backends.cache.get_revision(namespace, name)

    async def _replaced(self, revision: PackageRevision) -> tuple[str, Content] | None:
        """What a revision would replace on the branch, or the published one that came before it."""
        cache, namespace, spec = self.backends.cache, revision.metadata.namespace, revision.spec
        siblings = await cache.revisions_of(namespace, spec.repository, spec.package_name)
        tagged = sorted(
            (one for one in siblings if states.is_published(one) and not one.status.placeholder), key=age
        )
        if states.is_published(revision):
            older = [one for one in tagged if revision.status.placeholder or age(one) < age(revision)]
            return (older[-1].metadata.name, content_of(older[-1])) if older else None
        if not (tree := await cache.branch_tree(revision)):
            return None
        same = [one.metadata.name for one in tagged if one.status.tree_id == tree]
        branch = (await cache.get_repository(namespace, spec.repository)).spec.git.branch
        return same[-1] if same else names.revision_name(
            spec.repository, spec.package_name, branch
        ), content_of(revision, tree)

    async def _upstream(self, revision: PackageRevision) -> tuple[str, Content] | None:
        """Reading a revision never makes the server reach an address on its Kptfile's word."""
        namespace, lock = revision.metadata.namespace, revision.status.upstream_lock
        locked = (await Upstreams(self.backends.cache, namespace).of(lock)).locked
        if locked is not None and locked.status.self_lock.commit == lock.commit:
            return locked.metadata.name, content_of(locked)
        cloned = [task.clone.git for task in revision.spec.tasks if task.clone.git.repo]
        source = cloned[0] if cloned else source_of(lock)
        if not cloned and not await reach.is_registered(self.backends, namespace, source):
            return None
        try:
            fetched = await reach.fetch(self.backends, namespace, source, lock.commit)
        except LanaiError as error:
            if error.reason in (Reason.PERMISSION_DENIED, Reason.REF_NOT_FOUND):
                return None
            raise
        return f"{source.repo}/{source.directory.strip('/')}@{source.ref}", fetched.content
