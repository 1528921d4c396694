"""How soon the server is ready, and what a command costs beside importing grpc."""

import subprocess
import sys

from tests.bench.report import Timings
from tests.bench.seed import seed
from tests.support.server import Server


async def run(report, directory, options):
    timings = Timings()
    for number in range(5):
        server = Server(directory / f"fresh-{number}")
        with timings.of("serve"):
            server.start()
        server.stop()

    seed(directory / "repo.git", 100)
    with Server(directory / "server") as server:
        server.lanai("repo", "register", directory / "repo.git", "--name", "repo", check=True)
        for _ in range(options.rounds):
            with timings.of("grpc"):
                subprocess.run([sys.executable, "-c", "import grpc"], check=True)
            with timings.of("get"):
                server.lanai("rpkg", "get", check=True)

    serve, grpc, get = map(timings.median, ("serve", "grpc", "get"))
    rows = [
        [
            "`lanai serve` with a new data directory, until ready",
            serve,
            3000.0,
            report.target("serve", serve <= 3000),
        ],
        [
            "`lanai rpkg get`, 100 revisions (target: twice `import grpc`)",
            get,
            2 * grpc,
            report.target("get", get <= 2 * grpc),
        ],
    ]
    report.table("Median ms of whole commands", ["Command", "Time", "Target", ""], rows)
