"""How soon the server is ready, and what a command costs beside importing grpc."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.bench.report import Timings
from tests.bench.seed import seed
from tests.support.needs import ROOT
from tests.support.server import Server


async def run(report, directory, options):
    timings = Timings()
    for number in range(5):
        server = Server(directory / f"fresh-{number}")
        with timings.of("serve"):
            server.start()
        server.stop()
    # The first of these compiles Python's own modules, which any installation has compiled.
    bytecode = directory / "bytecode"
    caching = {"PYTHONPYCACHEPREFIX": str(bytecode), "PYTHONDONTWRITEBYTECODE": ""}
    for number in range(4):
        for installed in ROOT, Path(sysconfig.get_path("purelib")):
            shutil.rmtree(bytecode / installed.relative_to("/"), ignore_errors=True)
        server = Server(directory / f"bare-{number}", environment=caching)
        with timings.of("uncompiled" if number else "warm-up"):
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

    serve, bare, grpc, get = map(timings.median, ("serve", "uncompiled", "grpc", "get"))
    rows = [
        [
            "`lanai serve` with a new data directory, until ready",
            serve,
            3000.0,
            report.target("serve", serve <= 3000),
        ],
        ["The same with no bytecode yet", bare, 3000.0, report.target("serve, uncompiled", bare <= 3000)],
        [
            "`lanai rpkg get`, 100 revisions (target: twice `import grpc`)",
            get,
            2 * grpc,
            report.target("get", get <= 2 * grpc),
        ],
    ]
    report.table("Median ms of whole commands", ["Command", "Time", "Target", ""], rows)
