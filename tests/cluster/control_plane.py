"""etcd, kube-apiserver, a Git host, `lanai serve` and the controller, as processes on loopback.

There is no node. The manifests are those of deploy/, but the webhook is called by address.
"""

import contextlib
import json
import secrets
import signal
import socket
import ssl
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import yaml

from lanai_sdk import Client
from tests.support import needs
from tests.support.git_server import GitServer
from tests.support.server import Server, eventually

TOOLS = needs.ROOT / ".tools/cluster/conda/bin"
ADMIN = "root"
# Each has these roles in every namespace that `ControlPlane.namespace` makes.
USERS = {
    "alice": ["lanai-author"],
    "bob": ["lanai-approver"],
    "carol": ["lanai-author", "lanai-repository-admin"],
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def revision(name, source=None, metadata=None, **spec):
    repository, *path, workspace = name.split(".")
    spec = {"repository": repository, "packageName": "/".join(path), "workspaceName": workspace, **spec}
    return {
        "apiVersion": "porch.kpt.dev/v1alpha2",
        "kind": "PackageRevision",
        "metadata": {"name": name, **(metadata or {})},
        "spec": {**spec, "source": source} if source else spec,
    }


def repository(name, url, git=None, **spec):
    return {
        "apiVersion": "config.porch.kpt.dev/v1alpha1",
        "kind": "Repository",
        "metadata": {"name": name},
        "spec": {"type": "git", "git": {"repo": url, **(git or {})}, **spec},
    }


def condition(resource, kind="Ready"):
    """Empty unless it is about the current spec."""
    found = (one for one in resource.get("status", {}).get("conditions", ()) if one["type"] == kind)
    return next((one for one in found if one["observedGeneration"] == resource["metadata"]["generation"]), {})


class Refused(Exception):
    pass


class Controller:
    def __init__(self, plane, name):
        self.plane, self.name, self.process = plane, name, None
        self.port, self.webhook_port = free_port(), free_port()
        self.log = plane.directory / f"{name}.log"

    def start(self):
        plane = self.plane
        options = {
            "kubeconfig": plane.directory / "controller.json",
            "identity": self.name,
            "health-port": self.port,
            "webhook-port": self.webhook_port,
            "webhook-host": "127.0.0.1",
            "poll-seconds": plane.poll_seconds,
            "drain-seconds": 0,
        }
        command = [sys.executable, "-m", "lanai_controller", *(f"--{k}={v}" for k, v in options.items())]
        environment = {**plane.server.environment, "LANAI_TOKEN": "", "LANAI_CONTROLLER_TOKEN": plane.token}
        self.process = plane.spawn(self.name, command, environment)
        eventually(self.metrics, "the controller")
        return self

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(60)

    def metrics(self):
        assert self.process.poll() is None, self.log.read_text()
        with contextlib.suppress(OSError), urlopen(f"http://127.0.0.1:{self.port}/metrics") as reply:
            return reply.read().decode()


class ControlPlane(contextlib.ExitStack):
    def __init__(self, directory, mode="single", poll_seconds=1):
        super().__init__()
        if not (TOOLS / "kube-apiserver").exists():
            needs.missing("kube-apiserver is not installed: `make test-cluster` fetches it")
        self.directory, self.poll_seconds, self.token = directory, poll_seconds, secrets.token_urlsafe(32)
        self.server = Server(directory / "server", mode, environment={"LANAI_CONTROLLER_TOKEN": self.token})
        self.git = GitServer(directory / "git")
        self.controller, self.standby = Controller(self, "first"), Controller(self, "second")
        self.address = f"https://127.0.0.1:{free_port()}"
        self.tokens = {user: secrets.token_hex() for user in (ADMIN, *USERS)}

    def __enter__(self):
        try:
            self._start_api_server()
            self.enter_context(self.git)
            self.enter_context(self.server)
            eventually(lambda: self.succeeds("get", "--raw=/readyz"), "the API server")
            self._install()
            self.controller.start()
            probe = json.dumps(revision("a.b.c"))
            dry_run = ("create", "--dry-run=server", "-oyaml", "-f-")
            eventually(lambda: "created-by" in (self.succeeds(*dry_run, input=probe) or ""), "the webhook")
        except BaseException:
            self.close()
            raise
        return self

    def spawn(self, name, command, environment=None):
        with (self.directory / f"{name}.log").open("ab") as log:
            process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def kubectl(self, *arguments, user=ADMIN, input=None):
        files = (f"--kubeconfig={self.directory}/{user}.json", f"--cache-dir={self.directory}/cache")
        command = [TOOLS / "kubectl", *files, *arguments]
        done = subprocess.run(command, input=input, capture_output=True, text=True, timeout=600)
        if done.returncode:
            raise Refused(done.stderr)
        return done.stdout

    def succeeds(self, *arguments, **options):
        with contextlib.suppress(Refused):
            return self.kubectl(*arguments, **options) or True

    def namespace(self):
        name = f"test-{secrets.token_hex(4)}"
        bindings = [
            {
                "apiVersion": "rbac.authorization.k8s.io/v1",
                "kind": "RoleBinding",
                "metadata": {"name": f"{user}-{role}"},
                "roleRef": {"kind": "ClusterRole", "name": role},
                "subjects": [{"kind": "User", "name": user}],
            }
            for user, roles in USERS.items()
            for role in roles
        ]
        space = Namespace(self, name)
        space.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}, *bindings)
        last = ("auth", "can-i", "create", "repositories.config.porch.kpt.dev", f"--namespace={name}")
        eventually(lambda: self.succeeds(*last, user="carol"), "the roles")
        return space

    def writes(self):
        """Every request of the controller that could change something, but those to its lease."""
        entries = map(json.loads, (self.directory / "audit.log").read_text().splitlines())
        return [f"{one['verb']} {one['requestURI']}" for one in entries if "/leases" not in one["requestURI"]]

    def _start_api_server(self):
        work, etcd, peer = self.directory, *(f"http://127.0.0.1:{free_port()}" for _ in range(2))
        subprocess.run(["openssl", "genrsa", "-out", work / "key", "2048"], check=True, capture_output=True)
        lines = [
            f"{token},{user},{user}" + ",system:masters" * (user == ADMIN)
            for user, token in self.tokens.items()
        ]
        (work / "tokens.csv").write_text("\n".join(lines))
        rule = {
            "level": "Metadata",
            "users": ["system:serviceaccount:lanai-system:lanai-controller"],
            "verbs": ["create", "update", "patch", "delete"],
            "omitStages": ["RequestReceived"],
        }
        (work / "audit.json").write_text(
            json.dumps({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [rule]})
        )
        for user, token in self.tokens.items():
            self._write_kubeconfig(user, token)
        store = {"data-dir": work / "etcd", "listen-client-urls": etcd, "advertise-client-urls": etcd}
        self.spawn(
            "etcd", [TOOLS / "etcd", f"--listen-peer-urls={peer}", *(f"--{k}={v}" for k, v in store.items())]
        )
        flags = {
            "etcd-servers": etcd,
            "cert-dir": work / "api",
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": self.address.rpartition(":")[2],
            "endpoint-reconciler-type": "none",
            "service-cluster-ip-range": "10.96.0.0/16",
            "service-account-key-file": work / "key",
            "service-account-signing-key-file": work / "key",
            "service-account-issuer": "https://kubernetes.default.svc",
            "token-auth-file": work / "tokens.csv",
            "authorization-mode": "RBAC",
            "audit-policy-file": work / "audit.json",
            "audit-log-path": work / "audit.log",
        }
        self.spawn("kube-apiserver", [TOOLS / "kube-apiserver", *(f"--{k}={v}" for k, v in flags.items())])

    def start_collectors(self):
        """The garbage collector and the namespace controller."""
        flags = ["--leader-elect=false", "--secure-port=0", "--controllers=garbagecollector,namespace"]
        files = [
            f"--kubeconfig={self.directory}/{ADMIN}.json",
            f"--flex-volume-plugin-dir={self.directory}/flex",
        ]
        self.spawn("kube-controller-manager", [TOOLS / "kube-controller-manager", *flags, *files])

    def _write_kubeconfig(self, name, token):
        cluster = {"server": self.address, "certificate-authority": f"{self.directory}/api/apiserver.crt"}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (self.directory / f"{name}.json").write_text(json.dumps(config))

    def _install(self):
        manifests = list(yaml.safe_load_all(self.kubectl("kustomize", needs.ROOT / "deploy/controller")))
        hooks = next(one["webhooks"] for one in manifests if "webhooks" in one)
        for hook, replica in zip(hooks, (self.controller, self.standby), strict=True):
            path = hook["clientConfig"]["service"]["path"]
            hook["clientConfig"] = {"url": f"https://127.0.0.1:{replica.webhook_port}{path}"}
        self.kubectl("create", "namespace", "lanai-system")
        self.kubectl("create", "-k", needs.ROOT / "deploy/crds")
        self.kubectl("create", "-f-", input=yaml.safe_dump_all(manifests))
        token = self.kubectl("create", "token", "lanai-controller", "--namespace=lanai-system")
        self._write_kubeconfig("controller", token.strip())


