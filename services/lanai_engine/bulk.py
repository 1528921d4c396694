"""Roll-outs, fleet upgrades and bulk moves. Each item is an ordinary write."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from functools import partial

from lanai.cache.v1.cache_pb2 import Content
from lanai.engine.v1 import bulk_calls_pb2 as pb
from lanai.engine.v1 import review_pb2 as actions
from lanai.engine.v1 import revision_calls_pb2 as calls
from lanai.engine.v1.meta_pb2 import ObjectMeta
from lanai.engine.v1.revision_calls_pb2 import WriteResponse
from lanai.engine.v1.revision_pb2 import PackageRevision, PackageRevisionSpec, Task, UpgradeTask
from lanai.lifecycle.v1.lifecycle_pb2 import ListStatesRequest
from lanai.task.v1.task_pb2 import TryValuesRequest
from lanai_cache.reader import content_of
from lanai_core import names, remotes, states
from lanai_core.errors import LanaiError, Reason, raise_all
from lanai_engine import permissions
from lanai_engine.backends import Backends, Calls
from lanai_engine.batching import Item, run_all
from lanai_engine.creation import FIRST_WORKSPACE, CreateCalls
from lanai_engine.moves import MoveCalls
from lanai_engine.permissions import APPROVER, AUTHOR, VIEWER
from lanai_engine.query import Query
from lanai_engine.sources import Sources
from lanai_engine.upstreams import Upstreams, heads

_MOVES = (actions.ACTION_PROPOSE, actions.ACTION_REJECT, actions.ACTION_PROPOSE_DELETION)
_REPORTED = 20


class BulkCalls(Calls):
    async def RollOut(self, request: pb.RollOutRequest) -> AsyncIterator[pb.ItemResult]:
        permissions.require_somewhere(AUTHOR, request.namespace)
        for repository in {target.repository for target in request.targets}:
            permissions.require(AUTHOR, request.namespace, repository)
        task = Task(clone=request.source)
        sources = Sources(self.backends, request.namespace)
        lock = await sources.complete(task)
        for target in request.targets:
            target.workspace_name = target.workspace_name or request.workspace_name or FIRST_WORKSPACE
        await self.backends.validator.ValidateTargets(request)
        resolved = await sources.resolve(task, lock, PackageRevision(), actions.ON_CONFLICT_UNSPECIFIED)
        await _check_values(self.backends, resolved.upstream, request.targets)
        items = [_clone(request, task, target) for target in request.targets]
        async with aclosing(run_all(self.backends, items)) as results:
            async for result in results:
                yield result

    async def UpgradePackages(self, request: pb.UpgradePackagesRequest) -> AsyncIterator[pb.ItemResult]:
        permissions.require_somewhere(AUTHOR, request.namespace)
        cache = self.backends.cache
        query = await Query.checked(cache, request.namespace, request.selector)
        if not request.workspace_name:
            raise LanaiError(Reason.INVALID_NAME, "a workspace name is required", field="workspace_name")
        goal = None
        if request.upstream:
            permissions.require(VIEWER, request.namespace, request.upstream)
            goal = await cache.get_revision(request.namespace, request.upstream)
            chosen = list(
                filter(query.matches, await cache.lock_dependents(request.namespace, goal.status.self_lock))
            )
        else:
            chosen = [revision async for revision in _narrow(query).revisions(cache)]
        upstreams = Upstreams(cache, request.namespace)
        items = [
            await _upgrade(request, revision, goal, upstreams)
            for revision in await heads(cache, chosen)
            if revision.status.upstream_lock.repo
        ]
        async with aclosing(run_all(self.backends, items)) as results:
            async for result in results:
                yield result

    async def MovePackageRevisions(
        self, request: pb.MovePackageRevisionsRequest
    ) -> AsyncIterator[pb.ItemResult]:
        permissions.require_somewhere(
            APPROVER if request.action == actions.ACTION_APPROVE else AUTHOR, request.namespace
        )
        if request.action not in (*_MOVES, actions.ACTION_APPROVE, actions.ACTION_DELETE):
            message = "the action must be propose, approve, reject, propose deletion or delete"
            raise LanaiError(Reason.INVALID_REQUEST, message, field="action")
        query = await Query.checked(self.backends.cache, request.namespace, request.selector)
        if request.items and not query.empty:
            raise LanaiError(Reason.INVALID_REQUEST, "give either a selector or items", field="selector")
        versions = {item.name: item.resource_version for item in request.items}
        if not versions:
            allowed = (
                await self.backends.lifecycle.ListStates(ListStatesRequest(action=request.action))
            ).states
            async for revision in _narrow(query).revisions(self.backends.cache):
                if revision.spec.lifecycle in allowed:
                    versions[revision.metadata.name] = revision.metadata.resource_version
        approving = versions if request.action == actions.ACTION_APPROVE else ()
        rivals = _rivals(await self.backends.cache.find_revisions(request.namespace, approving))
        items = [
            Item(name, partial(_move, request, name, version, rivals.get(name, [])))
            for name, version in versions.items()
        ]
        async with aclosing(run_all(self.backends, items)) as results:
            async for result in results:
                yield result


def _narrow(query: Query) -> Query:
    if query.empty:
        message = "an empty selector would choose everything in the namespace"
        raise LanaiError(
            Reason.INVALID_SELECTOR, message, field="selector", hint="Name a repository or a label."
        )
    return query


async def _check_values(backends: Backends, blueprint: Content, targets: Sequence[pb.Target]) -> None:
    """Whether a blueprint has a place for values depends on their keys, so each set of keys is tried once."""
    tried = set()
    faults: list[LanaiError] = []
    for index, target in enumerate(targets):
        keys = frozenset(target.values.setters), frozenset(target.values.context)
        if not any(keys) or keys in tried or len(faults) >= _REPORTED:
            continue
        tried.add(keys)
        try:
            await backends.tasks.TryValues(TryValuesRequest(content=blueprint, values=target.values))
        except LanaiError as error:
            if error.reason is not Reason.INVALID_REQUEST:
                raise
            error.field = f"targets[{index}].{error.field}"
            faults.append(error)
    raise_all(faults)


def _clone(request: pb.RollOutRequest, task: Task, target: pb.Target) -> Item:
    spec = PackageRevisionSpec(
        repository=target.repository,
        package_name=target.package_name,
        workspace_name=target.workspace_name,
        lifecycle=request.lifecycle,
        tasks=[task],
    )
    creation = _creation(request, ObjectMeta(labels=target.labels, annotations=target.annotations), spec)
    creation.values.CopyFrom(target.values)
    return _create_once(creation)


async def _upgrade(
    request: pb.UpgradePackagesRequest,
    latest: PackageRevision,
    goal: PackageRevision | None,
    upstreams: Upstreams,
) -> Item:
    upstream = await upstreams.of(latest.status.upstream_lock)
    goal = goal or next(reversed(upstream.releases()), None)
    # Any other goal is for validation to refuse.
    is_tag = goal is not None and states.is_published(goal) and not goal.status.placeholder
    if goal is not None and is_tag and not upstream.is_behind(goal):
        return Item(latest.metadata.name, partial(_as_it_is, latest))
    upgrade = UpgradeTask(
        local=latest.metadata.name, new_upstream=goal.metadata.name if goal else "", strategy=request.strategy
    )
    spec = PackageRevisionSpec(
        repository=latest.spec.repository,
        package_name=latest.spec.package_name,
        workspace_name=request.workspace_name,
        tasks=[Task(upgrade=upgrade)],
    )
    creation = _creation(request, ObjectMeta(), spec)
    creation.on_conflict = request.on_conflict
    return _create_once(creation, request)


def _creation(
    request: pb.RollOutRequest | pb.UpgradePackagesRequest, metadata: ObjectMeta, spec: PackageRevisionSpec
) -> calls.CreatePackageRevisionRequest:
    return calls.CreatePackageRevisionRequest(
        namespace=request.namespace,
        package_revision=PackageRevision(metadata=metadata, spec=spec),
        validate_only=request.validate_only,
        request_id=request.request_id,
    )


def _create_once(
    creation: calls.CreatePackageRevisionRequest, fleet: pb.UpgradePackagesRequest | None = None
) -> Item:
    """An earlier run, perhaps one that is still ending, may have made the very same revision."""
    spec = creation.package_revision.spec
    name = names.revision_name(spec.repository, spec.package_name, spec.workspace_name)

    async def run(backends: Backends) -> WriteResponse:
        try:
            return await CreateCalls(backends).CreatePackageRevision(creation, fleet=fleet)
        except LanaiError as error:
            taken = error.reason is Reason.WORKSPACE_EXISTS
            existing = await backends.cache.find_revision(creation.namespace, name) if taken else None
            if existing is None or list(map(_inputs, existing.spec.tasks)) != [_inputs(spec.tasks[0])]:
                raise
            if other := await _differences(backends, existing, creation):
                message = f"{name} is a clone of this blueprint already, but with other {other}"
                hint = "Change it in a draft, or delete it and roll out again."
                raise LanaiError(Reason.WORKSPACE_EXISTS, message, name, hint=hint) from None
            return await _as_it_is(existing, backends)

    return Item(name, run)


async def _differences(
    backends: Backends, existing: PackageRevision, creation: calls.CreatePackageRevisionRequest
) -> str:
    """What a target asks for and its revision lacks. To call that done would be untrue."""
    asked, has = creation.package_revision.metadata, existing.metadata
    tried = TryValuesRequest(content=content_of(existing), values=creation.values)
    differing = {
        "labels": asked.labels.items() - has.labels.items(),
        "annotations": asked.annotations.items() - has.annotations.items(),
        "values": creation.values.ByteSize() and (await backends.tasks.TryValues(tried)).changed,
    }
    return " and ".join(what for what, differs in differing.items() if differs)


def _inputs(task: Task) -> tuple[str, ...]:
    clone = task.clone
    git = remotes.key(clone.git.repo), clone.git.directory.strip("/"), clone.git.ref
    return clone.upstream, *git, task.upgrade.local, task.upgrade.new_upstream


async def _as_it_is(revision: PackageRevision, backends: Backends) -> WriteResponse:
    return WriteResponse(package_revision=revision, conflicts=await backends.open_conflicts(revision))


def _rivals(revisions: list[PackageRevision]) -> dict[str, list[str]]:
    """For each proposal, the others of its package. Items have no order, so none of them can come first."""
    packages: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for one in revisions:
        if one.spec.lifecycle == states.PROPOSED:
            packages[one.spec.repository, one.spec.package_name].append(one.metadata.name)
    return {name: [other for other in own if other != name] for own in packages.values() for name in own}


async def _move(
    request: pb.MovePackageRevisionsRequest, name: str, version: str, rivals: list[str], backends: Backends
) -> WriteResponse:
    moves = MoveCalls(backends)
    one: calls.MoveRequest | calls.ApprovePackageRevisionRequest | calls.DeletePackageRevisionRequest
    if request.action == actions.ACTION_APPROVE:
        one = calls.ApprovePackageRevisionRequest(comment=request.comment, supersede=request.supersede)
        call = partial(moves.ApprovePackageRevision, one, rivals)
    elif request.action == actions.ACTION_DELETE:
        one = calls.DeletePackageRevisionRequest()
        call = partial(moves.DeletePackageRevision, one)
    else:
        one = calls.MoveRequest(comment=request.comment)
        call = partial(moves.move, one, request.action)
    one.namespace, one.name, one.resource_version = request.namespace, name, version
    one.validate_only, one.request_id = request.validate_only, request.request_id
    return await call()
