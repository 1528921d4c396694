"""The `TaskCoordinator` servicer: loads a task's files, runs it, renders, and returns what changed."""

from __future__ import annotations

import asyncio
from typing import NamedTuple

from lanai.cache.v1.cache_pb2 import Content
from lanai.engine.v1 import revision_pb2 as revisions
from lanai.engine.v1.review_pb2 import Diff
from lanai.engine.v1.revision_pb2 import GitLock, PackageRevision
from lanai.render.v1.render_api import Renderer
from lanai.task.v1 import task_pb2 as pb
from lanai.task.v1.task_api import TaskCoordinator
from lanai_cache.reader import Cache
from lanai_core import paths
from lanai_core.errors import LanaiError, Reason
from lanai_core.files import Files, changes, from_wire, overlay, to_wire
from lanai_kpt import KPTFILE
from lanai_kpt.resource import join
from lanai_merge import conflicts
from lanai_merge.strategies import Strategy, Upgrade, mounted
from lanai_merge.trees import Sides
from lanai_task import create, kptfile, steps, update, values
from lanai_task.merging import Merging, to_message
from lanai_task.workbench import Rendered, Workbench, readable
from lanai_workers.pool import Pool

# For the pool's workers to import before their first call.
PRELOAD = ["lanai_task.steps", "lanai_task.create", "lanai_merge.probes"]

_STRATEGIES = {
    revisions.UPGRADE_STRATEGY_UNSPECIFIED: Strategy.RESOURCE_MERGE,
    revisions.UPGRADE_STRATEGY_RESOURCE_MERGE: Strategy.RESOURCE_MERGE,
    revisions.UPGRADE_STRATEGY_FAST_FORWARD: Strategy.FAST_FORWARD,
    revisions.UPGRADE_STRATEGY_FORCE_DELETE_REPLACE: Strategy.FORCE_DELETE_REPLACE,
    revisions.UPGRADE_STRATEGY_COPY_MERGE: Strategy.COPY_MERGE,
}


class _Base(NamedTuple):
    """The tree that a result is told against, and the files to start from."""

    content: Content
    tree: Files
    files: Files


