"""The controller and admission, against a real API server, Git host and `lanai serve`."""

import json
import re
import signal
import threading
from datetime import UTC, datetime

import pytest

from lanai_sdk.errors import NotFoundError
from lanai_sdk.types import Action, Lifecycle
from tests.cluster.control_plane import ControlPlane, Refused, condition, repository, revision
from tests.support.git_server import GitServer
from tests.support.server import eventually

INIT = {"init": {"description": "A test"}}
LATEST = "porch.kpt.dev/latest-revision"
KPTFILE = "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: web\n"
CONFIG = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata:\n  size: {}\n"
WEB = {"web/Kptfile": KPTFILE, "web/config.yaml": CONFIG.format("small")}


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("plane")) as started:
        started.start_collectors()
        yield started
        assert "Traceback" not in started.controller.log.read_text()


@pytest.fixture
def space(plane):
    return plane.namespace()


def clone(name):
    return {"cloneFrom": {"upstreamRef": {"name": name}}}


def refused(words):
    return pytest.raises(Refused, match=re.escape(words))


def publish(space, package, repository="repo"):
    """Through the API. Returns once it is a resource."""
    name = space.api.init(repository, package).package_revision.metadata.name
    space.api.publish(name)
    space.ready(name, "Published")
    return name


def text(space, name, path):
    return space.api.read_files(name).files[path].data.decode()


def actions(space, name):
    return [(Action.Name(one.action).removeprefix("ACTION_"), one.actor) for one in space.api.history(name)][
        ::-1
    ]


def test_a_package_is_cloned_published_upgraded_and_deleted(space):
    # All at once, and in the wrong order.
    space.apply(
        revision("sites.apps.shop.v1", clone("blue.web.v1"), {"labels": {"tier": "edge"}}), user="alice"
    )
    space.failed("sites.apps.shop.v1", "the Repository 'sites' does not exist")
    sites = space.register("sites", deployment=True)
    space.failed("sites.apps.shop.v1", "blue")
    blue = space.register("blue", WEB)
    space.ready("blue.web.main", "Published")
    space.plane.git.git(blue, "tag", "web/v1", "main")
    space.patch(
        "blue", kind="repo", user="carol", spec={"sync": {"runOnceAt": datetime.now(UTC).isoformat()}}
    )
    status = space.ready("sites.apps.shop.v1")["status"]
    assert (status["creationSource"], status["deployment"]) == ("clone", True)
    assert status["upstreamLock"]["git"]["ref"] == "web/v1"
    assert space.api.get_revision("sites.apps.shop.v1").metadata.labels == {"tier": "edge"}

    space.move("sites.apps.shop.v1", "Proposed", user="alice")
    space.move("sites.apps.shop.v1", "Published")
    space.kubectl("wait", "--for=condition=Ready", "rpkg/sites.apps.shop.v1", "--timeout=90s")
    assert actions(space, "sites.apps.shop.v1") == [
        ("CREATE", "alice"),
        ("PROPOSE", "alice"),
        ("APPROVE", "bob"),
    ]
    assert space.get("sites.apps.shop.v1")["status"]["publishedBy"] == "bob"
    assert space.events("sites.apps.shop.v1")[-2:] == ["Proposed", "Published"]
    table = space.kubectl("get", "rpkg", "--field-selector=status.revision=1,spec.repository=sites")
    assert [line.split()[:7] for line in table.splitlines()] == [
        ["NAME", "PACKAGE", "WORKSPACENAME", "REVISION", "LATEST", "LIFECYCLE", "REPOSITORY"],
        ["sites.apps.shop.v1", "apps/shop", "v1", "1", "true", "Published", "sites"],
    ]

    space.apply(revision("blue.web.v2", {"copyFrom": {"name": "blue.web.v1"}}))
    space.ready("blue.web.v2")
    space.api.put_files("blue.web.v2", {"config.yaml": CONFIG.format("large")})
    names = {
        "currentPackage": "sites.apps.shop.v1",
        "oldUpstream": "blue.web.v1",
        "newUpstream": "blue.web.v2",
    }
    upgrade = {"upgrade": {role: {"name": name} for role, name in names.items()}}
    space.apply(revision("sites.apps.shop.v2", upgrade, lifecycle="Proposed"), user="alice")
    space.failed("sites.apps.shop.v2", "must be published")
    space.api.publish("blue.web.v2")
    space.ready("sites.apps.shop.v2")
    space.move("sites.apps.shop.v2", "Published")
    assert space.ready("sites.apps.shop.v2")["metadata"]["labels"][LATEST] == "true"
    assert "large" in space.plane.git.git(sites, "show", "apps/shop/v2:apps/shop/config.yaml")
    space.until("sites.apps.shop.v1", lambda found: found["metadata"]["labels"][LATEST] == "false")
    space.until("sites", lambda found: found["status"]["packageCount"] == 3)

    # An upstream waits for what depends on it.
    for name in ("blue.web.v2", "sites.apps.shop.v2"):
        space.move(name, "DeletionProposed", user="alice")
    space.kubectl("delete", "rpkg", "blue.web.v2", "--wait=false", user="bob")
    space.failed("blue.web.v2", "IS_UPSTREAM")
    space.kubectl("delete", "rpkg", "sites.apps.shop.v2", user="bob")
    space.gone("blue.web.v2")
    assert [space.plane.git.git(remote, "tag") for remote in (blue, sites)] == ["web/v1", "apps/shop/v1"]


