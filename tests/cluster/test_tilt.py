"""The Tiltfile, on a copy of the repository, with podman standing in for Docker."""

import contextlib
import json
import os
import shutil
import subprocess

import pytest

from tests.cluster.harness import images
from tests.cluster.harness.cluster import run, until
from tests.cluster.installation import SECONDS, Installation

pytestmark = pytest.mark.timeout(900)

PORT = 17650


@contextlib.contextmanager
def running(command, log, **options):
    with (
        open(log, "wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output, **options) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()


def test_tilt_ci_passes_and_tilt_up_updates_a_running_service(cluster, tmp_path):
    tree, engine, lanai = tmp_path / "lanai", tmp_path / "podman.sock", Installation(cluster)
    for name in ("libs", "services", "clients", "deploy", "examples", "tests/support"):
        shutil.copytree(
            images.ROOT / name, tree / name, ignore=shutil.ignore_patterns("__pycache__", "node_modules")
        )
    for name in ("Tiltfile", ".dockerignore", "pyproject.toml", "requirements.lock"):
        shutil.copy(images.ROOT / name, tree)
    options = {
        "context": cluster.kubectl("config", "current-context").strip(),
        "registry": cluster.registry,
        "port": PORT,
        "python-image": images.lanai_base(),
        "wrapper-python-image": images.wrapper_base(),
        "git-image": images.git_base(),
        "redis-image": images.push_redis(cluster),
    }
    arguments = [
        "--port=0",
        f"--file={tree}/Tiltfile",
        "--",
        *(f"--{key}={value}" for key, value in options.items()),
    ]
    environment = {
        "DOCKER_HOST": f"unix://{engine}",
        "DOCKER_BUILDKIT": "0",
        "TILT_DISABLE_ANALYTICS": "1",
        "DO_NOT_TRACK": "1",
    }

    def revisions():
        server = {"LANAI_SERVER": f"127.0.0.1:{PORT}", "LANAI_TOKEN": lanai.secret("admin")}
        return run("lanai", "rpkg", "get", environment=server)

    def processes(service):
        (pod,) = lanai.pods(service)
        return pod, lanai.kubectl("exec", pod, "--", "cat", "/proc/1/task/1/children").split()

    with contextlib.ExitStack() as stack:
        stack.callback(lanai.remove)
        stack.callback(cluster.kubectl, "delete", "deployment/git-server", "--ignore-not-found")
        stack.enter_context(
            running(["podman", "system", "service", "--time=0", f"unix://{engine}"], tmp_path / "podman.log")
        )
        until(engine.exists, "podman")

        run("tilt", "ci", *arguments, environment=environment)
        listed = json.loads(cluster.kubectl("get", "repo", "--namespace=default", "-ojson"))["items"]
        assert [one["metadata"]["name"] for one in listed] == ["blueprints", "sites"]

        log = tmp_path / "tilt.log"
        stack.enter_context(
            running(["tilt", "up", "--stream", *arguments], log, env=os.environ | environment)
        )
        until(lambda: "sites condition met" in log.read_text(), "tilt up", SECONDS)
        until(lambda: "blueprints.web.v1" in revisions(), "the forwarded port", SECONDS, pause=1)
        (pod, _), bystander = processes("lifecycle"), processes("draft")
        with open(tree / "services/lanai_lifecycle/service.py", "a") as source:
            source.write('print("the edit is live", flush=True)\n')
        until(lambda: "the edit is live" in lanai.kubectl("logs", pod), "the live update", SECONDS, pause=1)
        assert processes("draft") == bystander
