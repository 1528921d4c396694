"""What each pod of deploy/ uses, by the kubelet's statistics.

python -m tests.cluster --run python -m tests.cluster.sizing
"""

import asyncio
import json
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime

from tests.cluster.harness.cluster import Cluster, until
from tests.cluster.installation import NAMESPACE, Installation
from tests.support.api import WEB, Api, config_map, under
from tests.support.git_server import GitServer

PACKAGES, CYCLES = 1000, 100


def usage(cluster):
    """Each component's CPU-seconds over all its pods, and its largest pod's working set in MiB."""
    now = datetime.now(UTC)

    def fresh():
        summary = json.loads(cluster.kubectl("get", "--raw=/api/v1/nodes/node/proxy/stats/summary"))
        pods = [pod for pod in summary["pods"] if pod["podRef"]["namespace"] == NAMESPACE]
        return all(datetime.fromisoformat(pod["cpu"]["time"]) > now for pod in pods) and pods

    seconds, memory = Counter(), Counter()
    for pod in until(fresh, "statistics", pause=2):
        name = pod["podRef"]["name"].split("-")[1]
        seconds[name] += pod["cpu"]["usageCoreNanoSeconds"] / 1e9
        memory[name] = max(memory[name], pod["memory"]["workingSetBytes"] >> 20)
    return seconds, memory


async def measure(lanai, git):
    _, idle = usage(lanai.cluster)
    packages = [f"web{number}" for number in range(PACKAGES)]
    git.create("large", {path: data for name in packages for path, data in under(name, WEB).items()})
    git.git(
        "large",
        "update-ref",
        "--stdin",
        input="".join(f"create refs/tags/{name}/v1 main\n" for name in packages),
    )
    async with lanai.connect() as engine:
        api = Api(engine, "sizing")
        await api.register("large", git.url("large"))
        await api.register("sites", git.create("sites"))

        async def cycle(package):
            name = (await api.clone("large.web0.v1", "sites", package)).package_revision.metadata.name
            await api.put(name, {"a.yaml": config_map("a", package)})
            await api.publish(name)

        await asyncio.gather(*(cycle(f"warm{number}") for number in range(4)))
        before, _ = usage(lanai.cluster)
        for number in range(CYCLES):
            await cycle(f"app{number}")
        after, loaded = usage(lanai.cluster)
        print("component, MiB at the start, MiB after, CPU ms for a cycle")
        for name in sorted(after):
            print(name, idle[name], loaded[name], round(1000 * (after[name] - before[name]) / CYCLES))

        for component in ("git", "redis"):
            await asyncio.to_thread(
                lanai.kubectl, "delete", "pods", f"-lapp.kubernetes.io/component={component}"
            )
            began = time.monotonic()
            await cycle(f"after-{component}")
            print(f"first cycle after deleting {component}: {time.monotonic() - began:.1f} s")


if __name__ == "__main__":
    lanai = Installation(Cluster())
    lanai.install()
    lanai.settle()
    with tempfile.TemporaryDirectory() as root, GitServer(root, host=lanai.cluster.address) as server:
        asyncio.run(measure(lanai, server))
