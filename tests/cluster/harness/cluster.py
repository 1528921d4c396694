"""What a test uses of the cluster that it runs in."""

import json
import os
import subprocess
import time
from pathlib import Path

import yaml

USER, PASSWORD = "tester", "registry-password"


def run(*command, input=None, environment=None):
    """What the command printed. Raises AssertionError, with its errors, if it fails."""
    environment = {**os.environ, **(environment or {})}
    done = subprocess.run(
        list(map(str, command)), input=input, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{command}: {done.stdout[-2000:]}{done.stderr[-4000:]}"
    return done.stdout


def until(probe, what, seconds=90, pause=0.25):
    """The probe's first true result. A failed assertion in it counts as "not yet"."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if last := probe():
                return last
        except AssertionError as error:
            last = error
        assert time.monotonic() < deadline, f"gave up waiting for {what}: {last}"
        time.sleep(pause)


class Cluster:
    """Pods reach the test's own servers at `address`. Both registries have TLS from `ca_file`; `private`
    also wants the password in `docker_config`. The components' logs are in /var/log."""

    def __init__(self):
        self.work = Path(os.environ["LANAI_CLUSTER"])
        self.address = os.environ.get("LANAI_KIND_NODE", "10.99.0.1")
        self.registry, self.private = f"{self.address}:5000", f"{self.address}:5001"
        self.kubeconfig = self.work / "kubeconfig"
        self.ca_file = self.work / "registry.crt"
        self.docker_config = self.work / "config.json"

    def kubectl(self, *arguments, input=None):
        return run("kubectl", f"--kubeconfig={self.kubeconfig}", *arguments, input=input)

    def apply(self, *objects):
        """Each is a dictionary, or the path of a YAML file."""
        texts = [one.read_text() if isinstance(one, Path) else yaml.safe_dump(one) for one in objects]
        self.kubectl("apply", "--server-side", "--filename=-", input="\n---\n".join(texts))

    def list(self, kind, namespace, *arguments):
        return json.loads(self.kubectl("get", kind, f"--namespace={namespace}", "-ojson", *arguments))[
            "items"
        ]

    def kubeconfig_of(self, namespace, account):
        """A kubeconfig file with only the service account's rights."""
        config = yaml.safe_load(self.kubeconfig.read_text())
        token = self.kubectl("create", "token", account, f"--namespace={namespace}").strip()
        config["users"][0]["user"] = {"token": token}
        path = self.work / f"kubeconfig-{namespace}-{account}"
        path.write_text(yaml.safe_dump(config))
        return path
