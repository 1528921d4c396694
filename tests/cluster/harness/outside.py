"""The host's side of the test cluster: makes its namespaces and cgroups, and removes every trace after.

The command runs on the node's own network, so it reaches pods and services by their addresses. With kind
and a Docker engine, the node is kind's. Otherwise it is made in namespaces that have no way out.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
TOOLS = ROOT / ".tools/cluster"
CGROUPS = Path("/sys/fs/cgroup")


def run(command):
    """The command's exit code."""
    if sys.platform != "linux" or os.geteuid():
        sys.exit("The test cluster needs Linux and root.")
    subprocess.run([HERE / "setup.sh"], check=True)
    with contextlib.ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lanai-cluster-")))
        (work / "certs.d").mkdir()
        directories = [Path(sys.executable).parent, TOOLS / "conda/bin", ROOT / ".tools/bin"]
        environment = {
            "PATH": ":".join([*map(str, directories), "/usr/sbin", "/usr/bin"]),
            "HOME": str(work),
            "LANG": "C.UTF-8",
            "KUBECONFIG": str(work / "kubeconfig"),
            "LANAI_CLUSTER": str(work),
            **{name: os.environ[name] for name in ("CI", "TERM", "LANAI_SWEEP") if name in os.environ},
        }
        if shutil.which("kind") and subprocess.run(["docker", "info"], capture_output=True).returncode == 0:
            pid, environment["LANAI_KIND_NODE"] = stack.enter_context(_kind(work))
            network = ["nsenter", f"--target={pid}", "--net", "unshare"]
        else:
            network = ["unshare", "--net"]
        groups = stack.enter_context(_cgroups(work.name))

        def join():
            for group in groups:
                (group / "cgroup.procs").write_text("0")

        # When the first process of a PID namespace ends, so does everything in it.
        isolate = ["--mount", "--pid", "--uts", "--ipc", "--cgroup", "--kill-child", "--mount-proc"]
        inside = [HERE / "init.sh", TOOLS, sys.executable, "-m", "tests.cluster.harness.inside", *command]
        arguments = ["setpriv", "--pdeathsig=KILL", *network, *isolate, *inside]
        with subprocess.Popen(arguments, cwd=ROOT, env=environment, preexec_fn=join) as process:
            try:
                return process.wait()
            finally:
                process.kill()


@contextlib.contextmanager
def _cgroups(name):
    """A child of this process's cgroup in each hierarchy, so that the caller's limits hold."""
    made = []
    try:
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, own = line.split(":", 2)
            if (CGROUPS / "cgroup.controllers").exists():
                # In version 2, a cgroup with processes cannot hand controllers on.
                parent = CGROUPS / Path(own).parent.relative_to("/")
            else:
                parent = CGROUPS / (controllers.removeprefix("name=") or "unified") / own.lstrip("/")
            if parent.is_dir():
                (parent / name).mkdir()
                made.append(parent / name)
                for setting in ("cpuset.cpus", "cpuset.mems") if controllers == "cpuset" else ():
                    (parent / name / setting).write_text((parent / setting).read_text())
                # Or the whole cluster counts as one process against whatever else the machine runs.
                for setting, weight in (("cpu.shares", "5120"), ("cpu.weight", "500")):
                    if (parent / name / setting).exists():
                        (parent / name / setting).write_text(weight)
        yield made
    finally:
        deadline = time.monotonic() + 30
        while made := [group for group in made if group.exists()]:
            assert time.monotonic() < deadline, f"processes are left in {made}"
            for group in made:
                for directory, _, _ in os.walk(group, topdown=False):
                    with contextlib.suppress(OSError):
                        os.rmdir(directory)
            time.sleep(0.05)


@contextlib.contextmanager
def _kind(work):
    """The process id and the address of a new kind node."""
    name = "lanai-test-" + str(os.getpid())
    mount = {"hostPath": str(work / "certs.d"), "containerPath": "/etc/containerd/certs.d"}
    config = {
        "apiVersion": "kind.x-k8s.io/v1alpha4",
        "kind": "Cluster",
        "nodes": [{"role": "control-plane", "extraMounts": [mount]}],
        "containerdConfigPatches": [
            '[plugins."io.containerd.grpc.v1.cri".registry]\nconfig_path = "/etc/containerd/certs.d"'
        ],
    }
    own = [f"--name={name}", f"--kubeconfig={work}/kubeconfig"]
    try:
        subprocess.run(
            ["kind", "create", "cluster", *own, "--config=-"], input=json.dumps(config).encode(), check=True
        )
        node = json.loads(subprocess.check_output(["docker", "inspect", f"{name}-control-plane"]))[0]
        address = node["NetworkSettings"]["Networks"]["kind"]["IPAddress"]
        server = ["config", "set-cluster", f"kind-{name}", f"--server=https://{address}:6443"]
        subprocess.run([TOOLS / "conda/bin/kubectl", own[1], *server], check=True)
        yield node["State"]["Pid"], address
    finally:
        subprocess.run(["kind", "delete", "cluster", *own])