class Namespace:
    """Writes go through kubectl. Reads are polled, so they skip its start-up."""

    def __init__(self, plane, name):
        self.plane, self.name = plane, name
        self.api = Client(plane.server.address, plane.server.token, namespace=name)
        plane.callback(self.api.close)

    def kubectl(self, *arguments, **options):
        return self.plane.kubectl(f"--namespace={self.name}", *arguments, **options)

    def create(self, *objects, user=ADMIN, verb="create"):
        return self.kubectl(verb, "-f-", user=user, input="\n".join(map(json.dumps, objects)))

    def apply(self, *objects, user=ADMIN):
        return self.create(*objects, user=user, verb="apply")

    def patch(self, name, *arguments, user="alice", kind="rpkg", **change):
        return self.kubectl(
            "patch", kind, name, "--type=merge", f"-p={json.dumps(change)}", *arguments, user=user
        )

    def move(self, name, *states, user="bob"):
        for state in states:
            self.patch(name, user=user, spec={"lifecycle": state})

    def register(self, name, files=None, **spec):
        """Returns the remote's name on the Git host."""
        remote = f"{self.name}-{name}"
        self.apply(repository(name, self.plane.git.create(remote, files), **spec), user="carol")
        return remote

    def read(self, path):
        context = ssl.create_default_context(cafile=self.plane.directory / "api/apiserver.crt")
        request = Request(
            self.plane.address + path, headers={"Authorization": f"Bearer {self.plane.tokens[ADMIN]}"}
        )
        try:
            with urlopen(request, context=context) as reply:
                return json.load(reply)
        except HTTPError as error:
            assert error.code == 404
            return None

    def get(self, name=""):
        """A Repository if the name has no dot. With no name, the list of PackageRevisions."""
        if name and "." not in name:
            return self.read(
                f"/apis/config.porch.kpt.dev/v1alpha1/namespaces/{self.name}/repositories/{name}"
            )
        return self.read(f"/apis/porch.kpt.dev/v1alpha2/namespaces/{self.name}/packagerevisions/{name}")

    def count_ready(self):
        return sum(condition(one).get("status") == "True" for one in self.get()["items"])

    def until(self, name, holds):
        try:
            return eventually(lambda: (found := self.get(name)) and holds(found) and found, name)
        except AssertionError as error:
            raise AssertionError(f"{error}:\n{yaml.safe_dump(self.get(name))}") from None

    def ready(self, name, lifecycle=None):
        def holds(found):
            return condition(found).get("status") == "True" and lifecycle in (
                None,
                found["spec"].get("lifecycle"),
            )

        return self.until(name, holds)

    def failed(self, name, words):
        return self.until(name, lambda found: words in condition(found).get("message", ""))

    def gone(self, name):
        eventually(lambda: self.get(name) is None, f"{name} to go")

    def events(self, name):
        found = self.read(f"/api/v1/namespaces/{self.name}/events?fieldSelector=involvedObject.name={name}")
        return sorted(event["reason"] for event in found["items"])
