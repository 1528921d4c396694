"""deploy/, installed from an overlay with TLS, and with images built from the Dockerfiles."""

import base64
import contextlib
import json
import os
import urllib.request

import grpc
import yaml
from prometheus_client.parser import text_string_to_metric_families

from lanai.engine.v1.engine_api import CaDEngine
from lanai_rpc import client
from tests.cluster.harness import images, node
from tests.cluster.harness.cluster import run, until

NAMESPACE = "lanai-system"
GATEWAY = "lanai-gateway"
DEPLOY = images.ROOT / "deploy"
STATELESS = ("gateway", "engine", "validation", "lifecycle", "draft", "task", "evaluator", "runner")
# A busy test machine starts a pod far more slowly than a cluster does.
SECONDS = 240


class Installation:
    def __init__(self, cluster):
        self.cluster = cluster
        self.overlay = cluster.work / "overlay"
        self.certificate = self.overlay / "tls.crt"

    def kubectl(self, *arguments, input=None):
        return self.cluster.kubectl(f"--namespace={NAMESPACE}", *arguments, input=input)

    def install(self, shards=2):
        """Installs it, or changes it. Returns without waiting."""
        cluster = self.cluster
        built = {
            "lanai": images.push_lanai(cluster),
            "lanai-wrapper": images.push_wrapper(cluster),
            "docker.io/library/redis": images.push_redis(cluster),
        }
        settings = yaml.safe_load((DEPLOY / "base/common/settings.yaml").read_text())
        settings["services"] = {"patience_seconds": 120}
        settings["functions"]["registries"] = {"ca_file": "/etc/lanai/registry.crt"}
        settings["functions"]["allowed_images"] = [cluster.registry, "gcr.io/kpt-fn", "ghcr.io/kptdev"]
        count = {"name": "LANAI_SHARDS_COUNT", "value": str(shards)}
        pod = {"spec": {"containers": [{"name": "service", "env": [count]}]}}
        patch = {
            "apiVersion": "apps/v1",
            "kind": "StatefulSet",
            "metadata": {"name": "lanai-git", "namespace": NAMESPACE},
            "spec": {"replicas": shards, "template": pod},
        }
        generated = {"name": "lanai-settings", "namespace": NAMESPACE, "behavior": "replace"}
        keys = ["tls.crt", "tls.key", "ca.crt=tls.crt"]
        kustomization = {
            "resources": [os.path.relpath(DEPLOY, self.overlay)],
            "components": [os.path.relpath(DEPLOY / "tls", self.overlay)],
            "images": [
                dict(zip(("name", "newName", "newTag"), (name, *image.rsplit(":", 1)), strict=True))
                for name, image in built.items()
            ],
            "configMapGenerator": [{**generated, "files": ["settings.yaml", "registry.crt"]}],
            "secretGenerator": [{"name": "lanai-gateway-tls", "namespace": NAMESPACE, "files": keys}],
            "patches": [{"patch": yaml.safe_dump(patch)}],
        }
        if not self.overlay.exists():
            self.overlay.mkdir()
            node.certificate(self.certificate, self.overlay / "tls.key", f"DNS:{GATEWAY}")
        (self.overlay / "settings.yaml").write_text(yaml.safe_dump(settings))
        (self.overlay / "registry.crt").write_text(cluster.ca_file.read_text())
        (self.overlay / "kustomization.yaml").write_text(yaml.safe_dump(kustomization))
        run(DEPLOY / "tokens.sh", f"--kubeconfig={cluster.kubeconfig}")
        cluster.kubectl("apply", "--server-side", "--force-conflicts", f"--kustomize={self.overlay}")

    def settle(self):
        """Waits until every workload has all its pods, current and ready."""

        def done():
            for one in self.cluster.list("deployments,statefulsets", NAMESPACE):
                wanted, status = one["spec"]["replicas"], one["status"]
                counts = [status.get(key, 0) for key in ("replicas", "updatedReplicas", "readyReplicas")]
                current = status.get("observedGeneration") == one["metadata"]["generation"]
                assert current and counts == [wanted] * 3, self.kubectl("get", "pods")
            return True

        until(done, "the pods", SECONDS, pause=1)

    def remove(self):
        """Leaves nothing running, and nothing that other tests' resources would meet."""
        self.kubectl("delete", "deployments,statefulsets", "--all")
        self.kubectl("delete", "pods", "--all", "--force", "--grace-period=0")
        admission = "mutatingwebhookconfigurations,validatingadmissionpolicybindings"
        self.kubectl("delete", admission, "--all")
        self.cluster.kubectl("delete", "pods", "--all", "--namespace=lanai-functions", "--now")
        for namespace in ("lanai-repositories", "lanai-access"):
            self.cluster.kubectl("delete", "secrets", "--all", f"--namespace={namespace}")

    def secret(self, key):
        encoded = self.kubectl("get", "secret/lanai-tokens", f"-ojsonpath={{.data.{key}}}")
        return base64.b64decode(encoded).decode()

    def address(self, service):
        (found,) = self.cluster.list("services", NAMESPACE, f"--field-selector=metadata.name=lanai-{service}")
        return f"{found['spec']['clusterIP']}:{found['spec']['ports'][0]['port']}"

    def pods(self, component):
        """The addresses of those that are not being deleted, by name."""
        found = self.cluster.list("pods", NAMESPACE, f"--selector=app.kubernetes.io/name=lanai-{component}")
        staying = (pod for pod in found if "deletionTimestamp" not in pod["metadata"])
        return {pod["metadata"]["name"]: pod["status"].get("podIP") for pod in staying}

    def delete_pod(self, component):
        """One that has work: the leading controller, or any other kind's oldest."""
        selector = f"--selector=app.kubernetes.io/name=lanai-{component}"
        found = self.cluster.list("pods", NAMESPACE, selector, "--sort-by=.metadata.creationTimestamp")
        name = next(pod["metadata"]["name"] for pod in found if "deletionTimestamp" not in pod["metadata"])
        if component == "controller":
            holder = ("get", "lease/lanai-controller", "-ojsonpath={.spec.holderIdentity}")
            name = until(lambda: self.kubectl(*holder), "a leader")
        self.kubectl("delete", "pod", name, "--wait=false")

    @contextlib.asynccontextmanager
    async def connect(self, token=None, address=None):
        """A client that never retries: of the gateway, or of the engine at that address."""
        if address:
            channel = client.channel(address)
        else:
            trust = grpc.ssl_channel_credentials(self.certificate.read_bytes())
            options = [("grpc.default_authority", GATEWAY)]
            channel = grpc.aio.secure_channel(self.address("gateway"), trust, options)
        async with channel:
            yield client.connect(
                CaDEngine, channel, {"authorization": f"Bearer {token or self.secret('admin')}"}
            )

    def grpcurl(self, method, request):
        header = f"authorization: Bearer {self.secret('admin')}"
        target = self.address("gateway"), f"lanai.engine.v1.CaDEngine/{method}"
        return json.loads(
            run(
                "grpcurl",
                f"-cacert={self.certificate}",
                f"-authority={GATEWAY}",
                "-H",
                header,
                "-d",
                json.dumps(request),
                *target,
            )
        )

    def calls(self, component):
        """How many calls each pod has served."""

        def count(address):
            with urllib.request.urlopen(f"http://{address}:9464/metrics") as reply:
                families = text_string_to_metric_families(reply.read().decode())
            return sum(
                s.value for family in families for s in family.samples if s.name == "lanai_calls_total"
            )

        return {name: count(address) for name, address in self.pods(component).items()}
