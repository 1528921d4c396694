"""A client of a running Porch, with one kept-alive connection to each of its two API servers."""

import http.client
import json
import secrets
import ssl
import time
from datetime import UTC, datetime
from urllib.parse import urlencode, urlsplit

import kubernetes

# Porch gives up on a request a little before this.
PATIENCE = 300
# A first sync takes time in proportion to revisions times commits.
FIRST_SYNC = 3600
KUBECONFIG = (
    "Its current context is the cluster. A context named `porch`, if there is one, "
    "is Porch's own API server, which saves the aggregator's hop."
)


class PorchError(Exception):
    pass


class _Connection:
    def __init__(self, kubeconfig, context):
        settings = kubernetes.client.Configuration()
        kubernetes.config.load_kube_config(str(kubeconfig), context, settings)
        self._tls = ssl.create_default_context(cafile=settings.ssl_ca_cert)
        if settings.cert_file:
            self._tls.load_cert_chain(settings.cert_file, settings.key_file)
        self._headers = {"content-type": "application/json"}
        self._headers |= {login["key"]: login["value"] for login in settings.auth_settings().values()}
        self._address = urlsplit(settings.host).netloc
        self._kept = self._connect(PATIENCE)
        self._used = 0.0
        self.seconds = 0.0

    def _connect(self, timeout):
        return http.client.HTTPSConnection(self._address, context=self._tls, timeout=timeout)

    def call(self, method, path, body=None):
        """Only the exchange counts in `seconds`: Python's JSON and a TLS handshake are not Porch's cost."""
        data = body and json.dumps(body).encode()
        patch = {"content-type": "application/merge-patch+json"} if method == "PATCH" else {}
        # The server drops a connection that has been idle for 90 seconds.
        if time.monotonic() - self._used > 60:
            self._kept.close()
            self._kept.connect()
        start = time.perf_counter()
        self._kept.request(method, path, data, self._headers | patch)
        reply = self._kept.getresponse()
        text = reply.read()
        self.seconds += time.perf_counter() - start
        self._used = time.monotonic()
        if reply.status >= 300:
            raise PorchError(f"{method} {path}: {reply.status} {text.decode()[:1000]}")
        return json.loads(text)

    def watch(self, path, timeout):
        """Yields objects, and raises TimeoutError after `timeout` seconds of silence."""
        connection = self._connect(timeout)
        try:
            connection.request("GET", path, headers=self._headers)
            for line in connection.getresponse():
                yield json.loads(line)["object"]
        finally:
            connection.close()


