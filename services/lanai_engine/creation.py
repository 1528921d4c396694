"""New packages and revisions."""

from __future__ import annotations

from lanai.engine.v1 import revision_calls_pb2 as pb
from lanai.engine.v1.review_pb2 import ACTION_CREATE
from lanai.engine.v1.revision_pb2 import PackageRevision, PackageRevisionSpec, Task
from lanai.lifecycle.v1.lifecycle_pb2 import Plan, PlanActionRequest
from lanai.task.v1.task_pb2 import ApplyTaskRequest
from lanai.validation.v1.validation_pb2 import ValidateCreateRequest
from lanai_cache.reader import Cache
from lanai_core import names, states
from lanai_engine.backends import Calls
from lanai_engine.drafting import Draft, WriteRequest, stored_metadata, write
from lanai_engine.sources import Sources

FIRST_WORKSPACE = "v1"


class CreateCalls(Calls):
    async def CreatePackageRevision(
        self,
        request: pb.CreatePackageRevisionRequest,
        new_package: bool = False,
        fleet: WriteRequest | None = None,
    ) -> pb.WriteResponse:
        """A retry is known by `fleet`, if a bulk upgrade led to this: that may choose other sources."""
        backends = self.backends

        async def fill(draft: Draft) -> None:
            revision = _requested(request, draft.name)
            task, sources = revision.spec.tasks[0], Sources(backends, request.namespace)
            lock = await sources.complete(task)
            latest = await _latest(backends.cache, revision)
            _inherit_labels(revision, latest)
            plan = await _admit(draft, revision, new_package)
            await _mark_deployment(backends.cache, revision)
            resolved = await sources.resolve(task, lock, revision, request.on_conflict)
            result = await backends.tasks.ApplyTask(
                ApplyTaskRequest(revision=revision, task=resolved, values=request.values)
            )
            edit = await draft.take(revision, plan, result, before=resolved.local)
            edit.task.CopyFrom(task)
            edit.metadata.CopyFrom(stored_metadata(revision.metadata))
            if _upgrades_latest(task, latest, fleet is not None) and await backends.cache.branch_tree(
                revision
            ):
                # This is no restore: whatever else the branch holds, such as a hotfix, must not be undone.
                edit.base_tree_id = resolved.local.tree_id

        spec = request.package_revision.spec
        name = names.revision_name(spec.repository, spec.package_name, spec.workspace_name)
        return (await write(backends, fleet or request, name, fill)).response

    async def CreatePackage(self, request: pb.CreatePackageRequest) -> pb.WriteResponse:
        spec = PackageRevisionSpec(
            repository=request.package.spec.repository,
            package_name=request.package.spec.package_name,
            workspace_name=request.workspace_name or FIRST_WORKSPACE,
            tasks=[request.task] if request.HasField("task") else [],
        )
        first = pb.CreatePackageRevisionRequest(
            namespace=request.namespace,
            package_revision=PackageRevision(metadata=request.package.metadata, spec=spec),
            validate_only=request.validate_only,
            request_id=request.request_id,
        )
        return await self.CreatePackageRevision(first, new_package=True)


async def _latest(cache: Cache, revision: PackageRevision) -> PackageRevision | None:
    """What an edit or upgrade follows: its package's latest revision, or its source if none has a number."""
    namespace, spec, task = revision.metadata.namespace, revision.spec, revision.spec.tasks[0]
    source = task.edit.source or task.upgrade.local
    package = await cache.find_package(namespace, spec.repository, spec.package_name) if source else None
    if package is None:
        return None
    return await cache.find_revision(namespace, package.status.latest_revision_name or source)


def _requested(request: pb.CreatePackageRevisionRequest, name: str) -> PackageRevision:
    """The revision asked for, with its defaults and without what only the server sets."""
    given = request.package_revision
    revision = PackageRevision(metadata=given.metadata, spec=given.spec)
    revision.metadata.name, revision.metadata.namespace = name, request.namespace
    revision.metadata.ClearField("deletion_timestamp")
    revision.status.conditions.extend(given.status.conditions)
    spec = revision.spec
    spec.lifecycle = spec.lifecycle or states.DRAFT
    if not spec.tasks:
        spec.tasks.add().init.description = f"{spec.package_name} description"
    return revision


def _inherit_labels(revision: PackageRevision, latest: PackageRevision | None) -> None:
    if latest is not None:
        labels = revision.metadata.labels
        labels.update({**stored_metadata(latest.metadata).labels, **labels})


async def _admit(draft: Draft, revision: PackageRevision, new_package: bool) -> Plan:
    validation = ValidateCreateRequest(revision=revision, new_package=new_package)
    planned = PlanActionRequest(action=ACTION_CREATE, revision=revision)
    return await draft.admit(draft.backends.validator.ValidateCreate(validation), planned)


async def _mark_deployment(cache: Cache, revision: PackageRevision) -> None:
    repository = await cache.get_repository(revision.metadata.namespace, revision.spec.repository)
    revision.status.deployment = repository.spec.deployment


def _upgrades_latest(task: Task, latest: PackageRevision | None, of_fleet: bool) -> bool:
    """In a fleet, the server chose the source as the latest, perhaps minutes ago."""
    is_latest = latest is not None and latest.metadata.name == task.upgrade.local
    return task.HasField("upgrade") and (of_fleet or is_latest)