def test_changes_flow_both_ways_and_then_nothing_is_written(space):
    plane, name = space.plane, "repo.web.v1"
    remote = space.register("repo")
    space.ready("repo")
    space.api.init("repo", "web", labels={"a": "1", "b": "1"}, annotations={"lanai.dev/approved-by": "eve"})
    assert "annotations" not in space.ready(name, "Draft")["metadata"]

    space.patch(
        name, metadata={"labels": {"a": None, "c": "3"}}, spec={"packageMetadata": {"labels": {"k": "v"}}}
    )
    space.api.label(name, {"b": "2"})
    space.until(name, lambda found: found["metadata"]["labels"]["b"] == "2" and condition(found))
    eventually(lambda: space.api.get_revision(name).metadata.labels == {"b": "2", "c": "3"})
    assert "k: v" in text(space, name, "Kptfile")

    space.patch(name, spec={"lifecycle": "Proposed", "readinessGates": [{"conditionType": "Tested"}]})
    space.failed(name, "GATES_NOT_MET")
    space.api.edit(name, lambda draft: draft.status.conditions.add(type="Tested", status="True"))
    assert {"type": "Tested", "status": "True"} in space.ready(name, "Proposed")["status"][
        "packageConditions"
    ]
    space.api.reject(name)
    space.ready(name, "Draft")
    space.api.publish(name)
    assert space.ready(name, "Published")["status"]["publishedBy"] == "admin"

    # By hand, in Git. Kubernetes cannot name the second.
    plane.git.commit(remote, {"db/Kptfile": KPTFILE}, branch="drafts/db/first", parent="main")
    plane.git.commit(remote, {"db/Kptfile": KPTFILE}, branch="drafts/db/Not_A_Name", parent="main")
    space.api.sync_repository("repo")
    space.ready("repo.db.first", "Draft")
    eventually(lambda: "NotDiscovered" in space.events("repo"))
    plane.git.git(remote, "branch", "-D", "drafts/db/first")
    space.api.sync_repository("repo")
    space.gone("repo.db.first")

    space.apply(revision("repo.stuck.v1", clone("repo.absent.v1")))
    space.failed("repo.stuck.v1", "cannot find the source")
    space.until("repo", lambda found: found["status"]["packageCount"] == 3)
    await_polls(plane)
    writes, pushes = plane.writes(), plane.git.pushes
    space.api.sync_repository("repo")
    await_polls(plane)
    assert (plane.writes(), plane.git.pushes) == (writes, pushes)


def await_polls(plane):
    def count():
        return float(
            re.search(r'total{queue="repositories",result="done"} (\S+)', plane.controller.metrics())[1]
        )

    before = count()
    eventually(lambda: count() > before + 5)


