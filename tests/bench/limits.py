"""Time and memory at the limits and past them. Memory is the peak RSS of all the server's processes."""

import asyncio
import base64
import contextlib
import json
import time

from lanai_core import limits
from tests.bench.report import Timings
from tests.support import oversized
from tests.support.api import Api, refused
from tests.support.server import Server
from tests.support.usage import Usage

GROWTH, PASSES = 10, 3
# The first is as large as packages usually come. The others end near the limits.
PACKAGES = {
    "resources of 5 kB": (lambda count: oversized.resources(count, lines=115), 100),
    "MiB, binary": (oversized.binary, 7),
    "small resources": (oversized.resources, 1000),
    "MiB of YAML": (lambda mib: oversized.resources(mib * 16, lines=1450), 7),
}


@contextlib.asynccontextmanager
async def running(directory, options):
    with Server(directory / "server", options.mode) as server:
        async with server.connect() as engine:
            api = Api(engine, "default")
            await oversized.register(api, directory)
            yield server, api


async def measure(directory, options, files):
    """The seconds of each step and of all, and the peak MiB."""
    seconds, peaks = {}, []
    async with running(directory, options) as (server, api):

        async def step(name, call):
            with Usage(server) as used:
                began = time.perf_counter()
                result = await call
                seconds[name] = time.perf_counter() - began
            peaks.append(used.mib)
            return result

        await oversized.lifecycle(api, "large", files, step)
    return seconds | {"total": sum(seconds.values()), "MiB": max(peaks)}


async def refusals(report, directory, options):
    timings, peaks = Timings(), Timings()
    for number in range(PASSES):
        await refuse_each(directory / str(number), options, timings, peaks)
    rows = []
    for name in timings.samples:
        ms, mib = timings.median(name), peaks.median(name)
        rows.append([name, ms, mib, report.target(f"refusal of {name}", ms < 1000 and mib < 1024)])
    columns = ["Past the limit", "ms", "MiB", "Within 1 s and 1 GiB"]
    report.table(f"Medians of {PASSES} new servers", columns, rows, "refusals")


async def refuse_each(directory, options, timings, peaks):
    async with running(directory, options) as (server, api):

        async def time_it(name, call):
            with Usage(server) as used, timings.of(name):
                await call
            peaks.samples[name].append(used.mib)

        async def expect(reason, call):
            with refused(reason):
                await call

        async def send_json(body):
            path = "/v1/namespaces/default/packageRevisions/sites.small.v1/files"
            reply = await asyncio.to_thread(server.http, "PATCH", path, body)
            assert b"LIMIT_EXCEEDED" in reply.body, reply.body

        async for name, reason, call in oversized.refusals(api, directory):
            await time_it(name, expect(reason, call))
        version = (await api.get("sites.small.v1")).metadata.resource_version
        files = {"a.bin": {"data": base64.b64encode(bytes(limits.PACKAGE_BYTES + 1)).decode()}}
        body = json.dumps({"resourceVersion": version, "files": files}).encode()
        await time_it("push: bytes, as JSON", send_json(body))


async def run(report, directory, options):
    await refusals(report, directory / "refusals", options)
    rows = []
    for kind, (make, size) in PACKAGES.items():
        sizes = size, GROWTH * size
        small, large = [await measure(directory / f"{kind}{n}", options, make(n)) for n in sizes]
        growth = {name: large[name] / small[name] for name in small}
        met = report.target(f"linear in {kind}", max(growth["total"], growth["MiB"]) <= GROWTH)
        rows += [[f"{n:,} {kind}", *row.values(), ""] for n, row in zip(sizes, (small, large), strict=True)]
        rows.append(["*growth*", *(f"{times:.1f}x" for times in growth.values()), met])
    columns = ["Package", *small, f"Total and MiB within {GROWTH}x"]
    report.table("Seconds for each step, and peak memory", columns, rows)
