"""What each function runtime adds to a function's own time. It runs inside the test cluster."""

import asyncio
import functools
import json
import os
import subprocess
import sys
from pathlib import Path

from lanai.porch.evaluator_api import FunctionEvaluator
from lanai.porch.evaluator_pb2 import EvaluateFunctionRequest
from lanai_runner.service import FunctionRunner
from tests.bench.report import Timings
from tests.cluster.functions import Functions, soon, started
from tests.cluster.harness import images, outside
from tests.cluster.harness.cluster import Cluster
from tests.support.server import Server

WARM_MS, COLD_MS, COLD_ROUNDS = 10, 4000, 5
ITEM = (
    "- apiVersion: v1\n  kind: ConfigMap\n  metadata:\n    name: map-{}\n  data:\n    key: "
    + "value" * 80
    + "\n"
)
RESOURCES = (
    "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n"
    + "".join(map(ITEM.format, range(20)))
    + "functionConfig: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {namespace: new}}\n"
).encode()


async def run(report, directory, options):
    if os.geteuid():
        print("\nThe runtimes benchmark needs root, for its cluster.")
        return
    command = [sys.executable, "-m", __name__, str(directory), str(options.rounds)]
    assert outside.run(command) == 0, "the measurement failed"
    timings = Timings()
    timings.samples.update(json.loads((directory / "samples.json").read_text()))
    own, slowest = timings.median("own"), max(timings.samples["cold pod"])
    targets = {
        "warm pod": f"adds at most {WARM_MS}: "
        + report.target("warm pod", timings.median("warm pod") - own <= WARM_MS),
        "cold pod": f"slowest, {slowest:,.0f}, at most {COLD_MS:,}: "
        + report.target("cold pod", slowest <= COLD_MS),
    }

    def median(name, less=0.0):
        return timings.median(name) - less if timings.samples[name] else ""

    report.table(
        f"Function runtimes: median ms for {len(RESOURCES) // 1000} KB; the function alone takes {own:.1f}",
        ["Runtime", "Adds to the function", "Whole call through the gateway", "Target"],
        [
            [name, median(name, own), median(f"gateway {name}"), targets.get(name, "")]
            for name in ("builtin", "binary", "warm pod", "cold pod", "podman")
        ],
    )


async def measure(directory, rounds):
    functions, timings = Functions(Cluster()), Timings()
    # Busybox is `cat` when it is called so: one static binary, the same in every runtime.
    binary = directory / "cat"
    binary.write_bytes(images.BUSYBOX.read_bytes())
    binary.chmod(0o755)
    image = images.push_files(
        functions.cluster, f"{functions.cluster.private}/cat:v1", {"cat": binary}, ["/cat"]
    )
    configs = [{"image": "cat", "binaryExecutor": {"tags": ["v1"], "path": "cat"}}]
    pods = {**functions.section(), "functions_dir": str(directory), "configs": configs}
    pods["registries"].pop("refresh_seconds")
    podman = {"registries": pods["registries"], "container_runtime": "podman"}

    async def repeat(name, call):
        await call()
        for _ in range(rounds):
            with timings.of(name):
                await call()

    async def alone():
        subprocess.run([binary], input=RESOURCES, capture_output=True, check=True)

    async def through(chain, image):
        assert (await chain.run(image, "", RESOURCES)).stdout == RESOURCES

    async with started(pods, FunctionRunner(directory)) as chain:
        await through(chain, image)
        for _ in range(COLD_ROUNDS):
            functions.clear()
            await soon(lambda: not functions.pods(image, leaving=True), "the pod to go")
            with timings.of("cold pod"):
                await through(chain, image)
        await soon(lambda: functions.kubectl("wait", "--for=condition=Ready", "pods", "--all"), "the pod")
        await repeat("own", alone)
        await repeat("binary", lambda: through(chain, f"{chain.prefix}/cat:v1"))
        await repeat("warm pod", lambda: through(chain, image))
    async with started(podman) as chain:
        await repeat("podman", lambda: through(chain, image))

    named = {"builtin": "set-namespace:v0.4", "binary": "cat:v1", "warm pod": image}
    for section, cases in ((pods, named), (podman, {"podman": image})):
        settings, environment = json.dumps({"functions": section}), {"LANAI_CONTAINER_RUNTIME": "podman"}
        with Server(directory / "server", settings=settings, environment=environment) as server:
            async with server.connect(api=FunctionEvaluator) as evaluator:
                for name, wanted in cases.items():
                    request = EvaluateFunctionRequest(image=wanted, resource_list=RESOURCES)
                    await repeat(f"gateway {name}", functools.partial(evaluator.EvaluateFunction, request))
    (directory / "samples.json").write_text(json.dumps(timings.samples))


if __name__ == "__main__":
    asyncio.run(measure(Path(sys.argv[1]), int(sys.argv[2])))