def test_subpackages_and_render_requests(space):
    name, request = "repo.app.v1", "porch.kpt.dev/render-request"
    remote = space.register("repo")
    space.ready("repo")
    old = publish(space, "lib")
    space.api.copy(old, "v2")
    space.api.put_files("repo.lib.v2", {"config.yaml": CONFIG.format("large")})
    space.api.publish("repo.lib.v2")
    space.apply(
        revision(name, INIT, subpackageOperation={"subpackageDir": "vendor/lib", **clone(old)}), user="alice"
    )
    space.ready(name)
    assert "ref: lib/v1" in text(space, name, "vendor/lib/Kptfile")
    upgrade = {"cloneFrom": None, "upgrade": {"newUpstream": {"name": "repo.lib.v2"}}}
    space.patch(name, spec={"subpackageOperation": upgrade})
    assert space.ready(name)["status"]["subpackageOperations"] == 2
    assert "large" in text(space, name, "vendor/lib/config.yaml")

    def push(function, value):
        pipeline = f"pipeline:\n  mutators:\n  - image: {function}\n    configMap: {{team: red}}\n"
        files = {"app/Kptfile": KPTFILE + pipeline, "app/config.yaml": CONFIG.format("small")}
        space.plane.git.commit(remote, files, branch="drafts/app/v1")
        space.api.sync_repository("repo")
        space.kubectl("annotate", "--overwrite", "rpkg", name, f"{request}={value}", user="alice")

    push("ghcr.io/kptdev/krm-functions-catalog/starlark:v0.5", "1")
    space.until(name, lambda found: condition(found, "Rendered")["reason"] == "RenderFailed")
    push("ghcr.io/kptdev/krm-functions-catalog/set-labels:v0.2", "2")
    space.until(name, lambda found: found["status"].get("observedPrrResourceVersion") == "2")
    assert condition(space.ready(name), "Rendered")["status"] == "True"
    assert "team: red" in text(space, name, "config.yaml")


def test_admission(space):
    name = "repo.web.v1"
    space.register("repo")
    space.apply(revision(name, INIT), revision("other.web.v1", INIT, lifecycle="Proposed"), user="alice")
    space.ready(name)
    local = {"cloneFrom": {"git": {"repo": "file:///srv/git", "ref": "main", "directory": "/"}}}
    for manifest, words in (
        (revision("repo.a.v1", INIT, lifecycle="Published"), "must be Draft or Proposed"),
        (revision("repo.a.v1", INIT, workspaceName="v2"), "the name must be"),
        (revision("repo.a.v1", INIT | clone(name)), "exactly one of"),
        (revision("repo.a.v1", local), "not a path on the server"),
        (repository("local", "/srv/git"), "not a path on the server"),
        (repository("repo", "https://git.example/other"), "repo is fixed"),
        (repository("oci", "https://git.example/a", type="oci"), "only Git"),
        (repository("spy", "https://git.example/a", {"secretRef": {"name": "x"}}), "may read the Secret x"),
        (revision(name, {"init": {"description": "Another"}}), "source is fixed"),
        (revision(name, INIT, lifecycle="Published"), "cannot move from Draft to Published"),
    ):
        with refused(words):
            space.apply(manifest, user="carol")
    with refused("no files to approve yet"):
        space.move("other.web.v1", "Published")

    space.move(name, "Proposed", user="alice")
    with refused("only in a Draft"):
        space.patch(name, spec={"readinessGates": [{"conditionType": "Late"}]})
    with refused("publishing needs the permission"):
        space.move(name, "Published", user="alice")
    with refused("only the controller"):
        space.patch(name, "--subresource=status", user="root", status={"publishedBy": "eve"})

    def approve(**stamps):
        annotations = {f"lanai.dev/approved-{key}": value for key, value in stamps.items()}
        space.patch(name, user="bob", metadata={"annotations": annotations}, spec={"lifecycle": "Published"})

    with refused("not the one in lanai.dev/approved-tree"):
        approve(tree="0" * 40)
    approve(by="eve", tree=space.ready(name)["status"]["treeId"])
    assert space.ready(name)["status"]["publishedBy"] == "bob"
    with refused("cannot move from Published to Draft"):
        space.move(name, "Draft")
    with refused("move it to DeletionProposed first"):
        space.kubectl("delete", "rpkg", name)
    space.move(name, "DeletionProposed", user="alice")
    with refused("needs the permission"):
        space.kubectl("delete", "rpkg", name, user="alice")
    with refused("the garbage collector cannot"):
        collector = ("--as=system:kube-controller-manager", "--as-group=system:masters")
        space.kubectl("delete", "rpkg", name, *collector)
    space.ready(name)
    space.move(name, "Published", user="alice")
    space.ready(name)
    assert space.api.get_revision(name).spec.lifecycle == Lifecycle.LIFECYCLE_PUBLISHED


