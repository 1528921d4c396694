"""Clients that make random calls and watch, and record all that they are told."""

import asyncio
import time
from contextlib import aclosing
from dataclasses import replace
from functools import partial

from lanai.engine.v1 import revision_calls_pb2 as pb
from lanai.engine.v1.review_pb2 import CHANGE_TYPE_DELETED
from lanai_core.errors import LanaiError, Reason
from tests.faults import model
from tests.faults.history import OK, PASSING, UNKNOWN, Call, Stream, key_of, modelled
from tests.faults.model import BRANCH, DOOMED, DRAFT, PROPOSED, PUBLISHED, REPOSITORY, Write, name_of
from tests.support.server import PATIENCE

_GROWING = {
    DRAFT: ("edit", "edit", "edit", "mark", "propose", "propose", "propose", "delete"),
    PROPOSED: ("approve", "approve", "approve", "approve", "mark", "reject"),
    PUBLISHED: ("copy", "copy", "copy", "mark", "propose_deletion"),
    DOOMED: ("delete", "delete", "reject", "mark"),
}
_SHRINKING = {
    DRAFT: ("delete", "delete_package"),
    PROPOSED: ("delete", "approve"),
    PUBLISHED: ("propose_deletion",),
    DOOMED: ("delete", "delete", "delete_package"),
}
_KINDS = sorted({kind for table in (_GROWING, _SHRINKING) for kinds in table.values() for kind in kinds})


