"""FetchUpstream, by address and through a mirror."""

import asyncio

import pytest

from lanai.engine.v1.revision_pb2 import GitSource
from lanai.git.v1.git_pb2 import FetchUpstreamRequest
from lanai_core.errors import LanaiError, Reason
from tests.unit.git.harness import NAMESPACE


@pytest.fixture(params=["address", "path", "mirror"])
def fetch(request, lanai, server):
    def fetch(ref="", commit="", directory="/app"):
        repo = str(server.path("repo")) if request.param == "path" else server.url("repo")
        source = GitSource(
            repo=repo, ref=ref, directory=directory, credentials_from="repo" * (request.param == "mirror")
        )
        return lanai.git.FetchUpstream(
            FetchUpstreamRequest(namespace=NAMESPACE, source=source, commit=commit)
        )

    return fetch


async def test_reads_by_tag_branch_and_commit(fetch, server):
    ids = [server.commit("repo", {"app/a": str(n)}) for n in range(4)]
    server.git("repo", "tag", "-am", "One", "app/v1", ids[1])
    server.git("repo", "tag", "v1", ids[2])
    asked = [
        ({}, 3),
        ({"ref": "v1"}, 1),
        ({"ref": ids[0]}, 0),
        ({"ref": ids[0][:8]}, 0),
        ({"ref": "v1", "commit": ids[2]}, 2),
    ]
    for arguments, n in asked:
        found = await fetch(**arguments)
        assert (found.content.put["a"].data, found.lock.commit) == (str(n).encode(), ids[n])
        assert (found.lock.ref, found.lock.directory) == (arguments.get("ref", "main"), "app")
    assert "app/a" in (await fetch(directory=".")).content.put

    for arguments, reason in (
        ({"ref": "v9"}, Reason.REF_NOT_FOUND),
        ({"commit": "1" * 40}, Reason.REF_NOT_FOUND),
        ({"directory": "none"}, Reason.PACKAGE_NOT_FOUND),
    ):
        with pytest.raises(LanaiError) as refusal:
            await fetch(**arguments)
        assert refusal.value.reason is reason


async def test_many_askers_share_one_fetch_and_still_see_new_commits(fetch, server):
    server.commit("repo", {"app/a": "1"})
    requests = server.requests
    await asyncio.gather(*(fetch() for _ in range(200)))
    assert server.requests <= requests + 3
    server.commit("repo", {"app/a": "2"})
    assert (await fetch()).content.put["a"].data == b"2"


async def test_credentials_serve_only_their_host(join, server):
    server.bearer = "token"
    lanai = await join(credentials={"bearer_token": "token"})
    url = server.create("other", {"Kptfile": "x"})
    commit = server.refs("other")["refs/heads/main"]

    def fetch(**source):
        return lanai.git.FetchUpstream(
            FetchUpstreamRequest(namespace=NAMESPACE, source=source, commit=commit)
        )

    assert "Kptfile" in (await fetch(repo=url, credentials_from="repo")).content.put
    for source, reason in (
        ({"repo": url}, Reason.REMOTE_AUTH_FAILED),
        (
            {"repo": url.replace("127.0.0.1", "localhost"), "credentials_from": "repo"},
            Reason.PERMISSION_DENIED,
        ),
    ):
        with pytest.raises(LanaiError) as refusal:
            await fetch(**source)
        assert refusal.value.reason is reason
