"""Runs a real Go function in every runtime, Porch's servers among them, and compares the outputs.

python -m tests.cluster --run python -m tests.peers.runtimes --set-namespace PATH \
    [--porch-runner PATH] [--porch-wrapper PATH]

The binaries must be static: the catalog's set-namespace, and Porch's function runner and wrapper server.
"""

import argparse
import asyncio
import contextlib
import subprocess
import sys
from pathlib import Path

from lanai_runner.service import FunctionRunner
from tests.cluster.functions import Functions, started
from tests.cluster.harness import images, node
from tests.cluster.harness.cluster import Cluster, until

GOOD = b"""apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web # a comment
    namespace: old
functionConfig:
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: function-input
  data:
    namespace: new
"""
BAD = GOOD.replace(b"kind: ResourceList", b"kind: Other")


async def compare(name, function, chain_context, image, exact=True):
    """Porch's servers tell of a failure only in a message, so there the output need not be the same."""
    async with chain_context as chain:
        good, bad = [await chain.run(image, "", stdin) for stdin in (GOOD, BAD)]
    direct = [subprocess.run([function], input=stdin, capture_output=True) for stdin in (GOOD, BAD)]
    assert [one.returncode for one in direct] == [0, 1] and b"namespace: old" not in direct[0].stdout
    same = good[:3] == (direct[0].stdout, direct[0].stderr, 0) and bad.exit_code == 1
    same &= (
        bad[:2] == (direct[1].stdout, direct[1].stderr) if exact else direct[1].stderr.strip() in bad.stderr
    )
    print(f"{name}: {'equal' if same else f'DIFFERENT: {good} {bad}'}")
    return same


@contextlib.asynccontextmanager
async def porch_runner(program, function, image, section, work):
    config = node.write(work / "runner.json", {"functions": [{"function": function.name, "images": [image]}]})
    flags = ["--disable-runtimes=pod", f"--functions={function.parent}", f"--config={config}", "--port=9445"]
    quiet = {f"OTEL_{signal}_EXPORTER": "none" for signal in ("TRACES", "METRICS")}
    with subprocess.Popen([program, *flags], env=quiet, stderr=subprocess.DEVNULL) as process:
        try:
            until(lambda: node.is_listening("127.0.0.1:9445"), "Porch's function runner")
            async with started({**section, "runner_address": "127.0.0.1:9445"}) as chain:
                yield chain
        finally:
            process.kill()


def use_porch_wrapper(functions, program):
    files = {"busybox": images.BUSYBOX, "wrapper-server": program}
    copy = ["/busybox", "cp", "/wrapper-server", "/wrapper-server-tools"]
    image = images.push_files(
        functions.cluster, f"{functions.cluster.registry}/porch-wrapper:v1", files, copy
    )
    quiet = [{"name": f"OTEL_{signal}_EXPORTER", "value": "none"} for signal in ("TRACES", "METRICS")]
    main = {
        "name": "function",
        "image": "replaced",
        "command": ["/wrapper-server-tools/wrapper-server"],
        "env": quiet,
    }
    spec = {"initContainers": [{"name": "copy-wrapper-server", "image": image}], "containers": [main]}
    functions.cluster.apply(
        functions.resource("v1", "PodTemplate", "base-pod-template", template={"spec": spec})
    )


async def main(options):
    functions, function = Functions(Cluster()), options.set_namespace.resolve()
    cluster, prefix = functions.cluster, f"{functions.cluster.private}/catalog"
    image = images.push_files(cluster, f"{prefix}/set-namespace:v1", {"fn": function}, ["/fn"])
    executor = {"tags": ["v1"], "path": function.name}
    cached = {"configs": [{"image": "set-namespace", "prefixes": [prefix], "binaryExecutor": executor}]}
    cached |= {"functions_dir": str(function.parent), "container_runtime": "none"}
    podman = {"registries": functions.section()["registries"], "container_runtime": "podman"}
    results = [
        await compare("cached binary", function, started(cached, FunctionRunner(function.parent)), image),
        await compare("pod", function, started(functions.section()), image),
        await compare("podman", function, started(podman), image),
    ]
    if options.porch_runner:
        chain = porch_runner(options.porch_runner, function, image, cached, cluster.work)
        results.append(await compare("Porch's function runner", function, chain, image, exact=False))
    if options.porch_wrapper:
        use_porch_wrapper(functions, options.porch_wrapper)
        chain = started(functions.section())
        results.append(await compare("pod with Porch's wrapper", function, chain, image, exact=False))
        (pod,) = functions.pods(image)
        assert "porch-wrapper" in pod["spec"]["initContainers"][0]["image"]
    return all(results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--set-namespace", type=Path, required=True)
    parser.add_argument("--porch-runner", type=Path)
    parser.add_argument("--porch-wrapper", type=Path)
    sys.exit(0 if asyncio.run(main(parser.parse_args())) else 1)