class TaskService(TaskCoordinator):
    def __init__(self, cache: Cache, renderer: Renderer, workers: Pool) -> None:
        self._cache = cache
        self._bench = Workbench(renderer, workers)
        self._merging = Merging(self._bench)

    async def ApplyTask(self, request: pb.ApplyTaskRequest) -> pb.TaskResult:
        task, revision = request.task, request.revision
        base = await self._base(task.local)
        local = conflicts.recorded(base.files, [])
        match task.task.WhichOneof("kind"):
            case "init":
                files = create.init(_name(revision), task.task.init)
            case "clone":
                files = await self._clone(task, revision)
            case "edit":
                files = local
            case "upgrade":
                upgraded = await self._upgrade(task, revision, local)
                if not steps.customises(revision, request.values):
                    return await self._result(base, upgraded)
                files = upgraded.files
            case _:
                raise LanaiError(Reason.INVALID_TASK, "the task is not init, clone, edit or upgrade")
        kptfile.require(files)
        if steps.customises(revision, request.values):
            reads = readable(files)
            files |= await self._bench.run([reads], steps.customise, reads, revision, request.values)
        rendered = (await self._bench.render(files)).checked()
        if request.values.setters:
            reads = readable(rendered.files)
            await self._bench.run([reads], values.check_kept, reads, request.values)
        return await self._result(base, rendered)

    async def DoPRMutations(self, request: pb.DoPRMutationsRequest) -> pb.TaskResult:
        base = await self._base(request.content)
        root = {KPTFILE: kptfile.require(base.files)}
        if request.fields:
            root = await self._bench.run([root], kptfile.sync, root, request.revision, list(request.fields))
        rendered = await self._bench.render(base.files | root)
        return await self._result(base, rendered, request.keep_failed_render)

    async def DoPRResourceMutations(self, request: pb.DoPRResourceMutationsRequest) -> pb.TaskResult:
        base = await self._base(request.content)
        draft = base.files
        match request.WhichOneof("mutation"):
            case "files":
                rendered = await self._bench.render(update.apply(draft, request.files))
            case "eval":
                evaluated = (await self._bench.eval(draft, request.eval)).checked()
                rendered = await self._bench.render(evaluated.files)
                runs = [*evaluated.status.functions, *rendered.status.functions]
                rendered.status.ClearField("functions")
                rendered.status.functions.extend(runs)
            case "subpackage":
                rendered = await self._subpackage(request.subpackage, request.revision, draft)
            case "rebase":
                sides = await self._sides(request.rebase.base, request.rebase.branch, draft)
                rendered = await self._merging.rebase(sides, request.rebase.on_conflict)
            case "resolve":
                rendered = await self._merging.resolve(draft, request.resolve)
            case _:
                raise LanaiError(Reason.INVALID_REQUEST, "the request names no change to the files")
        return await self._result(base, rendered, request.keep_failed_render)

    async def Compare(self, request: pb.CompareRequest) -> Diff:
        old, new = await asyncio.gather(self._source(request.old), self._source(request.new))
        return await self._bench.run([old, new], steps.compare, old, new)

    async def ReadUpstreamLock(self, request: pb.ReadUpstreamLockRequest) -> GitLock:
        summary = await self._summary(await self._cache.load(request.content), request.directory)
        return summary.status.upstream_lock

    async def ReadConflicts(self, request: Content) -> pb.TaskResult:
        found = await self._merging.open_conflicts(await self._cache.load(request))
        return pb.TaskResult(conflicts=map(to_message, found))

    async def TryValues(self, request: pb.TryValuesRequest) -> pb.TryValuesResponse:
        reads = readable(await self._source(request.content))
        applied = await self._bench.run([reads], values.apply, reads, request.values)
        return pb.TryValuesResponse(changed=applied != reads)

    async def _clone(self, task: pb.ResolvedTask, revision: PackageRevision, directory: str = "") -> Files:
        files = await self._source(task.upstream)
        if not files:
            raise LanaiError(Reason.INVALID_SOURCE, "the upstream holds no files")
        name = directory.replace("/", ".") or _name(revision)
        deployed_at = join(_name(revision), directory) if revision.status.deployment else ""
        reads, origin = readable(files), kptfile.origin(task.upstream_lock)
        return files | await self._bench.run([reads], create.clone, reads, name, origin, deployed_at)

    async def _upgrade(
        self, task: pb.ResolvedTask, revision: PackageRevision, local: Files, directory: str = ""
    ) -> Rendered:
        kptfile.require(local, directory)
        strategy = _STRATEGIES.get(task.task.upgrade.strategy)
        if strategy is None:
            raise LanaiError(Reason.INVALID_TASK, f"{task.task.upgrade.strategy} is not an upgrade strategy")
        sides = await self._sides(task.original, task.upstream, local)
        if not sides.upstream:
            raise LanaiError(Reason.INVALID_SOURCE, "the new upstream holds no files")
        how = Upgrade(strategy, kptfile.origin(task.upstream_lock), revision.status.deployment, directory)
        return await self._merging.upgrade(sides, how, task.on_conflict)

    async def _subpackage(self, request: pb.Subpackage, revision: PackageRevision, draft: Files) -> Rendered:
        task, directory = request.task, request.directory
        if task.task.HasField("upgrade"):
            return await self._upgrade(task, revision, draft, directory)
        create.check_vacant(draft, directory)
        return await self._bench.render(
            draft | mounted(await self._clone(task, revision, directory), directory)
        )

    async def _base(self, content: Content) -> _Base:
        tree = from_wire((await self._cache.read_tree(content)).put)
        return _Base(content, tree, overlay(tree, from_wire(content.put), content.deleted))

    async def _source(self, content: Content) -> Files:
        """Another revision's files. Its conflicts are its own."""
        return conflicts.recorded(await self._cache.load(content), [])

    async def _sides(self, original: Content, upstream: Content, local: Files) -> Sides:
        return Sides(await self._source(original), await self._source(upstream), local)

    async def _summary(self, files: Files, directory: str = "") -> PackageRevision:
        file = kptfile.require(files, directory)
        # In one process, the index then finds it described already.
        return await self._bench.run_near([{KPTFILE: file}], steps.summarise, file.data)

    async def _result(self, base: _Base, rendered: Rendered, keep_failed: bool = False) -> pb.TaskResult:
        files = (rendered if keep_failed else rendered.checked()).files
        paths.check_files(files, base.tree)
        put, deleted = changes(base.tree, files)
        given = base.content
        result = pb.TaskResult(
            content=Content(
                namespace=given.namespace, repository=given.repository, tree_id=given.tree_id, deleted=deleted
            ),
            render_status=rendered.status,
            conflicts=map(to_message, await self._merging.open_conflicts(files)),
            summary=await self._summary(files),
        )
        to_wire(put, result.content.put)
        return result


def _name(revision: PackageRevision) -> str:
    """A package at the top of its repository has no path."""
    return revision.spec.package_name or revision.spec.repository
