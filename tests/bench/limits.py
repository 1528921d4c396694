"""Time and memory at the limits and past them. Memory is the peak RSS of all the server's processes."""

import asyncio
import contextlib
import time

from tests.support import oversized
from tests.support.api import Api, refused
from tests.support.server import Server
from tests.support.usage import Usage

PACKAGES = {
    "binary MiB": (oversized.binary, 6, 64),
    "small files": (oversized.resources, 1000, 10_000),
    "YAML MiB": (lambda mib: oversized.resources(mib * 16, lines=1450), 6, 64),
}


@contextlib.asynccontextmanager
async def running(directory, options):
    with Server(directory / "server", options.mode) as server:
        async with server.connect() as engine:
            api = Api(engine, "default")
            await oversized.register(api, directory)
            yield server, api


async def measure(directory, options, files):
    """CPU seconds of each operation, peak MiB, and the longest wait in ms of a list made meanwhile."""
    seconds, peaks, waits = {}, [], []
    async with running(directory, options) as (server, api):

        async def step(name, call):
            with Usage(server) as used:
                task = asyncio.ensure_future(call)
                while not (await asyncio.wait([task], timeout=0.1))[0]:
                    began = time.perf_counter()
                    await api.list()
                    waits.append(1000 * (time.perf_counter() - began))
            seconds[name] = used.cpu_seconds
            peaks.append(used.mib)
            return task.result()

        await oversized.lifecycle(api, "large", files, step)
    return seconds, max(peaks), max(waits, default=0.0)


async def run(report, directory, options):
    rows = []
    async with running(directory / "refusals", options) as (server, api):
        async for name, reason, call in oversized.refusals(api, directory):
            began = time.perf_counter()
            with Usage(server) as used, refused(reason):
                await call
            took = time.perf_counter() - began
            met = report.target(f"refusal of {name}", took < 1 and used.mib < 1024)
            rows.append([name, 1000 * took, 1000 * used.cpu_seconds, used.mib, met])
    report.table("Refusals", ["Past the limit", "ms", "Server's CPU ms", "MiB", "Within 1 s and 1 GiB"], rows)

    rows = []
    for kind, (make, *sizes) in PACKAGES.items():
        small, large = [await measure(directory / f"{kind}{size}", options, make(size)) for size in sizes]
        growth = max(sum(large[0].values()) / sum(small[0].values()), large[1] / small[1])
        linear = report.target(f"linear in {kind}", growth <= sizes[1] / sizes[0])
        for size, (seconds, mib, wait), verdict in zip(sizes, (small, large), ("", linear), strict=True):
            rows.append([f"{size:,} {kind}", *seconds.values(), mib, wait, verdict])
    columns = ["Package", *large[0], "MiB", "Longest wait of a list, ms", "At most linear"]
    report.table("The server's CPU seconds for a large package", columns, rows)
