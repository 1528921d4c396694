"""A blueprint's life through kubectl alone, checked against grpcurl and Git."""

import json

from tests.cluster.harness.cluster import until
from tests.cluster.installation import SECONDS
from tests.support import needs

DIRECTORY, BLUEPRINT = "infra/gcp", "nephio-blueprint-repo"
OLD, NEW = f"catalog.{BLUEPRINT}.v2.0.0", f"catalog.{BLUEPRINT}.v3.0.0"
FIRST, SECOND = "sites.shop.v1", "sites.shop.v2"


class Flow:
    """`disturb` is called just after each request to Kubernetes, while Lanai is working on it."""

    def __init__(self, lanai, git, namespace, disturb=lambda: None):
        self.lanai, self.git, self.namespace, self.disturb = lanai, git, namespace, disturb

    def run(self):
        """What there is after publishing, after upgrading and after deleting."""
        git, lanai = self.git, self.lanai
        if not git.path("catalog").exists():
            git.create("catalog", bundle=needs.shared("conformance/nephio-catalog.bundle"))
        lanai.cluster.kubectl("create", "namespace", self.namespace)
        login = [
            f"--from-literal={key}={value}"
            for key, value in zip(("username", "password"), git.basic, strict=True)
        ]
        self.kubectl("create", "secret", "generic", "login", "--type=kubernetes.io/basic-auth", *login)
        self.register("catalog", git.url("catalog"), directory=DIRECTORY)
        self.register("sites", git.create(self.namespace), deployment=True)
        self.wait("--for=create", f"rpkg/{OLD}")
        self.wait("--for=create", f"rpkg/{NEW}")

        self.create("v1", cloneFrom={"upstreamRef": {"name": OLD}})
        self.move(FIRST, "Proposed", "Published")
        published = self.state(FIRST)
        roles = {"currentPackage": FIRST, "oldUpstream": OLD, "newUpstream": NEW}
        self.create("v2", upgrade={role: {"name": name} for role, name in roles.items()})
        self.move(SECOND, "Proposed", "Published")
        upgraded = self.state(FIRST, SECOND)
        self.move(FIRST, "DeletionProposed")
        self.delete(f"rpkg/{FIRST}")
        deleted = self.state(SECOND)

        refs = git.refs(self.namespace)
        self.delete("repo/sites", "repo/catalog")
        assert git.refs(self.namespace) == refs
        assert lanai.grpcurl("ListRepositories", {"namespace": self.namespace}) == {}
        return published, upgraded, deleted

    def kubectl(self, *arguments, input=None):
        return self.lanai.cluster.kubectl(f"--namespace={self.namespace}", *arguments, input=input)

    def wait(self, *arguments):
        try:
            self.kubectl("wait", f"--timeout={SECONDS}s", *arguments)
        except AssertionError as error:
            raise AssertionError(self.kubectl("get", "repo,rpkg", "-owide")) from error

    def register(self, name, url, deployment=False, **git):
        spec = {
            "type": "git",
            "deployment": deployment,
            "git": {"repo": url, "secretRef": {"name": "login"}, **git},
        }
        self.apply("config.porch.kpt.dev/v1alpha1", "Repository", name, spec)

    def create(self, workspace, **source):
        spec = {"repository": "sites", "packageName": "shop", "workspaceName": workspace, "source": source}
        self.apply("porch.kpt.dev/v1alpha2", "PackageRevision", f"sites.shop.{workspace}", spec)

    def apply(self, version, kind, name, spec):
        resource = {"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec}
        self.kubectl("apply", "--filename=-", input=json.dumps(resource))
        self.disturb()
        self.wait("--for=condition=Ready", f"{kind}/{name}")

    def move(self, name, *lifecycles):
        for lifecycle in lifecycles:
            self.kubectl(
                "patch", f"rpkg/{name}", "--type=merge", "-p", json.dumps({"spec": {"lifecycle": lifecycle}})
            )
            self.disturb()
            self.wait("--for=condition=Ready", f"rpkg/{name}")

    def delete(self, *resources):
        self.kubectl("delete", "--wait=false", *resources)
        self.disturb()
        self.wait("--for=delete", *resources)

    def state(self, *published):
        """Kubernetes and the gateway must show the same revisions."""

        def agreed():
            found = self.lanai.cluster.list("rpkg", self.namespace, "--field-selector=spec.repository=sites")
            resources = {
                one["metadata"]["name"]: (one["spec"]["lifecycle"], one.get("status", {}).get("revision"))
                for one in found
            }
            request = {"namespace": self.namespace, "selector": {"repository": "sites"}}
            served = self.lanai.grpcurl("ListPackageRevisions", request)["packageRevisions"]
            assert resources == {
                one["metadata"]["name"]: (
                    one["spec"]["lifecycle"].removeprefix("LIFECYCLE_").title(),
                    int(one["spec"]["revision"]),
                )
                for one in served
            }
            return resources

        revisions = until(agreed, "Kubernetes and the gateway to agree", SECONDS)
        numbered = {name: ("Published", int(name[-1])) for name in published}
        assert revisions == {**numbered, "sites.shop.main": ("Published", -1)}
        git, name = self.git, self.namespace
        return {
            "tags": git.git(name, "tag").split(),
            "branches": git.git(name, "branch", "--format=%(refname)").split(),
            "files": git.git(name, "ls-tree", "-r", "main"),
            "commits": git.git(name, "log", "--topo-order", "--format=%s", "main").splitlines(),
        }
