"""The same calls through gRPC, JSON, the SDK and the command line, on small and large inputs."""

from tests.bench import samples
from tests.bench.drivers import Cli, Json, Sdk
from tests.bench.sides import STEPS, Arena, Side, alternate
from tests.support.api import WEB

CALLS = ("get", "read", "list", "filtered list", *STEPS, "upgrade", "delete", "sync")
INPUTS = {
    "five files, among 100 revisions": (100, WEB),
    "550 kB in 35 files, among 5,000 revisions": (5000, samples.large("eu-west") | WEB),
}


async def run(report, directory, options):
    def work(side, name):
        side.every_call(f"{side.name.lower()}-{name}")
        side.timed("list", "repo")
        side.timed("sync", "repo")

    for label, (size, blueprint) in INPUTS.items():
        with Arena(directory / str(size), options) as arena:
            grpc = arena.lanai("gRPC")
            arena.stock(grpc, size, blueprint=blueprint)
            others = {"JSON": Json, "SDK": Sdk, "CLI": Cli}
            sides = [
                grpc,
                *(Side(n, arena.enter_context(kind(grpc.driver.server))) for n, kind in others.items()),
            ]
            work(Side("warm", grpc.driver), "up")
            alternate(sides, work, options.rounds // 3, options.seconds / 15, warm=False)
        rows = [[call, *(side.median(call) for side in sides)] for call in CALLS]
        rows.append(["*samples*", *(len(side.samples["sync"]) for side in sides)])
        report.table(f"Median milliseconds: {label}", ["Call", *(side.name for side in sides)], rows)