class Porch:
    """Works in one namespace; a new one unless it is named. Revisions are named as in Porch."""

    def __init__(self, kubeconfig, namespace=None):
        self.kubeconfig = kubeconfig
        self.namespace = namespace or f"lanai-{secrets.token_hex(4)}"
        contexts = [each["name"] for each in kubernetes.config.list_kube_config_contexts(str(kubeconfig))[0]]
        self._cluster = _Connection(kubeconfig, None)
        self._porch = _Connection(kubeconfig, "porch" if "porch" in contexts else None)
        self._repositories = f"/apis/config.porch.kpt.dev/v1alpha1/namespaces/{self.namespace}/repositories"
        self._root = f"/apis/porch.kpt.dev/v1alpha1/namespaces/{self.namespace}"
        # The last reply for each revision, so that a write needs no read before it.
        self._known, self._resources = {}, {}
        self._waited = 0.0
        if not namespace:
            self._cluster.call("POST", "/api/v1/namespaces", {"metadata": {"name": self.namespace}})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cluster.call("DELETE", self._repositories)
        self._cluster.call("DELETE", f"/api/v1/namespaces/{self.namespace}")

    @property
    def seconds(self):
        return self._porch.seconds + self._waited

    def another(self):
        return Porch(self.kubeconfig, self.namespace)

    def register(self, name, url, directory="/", login=None, deployment=False):
        """Returns after the first sync."""
        git = {"repo": url, "branch": "main", "directory": directory}
        if login:
            data = dict(zip(("username", "password"), login, strict=True))
            secret = {"metadata": {"name": name}, "type": "kubernetes.io/basic-auth", "stringData": data}
            self._cluster.call("POST", f"/api/v1/namespaces/{self.namespace}/secrets", secret)
            git["secretRef"] = {"name": name}
        repository = {
            "apiVersion": "config.porch.kpt.dev/v1alpha1",
            "kind": "Repository",
            "metadata": {"name": name},
            "spec": {"type": "git", "deployment": deployment, "git": git},
        }
        start = time.perf_counter()
        created = self._cluster.call("POST", self._repositories, repository)
        # Ready is first set before the sync has ended. Only then does its message name the next one.
        next(ready for ready in self._conditions(created, FIRST_SYNC) if "next sync" in ready["message"])
        self._waited += time.perf_counter() - start

    def unregister(self, name):
        self._cluster.call("DELETE", f"{self._repositories}/{name}")

    def sync(self, name):
        """Porch looks for such a request every 5 seconds. Only the time from Reconciling to Ready counts."""
        at = datetime.fromtimestamp(int(time.time()) + 7, UTC).isoformat()
        asked = self._cluster.call(
            "PATCH", f"{self._repositories}/{name}", {"spec": {"sync": {"runOnceAt": at}}}
        )
        conditions = self._conditions(asked, PATIENCE)
        next(ready for ready in conditions if ready["reason"] == "Reconciling")
        start = time.perf_counter()
        next(ready for ready in conditions if ready["reason"] == "Ready")
        self._waited += time.perf_counter() - start

    def _conditions(self, repository, patience):
        name, version = repository["metadata"]["name"], repository["metadata"]["resourceVersion"]
        query = urlencode({"watch": 1, "resourceVersion": version, "fieldSelector": f"metadata.name={name}"})
        for changed in self._cluster.watch(f"{self._repositories}?{query}", patience):
            for condition in changed.get("status", {}).get("conditions", ()):
                if condition["reason"] == "Error":
                    raise PorchError(condition["message"])
                yield condition
        raise PorchError(f"the watch of {name} has ended")

    def list(self, repository, package=None):
        fields = f"spec.repository={repository}" + (f",spec.packageName={package}" if package else "")
        return self._revisions("GET", f"?{urlencode({'fieldSelector': fields})}")["items"]

    def get(self, name):
        return self._keep(self._revisions("GET", f"/{name}"))

    def create(self, repository, package, workspace, kind, task):
        place = {"repository": repository, "packageName": package, "workspaceName": workspace}
        revision = {
            "apiVersion": "porch.kpt.dev/v1alpha1",
            "kind": "PackageRevision",
            "spec": {**place, "lifecycle": "Draft", "tasks": [{"type": kind, kind: task}]},
        }
        return self._keep(self._revisions("POST", "", revision))["metadata"]["name"]

    def init(self, repository, package):
        return self.create(repository, package, "v1", "init", {"description": package})

    def clone(self, upstream, repository, package):
        return self.create(
            repository, package, "v1", "clone", {"upstreamRef": {"upstreamRef": {"name": upstream}}}
        )

    def copy(self, source, workspace):
        return self._follow(source, workspace, "edit", {"sourceRef": {"name": source}})

    def upgrade(self, local, workspace, old, new):
        sources = {"oldUpstreamRef": old, "newUpstreamRef": new, "localPackageRevisionRef": local}
        task = {key: {"name": name} for key, name in sources.items()}
        return self._follow(local, workspace, "upgrade", {**task, "strategy": "resource-merge"})

    def read(self, name):
        self._resources[name] = self._porch.call("GET", f"{self._root}/packagerevisionresources/{name}")
        return {path: text.encode() for path, text in self._resources[name]["spec"]["resources"].items()}

    def update(self, name, files):
        """Replaces the files that `read` gave."""
        resources = self._resources.pop(name)
        resources["spec"]["resources"] = {path: data.decode() for path, data in files.items()}
        saved = self._porch.call("PUT", f"{self._root}/packagerevisionresources/{name}", resources)
        if name in self._known:
            self._known[name]["metadata"]["resourceVersion"] = saved["metadata"]["resourceVersion"]

    def propose(self, name):
        self._move(name, "Proposed")

    def approve(self, name):
        self._move(name, "Published", "/approval")

    def propose_deletion(self, name):
        self._move(name, "DeletionProposed")

    def delete(self, name):
        self._revisions("DELETE", f"/{name}")

    def _follow(self, source, workspace, kind, task):
        spec = (self._known.get(source) or self.get(source))["spec"]
        return self.create(spec["repository"], spec["packageName"], workspace, kind, task)

    def _move(self, name, lifecycle, subresource=""):
        revision = self._known.get(name) or self.get(name)
        revision["spec"]["lifecycle"] = lifecycle
        moved = self._keep(self._revisions("PUT", f"/{name}{subresource}", revision))
        assert moved["spec"]["lifecycle"] == lifecycle, moved

    def _revisions(self, method, tail, body=None):
        return self._porch.call(method, f"{self._root}/packagerevisions{tail}", body)

    def _keep(self, revision):
        self._known[revision["metadata"]["name"]] = revision
        return revision
