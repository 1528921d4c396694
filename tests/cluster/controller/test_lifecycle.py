"""Sources, moves and edits, from either side."""

import re
from datetime import UTC, datetime

from tests.cluster.control_plane import condition, revision
from tests.cluster.controller.support import CONFIG, INIT, KPTFILE, LATEST, WEB, actions, clone, publish, text
from tests.support.server import eventually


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
    eventually(lambda: space.events("sites.apps.shop.v1")[-2:] == ["Proposed", "Published"], "the events")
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