class Client:
    def __init__(self, run, installation, random):
        self._run, self._installation, self._random = run, installation, random

    async def work(self):
        while await self._run.may_go_on():
            if self._random.random() < 0.02:
                await self._call(Call(self._installation.name, "sync"), lambda api: api.sync(REPOSITORY))
            family = self._random.choice(self._run.families)
            await self._visit(family, f"{family}/{self._random.choice(model.MEMBERS)}")

    async def _visit(self, family, package):
        """Looks at a package, and then makes a few calls on one of its revisions."""
        random, seen_at = self._random, time.monotonic()
        if (listed := await self._list(package)) is None:
            return
        if not listed and random.random() < 0.5:
            return
        # Families take turns at being torn down, so that packages are deleted and raced for again.
        shrinking = (self._run.operations // 300 + self._run.families.index(family)) % 3 == 0
        revision = random.choice(listed) if listed else await self._start(family, package)
        for _ in range(5):
            if revision is None:
                return
            if random.random() < 0.15:
                await self._read(key_of(revision))
            taken = {other.spec.workspace_name for other in listed}
            write = self._choose(revision, _SHRINKING if shrinking else _GROWING, taken)
            revision = await self._write(write, revision.metadata.resource_version, seen_at)

    def _choose(self, revision, table, taken):
        random, key = self._random, key_of(revision)
        seen = modelled(revision, self._run.remote.objects)
        kind = random.choice(_KINDS if random.random() < 0.05 else table[seen.lifecycle])
        if seen.deleting and random.random() < 0.8:
            kind = "mark"
        if key[1] == BRANCH and kind in ("copy", "mark"):
            kind = "propose_deletion"
        if kind == "copy":
            free = [name for name in model.WORKSPACES if name not in taken] or model.WORKSPACES
            return Write(
                kind,
                key[0],
                random.choice(free),
                value=self._run.unique(),
                source=key,
                flag=random.random() < 0.2,
            )
        if kind == "delete_package":
            return Write(kind, key[0])
        # Clones differ in their Kptfiles too, which the model does not compare.
        flag = random.random() < (0.2 if kind == "mark" else 1 if key[0].endswith("site") else 0.5)
        return Write(kind, *key, seen, self._run.unique(), flag=flag)

    async def _start(self, family, package):
        write = Write("init", package, self._random.choice(model.WORKSPACES))
        if package.endswith("site"):
            if not (
                sources := [it for it in await self._list(f"{family}/net") or () if it.spec.revision > 0]
            ):
                return None
            write = replace(write, kind="clone", source=key_of(self._random.choice(sources)))
        return await self._write(write, "", time.monotonic())

    async def _list(self, package):
        call = Call(self._installation.name, f"list {package}")
        selector = {"repository": REPOSITORY, "package_name": package}
        request = pb.ListPackageRevisionsRequest(namespace="default", selector=selector)
        if (reply := await self._call(call, lambda api: api.engine.ListPackageRevisions(request))) is None:
            return None
        # A repository that has not been fetched is named, and its revisions are left out.
        call.shown = {} if reply.unreachable else dict.fromkeys(model.keys_of(package))
        for revision in reply.package_revisions:
            self._note(call, revision)
        return list(reply.package_revisions)

    async def _read(self, key):
        call = Call(self._installation.name, "read")
        reply = await self._call(
            call, lambda api: api.engine.ReadFiles(pb.ReadFilesRequest(name=name_of(key)))
        )
        if reply is not None:
            self._note(call, reply.package_revision)
            files = model.value_of({path: file.data for path, file in reply.files.items()})
            call.shown[key] = replace(call.shown[key], files=files)
        elif call.results[-1] == "REVISION_NOT_FOUND":
            call.shown[key] = None

    async def _write(self, write, version, seen_at):
        """Returns the revision afterwards, if the write succeeded and it still exists."""
        call = Call(self._installation.name, write.kind, write, self._run.unique(), seen_at)
        send = partial(_send, write, version, call.request_id)
        if (reply := await self._call(call, send)) is None:
            return None
        call.changed = write.kind == "delete_package" or reply.changed
        if call.changed and self._random.random() < 0.03:
            self._run.done.append((write, call.request_id, send))
        if self._run.done and self._random.random() < 0.02:
            old, request_id, again = self._random.choice(self._run.done)
            repeat = Call(self._installation.name, "repeat", old, request_id)
            repeat.changed = getattr(await self._call(repeat, again), "changed", True)
        if write.kind == "delete_package" or reply.deleted:
            return None
        self._note(call, reply.package_revision)
        return reply.package_revision

    def _note(self, call, revision):
        call.shown[key_of(revision)] = modelled(revision, self._run.remote.objects)
        call.versions[key_of(revision)] = revision.metadata.resource_version

    async def _call(self, call, send):
        """Tries until there is an answer, but now and then hangs up early or gives up."""
        call.began, reply, pause = time.monotonic(), None, 0.05
        while True:
            call.retried, call.message = time.monotonic(), ""
            patience = self._random.uniform(0, 0.1) if self._random.random() < 0.03 else PATIENCE
            try:
                reply = await attempt(self._installation, send, patience)
                call.results.append(OK)
            except LanaiError as error:
                call.results.append(error.reason.name)
                call.message = str(error)
            call.ended = time.monotonic()
            if call.results[-1] not in UNKNOWN | PASSING or self._random.random() < 0.1:
                self._run.record(call)
                return reply
            await asyncio.sleep(pause := min(2 * pause, 1))


async def attempt(installation, send, patience=PATIENCE):
    if installation.api is None:
        raise LanaiError(Reason.SERVICE_UNAVAILABLE, "it is being restarted")
    # In a task of its own, since gRPC cancels the caller when its channel is closed.
    task = asyncio.ensure_future(send(installation.api))
    try:
        await asyncio.wait([task], timeout=patience)
    finally:
        task.cancel()
    if not task.done() or task.cancelled():
        raise LanaiError(Reason.DEADLINE_EXCEEDED, "the client hung up")
    if isinstance(error := task.exception(), LanaiError) and "RST_STREAM" in error.message:
        # gRPC calls this INTERNAL. It is how the gateway ends a reply whose engine has died.
        raise LanaiError(Reason.SERVICE_UNAVAILABLE, error.message)
    return task.result()


def _send(write, version, request_id, api):
    name, options = name_of(write.key), {"resource_version": version, "request_id": request_id}
    match write.kind:
        case "init" | "copy" | "clone":
            source = name_of(write.source)
            task = {"copy": {"edit": {"source": source}}, "clone": {"clone": {"upstream": source}}}
            spec = {"lifecycle": "LIFECYCLE_PROPOSED" if write.flag else "LIFECYCLE_DRAFT"}
            chosen, metadata = task.get(write.kind, {"init": {}}), {"labels": {"mark": write.value}}
            return api.create(
                REPOSITORY, *write.key, chosen, metadata=metadata, spec=spec, request_id=request_id
            )
        case "edit":
            return api.put(name, model.files_of(write.value), **options)
        case "mark":
            finalizers = ["example.com/hold"] if write.flag else []
            metadata = {
                "labels": {"mark": write.value},
                "finalizers": finalizers,
                "resource_version": version,
            }
            mask = "metadata.labels", "metadata.finalizers"
            return api.update(name, *mask, metadata=metadata, request_id=request_id)
        case "approve":
            return api.approve(name, supersede=write.flag, **options)
        case "delete_package":
            return api.engine.DeletePackage(pb.DeletePackageRequest(name=name, request_id=request_id))
    return getattr(api, write.kind)(name, **options)


class Watcher:
    """A restless one keeps hanging up, and resumes from its cursor after a while."""

    def __init__(self, run, installation, random, restless):
        self._run, self._random, self._restless = run, random, restless
        self.installation = installation
        self._begin()

    async def work(self):
        while True:
            try:
                await attempt(self.installation, self._follow, None)
            except LanaiError as error:
                if error.reason is Reason.CURSOR_EXPIRED:
                    self._run.expiries += 1
                    self._begin()
                elif error.reason.name not in UNKNOWN | PASSING:
                    self._run.checker.report(f"unexpected {error.reason.name}", f"a watch ended: {error}")
            if not self.stream.cursor:
                self._begin()
            await asyncio.sleep(self._random.uniform(0, 1) if self._restless else 0.1)

    def _begin(self):
        self.stream = Stream(self.installation.name)
        self._run.streams.append(self.stream)

    async def _follow(self, api):
        stream = self.stream
        async with aclosing(api.watch(stream.cursor)) as events:
            async for event in events:
                stream.events.append(event)
                stream.cursor = event.cursor
                if event.initial_events_end:
                    stream.live_since = min(stream.live_since, time.monotonic())
                if event.type == CHANGE_TYPE_DELETED:
                    stream.replayed.pop(key_of(event.package_revision), None)
                elif event.type:
                    stream.replayed[key_of(event.package_revision)] = event.package_revision
                if self._restless and event.cursor and self._random.random() < 0.02:
                    return
