"""Gathers from the cache the facts that the rules need, and says which of them must still hold at commit."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

from lanai.engine.v1.bulk_calls_pb2 import RollOutRequest
from lanai.engine.v1.meta_pb2 import ObjectMeta
from lanai.engine.v1.revision_pb2 import PackageRevision, Task
from lanai.git.v1.change_pb2 import BranchTree, Precondition, RevisionAt, RevisionCount
from lanai.validation.v1 import validation_pb2 as pb
from lanai.validation.v1.validation_api import Validator
from lanai_cache.reader import Cache
from lanai_core import limits, remotes
from lanai_core.errors import LanaiError, Reason, raise_all
from lanai_core.names import sources_of
from lanai_validation import forms, relations, repositories, targets

_REPORTED = 50


class ValidationService(Validator):
    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    async def ValidateRepository(
        self, request: pb.ValidateRepositoryRequest
    ) -> pb.ValidateRepositoryResponse:
        repository = repositories.with_defaults(request.repository)
        _refuse(repositories.form(repository))
        if request.HasField("current"):
            named = request.repository.metadata.resource_version
            _refuse(
                forms.version(request.current.metadata, named, required=False),
                repositories.update(repository, request.current),
            )
        else:
            namesake = await self._cache.find_repository(
                repository.metadata.namespace, repository.metadata.name
            )
            same_remote = await self._cache.repositories_of(remotes.key(repository.spec.git.repo))
            _refuse(repositories.novelty(repository, namesake, same_remote))
        return pb.ValidateRepositoryResponse(repository=repository)

    async def ValidateCreate(self, request: pb.ValidateCreateRequest) -> pb.Verdict:
        revision = request.revision
        namespace, name, spec = revision.metadata.namespace, revision.metadata.name, revision.spec
        task = spec.tasks[0] if spec.tasks else Task(init={})
        starts_package = task.WhichOneof("kind") in ("init", "clone")
        _refuse(
            forms.identity(spec.repository, spec.package_name, spec.workspace_name),
            forms.metadata(revision.metadata, ObjectMeta()),
            forms.kptfile_fields(revision, PackageRevision()),
            forms.task(task),
            _unless(len(spec.tasks) <= 1, "the task list must not contain more than one task"),
            _unless(starts_package or not request.new_package, "a new package starts with init or clone"),
            _unless(
                bool(task.upgrade.local) or not task.HasField("upgrade"), "an upgrade needs a local revision"
            ),
        )

        repository = await self._cache.get_repository(namespace, spec.repository)
        found = await self._find(namespace, [name, *sources_of(task)])
        for missing in set(sources_of(task)) - found.keys():
            await self._cache.confirm_absence(namespace, missing)
        rules = [relations.workspace(revision, found.get(name), repository.spec.git.branch)]
        facts = [Precondition(revision_absent=name), *_sources_unchanged(spec.repository, task, found)]
        if starts_package:
            place = namespace, spec.repository, spec.package_name
            exists = await self._cache.find_package(*place) is not None
            rules.append(
                relations.new_package(revision, exists, await self._cache.overlapping_package(*place))
            )
            facts.append(Precondition(path_free=spec.package_name))
        rules.append(relations.sources(task, found))
        rules.append(relations.same_package(revision, found.get(task.edit.source or task.upgrade.local)))
        if local := found.get(task.upgrade.local):
            rules.append(relations.upgrade_path(task.upgrade, local.status.upstream_lock, found))
        _refuse(*rules)
        return pb.Verdict(preconditions=facts)

    async def ValidateUpdate(self, request: pb.ValidateUpdateRequest) -> pb.Verdict:
        current, task = request.current, request.subpackage_task
        rules = [forms.version(current.metadata, request.resource_version, request.version_required)]
        if request.HasField("desired"):
            rules.append(forms.metadata(request.desired.metadata, current.metadata))
            rules.append(forms.kptfile_fields(request.desired, current))
        if request.HasField("subpackage_task"):
            found = await self._find(current.metadata.namespace, sources_of(task))
            rules += [forms.subpackage(request.subpackage_directory, task), relations.sources(task, found)]
            if task.HasField("upgrade"):
                rules.append(relations.upgrade_path(task.upgrade, request.subpackage_lock, found))
        _refuse(*rules)
        return pb.Verdict(preconditions=[_unchanged(current)])

    async def ValidateDelete(self, request: pb.ValidateDeleteRequest) -> pb.Verdict:
        going = {revision.metadata.name for revision in request.revisions}
        rules = []
        verdict = pb.Verdict()
        same_remote = await self._cache.repositories_of(
            remotes.key(request.revisions[0].status.self_lock.repo)
        )
        for revision in request.revisions:
            meta, dependents = revision.metadata, []
            for name in relations.names_of(revision, same_remote):
                dependents += await self._cache.task_dependents(meta.namespace, name, _REPORTED + len(going))
            rules.append(relations.unreferenced(revision, [name for name in dependents if name not in going]))
            if not dependents:
                verdict.preconditions.add(not_upstream=meta.name)
            if request.whole_package:
                rules.append(relations.no_finalizers(revision))
                verdict.preconditions.append(_unchanged(revision))
        _refuse(*rules)
        if request.whole_package:
            count = RevisionCount(package_name=request.revisions[0].spec.package_name, count=len(going))
            verdict.preconditions.add(revision_count=count)
        return verdict

    async def ValidateApproval(self, request: pb.ValidateApprovalRequest) -> pb.Verdict:
        _refuse(relations.approval(request))
        seen = BranchTree(package_name=request.revision.spec.package_name, tree_id=request.branch_tree_id)
        return pb.Verdict(preconditions=[] if request.supersede else [Precondition(branch_tree=seen)])

    async def ValidateTargets(self, request: RollOutRequest) -> pb.Verdict:
        if len(request.targets) > limits.BATCH_ITEMS:
            message = f"a roll-out has at most {limits.BATCH_ITEMS} targets"
            raise LanaiError(Reason.LIMIT_EXCEEDED, message, field="targets")
        task = Task(clone=request.source)
        named = {target.repository for target in request.targets}
        registered = {name for name in named if await self._cache.find_repository(request.namespace, name)}
        found = await self._find(request.namespace, sources_of(task))
        _refuse(forms.task(task), relations.sources(task, found), targets.check(request.targets, registered))
        return pb.Verdict()

    async def _find(self, namespace: str, names: list[str]) -> dict[str, PackageRevision]:
        return {found.metadata.name: found for found in await self._cache.find_revisions(namespace, names)}


def _refuse(*rules: Iterable[LanaiError]) -> None:
    raise_all(list(itertools.islice(itertools.chain(*rules), _REPORTED)))


def _unless(holds: bool, fault: str) -> list[LanaiError]:
    return [] if holds else [forms.bad_task(fault)]


def _unchanged(revision: PackageRevision) -> Precondition:
    meta = revision.metadata
    return Precondition(revision_at=RevisionAt(name=meta.name, resource_version=meta.resource_version))


def _sources_unchanged(repository: str, task: Task, found: dict[str, PackageRevision]) -> list[Precondition]:
    """A source in another repository is out of the writer's sight."""
    sources = filter(None, map(found.get, sources_of(task)))
    # By version, since a name can pass to another revision.
    return [_unchanged(source) for source in sources if source.spec.repository == repository]
