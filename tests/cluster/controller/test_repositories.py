"""Secrets, hosts, and the removal of repositories."""

import pytest

from lanai_sdk.errors import NotFoundError
from tests.cluster.control_plane import repository, revision
from tests.cluster.controller.support import INIT, WEB, clone, publish
from tests.support.git_server import GitServer
from tests.support.server import eventually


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
