"""1,000 PackageRevision resources are applied at once, on a real API server."""

import json
import os
import subprocess
import time
from pathlib import Path

from tests.cluster.control_plane import ControlPlane, repository, revision
from tests.support import needs

RESOURCES, REPOSITORIES = 1000, 20
# Longer than the server's sync interval.
REST_SECONDS = 70
PATIENCE = 900
SOURCE = {"cloneFrom": {"upstreamRef": {"name": "catalog.nephio.optional.rootsync.v3.0.0"}}}


def control_plane(directory, options):
    subprocess.run([needs.ROOT / "tests/cluster/harness/setup.sh"], check=True)
    return ControlPlane(directory, options.mode, poll_seconds=15)


async def run(report, directory, options):
    with control_plane(directory, options) as plane:
        space = plane.namespace()
        catalog = plane.git.create("catalog", bundle=needs.shared("conformance/nephio-catalog.bundle"))
        space.api.register_repository(catalog, "catalog")
        regions = [f"region-{number}" for number in range(REPOSITORIES)]
        space.apply(*(repository(name, plane.git.create(name), deployment=True) for name in regions))
        space.kubectl("wait", "--for=condition=Ready", "repo", "--all", "--timeout=300s")
        names = [f"{regions[number % REPOSITORIES]}.site-{number}.v1" for number in range(RESOURCES)]
        manifests = "\n".join(json.dumps(revision(name, SOURCE)) for name in names)

        start, cpu, pushes = time.perf_counter(), cpu_seconds(plane.controller.process), plane.git.pushes
        space.kubectl("apply", "--server-side", "-f-", user="alice", input=manifests)
        applied = time.perf_counter() - start
        while (ready := space.count_ready()) < RESOURCES and time.perf_counter() - start < PATIENCE:
            time.sleep(1)
        seconds, cpu = time.perf_counter() - start, cpu_seconds(plane.controller.process) - cpu

        pushes = plane.git.pushes - pushes
        # The repositories' counts follow a moment later.
        time.sleep(10)
        writes = len(plane.writes())
        time.sleep(REST_SECONDS)
        writes = len(plane.writes()) - writes
        rows = [
            ["Resources that became Ready", ready, report.target("all resources Ready", ready == RESOURCES)],
            ["Seconds until `kubectl apply` returned", applied, ""],
            ["Seconds until the last was Ready", seconds, ""],
            ["The controller's CPU seconds", cpu, ""],
            ["Pushes", pushes, ""],
            [
                f"Writes but the lease's in {REST_SECONDS} s of rest",
                writes,
                report.target("no writes", not writes),
            ],
        ]
    report.table(
        f"{RESOURCES:,} clones into {REPOSITORIES} repositories, by kubectl", ["", "", "Target"], rows
    )


def cpu_seconds(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
