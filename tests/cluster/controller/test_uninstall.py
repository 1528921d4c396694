"""It removes the CRD from the shared control plane, so this file's name must sort last."""

from tests.cluster.control_plane import revision
from tests.cluster.controller.support import INIT
from tests.support.server import eventually


def test_many_at_once_share_pushes_and_outlive_their_definition(space):
    plane, count = space.plane, 50
    space.create(*(revision(f"other.app-{number}.v1", INIT) for number in range(count)), user="alice")
    pushes = plane.git.pushes
    other = space.register("other")
    for number in range(count):
        space.ready(f"other.app-{number}.v1")
    assert plane.git.pushes - pushes < count

    before = plane.git.refs(other)
    plane.kubectl("delete", "crd", "packagerevisions.porch.kpt.dev", "--wait=false")
    eventually(lambda: not (space.get() or {}).get("items"), "the resources to go")
    assert plane.git.refs(other) == before
