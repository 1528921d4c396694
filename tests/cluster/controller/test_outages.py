"""Crashes of the controller, and times without it or without the server."""

import json
import signal
import threading

from tests.cluster.control_plane import condition, revision
from tests.cluster.controller.support import (
    CONFIG,
    INIT,
    actions,
    clone,
    publish,
    refused,
    text,
)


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
    edit = {"lifecycle": "Draft", "packageMetadata": {"labels": {"late": "edit"}}}
    stamps = {"lanai.dev/edited-by": f"{space.get(amended)['metadata']['generation'] + 1}:alice"}
    space.patch(amended, metadata={"annotations": stamps}, spec=edit)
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
