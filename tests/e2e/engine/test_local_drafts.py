"""Repositories registered with `--drafts=local`."""

import shutil
import signal
import sqlite3
from contextlib import closing

import pytest

from lanai.engine.v1 import repository_calls_pb2, review_pb2
from lanai.engine.v1.repository_pb2 import DRAFT_STORAGE_LOCAL as LOCAL
from lanai_core import states
from lanai_core.errors import Reason
from tests.support.api import WEB, Api, refused, under
from tests.support.server import Server

NAME = "edge.shop.v1"


@pytest.fixture
async def edge(api, remotes):
    await api.register("edge", remotes.create("edge", {"README.md": "Edge"}), drafts=LOCAL)
    yield api
    await api.unregister("edge")


@pytest.fixture
async def other(edge, remotes):
    """It shares neither mirror nor drafts with `edge`, as another installation would not."""
    other = Api(edge.engine, f"{edge.namespace}-other")
    await other.register("edge", remotes.url("edge"))
    yield other
    await other.unregister("edge")


async def work(api, package="shop"):
    """Leaves a Proposed revision with every kind of history."""
    name = f"edge.{package}.v1"
    await api.create("edge", package, metadata={"labels": {"a": "1"}}, request_id="create")
    await api.put(name, {"deep/notes.txt": b"first"})
    await api.propose(name, request_id="propose")
    await api.reject(name, comment="Not yet", request_id="reject")
    await api.update(name, "metadata.labels", metadata={"labels": {"a": "2"}})
    await api.propose(name)


async def state(api, name=NAME):
    return await api.get(name), await api.read(name), list(await api.history(name))


def story(entries):
    return [(entry.action, entry.actor, entry.comment, entry.summary) for entry in entries]


async def test_nothing_reaches_the_remote_before_approval_and_then_all_does(edge, other, remotes):
    before = remotes.refs("edge")
    await work(edge)
    await edge.create("edge", "dropped")
    await edge.delete("edge.dropped.v1")
    assert (await edge.approve(NAME, validate_only=True)).changed
    await edge.sync("edge")
    await other.sync("edge")
    assert (remotes.refs("edge"), await other.names()) == (before, [])
    proposed = await edge.get(NAME)

    await edge.approve(NAME)
    assert set(remotes.refs("edge")) == {*before, "refs/tags/shop/v1", "refs/notes/lanai"}
    assert remotes.git("edge", "rev-parse", "main^2") == proposed.status.self_lock.commit
    remotes.git("edge", "fsck", "--strict")
    await other.sync("edge")
    ours, theirs = await state(edge), await state(other)
    assert theirs[0].metadata.labels["a"] == "2"
    assert (ours[0].metadata.resource_version, *ours[1:]) == (
        theirs[0].metadata.resource_version,
        *theirs[1:],
    )
    await work(other, "usual")
    await other.approve("edge.usual.v1")
    assert [entry[:3] for entry in story(ours[2])] == [
        it[:3] for it in story(await other.history("edge.usual.v1"))
    ]


async def test_drafts_on_the_remote_stay_there(edge, other, remotes):
    await other.create("edge", "shop")
    await edge.sync("edge")
    await edge.put(NAME, {"a.txt": b"a"})
    assert remotes.git("edge", "show", "drafts/shop/v1:shop/a.txt") == "a"
    await edge.publish(NAME)
    await edge.copy(NAME, "v2")
    await edge.put("edge.shop.v2", {"b.txt": b"b"})
    await edge.publish("edge.shop.v2")
    assert remotes.git("edge", "show", "shop/v2:shop/b.txt") == "b"


@pytest.mark.parametrize("publish", [True, False])
async def test_a_name_that_was_taken_elsewhere_leaves_the_draft_within_reach(edge, other, remotes, publish):
    await work(edge)
    _, files, history = await state(edge)
    await other.create("edge", "shop")
    if publish:
        await other.publish(NAME)
    before = remotes.refs("edge")
    with refused(Reason.STALE_VERSION):
        await edge.approve(NAME)
    assert remotes.refs("edge") == before
    renamed = await state(edge, f"{NAME}-local-1")
    assert (renamed[0].metadata.labels["a"], renamed[1], story(renamed[2])) == ("2", files, story(history))
    assert "a" not in (await edge.get(NAME)).metadata.labels


@pytest.mark.parametrize(("ours", "theirs"), [("shop", "shop/db"), ("shop/db", "shop")])
async def test_an_overlap_that_arose_elsewhere_is_refused(edge, other, ours, theirs):
    name = (
        await edge.create("edge", ours, spec={"lifecycle": states.PROPOSED})
    ).package_revision.metadata.name
    await other.create("edge", theirs)
    with refused(Reason.PACKAGE_OVERLAP, theirs):
        await edge.approve(name)


async def test_unregistering_keeps_them_and_the_setting_is_fixed(edge, remotes):
    await work(edge)
    before = await state(edge)
    update = edge.request(
        repository_calls_pb2.UpdateRepositoryRequest, "edge", update_mask={"paths": ["spec.drafts"]}
    )
    with refused(Reason.INVALID_REQUEST, "spec.drafts is fixed"):
        await edge.engine.UpdateRepository(update)
    await edge.unregister("edge")
    await edge.register("edge", remotes.url("edge"), drafts=LOCAL)
    assert await state(edge) == before


async def test_they_outlast_kills_the_mirror_and_a_rewritten_branch(tmp_path, remotes):
    url = remotes.create("edge", under("web", WEB))
    with Server(tmp_path / "server") as server:
        data = server.data_directory

        def restart(*lost):
            server.stop(signal.SIGKILL)
            for name in lost:
                shutil.rmtree(data / name)
            server.start()

        async with server.connect() as engine:
            api = Api(engine, "default")
            await api.register("edge", url, drafts=LOCAL)
            await work(api)
            before = await state(api)
        restart("git")
        async with server.connect() as api.engine:
            assert await state(api) == before
            assert (await api.reject(NAME, comment="Not yet", request_id="reject")).changed
            assert await state(api) == before

        tree = remotes.git("edge", "rev-parse", "main^{tree}")
        rewritten = remotes.git(
            "edge", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit-tree", "-mNew", tree
        )
        remotes.git("edge", "update-ref", "refs/heads/main", rewritten)
        remotes.git("edge", "gc", "--prune=now", "--quiet")
        restart("git")
        async with server.connect() as api.engine:
            _, files, history = await state(api)
            assert (files, story(history)) == (before[1], story(before[2]))
            # The disk as a kill between the push and the clean-up leaves it.
            shutil.copytree(data, tmp_path / "saved")
            await api.approve(NAME)
        remotes.git("edge", "fsck", "--strict")
        assert remotes.git("edge", "rev-list", "--max-parents=0", "main") == rewritten
        server.stop(signal.SIGKILL)
        shutil.rmtree(data)
        shutil.copytree(tmp_path / "saved", data)
        server.start()
        async with server.connect() as api.engine:
            await api.sync("edge")
            assert await api.names() == ["edge.shop.main", NAME, "edge.web.main"]
            assert (await api.history(NAME))[0].action == review_pb2.ACTION_APPROVE
            assert len(await api.history(NAME)) == len(history) + 1
    (store,) = (data / "drafts").glob("*.db")
    with closing(sqlite3.connect(store)) as db:
        assert db.execute("SELECT count(*) FROM objects").fetchone() == (0,)
