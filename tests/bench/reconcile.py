"""Each operation of the resources, from the API server's reply until a watch shows the result."""

import asyncio
import itertools
import time
from contextlib import AsyncExitStack
from datetime import UTC, datetime

from lanai_controller.resources import RENDER_REQUEST, REPOSITORY, REVISION, at
from lanai_kube.client import Kube
from lanai_kube.mirror import Mirror
from tests.bench import samples
from tests.bench.controller import control_plane
from tests.bench.report import Timings
from tests.cluster.control_plane import ADMIN, condition, repository, revision
from tests.support.api import config_map, under

INPUTS = {"Five files": samples.small, "550 kB, 13 functions": samples.large}
PATIENCE = 60


async def run(report, directory, options):
    with control_plane(directory, options) as plane:
        space = plane.namespace()
        space.register("sites", deployment=True)
        space.ready("sites")
        async with User(space) as user:
            salts = (f"round{number}" for number in itertools.count())
            await user.every_operation(next(salts), samples.medium)
            columns = []
            for sample in INPUTS.values():
                user.timings, end = Timings(), time.monotonic() + options.seconds * 2 / 3
                for _ in range(max(1, options.rounds // 3)):
                    await user.every_operation(next(salts), sample)
                    if time.monotonic() > end:
                        break
                columns.append(user.timings)
    rows = [[operation, *(one.median(operation) for one in columns)] for operation in columns[0].samples]
    rows.append(["*samples*", *(len(one.samples["clone"]) for one in columns)])
    title = "Median milliseconds from an accepted change until a watch shows its result"
    report.table(title, ["Operation", *INPUTS], rows, place="controller")


def is_ready(found):
    return bool(found) and condition(found).get("status") == "True"


def shows(value, *path):
    """For a change that leaves the generation as it is."""
    return lambda found: is_ready(found) and at(found, "status", *path) == value


def kind_of(name):
    return REVISION if "." in name else REPOSITORY


class User(AsyncExitStack):
    """Keeps its connections open, so that no figure has kubectl's start-up in it."""

    def __init__(self, space):
        super().__init__()
        self.space, self.timings = space, Timings()

    async def __aenter__(self):
        self.kube = await Kube.connect(f"{self.space.plane.directory}/{ADMIN}.json")
        self.push_async_callback(self.kube.close)
        self.mirrors = {kind: Mirror(self.kube, kind, self.space.name) for kind in (REVISION, REPOSITORY)}
        for mirror in self.mirrors.values():
            await mirror.start()
            self.push_async_callback(mirror.close)
        return self

    async def every_operation(self, salt, sample):
        """The salt goes into the files, so that no render is answered from an earlier round's."""
        old, new = f"{salt}.web.v1", f"{salt}.web.v2"
        empty, first, copy, second = (f"sites.{salt}{end}" for end in ("-empty.v1", ".v1", ".copy", ".v2"))
        await self.create("register a repository", repository(salt, self.blueprint(salt, sample(salt))))
        for name in (old, new):
            await self.until(name, is_ready)
        now = datetime.now(UTC).isoformat()
        await self.patch("sync a repository", salt, spec={"sync": {"runOnceAt": now}})

        await self.create("init", revision(empty, {"init": {}}))
        operation = {"subpackageDir": "web", "cloneFrom": {"upstreamRef": {"name": new}}}
        await self.patch("clone a subpackage", empty, spec={"subpackageOperation": operation})
        await self.create("clone", revision(first, {"cloneFrom": {"upstreamRef": {"name": old}}}))
        await self.patch("edit the Kptfile", first, spec={"packageMetadata": {"labels": {"round": salt}}})
        files = {"site.yaml": config_map("site", salt)}
        written = await asyncio.to_thread(self.space.api.put_files, first, files)
        shown = shows(written.package_revision.status.tree_id, "treeId")
        await self.timed("show files that the API has written", first, shown)
        shown = shows(salt, "observedPrrResourceVersion")
        await self.patch("render on request", first, shown, metadata={"annotations": {RENDER_REQUEST: salt}})
        shown = shows(salt, "agreed", "labels/round")
        await self.patch("label", first, shown, metadata={"labels": {"round": salt}})
        for move, state in (("propose", "Proposed"), ("approve", "Published")):
            await self.patch(move, first, spec={"lifecycle": state})

        await self.create("copy", revision(copy, {"copyFrom": {"name": first}}))
        roles = {"currentPackage": first, "oldUpstream": old, "newUpstream": new}
        upgrade = {role: {"name": name} for role, name in roles.items()}
        await self.create("upgrade", revision(second, {"upgrade": upgrade}))
        for name in (copy, second):
            await self.delete("delete a draft", name)
        await self.patch("propose a deletion", first, spec={"lifecycle": "DeletionProposed"})
        await self.delete("delete a published revision", first)
        await self.delete("remove a repository", salt)

    def blueprint(self, name, files):
        git = self.space.plane.git
        url = git.create(name, under("web", files))
        git.git(name, "tag", "web/v1", "main")
        git.commit(name, under("web", {"more.yaml": config_map("more", name)}))
        git.git(name, "tag", "web/v2", "main")
        return url

    async def create(self, operation, manifest):
        name = manifest["metadata"]["name"]
        await self.kube.create(kind_of(name), self.space.name, manifest)
        await self.timed(operation, name, is_ready)

    async def patch(self, operation, name, holds=is_ready, **change):
        patched = await self.kube.patch(kind_of(name), self.seen(name), change)
        generation = patched["metadata"]["generation"]
        await self.timed(
            operation, name, lambda found: found["metadata"]["generation"] >= generation and holds(found)
        )

    async def delete(self, operation, name):
        await self.kube.delete(kind_of(name), self.seen(name))
        await self.timed(operation, name, lambda found: found is None)

    def seen(self, name):
        return self.mirrors[kind_of(name)].get(name)

    async def timed(self, operation, name, holds):
        with self.timings.of(operation):
            await self.until(name, holds)

    async def until(self, name, holds):
        end = time.monotonic() + PATIENCE
        while not holds(self.seen(name)):
            assert time.monotonic() < end, f"gave up waiting for {name}: {self.seen(name)}"
            await self.mirrors[kind_of(name)].changed(PATIENCE)
