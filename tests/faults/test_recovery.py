"""Lanai recovers without an operator, and meanwhile says nothing false."""

import asyncio
import shutil
import sqlite3
from contextlib import aclosing, closing, suppress
from functools import partial

import psutil
import pytest

from lanai.engine.v1 import revision_calls_pb2 as pb
from lanai_core.errors import LanaiError, Reason
from lanai_sdk import AsyncClient
from tests.faults.installations import answer, until
from tests.support.api import refused
from tests.support.git_server import DROP, GitServer

pytestmark = [pytest.mark.asyncio(loop_scope="session"), pytest.mark.timeout(600)]
only_split = pytest.mark.parametrize("installations", ["split"], indirect=True)

NAME = "sites.web.v1"


async def lose_all_but_the_registrations(installation):
    namespace = installation.api.namespace
    await installation.stop()
    shutil.rmtree(installation.server.data_directory / "git")
    if installation.redis:
        installation.redis.restart()
    await installation.start(namespace)


async def test_after_mirror_and_cache_are_lost_nothing_is_denied_or_done_twice(pair, git):
    one, two = pair
    await one.api.create("sites", "web")
    requests = [
        lambda api: api.propose(NAME, request_id="propose"),
        lambda api: api.reject(NAME, request_id="reject"),
        lambda api: api.create("sites", "gone", request_id="create"),
        lambda api: api.delete("sites.gone.v1", request_id="delete"),
    ]
    for request in requests:
        await request(one.api)
    before, refs = await one.api.list(), git.refs("sites")

    git.before = lambda _: DROP
    await lose_all_but_the_registrations(one)
    # Having no copy of the repository, it cannot know that something does not exist.
    for call in (
        lambda: one.api.get(NAME),
        lambda: one.api.engine.GetPackage(one.api.request(pb.GetPackageRequest, "sites.web")),
        lambda: one.api.clone(NAME, "sites", "copy"),
    ):
        with refused(Reason.REMOTE_UNREACHABLE):
            await call()

    git.before = None
    assert [await answer(lambda: one.api.get(NAME))] == before
    await answer(lambda: two.api.sync("sites"))
    for installation in pair:
        for request in requests:
            assert (await answer(partial(request, installation.api))).changed
    assert git.refs("sites") == refs


async def test_a_lost_reply_is_found_out_before_the_answer(pair, git):
    git.after = lambda request: DROP if request.is_push else None

    created = await pair[0].api.create("sites", "web")

    assert git.pushes == 1
    assert created.package_revision.status.self_lock.commit == git.refs("sites")["refs/heads/drafts/web/v1"]


async def test_a_push_that_is_still_on_its_way_is_never_called_a_failure(pair, git):
    api, held = pair[0].api, []

    def hold_the_first(request):
        if request.is_push and not held:
            held.append(request)
            return DROP
        return None

    git.before = hold_the_first
    git.hook("sites", "pre-receive", "exit 1")
    with refused(Reason.OUTCOME_UNKNOWN):
        await api.create("sites", "web", request_id="create")

    git.hook("sites", "pre-receive", None)
    git.answer(held[0])
    refs = git.refs("sites")
    assert "refs/heads/drafts/web/v1" in refs
    assert (await api.create("sites", "web", request_id="create")).changed
    assert git.refs("sites") == refs


async def test_while_a_remote_is_down_reads_go_on_and_others_are_unaffected(pair, git, tmp_path):
    api = pair[0].api
    await api.create("sites", "web")
    listing = pb.ListPackageRevisionsRequest(namespace=api.namespace)
    with GitServer(tmp_path / "other") as other:
        await api.register("other", other.create("other"))
        git.before = lambda _: DROP
        with refused(Reason.REMOTE_UNREACHABLE):
            await api.sync("sites")

        await api.clone(NAME, "other", "web")
        assert (await api.engine.ReadFiles(api.request(pb.ReadFilesRequest, NAME))).stale
        assert "out of date" in (await api.get(NAME)).status.warnings[0]
        assert (await api.engine.ListPackageRevisions(listing)).unreachable == [f"{api.namespace}/sites"]
        await api.unregister("other")

    async def is_current():
        return not (await api.engine.ListPackageRevisions(listing)).unreachable

    git.before = None
    await until(is_current, "a sync that nobody asked for")
    assert (await api.propose(NAME)).changed