def test_secrets_rotate_and_only_some_reach_new_hosts(space, tmp_path):
    def secret(password):
        data = {"username": "git", "password": f"{password}\r\n"}
        return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": data}

    def from_git(name, url, **more):
        return revision(
            name, {"cloneFrom": {"git": {"repo": url, "ref": "main", "directory": "web", **more}}}
        )

    neighbour = space.plane.namespace()
    neighbour.apply(secret("one"))
    neighbour.register("theirs", WEB)
    space.register("repo")
    with GitServer(tmp_path / "a", basic=("git", "one")) as private, GitServer(tmp_path / "b") as public:
        url, login = private.create("private", WEB), {"secretRef": {"name": "login"}}
        space.apply(repository("private", url, login))
        space.failed("private", "does not exist in this namespace")
        space.apply(secret("one"))
        space.ready("private.web.main")
        private.basic = ("git", "two")
        space.patch(
            "private", kind="repo", user="carol", spec={"sync": {"runOnceAt": "2020-01-01T00:00:00Z"}}
        )
        space.failed("private", "REMOTE_AUTH_FAILED")
        space.apply(secret("two"))
        assert space.ready("private")["status"]["observedRunOnceAt"] == "2020-01-01T00:00:00Z"

        new, theirs = public.create("public", WEB), neighbour.ready("theirs")["spec"]["git"]["repo"]
        forged = from_git("repo.a.v1", new)
        forged["metadata"]["annotations"] = {"lanai.dev/source-allowed-by": "carol"}
        others = from_git("repo.b.v1", theirs), from_git("repo.c.v1", new, **login)
        space.apply(forged, *others, revision("repo.d.v1", clone("theirs.web.main")), user="alice")
        space.apply(from_git("repo.e.v1", url, **login), user="alice")
        space.failed("repo.a.v1", "PERMISSION_DENIED")
        space.failed("repo.b.v1", "PERMISSION_DENIED")
        space.failed("repo.c.v1", "no Repository of this namespace uses the Secret")
        space.failed("repo.d.v1", "NOT_FOUND")
        space.ready("repo.e.v1")
        assert public.requests == 0
        space.apply(from_git("repo.f.v1", new), user="carol")
        space.ready("repo.f.v1")
        space.kubectl("delete", "repo", "private")


def test_removing_a_repository_or_a_namespace_leaves_git_alone(plane):
    spaces = {way: plane.namespace() for way in ("background", "foreground", "namespace")}
    before = {}
    for space in spaces.values():
        remote = space.register("repo")
        space.apply(revision("repo.draft.v1", INIT))
        space.ready("repo.draft.v1")
        space.api.propose_deletion(publish(space, "web"))
        space.ready("repo.web.v1", "DeletionProposed")
        before[remote] = plane.git.refs(remote)
    # The worst order: the namespace's revisions go before its Repository does.
    spaces["namespace"].kubectl("delete", "namespace", spaces["namespace"].name, "--wait=false")
    spaces["namespace"].kubectl("delete", "rpkg", "repo.draft.v1", "--ignore-not-found")
    for way in ("background", "foreground"):
        spaces[way].kubectl("delete", "repo", "repo", f"--cascade={way}")
    for space in spaces.values():
        space.gone("repo")
        eventually(lambda space=space: not space.get()["items"])
        with pytest.raises(NotFoundError):
            space.api.get_repository("repo")
    assert {remote: plane.git.refs(remote) for remote in before} == before

    space = spaces["background"]
    space.apply(repository("repo", plane.git.url(f"{space.name}-repo")))
    space.ready("repo.web.v1", "DeletionProposed")
    space.api.unregister_repository("repo")
    eventually(lambda: list(space.api.list_repositories()), "the new registration")
    space.ready("repo.draft.v1")


def test_a_crash_after_any_push_repeats_nothing(space):
    plane, name = space.plane, "repo.app.v1"
    remote = space.register("repo")
    space.ready("repo")
    library = publish(space, "lib")
    crashed = threading.Event()

    def crash(request):
        if request.is_push and remote in request.path:
            plane.controller.stop(signal.SIGKILL)
            crashed.set()

    def survive(count):
        for _ in range(count):
            assert crashed.wait(90)
            crashed.clear()
            plane.controller.start()

    pushes, plane.git.after = plane.git.pushes, crash
    try:
        operation = {"subpackageDir": "lib", **clone(library)}
        space.apply(revision(name, INIT, subpackageOperation=operation, lifecycle="Proposed"), user="alice")
        survive(3)
        space.ready(name)
        space.move(name, "Published")
        survive(1)
        assert space.ready(name)["status"]["publishedBy"] == "bob"
    finally:
        plane.git.after = None
    assert plane.git.pushes - pushes == len(actions(space, name)) == 4


