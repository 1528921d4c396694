"""100,000 revisions in 1,000 repositories, with 1,000 watchers, against a server with 100 revisions."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing

from lanai_sdk import Client
from tests.bench.sides import STEPS, Arena, Side, alternate
from tests.support.api import Api
from tests.support.server import eventually

REPOSITORIES, SIZE, SYNCS_BEFORE = 1000, 100, 100
CALLS = ("get", "read", "filtered list", *STEPS, "upgrade", "delete")
SLOWER, MEBIBYTES, RESTART_SECONDS = 1.5, 2048, 10


async def run(report, directory, options):
    others = [f"r{number}" for number in range(1, REPOSITORIES)]
    with Arena(directory, options) as arena:
        # One after the other, or the fleet's syncs would slow both.
        arena.stock(alone := arena.lanai("alone"), SIZE)
        alternate([alone], Side.every_call, options.rounds, options.seconds)
        arena.stock(fleet := arena.lanai("fleet"), SIZE)
        server = fleet.driver.server
        # The remotes share their files, but the server cannot know that: it mirrors and indexes each.
        for name in others:
            arena.remotes.path(name).symlink_to(arena.seeded(SIZE))
        start = time.perf_counter()
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(lambda name: fleet.driver.register(name, arena.remotes.url(name)), others))
        registered = time.perf_counter() - start

        async with server.connect() as engine:
            api, seen = Api(engine, "default"), []
            cursor = await api.cursor()
            watchers = [asyncio.create_task(watch(api, cursor, name, seen)) for name in ("repo", *others)]
            # The calls are timed while the first minute's syncs go on.
            syncing = arena.remotes.requests + SYNCS_BEFORE
            await asyncio.to_thread(eventually, lambda: arena.remotes.requests > syncing, "periodic syncs")
            await asyncio.to_thread(alternate, [fleet], Side.every_call, options.rounds, options.seconds)
            used = fleet.mebibytes()
            assert seen and not any(watcher.done() for watcher in watchers)
            for watcher in watchers:
                watcher.cancel()
            await asyncio.wait(watchers)

        server.stop()
        start = time.perf_counter()
        server.start()
        with Client(server.address, token=server.token) as client:
            assert len(list(client.list_revisions(repository=others[-1]))) == SIZE
            client.clone("blueprints.web.v1", "repo", "after-restart")
        restart = time.perf_counter() - start

    rows = []
    for call in CALLS:
        ratio = fleet.median(call) / alone.median(call)
        verdict = report.target(f"{call} in a fleet", ratio <= SLOWER)
        rows.append([call, alone.spread(call), fleet.spread(call), ratio, verdict])
    report.table(
        "Milliseconds for a call", ["Call", "100 revisions", "100,000", "Ratio", f"At most {SLOWER}"], rows
    )
    rows = [
        ["MiB of all processes", used, f"{MEBIBYTES:,}: {report.target('fleet memory', used < MEBIBYTES)}"],
        [
            "Seconds from a restart to a list and a write",
            restart,
            f"{RESTART_SECONDS}: {report.target('fleet restart', restart <= RESTART_SECONDS)}",
        ],
        ["Seconds to register them all, eight at a time", registered, ""],
    ]
    report.table("The whole server, measured once", ["", "Measured", "At most"], rows)


async def watch(api, cursor, repository, seen):
    async with aclosing(api.watch(cursor, repository=repository)) as events:
        async for event in events:
            seen.append(event.type)