async def test_a_write_on_a_full_disk_is_done_once_when_there_is_room(pair, git):
    api, adapter = pair[0].api, pair[0].process("git")
    adapter.rlimit(psutil.RLIMIT_FSIZE, (0, psutil.RLIM_INFINITY))
    try:
        with pytest.raises(LanaiError, match="cannot write to the Git adapter's disk") as caught:
            await api.create("sites", "web", request_id="create")
        assert caught.value.reason is (Reason.OUTCOME_UNKNOWN if git.pushes else Reason.STORAGE_FULL)
    finally:
        adapter.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))

    assert (await api.create("sites", "web", request_id="create")).changed
    assert git.pushes == 1


@only_split
async def test_a_write_that_may_have_landed_is_never_called_a_failure(pair, git):
    one, adapter = pair[0], pair[0].process("git")

    def die_and_go_down(request):
        if request.is_push:
            git.before = lambda _: DROP
            adapter.kill()

    git.after = die_and_go_down
    with refused(Reason.OUTCOME_UNKNOWN):
        await one.api.create("sites", "web", request_id="create")

    git.before = git.after = None
    assert (await answer(lambda: one.api.create("sites", "web", request_id="create"))).changed
    assert git.pushes == 1


@only_split
async def test_an_old_snapshot_of_redis_is_never_read(pair):
    one = pair[0]
    await one.api.create("sites", "web")
    old, cursor = await one.api.version(NAME), await one.api.cursor()
    one.redis.command("SAVE")
    await one.api.propose(NAME)

    # With the adapter stopped, the engine has to notice by itself.
    (adapter := one.process("git")).suspend()
    try:
        one.redis.restart(from_snapshot=True)
        read = asyncio.ensure_future(answer(lambda: one.api.version(NAME)))
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.shield(read), 0.5)
    finally:
        adapter.resume()

    assert await read != old
    with refused(Reason.CURSOR_EXPIRED):
        await answer(lambda: anext(one.api.watch(cursor)))


@only_split
async def test_a_watch_of_the_sdk_outlives_the_engine(pair):
    one = pair[0]
    await one.api.create("sites", "web")
    async with (
        AsyncClient(one.server.address, one.server.token, namespace=one.api.namespace) as client,
        aclosing(client.watch()) as events,
    ):
        await anext(events)
        following = asyncio.ensure_future(anext(events))
        one.process("engine").kill()

        await answer(lambda: one.api.create("sites", "db", request_id="create"))

        assert (await following).package_revision.metadata.name == "sites.db.v1"


async def test_a_push_that_lands_in_part_is_never_acknowledged(pair, git):
    one, two = pair
    await one.api.create("sites", "web")
    # The notes move behind its back, and it has yet to learn that pushes are no longer atomic.
    await two.api.create("sites", "other")
    git.git("sites", "config", "receive.advertiseAtomic", "false")
    with refused(Reason.PARTLY_WRITTEN):
        await one.api.create("sites", "new", request_id="new")
    assert "sites.new.v1" in [revision.metadata.name for revision in await one.api.list()]
    with refused(Reason.REMOTE_READ_ONLY):
        await one.api.propose(NAME)


async def test_a_read_follows_a_draft_whose_old_files_went_with_the_mirror(pair, git):
    one, _ = pair
    # Its files are like no others, so the cache cannot have them.
    await one.api.create("sites", "web", "v1", {"init": {"description": one.api.namespace}})
    kptfile = git.git("sites", "show", "drafts/web/v1:web/Kptfile")
    git.commit("sites", {"web/Kptfile": kptfile, "web/a.txt": "new"}, branch="drafts/web/v1", parent="main")
    for mirror in one.mirrors():
        with closing(sqlite3.connect(mirror)) as db:
            db.execute("DROP TABLE objects")
    assert (await one.api.read(NAME))["a.txt"] == b"new"