def test_while_no_controller_runs(space):
    plane = space.plane
    space.register("repo")
    names = gap, swapped, raced = [f"repo.{package}.v1" for package in ("gap", "swapped", "raced")]
    space.apply(*(revision(name, INIT) for name in names), user="alice")
    amended, removed = "repo.amended.v1", "repo.removed.v1"
    space.apply(revision(amended, INIT, lifecycle="Proposed"), revision(removed, INIT), user="alice")
    space.ready(amended)
    space.ready(removed)
    trees = {name: space.ready(name)["status"]["treeId"] for name in names}
    assert plane.controller.stop() == 0

    for name in (gap, swapped):
        space.move(name, "Proposed", user="alice")
        stamps = {"lanai.dev/approved-by": "bob", "lanai.dev/approved-tree": trees[name]}
        space.patch(name, user="bob", metadata={"annotations": stamps}, spec={"lifecycle": "Published"})
    space.api.put_files(swapped, {"config.yaml": CONFIG.format("unreviewed")})
    space.move(raced, "Proposed", user="alice")
    with refused("no controller answered"):
        space.move(raced, "Published")
    with refused("no controller answered"):
        stamps = {"lanai.dev/approved-by": "eve", "lanai.dev/approved-tree": trees[raced]}
        space.patch(raced, user="bob", metadata={"annotations": stamps}, spec={"lifecycle": "Published"})
    for key, value in {
        "approved-by": "bob",
        "created-by": "bob",
        "moved-by": "2:bob",
        "source-allowed-by": "alice",
    }.items():
        with refused(f"lanai.dev/{key}"):
            space.patch(raced, metadata={"annotations": {f"lanai.dev/{key}": value}})
    space.patch(amended, spec={"lifecycle": "Draft", "packageMetadata": {"labels": {"late": "edit"}}})
    space.move(amended, "Proposed", user="alice")
    space.api.delete(removed)
    # Alice deletes a proposal, which has been published meanwhile.
    space.api.publish(raced)
    uid = space.get(raced)["metadata"]["uid"]
    space.kubectl("delete", "rpkg", raced, "--wait=false", user="alice")

    # The other replica takes over, and answers the webhook's second call.
    plane.standby.start()
    space.ready(gap, "Published")
    assert actions(space, gap) == [("CREATE", "alice"), ("PROPOSE", "kubernetes"), ("APPROVE", "bob")]
    found = space.failed(swapped, "the files have changed since bob saw them")
    assert found["spec"]["lifecycle"] == "Proposed" and condition(found, "Approved")["status"] == "False"
    assert space.ready(raced, "Published")["metadata"]["uid"] != uid
    space.ready(amended, "Proposed")
    assert "late: edit" in text(space, amended, "Kptfile")
    space.gone(removed)
    space.move(swapped, "Published")
    assert space.ready(swapped)["status"]["revision"] == 1

    plane.controller.start()
    lease = json.loads(
        plane.kubectl("get", "lease", "lanai-controller", "--namespace=lanai-system", "-ojson")
    )
    assert lease["spec"]["holderIdentity"] == "second" and "queue=" not in plane.controller.metrics()
    plane.standby.stop()
    space.api.init("repo", "later")
    space.ready("repo.later.v1")


def test_an_outage_of_the_server_delays_work_and_removes_nothing(space):
    plane = space.plane
    space.register("repo")
    space.apply(revision("repo.old.v1", INIT))
    before = space.ready("repo.old.v1")
    plane.controller.stop()
    plane.server.stop()
    try:
        plane.controller.start()
        space.apply(revision("repo.new.v1", INIT))
        space.failed("repo.new.v1", "cannot reach the server")
    finally:
        plane.server.start()
    space.ready("repo.new.v1")
    assert space.get("repo.old.v1") == before


def test_deleting_a_resource_that_made_nothing_spares_a_draft_of_its_name(space):
    name = "repo.shop.v1"
    space.register("repo")
    space.apply(revision(name, clone("repo.absent.v1")), user="alice")
    space.failed(name, "repo.absent.v1")
    space.api.init("repo", "shop")
    space.failed(name, "made from another source")
    space.kubectl("delete", "rpkg", name, "--wait=false")
    assert "source" not in space.ready(name, "Draft")["spec"]
    assert actions(space, name) == [("CREATE", "admin")]


def test_many_at_once_share_pushes_and_outlive_their_definition(space):
    plane, count = space.plane, 50
    space.create(*(revision(f"other.app-{number}.v1", INIT) for number in range(count)), user="alice")
    pushes = plane.git.pushes
    other = space.register("other")
    for number in range(count):
        space.ready(f"other.app-{number}.v1")
    assert plane.git.pushes - pushes < count

    # Last, since it uninstalls.
    before = plane.git.refs(other)
    plane.kubectl("delete", "crd", "packagerevisions.porch.kpt.dev", "--wait=false")
    eventually(lambda: not (space.get() or {}).get("items"), "the resources to go")
    assert plane.git.refs(other) == before
