"""A catalog blueprint goes to 1,000 packages in 20 repositories, and is then upgraded."""

import time
from contextlib import aclosing

from lanai.engine.v1 import bulk_calls_pb2 as bulk
from tests.support import needs
from tests.support.api import Api
from tests.support.git_server import GitServer
from tests.support.server import Server

SITES, REPOSITORIES, EDITED = 1000, 20, 10
# The rate of single calls is taken from a sample.
SINGLY = 100
BLUEPRINT = "catalog.nephio.optional.rootsync"
FILE, OLD = "rootsync.yaml", "branch: main"
FLEET = {"labels": "fleet=edge"}


async def run(report, directory, options):
    with GitServer(directory / "git") as remotes, Server(directory / "server", options.mode) as server:
        async with server.connect() as engine:
            api = Api(engine, "default")
            await api.register(
                "catalog", remotes.create("catalog", bundle=needs.shared("conformance/nephio-catalog.bundle"))
            )
            for number in range(REPOSITORIES):
                await api.register(f"region-{number}", remotes.create(f"region-{number}"), deployment=True)
            singly = await rate(SINGLY, one_at_a_time(api))
            pushes = remotes.pushes
            together = await rate(SITES, roll_out(api))
            pushes = remotes.pushes - pushes
            upgrades = await upgrade(api)

    verdict = report.target("roll-out at 10x", together >= 10 * singly)
    rows = [
        ["Clone, propose, approve: one call at a time", singly, "", ""],
        [f"The same as a roll-out ({pushes} pushes)", together, together / singly, verdict],
        ["Fleet upgrade, interrupted half-way and run again", upgrades, "", ""],
    ]
    report.table(
        "Packages a second, against git http-backend", ["Work", "Rate", "Ratio", "At least 10"], rows
    )


async def rate(count, work):
    start = time.perf_counter()
    await work
    return count / (time.perf_counter() - start)


async def succeeded(stream):
    items = [item async for item in stream]
    assert [item.error for item in items if item.HasField("error")] == []
    assert len(items) == SITES
    return items


async def one_at_a_time(api):
    for number in range(SINGLY):
        repository = f"region-{number % REPOSITORIES}"
        labels = {"labels": {"fleet": "singly"}}
        made = await api.clone(f"{BLUEPRINT}.v2.0.0", repository, f"single-{number}", metadata=labels)
        name = made.package_revision.metadata.name
        proposed = await api.propose(name)
        await api.approve(name, resource_version=proposed.package_revision.metadata.resource_version)


async def roll_out(api):
    targets = [
        {"repository": f"region-{n % REPOSITORIES}", "package_name": f"site-{n}", "labels": {"fleet": "edge"}}
        for n in range(SITES)
    ]
    await succeeded(
        api.engine.RollOut(bulk.RollOutRequest(source={"upstream": f"{BLUEPRINT}.v3.0.0"}, targets=targets))
    )
    for action in "ACTION_PROPOSE", "ACTION_APPROVE":
        await succeeded(
            api.engine.MovePackageRevisions(bulk.MovePackageRevisionsRequest(action=action, selector=FLEET))
        )


async def upgrade(api):
    async def change(source, workspace, new):
        name = (
            await api.copy(source, workspace, metadata={"labels": {"fleet": "edge"}})
        ).package_revision.metadata.name
        await api.replace_text(name, FILE, OLD, new)
        await api.publish(name)

    edited = [f"region-{number % REPOSITORIES}.site-{number}" for number in range(0, SITES, SITES // EDITED)]
    for package in edited:
        await change(f"{package}.v1", "own", "branch: local")
    await change(f"{BLUEPRINT}.v3.0.0", "next", "branch: release")

    request = bulk.UpgradePackagesRequest(upstream=f"{BLUEPRINT}.next", selector=FLEET, workspace_name="up")
    start = time.perf_counter()
    async with aclosing(api.engine.UpgradePackages(request)) as interrupted:
        for _ in range(SITES // 2):
            await anext(interrupted)
    items = await succeeded(api.engine.UpgradePackages(request))
    seconds = time.perf_counter() - start
    assert {item.name for item in items if item.result.conflicts} == {f"{package}.up" for package in edited}
    proposals = api.engine.MovePackageRevisions(
        bulk.MovePackageRevisionsRequest(action="ACTION_PROPOSE", selector=FLEET)
    )
    assert sum([item.result.changed async for item in proposals]) == SITES - EDITED
    return SITES / seconds
