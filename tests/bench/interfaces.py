"""Every operation through gRPC, JSON, the SDK and the command line, on packages of the Nephio catalog."""

import inspect
import shlex
import subprocess
import time
from contextlib import closing

from lanai_sdk import Client
from lanai_sdk.directory import read
from tests.bench.drivers import WATCH, Grpc, Json
from tests.bench.report import Timings
from tests.bench.sides import Arena
from tests.bench.tour import DISPUTED, tour
from tests.support import needs
from tests.support.api import config_map
from tests.support.git_server import git

# The revisions in the repository, and the package.
INPUTS = {
    "small": (100, "infra/gcp/nephio-workload-cluster-gke"),
    "large": (5000, "nephio/optional/argo-cd-full"),
}


async def run(report, directory, options):
    bundle = needs.shared("conformance/nephio-catalog.bundle")
    git(directory, "clone", "--quiet", "--branch", "main", bundle, "catalog")
    columns = {}
    for title, (size, package) in INPUTS.items():
        files = {path: file.data for path, file in read(directory / "catalog" / package).items()}
        with Arena(directory / str(size), options) as arena:
            timings = measure(arena, size, files | {DISPUTED: config_map("disputed", "nginx:1.27")})
        columns |= {f"{name}, {title}": each for name, each in timings.items()}
    rows = [[label, *(it.median(label) for it in columns.values())] for label in timings["CLI"].samples]
    rows.append(["*samples*", *(len(it.samples["get"]) for it in columns.values())])
    report.table("Median milliseconds", ["Operation", *columns], rows)


def measure(arena, size, blueprint):
    side = arena.lanai()
    arena.stock(side, size, blueprint=blueprint)
    server = side.driver.server
    client = arena.enter_context(Client(server.address, token=server.token))
    interfaces = {
        "gRPC": over(arena.enter_context(Grpc(server))),
        "JSON": over(arena.enter_context(Json(server))),
        "SDK": lambda operation: through_sdk(client, operation),
        "CLI": lambda operation: through_command(server, operation),
    }

    def go_round(name, salt, timings):
        (scratch := arena.directory / salt).mkdir()
        for operation in tour(client, salt, scratch, arena.host(salt, "extra", arena.seeded(100))):
            timings.samples[operation.label].append(1000 * interfaces[name](operation))

    go_round("gRPC", "warm", Timings())
    timings, end = {name: Timings() for name in interfaces}, time.monotonic() + 2 * arena.options.seconds
    for number in range(max(3, arena.options.rounds // 6)):
        if number < 3 or time.monotonic() < end:
            for name in interfaces:
                go_round(name, f"{name.lower()}{number}", timings[name])
    return timings


def over(driver):
    def perform(operation):
        before = driver.seconds
        driver.perform(operation.method, **operation.fields)
        return driver.seconds - before

    return perform


def through_sdk(client, operation):
    began = time.perf_counter()
    if inspect.isgenerator(replies := operation.sdk(client)):
        with closing(replies):
            items = [next(replies)] if operation.method == WATCH else list(replies)
        assert not any(hasattr(item, "error") and item.HasField("error") for item in items), items
    return time.perf_counter() - began


def through_command(server, operation):
    words, began = shlex.split(operation.command), time.perf_counter()
    if operation.method != WATCH:
        done = server.lanai(*words)
        assert done.returncode == 0, (operation.command, done.stderr)
        return time.perf_counter() - began
    command = [needs.program("lanai"), *words]
    with subprocess.Popen(command, env=server.environment, stdout=subprocess.PIPE) as watch:
        assert watch.stdout.readline()
        took = time.perf_counter() - began
        watch.kill()
    return took
