"""What the CRDs and the policies refuse."""

from lanai_sdk.types import Lifecycle
from tests.cluster.control_plane import repository, revision
from tests.cluster.controller.support import INIT, clone, refused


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
