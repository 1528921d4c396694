"""Changes to a revision's metadata and to a draft's files."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Protocol

from lanai.cache.v1.cache_pb2 import Content
from lanai.engine.v1 import review_calls_pb2 as review
from lanai.engine.v1 import review_pb2 as actions
from lanai.engine.v1 import revision_calls_pb2 as pb
from lanai.engine.v1.meta_pb2 import ObjectMeta
from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai.task.v1.task_pb2 import DoPRMutationsRequest, ReadUpstreamLockRequest, Rebase, Resolve
from lanai.task.v1.task_pb2 import DoPRResourceMutationsRequest as Mutation
from lanai.validation.v1.validation_pb2 import ValidateDeleteRequest, ValidateUpdateRequest
from lanai_cache.reader import content_of
from lanai_core import fields, names, paths, states
from lanai_core.errors import LanaiError, Reason
from lanai_engine import masks
from lanai_engine.backends import Calls
from lanai_engine.drafting import Draft, WriteRequest, stored_metadata, write
from lanai_engine.sources import Sources

_FIXED = ("spec.repository", "spec.package_name", "spec.workspace_name", "spec.lifecycle", "spec.tasks")
_MOVE_HINT = "The lifecycle changes by propose, approve, reject and propose-deletion."


class _DraftRequest(WriteRequest, Protocol):
    name: str
    resource_version: str


class EditCalls(Calls):
    async def UpdatePackageRevision(self, request: pb.UpdatePackageRevisionRequest) -> pb.WriteResponse:
        backends = self.backends

        async def fill(draft: Draft) -> None:
            current = await draft.current()
            desired = _desired(current, request)
            version = request.package_revision.metadata.resource_version
            update = ValidateUpdateRequest(
                current=current, desired=desired, resource_version=version, version_required=True
            )
            plan = await draft.check(actions.ACTION_UPDATE_METADATA, update)
            if plan.delete:
                draft.rely_on(
                    await backends.validator.ValidateDelete(ValidateDeleteRequest(revisions=[current]))
                )
                draft.delete(current)
            elif plan.render:
                mutation = DoPRMutationsRequest(
                    content=content_of(current),
                    revision=desired,
                    fields=fields.changed(current, desired, fields.IN_KPTFILE),
                    keep_failed_render=_keeps_failed_renders(desired),
                )
                edit = await draft.take(
                    current, plan, await backends.tasks.DoPRMutations(mutation), mutation.content
                )
                edit.metadata.CopyFrom(stored_metadata(desired.metadata))
            elif not plan.done:
                draft.edit(current).metadata.CopyFrom(stored_metadata(desired.metadata))

        draft = await write(backends, request, request.name, fill)
        return _unless_render_failed(draft, draft.response.render_status.error, request.validate_only)

    async def UpdateFiles(self, request: pb.UpdateFilesRequest) -> pb.WriteResponse:
        if request.delete_paths and not request.partial:
            message = "delete_paths needs partial: otherwise the files that are sent replace all the others"
            raise LanaiError(Reason.INVALID_REQUEST, message, field="delete_paths")

        async def mutation(current: PackageRevision) -> Mutation:
            # The task checks the whole package, but only after these have been copied several times.
            paths.check_size(len(request.files), sum(len(file.data) for file in request.files.values()))
            base = content_of(current) if request.partial else Content()
            change = Mutation(files=base, keep_failed_render=_keeps_failed_renders(current))
            change.files.put.MergeFrom(request.files)
            change.files.deleted.extend(request.delete_paths)
            return change

        return await self._mutate(request, actions.ACTION_UPDATE_FILES, mutation, version_required=True)

    async def EvalFunction(self, request: pb.EvalFunctionRequest) -> pb.WriteResponse:
        async def mutation(current: PackageRevision) -> Mutation:
            return Mutation(eval=request.function)

        return await self._mutate(request, actions.ACTION_UPDATE_FILES, mutation)

    async def UpdateSubpackage(self, request: pb.UpdateSubpackageRequest) -> pb.WriteResponse:
        backends = self.backends

        async def mutation(current: PackageRevision) -> Mutation:
            update = ValidateUpdateRequest(current=current, subpackage_directory=request.directory)
            task = update.subpackage_task
            task.CopyFrom(request.task)
            if task.HasField("upgrade"):
                task.upgrade.ClearField("local")
                place = ReadUpstreamLockRequest(content=content_of(current), directory=request.directory)
                update.subpackage_lock.CopyFrom(await backends.tasks.ReadUpstreamLock(place))
            sources = Sources(backends, request.namespace)
            lock = await sources.complete(task, update.subpackage_lock)
            await backends.validator.ValidateUpdate(update)
            resolved = await sources.resolve(task, lock, current, request.on_conflict)
            return Mutation(subpackage={"directory": request.directory, "task": resolved})

        return await self._mutate(request, actions.ACTION_UPDATE_FILES, mutation)

    async def RebasePackageRevision(self, request: review.RebasePackageRevisionRequest) -> pb.WriteResponse:
        async def mutation(current: PackageRevision) -> Mutation | None:
            base, branch = current.status.base_tree_id, await self.backends.cache.branch_tree(current)
            if base == branch:
                return None
            sides = Rebase(
                base=content_of(current, base),
                branch=content_of(current, branch),
                on_conflict=request.on_conflict,
            )
            return Mutation(rebase=sides)

        return await self._mutate(request, actions.ACTION_REBASE, mutation)

    async def ResolveConflicts(self, request: review.ResolveConflictsRequest) -> pb.WriteResponse:
        if request.keep not in (actions.SIDE_LOCAL, actions.SIDE_UPSTREAM, actions.SIDE_CURRENT):
            raise LanaiError(
                Reason.INVALID_REQUEST, "say which side to keep: local, upstream or current", field="keep"
            )

        async def mutation(current: PackageRevision) -> Mutation | None:
            needed = current.status.open_conflicts or request.ids
            return Mutation(resolve=Resolve(keep=request.keep, ids=request.ids)) if needed else None

        return await self._mutate(request, actions.ACTION_RESOLVE, mutation)

    async def _mutate(
        self,
        request: _DraftRequest,
        action: actions.Action,
        describe: Callable[[PackageRevision], Awaitable[Mutation | None]],
        version_required: bool = False,
    ) -> pb.WriteResponse:
        async def fill(draft: Draft) -> None:
            current = await draft.current()
            update = ValidateUpdateRequest(
                current=current, resource_version=request.resource_version, version_required=version_required
            )
            plan = await draft.check(action, update)
            if (mutation := await describe(current)) is None:
                return
            mutation.revision.CopyFrom(current)
            mutation.content.CopyFrom(content_of(current))
            result = await self.backends.tasks.DoPRResourceMutations(mutation)
            edit = await draft.take(current, plan, result, mutation.content)
            if mutation.HasField("rebase"):
                edit.base_tree_id = mutation.rebase.branch.tree_id

        draft = await write(self.backends, request, request.name, fill)
        # A repeated request has no render of its own, but the Kptfile tells how the first one ended.
        repeated = draft.outcome.revisions[0].status.conditions if draft.outcome.revisions else ()
        failure = next((c.message for c in repeated if (c.type, c.status) == ("Rendered", "False")), "")
        return _unless_render_failed(
            draft, draft.response.render_status.error or failure, request.validate_only
        )


def _desired(current: PackageRevision, request: pb.UpdatePackageRevisionRequest) -> PackageRevision:
    given = request.package_revision
    stale = given.metadata.resource_version != current.metadata.resource_version
    if not (request.update_mask.paths or stale):
        for field in fields.changed(current, given, fields.filled(given, _FIXED)):
            raise LanaiError(
                Reason.INVALID_REQUEST, f"an update cannot change {field}", field=field, hint=_MOVE_HINT
            )
    desired = masks.updated(
        current, given, request.update_mask, fields.IN_METADATA + fields.IN_KPTFILE, _MOVE_HINT
    )
    # The latest label moves without a new version, so a client may be wrong about it, or leave it out.
    labels = desired.metadata.labels
    if states.is_published(current) and labels.get(names.LATEST_LABEL, "true") == "true":
        labels.pop(names.LATEST_LABEL, None)
        if names.LATEST_LABEL in current.metadata.labels:
            labels[names.LATEST_LABEL] = "true"
    return desired


def _keeps_failed_renders(revision: PackageRevision) -> bool:
    return revision.metadata.annotations.get(names.PUSH_ON_RENDER_FAILURE, "").lower() == "true"


def _unless_render_failed(draft: Draft, failure: str, dry: bool) -> pb.WriteResponse:
    if not failure:
        return draft.response
    message = f"the files {'would be' if dry else 'were'} saved despite the render's failure: {failure}"
    hint = "The draft cannot be proposed until it renders."
    # The new version comes first, so that no shortening of the details can lose it.
    meta = draft.response.package_revision.metadata
    saved = ObjectMeta(
        name=meta.name, namespace=meta.namespace, uid=meta.uid, resource_version=meta.resource_version
    )
    details = [PackageRevision(metadata=saved), draft.response.render_status]
    fault = draft.response.render_status.fault
    raise LanaiError(
        Reason.SAVED_UNRENDERED,
        message,
        draft.name,
        file=fault.path,
        line=fault.line,
        hint=hint,
        details=details,
    )
