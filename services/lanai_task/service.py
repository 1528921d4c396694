"""The `TaskCoordinator` servicer: loads a task's files, runs it, renders, and returns what changed."""

from __future__ import annotations

from typing import NamedTuple

from lanai.cache.v1.cache_pb2 import Content
from lanai.engine.v1.review_pb2 import Diff
from lanai.engine.v1.revision_pb2 import GitLock, PackageRevision
from lanai.render.v1.render_api import Renderer
from lanai.task.v1.task_api import TaskCoordinator
from lanai.task.v1.task_pb2 import (
    ApplyTaskRequest,
    CompareRequest,
    DoPRMutationsRequest,
    DoPRResourceMutationsRequest,
    ReadUpstreamLockRequest,
    ResolvedTask,
    TaskResult,
)
from lanai_cache.reader import Cache
from lanai_core import paths
from lanai_core.errors import LanaiError, Reason
from lanai_core.files import Files, changes, from_wire, overlay, to_wire
from lanai_kpt import KPTFILE
from lanai_task import create, kptfile, steps, update
from lanai_task.workbench import Rendered, Workbench, readable
from lanai_workers.pool import Pool

# For the pool's workers to import before their first call.
PRELOAD = ["lanai_task.steps"]


class _Base(NamedTuple):
    """The tree that a result is told against, and the files to start from."""

    content: Content
    tree: Files
    files: Files


class TaskService(TaskCoordinator):
    def __init__(self, cache: Cache, renderer: Renderer, workers: Pool) -> None:
        self._cache = cache
        self._bench = Workbench(renderer, workers)

    async def ApplyTask(self, request: ApplyTaskRequest) -> TaskResult:
        task, revision = request.task, request.revision
        name = revision.spec.package_name or revision.spec.repository
        base = await self._base(task.local)
        match task.task.WhichOneof("kind"):
            case "init":
                files = create.init(name, task.task.init)
            case "clone":
                files = await self._clone(task, name, name if revision.status.deployment else "")
            case "edit":
                files = update.without_conflicts(base.files)
            case _:
                raise LanaiError(Reason.INVALID_TASK, "the task is not init, clone, edit or upgrade")
        kptfile.require(files)
        if (
            request.values.ByteSize()
            or revision.spec.package_metadata.ByteSize()
            or revision.spec.readiness_gates
        ):
            reads = readable(files)
            files |= await self._bench.run(reads, steps.customise, reads, revision, request.values)
        return await self._result(base, await self._bench.render(files))

    async def DoPRMutations(self, request: DoPRMutationsRequest) -> TaskResult:
        base = await self._base(request.content)
        root = {KPTFILE: kptfile.require(base.files)}
        root = await self._bench.run(root, kptfile.sync, root, request.revision, list(request.fields))
        return await self._result(
            base, await self._bench.render(base.files | root), request.keep_failed_render
        )

    async def DoPRResourceMutations(self, request: DoPRResourceMutationsRequest) -> TaskResult:
        base = await self._base(request.content)
        match request.WhichOneof("mutation"):
            case "files":
                files = update.apply(base.files, request.files)
            case "eval":
                files = (await self._bench.eval(base.files, request.eval)).checked().files
            case _:
                raise LanaiError(Reason.INVALID_REQUEST, "the request names no change to the files")
        kptfile.require(files)
        return await self._result(base, await self._bench.render(files), request.keep_failed_render)

    async def Compare(self, request: CompareRequest) -> Diff:
        raise LanaiError(Reason.UNIMPLEMENTED, "diff")

    async def ReadUpstreamLock(self, request: ReadUpstreamLockRequest) -> GitLock:
        file = kptfile.require(await self._cache.load(request.content), request.directory)
        return (await self._bench.run({KPTFILE: file}, steps.summarise, file.data)).status.upstream_lock

    async def ReadConflicts(self, request: Content) -> TaskResult:
        return TaskResult()

    async def _base(self, content: Content) -> _Base:
        tree = from_wire((await self._cache.read_tree(content)).put)
        return _Base(content, tree, overlay(tree, from_wire(content.put), content.deleted))

    async def _source(self, content: Content) -> Files:
        """Another revision's files. Its conflicts are its own."""
        return update.without_conflicts(await self._cache.load(content))

    async def _clone(self, task: ResolvedTask, name: str, deployed_at: str) -> Files:
        files = await self._source(task.upstream)
        if not files:
            raise LanaiError(Reason.INVALID_SOURCE, "the upstream holds no files")
        reads, origin = readable(files), kptfile.origin(task.upstream_lock)
        return files | await self._bench.run(reads, create.clone, reads, name, origin, deployed_at)

    async def _result(self, base: _Base, rendered: Rendered, keep_failed: bool = False) -> TaskResult:
        files = (rendered if keep_failed else rendered.checked()).files
        paths.check_files(files, base.tree)
        root = kptfile.require(files)
        summary: PackageRevision = await self._bench.run({KPTFILE: root}, steps.summarise, root.data)
        result = TaskResult(render_status=rendered.status, summary=summary)
        content, given = result.content, base.content
        content.namespace, content.repository, content.tree_id = (
            given.namespace,
            given.repository,
            given.tree_id,
        )
        put, deleted = changes(base.tree, files)
        to_wire(put, content.put)
        content.deleted.extend(deleted)
        return result
