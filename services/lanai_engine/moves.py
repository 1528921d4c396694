"""Lifecycle moves and deletions."""

from __future__ import annotations

from collections.abc import Sequence

from lanai.engine.v1 import review_pb2 as actions
from lanai.engine.v1 import revision_calls_pb2 as pb
from lanai.engine.v1.review_pb2 import Diff
from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai.git.v1.git_pb2 import ReadHistoryRequest
from lanai.lifecycle.v1.lifecycle_pb2 import PlanActionRequest
from lanai.task.v1.task_pb2 import CompareRequest, DoPRMutationsRequest
from lanai.validation.v1.validation_pb2 import (
    ValidateApprovalRequest,
    ValidateDeleteRequest,
    ValidateUpdateRequest,
)
from lanai_access import caller
from lanai_cache.reader import content_of, missing_package
from lanai_core import limits
from lanai_engine import permissions
from lanai_engine.backends import Calls
from lanai_engine.drafting import Draft, stored_metadata, write

# Any other commit on a draft may have changed its files.
_NOT_AUTHORING = (actions.ACTION_PROPOSE, actions.ACTION_REJECT, actions.ACTION_APPROVE)


class MoveCalls(Calls):
    async def ProposePackageRevision(self, request: pb.MoveRequest) -> pb.WriteResponse:
        return await self.move(request, actions.ACTION_PROPOSE)

    async def RejectPackageRevision(self, request: pb.MoveRequest) -> pb.WriteResponse:
        return await self.move(request, actions.ACTION_REJECT)

    async def ProposePackageRevisionDeletion(self, request: pb.MoveRequest) -> pb.WriteResponse:
        return await self.move(request, actions.ACTION_PROPOSE_DELETION)

    async def move(self, request: pb.MoveRequest, action: actions.Action) -> pb.WriteResponse:
        async def fill(draft: Draft) -> None:
            current = await draft.current()
            update = ValidateUpdateRequest(current=current, resource_version=request.resource_version)
            plan = await draft.check(action, update)
            if plan.render:
                render = DoPRMutationsRequest(content=content_of(current), revision=current)
                await draft.take(
                    current, plan, await self.backends.tasks.DoPRMutations(render), render.content
                )
            elif not plan.done:
                draft.edit(current).lifecycle = plan.lifecycle

        return (await write(self.backends, request, request.name, fill, verb=str(action))).response

    async def ApprovePackageRevision(
        self, request: pb.ApprovePackageRevisionRequest, rivals: Sequence[str] = ()
    ) -> pb.WriteResponse:
        backends = self.backends

        async def fill(draft: Draft) -> None:
            current = await draft.current()
            update = ValidateUpdateRequest(
                current=current, resource_version=request.resource_version, version_required=True
            )
            plan = await draft.check(actions.ACTION_APPROVE, update)
            if plan.done:
                return
            branch = await backends.cache.branch_tree(current)
            approval = ValidateApprovalRequest(
                revision=current,
                approver=caller.current.get().user,
                authors=await self._barred_authors(current),
                supersede=request.supersede,
                branch_tree_id=branch,
                rivals=rivals,
                undone=None if request.supersede else await self._undone(current, branch),
            )
            draft.rely_on(await backends.validator.ValidateApproval(approval))
            draft.edit(current).lifecycle = plan.lifecycle
            draft.compare(content_of(current, branch), content_of(current))

        return (await write(backends, request, request.name, fill, role=permissions.APPROVER)).response

    async def DeletePackageRevision(self, request: pb.DeletePackageRevisionRequest) -> pb.WriteResponse:
        async def fill(draft: Draft) -> None:
            current = await draft.current()
            update = ValidateUpdateRequest(current=current, resource_version=request.resource_version)
            plan = await draft.check(actions.ACTION_DELETE, update)
            draft.rely_on(
                await self.backends.validator.ValidateDelete(ValidateDeleteRequest(revisions=[current]))
            )
            if plan.delete:
                draft.delete(current)
            elif not plan.done:
                current.metadata.deletion_timestamp.CopyFrom(plan.deletion_timestamp)
                draft.edit(current).metadata.CopyFrom(stored_metadata(current.metadata))

        return (await write(self.backends, request, request.name, fill)).response

    async def DeletePackage(self, request: pb.DeletePackageRequest) -> pb.DeletePackageResponse:
        cache = self.backends.cache

        async def fill(draft: Draft) -> None:
            spec = (await cache.get_package(request.namespace, request.name)).spec
            revisions = await cache.revisions_of(request.namespace, spec.repository, spec.package_name)
            if not revisions:
                # It was deleted between the two reads.
                raise missing_package(request.name)
            whole = ValidateDeleteRequest(revisions=revisions, whole_package=True)
            plans = [
                PlanActionRequest(action=actions.ACTION_DELETE, revision=revision) for revision in revisions
            ]
            await draft.admit(self.backends.validator.ValidateDelete(whole), *plans)
            for revision in revisions:
                draft.edit(revision).delete = True

        draft = await write(self.backends, request, request.name, fill)
        return pb.DeletePackageResponse(
            deleted=[revision.metadata.name for revision in draft.outcome.revisions]
        )

    async def _undone(self, revision: PackageRevision, branch: str) -> Diff | None:
        """What has been published since the draft was opened, unless the draft already equals the branch."""
        if branch in (revision.status.base_tree_id, revision.status.tree_id):
            return None
        compare, published = self.backends.tasks.Compare, content_of(revision, branch)
        since = await compare(
            CompareRequest(old=content_of(revision, revision.status.base_tree_id), new=published)
        )
        differs = (
            since.files and (await compare(CompareRequest(old=published, new=content_of(revision)))).files
        )
        return since if differs else None

    async def _barred_authors(self, revision: PackageRevision) -> set[str]:
        namespace, spec = revision.metadata.namespace, revision.spec
        if not (
            await self.backends.cache.get_repository(namespace, spec.repository)
        ).spec.require_second_approver:
            return set()
        asked = ReadHistoryRequest(
            namespace=namespace,
            repository=spec.repository,
            package_name=spec.package_name,
            workspace_name=spec.workspace_name,
            page_size=limits.MAX_PAGE_SIZE,
        )
        authors: set[str] = set()
        while True:
            page = await self.backends.git.ReadHistory(asked)
            authors |= {
                entry.actor for entry in page.entries if entry.commit and entry.action not in _NOT_AUTHORING
            }
            if not page.next_page_token:
                return authors
            asked.page_token = page.next_page_token
