"""A cluster made ready for function pods, and a FROM-scratch function to run in them."""

import asyncio
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from lanai_evaluator.runtimes import build_chain
from tests.cluster.harness import images
from tests.cluster.harness.cluster import until

NAMESPACE = "lanai-functions"
# Replaces PLACEHOLDER with its argument. Input that starts with "shell " is a command for it to run.
SCRIPT = """#!/busybox sh
input=$(/busybox cat)
case "$input" in "shell "*) exec /busybox sh -c "${input#shell }";; esac
echo "$input" | /busybox sed "s/PLACEHOLDER/$1/"
"""


class Functions:
    """The evaluator gets only the rights of deploy/wrapper/rbac.yaml."""

    def __init__(self, cluster):
        self.cluster = cluster
        deploy = images.ROOT / "deploy"
        definitions = [deploy / "crds/functionconfigs.yaml", deploy / "crds/servicetemplates.yaml"]
        cluster.apply(*definitions, deploy / "wrapper/rbac.yaml")
        cluster.apply(self.resource("v1", "ServiceAccount", "evaluator"))
        role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "lanai-evaluator"}
        subjects = [{"kind": "ServiceAccount", "name": "evaluator", "namespace": NAMESPACE}]
        cluster.apply(
            self.resource(
                "rbac.authorization.k8s.io/v1", "RoleBinding", "evaluator", roleRef=role, subjects=subjects
            )
        )
        self.wrapper = images.push_wrapper(cluster)
        self.kubeconfig = cluster.kubeconfig_of(NAMESPACE, "evaluator")
        until(lambda: self.kubectl("get", "serviceaccount", "default"), "the namespace")

    @staticmethod
    def resource(api_version, kind, name, **fields):
        return {
            "apiVersion": api_version,
            "kind": kind,
            "metadata": {"name": name, "namespace": NAMESPACE},
            **fields,
        }

    def kubectl(self, *arguments):
        return self.cluster.kubectl(f"--namespace={NAMESPACE}", *arguments)

    def push(self, name, word="filled"):
        image = f"{self.cluster.private}/team/{name}"
        return images.push_files(
            self.cluster, image, {"busybox": images.BUSYBOX, "fn": SCRIPT}, ["/fn"], [word]
        )

    def section(self, **pods):
        """The `functions` settings."""
        cluster = self.cluster
        return {
            "registries": {
                "docker_config": str(cluster.docker_config),
                "ca_file": str(cluster.ca_file),
                "refresh_seconds": 1,
            },
            "pods": {"wrapper_image": self.wrapper, "kubeconfig": str(self.kubeconfig), **pods},
        }

    def pods(self, image, leaving=False):
        return [
            pod
            for pod in self.cluster.list("pods", NAMESPACE)
            if pod["metadata"].get("annotations", {}).get("lanai.dev/image") == image
            and (leaving or "deletionTimestamp" not in pod["metadata"])
        ]

    def services(self, pod):
        found = self.cluster.list("services", NAMESPACE)
        return [
            one for one in found if one["metadata"]["ownerReferences"][0]["uid"] == pod["metadata"]["uid"]
        ]

    def clear(self):
        self.kubectl("delete", "functionconfigs,podtemplates,servicetemplates,pods", "--all", "--wait=false")


@asynccontextmanager
async def started(section, runner=None):
    chain = build_chain(lambda: section, runner)
    await chain.start()
    try:
        yield chain
    finally:
        await chain.close()


async def soon(probe, what):
    """`until`, while the event loop goes on."""
    return await asyncio.to_thread(until, probe, what)


def processes(*command):
    """The ids of the node's processes that have this command line."""
    found = []
    for entry in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if entry.read_bytes().decode(errors="replace").split("\0")[:-1] == list(command):
                found.append(int(entry.parent.name))
    return found
