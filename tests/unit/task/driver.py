"""Calls the task service, with the real renderer and workers, on packages written as text."""

import contextlib
import textwrap
from typing import NamedTuple

from lanai.cache.v1.cache_pb2 import Content
from lanai.engine.v1.revision_pb2 import GitLock, PackageRevision
from lanai.task.v1 import task_pb2 as pb
from lanai_cache.memory import MemoryStore
from lanai_cache.reader import Cache
from lanai_core.files import File, from_wire, overlay, to_wire
from lanai_evaluator.service import RendererService
from lanai_task.service import TaskService
from lanai_workers.pool import Pool
from lanai_yaml import load

KPTFILE = "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: blueprint\n"


def package(texts, pipeline=""):
    """Files from text or `File`s, with a Kptfile."""
    kptfile = KPTFILE + (f"pipeline:\n  mutators:\n{textwrap.indent(pipeline, '  ')}" if pipeline else "")
    texts = {"Kptfile": kptfile, **texts}
    return {path: text if isinstance(text, File) else File(text.encode()) for path, text in texts.items()}


def config_map(name="app", /, **data):
    lines = "".join(f"  {key}: {value}\n" for key, value in data.items())
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n{lines}"


def edited(files, path, old, new):
    assert old.encode() in files[path].data
    return files | {path: files[path]._replace(data=files[path].data.replace(old.encode(), new.encode()))}


def without(files, *paths):
    return {path: file for path, file in files.items() if not path.startswith(paths)}


def lock(version):
    return GitLock(repo="https://git.example/blueprints", directory="app", ref=version, commit="c" + version)


class Done(NamedTuple):
    files: dict
    result: pb.TaskResult

    def yaml(self, path, index=0):
        return load(self.files[path].data)[index]

    @property
    def conflicts(self):
        return [(conflict.file, conflict.field_path) for conflict in self.result.conflicts]


class Tasks:
    def __init__(self, service, store):
        self.service = service
        self._store = store
        self._trees = 0

    async def content(self, files):
        self._trees += 1
        tree = Content()
        to_wire(files, tree.put)
        await self._store.put_blob(f"tree{self._trees}", tree.SerializeToString())
        return Content(namespace="default", repository="sites", tree_id=f"tree{self._trees}")

    async def create(self, task, local=None, name="edge", deployment=True, values=None, **spec):
        revision = PackageRevision(spec={"package_name": name, **spec}, status={"deployment": deployment})
        if local:
            task.local.CopyFrom(await self.content(local))
        request = pb.ApplyTaskRequest(revision=revision, task=task, values=values)
        return _done(local or {}, await self.service.ApplyTask(request))

    async def clone_task(self, upstream):
        return pb.ResolvedTask(
            task={"clone": {}}, upstream=await self.content(upstream), upstream_lock=lock("v1")
        )

    async def upgrade_task(self, original, upstream, strategy=0, on_conflict=0):
        return pb.ResolvedTask(
            task={"upgrade": {"strategy": strategy}},
            original=await self.content(original),
            upstream=await self.content(upstream),
            upstream_lock=lock("v2"),
            on_conflict=on_conflict,
        )

    async def clone(self, upstream, **options):
        return await self.create(await self.clone_task(upstream), **options)

    async def upgrade(self, original, upstream, local, strategy=0, on_conflict=0, **options):
        return await self.create(
            await self.upgrade_task(original, upstream, strategy, on_conflict), local, **options
        )

    async def mutate(self, draft, **fields):
        revision = PackageRevision(spec={"package_name": "edge"}, status={"deployment": True})
        request = pb.DoPRResourceMutationsRequest(
            revision=revision, content=await self.content(draft), **fields
        )
        return _done(draft, await self.service.DoPRResourceMutations(request))

    async def push(self, draft, files, partial=False, deleted=(), **fields):
        sent = Content(tree_id="draft" if partial else "", deleted=deleted)
        to_wire(files, sent.put)
        return await self.mutate(draft, files=sent, **fields)

    async def resolve(self, draft, keep, *ids):
        return await self.mutate(draft, resolve={"keep": keep, "ids": ids})

    async def rebase(self, base, branch, draft, on_conflict=0):
        sides = {"base": await self.content(base), "branch": await self.content(branch)}
        return await self.mutate(draft, rebase={**sides, "on_conflict": on_conflict})

    async def sync(self, draft, revision, *fields):
        request = pb.DoPRMutationsRequest(content=await self.content(draft), revision=revision, fields=fields)
        return _done(draft, await self.service.DoPRMutations(request))


def _done(base, result):
    return Done(overlay(base, from_wire(result.content.put), result.content.deleted), result)


@contextlib.asynccontextmanager
async def running(**limits):
    pool, store = Pool(size=1, **limits), MemoryStore()
    try:
        yield Tasks(TaskService(Cache(store, None), RendererService(pool), pool), store)
    finally:
        await pool.close()
