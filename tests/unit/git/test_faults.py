"""Remotes, stores and mirrors that fail."""

import asyncio
import copy
import random
import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from lanai.engine.v1.repository_calls_pb2 import UnregisterRepositoryRequest
from lanai_cache.memory import MemoryStore
from lanai_core.errors import LanaiError, Reason
from lanai_core.states import DRAFT, PROPOSED, PUBLISHED
from lanai_git import fetching
from tests.support.git_server import DROP, Reply
from tests.unit.git.harness import NAMESPACE, creation, deleting, kptfile, labelling, moving, updating


async def failure(call):
    with pytest.raises(LanaiError) as raised:
        await call
    return raised.value


def first_push(reply):
    replies = [reply]
    return lambda request: replies.pop() if request.is_push and replies else None


def ready(repository):
    return repository.status.conditions[0].status


@pytest.mark.parametrize("reply", [DROP, Reply(502), Reply(200)])
@pytest.mark.parametrize("when", ["before", "after"])
async def test_finds_out_what_became_of_a_push(lanai, server, when, reply):
    proposed = await lanai.apply(creation("app", edit={"lifecycle": PROPOSED}))
    setattr(server, when, first_push(reply))
    published = await lanai.apply(moving(proposed, PUBLISHED, request_id=""))
    assert (published, published.spec.revision, server.pushes) == (await lanai.get("repo.app.ws"), 1, 2)


async def test_says_so_when_it_cannot_find_out(lanai, server):
    def go_down(request):
        if request.is_push:
            server.before = lambda _: Reply(503)
            return DROP
        return None

    server.after, change = go_down, creation("app")
    assert (await failure(lanai.apply(change))).reason is Reason.OUTCOME_UNKNOWN
    server.before = server.after = None
    assert list((await lanai.find_request(change)).revisions) == [await lanai.get("repo.app.ws")]


async def test_a_cancelled_caller_does_not_leave_the_index_behind(lanai, server):
    pushed, release = threading.Event(), threading.Event()

    def hold(request):
        if request.is_push:
            pushed.set()
            release.wait()

    server.after = hold
    start = await lanai.cache.head()
    call = asyncio.create_task(lanai.apply(creation("app")))
    await asyncio.to_thread(pushed.wait)
    assert await lanai.revisions() == {}
    call.cancel()
    release.set()
    assert await lanai.events(start, wait=30) == [("ADDED", "repo.app.ws")]


async def test_a_remote_without_atomic_push_is_read_only(lanai, server):
    server.git("repo", "config", "receive.advertiseAtomic", "false")
    for dry in (True, False):
        error = await failure(lanai.apply(creation("app", validate_only=dry)))
        assert error.reason is Reason.REMOTE_READ_ONLY and "atomic" in error.message
    server.git("repo", "config", "receive.advertiseAtomic", "true")
    await lanai.apply(creation("app"))


async def test_a_protected_branch_refuses_the_whole_approval(lanai, server):
    proposed = await lanai.apply(creation("app", edit={"lifecycle": PROPOSED}))
    server.hook(
        "repo", "update", r'[ $1 != refs/heads/main ] || { printf "\033[31mmain is protected\n"; exit 1; }'
    )
    before = server.refs("repo")
    error = await failure(lanai.apply(moving(proposed, PUBLISHED)))
    assert error.reason is Reason.REMOTE_REFUSED and ": main is protected" in error.message
    assert (server.refs("repo"), await lanai.get("repo.app.ws")) == (before, proposed)


async def test_half_of_an_unanswered_batch_does_not_vouch_for_the_other_half(lanai, server):
    server.before = first_push(DROP)
    server.hook("repo", "pre-receive", "! grep -q /refused/")
    taken, error = await asyncio.gather(
        lanai.apply(creation("taken")), failure(lanai.apply(creation("refused")))
    )
    assert error.reason is Reason.OUTCOME_UNKNOWN
    assert await lanai.get("repo.taken.ws") == taken
    assert "refs/heads/drafts/refused/ws" not in server.refs("repo")


async def test_a_host_that_hides_the_notes_is_reported(lanai, server):
    server.git("repo", "config", "receive.hideRefs", "refs/notes")
    error = await failure(lanai.apply(creation("app")))
    assert error.reason is Reason.PARTLY_WRITTEN and "hidden ref" in error.message
    assert bool(await lanai.revisions()) == ("refs/heads/drafts/app/ws" in server.refs("repo"))


@pytest.mark.parametrize("failures", [2, 100])
async def test_a_push_that_landed_in_part_is_reported_though_the_remote_then_fails(lanai, server, failures):
    def go_down(request):
        if request.is_push:
            replies = [Reply(503)] * failures
            server.before = lambda _: replies.pop() if replies else None

    server.git("repo", "config", "receive.hideRefs", "refs/notes")
    server.after = go_down
    assert (await failure(lanai.apply(creation("app")))).reason is Reason.PARTLY_WRITTEN


async def test_a_down_remote_is_not_ready_and_still_read(lanai, start, server, tmp_path):
    draft = await lanai.apply(creation("app", texts={"a": "1"}))
    await lanai.register(server.path("repo"), "local", directory="elsewhere")
    server.stop()
    assert (await failure(lanai.sync())).reason is Reason.REMOTE_UNREACHABLE
    assert (await failure(lanai.apply(updating(draft, {"a": "2"})))).reason is Reason.REMOTE_UNREACHABLE
    assert await lanai.cache.unreachable() == [(NAMESPACE, "repo")]
    await lanai.apply(creation("app", repository="local"))

    await lanai.git.stop()
    restarted = await start(lanai.directory)
    assert await restarted.get("repo.app.ws") == draft
    assert (await restarted.files(draft))["a"].data == b"1"
    server.start()
    await restarted.apply(updating(draft, {"a": "2"}))
    assert ready(await restarted.repository()) == "True"


async def test_requests_are_known_after_everything_is_lost(lanai, join):
    done = []

    async def do(change):
        done.append(change)
        return await lanai.apply(change)

    revision = await do(updating(await do(creation("app")), {"a": "1"}))
    revision = await do(moving(await do(moving(revision, PROPOSED)), DRAFT))
    revision = await do(labelling(revision, {"a": "1"}))
    revision = await do(moving(await do(moving(revision, PROPOSED)), PUBLISHED))
    gone = await do(updating(await do(creation("gone")), {"a": "1"}))
    await do(deleting(gone))

    for adapter in (lanai, await join()):
        for change in done:
            for outcome in (await adapter.find_request(change), await adapter.git.ApplyChange(change)):
                assert outcome.revisions[0].metadata.name == change.edits[0].name
                assert outcome.deleted == (change.edits[0].package_name == "gone")
        assert not (await adapter.find_request(done[0], "repo.other.ws")).revisions
        reused = updating(revision, {"a": "2"}, request_id=done[0].audit.request_id, request_hash="another")
        assert (await failure(adapter.find_request(reused))).reason is Reason.REQUEST_ID_REUSED


async def test_a_request_id_lasts_a_day(lanai):
    old = creation("app")
    old.audit.time.GetCurrentTime()
    old.audit.time.seconds -= 25 * 3600
    await lanai.apply(old)
    assert not (await lanai.find_request(old)).revisions


async def test_a_flushed_store_is_filled_again(lanai):
    published = await lanai.publish("app")
    before = await lanai.revisions(), await lanai.packages()
    await lanai.store.reset()
    assert (await lanai.revisions(), await lanai.packages()) == before
    await lanai.store.reset()
    draft = await lanai.apply(creation("app", "two", source=published))
    assert await lanai.get("repo.app.two") == draft


async def test_a_store_from_an_old_backup_is_repaired_and_its_cursors_expire(lanai):
    await lanai.apply(creation("old"))
    backup = {name: copy.copy(getattr(lanai.store, name)) for name in ("_map", "_log", "_head")}
    cursor = await lanai.cache.head()
    await lanai.apply(creation("lost"))
    vars(lanai.store).update(backup)
    await lanai.apply(creation("new"))
    # The repair may have begun during that write.
    if (head := await lanai.cache.head()).epoch == cursor.epoch:
        await lanai.store.read_log(head, 1, wait=30)
    assert await lanai.store.read_log(cursor, 1, wait=0) is None
    assert set(await lanai.revisions()) == {"repo.old.ws", "repo.lost.ws", "repo.new.ws"}


class FailingStore(MemoryStore):
    failing = False

    async def commit(self, *arguments):
        if self.failing:
            raise LanaiError(Reason.CACHE_UNAVAILABLE, "down")
        await super().commit(*arguments)


async def test_a_write_is_not_acknowledged_before_the_cache_shows_it(start, server):
    lanai = await start(store=FailingStore())
    await lanai.register(server.url("repo"))
    head, lanai.store.failing = await lanai.cache.head(), True
    assert (await failure(lanai.apply(creation("app")))).reason is Reason.OUTCOME_UNKNOWN
    lanai.store.failing = False
    assert await lanai.events(head, wait=30) == [("ADDED", "repo.app.ws")]


async def test_a_restart_keeps_the_log_and_removes_what_is_not_registered(lanai, start, server):
    draft = await lanai.apply(creation("app"))
    await lanai.register(server.url("repo"), "second", directory="app")
    await lanai.git.stop()
    head = await lanai.cache.head()
    (lanai.directory / "registry/repositories/default.second.json").unlink()
    shutil.rmtree(lanai.directory / "git")
    restarted = await start(lanai.directory, store=lanai.store)
    assert await restarted.events(head) == [("DELETED", "second.ws")]
    assert await restarted.revisions() == {"repo.app.ws": draft}


def overwrite(path):
    path.write_bytes(b"not a database" * 1000)


def change_rows(statement):
    def damage(path):
        db = sqlite3.connect(path, isolation_level=None)
        db.execute(statement)
        db.close()

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        overwrite,
        change_rows("DELETE FROM objects"),
        change_rows("UPDATE objects SET data = zeroblob(9) WHERE kind != 1"),
        change_rows("UPDATE revisions SET data = x'ffff'"),
        change_rows("PRAGMA user_version = 99"),
    ],
)
@pytest.mark.parametrize("first", ["read", "write"])
async def test_a_damaged_mirror_is_fetched_anew(lanai, start, damage, first):
    draft = await lanai.apply(creation("app", texts={"a": "1"}))
    await lanai.git.stop()
    damage(next(lanai.directory.glob("git/*/*.db")))
    restarted = await start(lanai.directory)
    if first == "write":
        draft = await restarted.apply(updating(draft, {"b": "2"}))
    assert (await restarted.files(draft))["a"].data == b"1"
    assert await restarted.revisions() == {"repo.app.ws": draft}


async def test_a_damaged_mirror_is_fetched_anew_by_a_sync_that_was_also_cut_off(lanai, server):
    server.commit("repo", {"app/Kptfile": kptfile("app")})
    change_rows("DROP TABLE refs")(next(lanai.directory.glob("git/*/*.db")))
    replies = [Reply(503)]
    server.before = lambda _: replies.pop() if replies else None
    await lanai.sync()
    assert list(await lanai.revisions()) == ["repo.app.main"]


async def test_a_damaged_mirror_is_fetched_anew_by_a_write_that_was_also_cut_off(lanai, server):
    replies, damages = [DROP] * 3, [change_rows("DROP TABLE refs")]

    def strike(request):
        if not replies and damages:
            damages.pop()(next(lanai.directory.glob("git/*/*.db")))
        return replies.pop() if request.is_push and replies else None

    server.before = strike
    assert await lanai.apply(creation("app")) == await lanai.get("repo.app.ws")
    assert not damages


async def test_a_mirror_that_is_damaged_again_and_again_is_an_error_worth_a_retry(lanai, server):
    server.commit("repo", {"app/Kptfile": kptfile("app")})
    change_rows("DROP TABLE refs")(mirror := next(lanai.directory.glob("git/*/*.db")))
    server.before = lambda _: None if mirror.exists() else overwrite(mirror)
    assert (await failure(lanai.sync())).reason is Reason.CACHE_UNAVAILABLE
    server.before = None
    await lanai.sync()
    assert list(await lanai.revisions()) == ["repo.app.main"]


async def test_a_mirror_that_has_gone_back_in_time_counts_as_damaged(lanai, server):
    path = next(lanai.directory.glob("git/*/*.db"))
    with closing(sqlite3.connect(path)) as mirror, closing(sqlite3.connect(":memory:")) as earlier:
        mirror.backup(earlier)
        for package in "kept", "gone":
            await lanai.apply(creation(package))
        earlier.backup(mirror)
    head = await lanai.cache.head()
    server.git("repo", "update-ref", "-d", "refs/heads/drafts/gone/ws")
    await lanai.sync()
    assert list(await lanai.revisions()) == ["repo.kept.ws"]
    assert await lanai.events(head) == [("DELETED", "repo.gone.ws")]


async def test_a_mirror_that_is_deleted_between_two_connections_counts_as_damaged(lanai, start, server):
    await lanai.git.stop()
    listing = threading.Event()
    server.before = lambda _: listing.wait() and None
    # It reads the mirror at once, and writes to it when the remote has answered.
    restarted = await start(lanai.directory)
    for file in lanai.directory.glob("git/*/*.db*"):
        file.unlink()
    listing.set()
    await restarted.sync()
    draft = await restarted.apply(creation("app", texts={"a": "1"}))
    assert (await restarted.files(draft))["a"].data == b"1"


async def test_a_flushed_store_and_a_damaged_mirror_do_not_pass_for_an_empty_repository(lanai, server):
    await lanai.apply(creation("app"))
    listing = threading.Event()
    server.before = lambda _: listing.wait() and None
    change_rows("DROP TABLE revisions")(next(lanai.directory.glob("git/*/*.db")))
    await lanai.store.reset()
    try:
        assert await lanai.cache.unreachable() == [(NAMESPACE, "repo")]
        assert (await failure(lanai.get("repo.app.ws"))).reason is Reason.REMOTE_UNREACHABLE
    finally:
        listing.set()
    await lanai.sync()
    assert list(await lanai.revisions()) == ["repo.app.ws"]


async def test_a_grown_mirror_is_repacked(start, server, monkeypatch):
    monkeypatch.setattr(fetching, "REPACK_BYTES", 0)
    lanai = await start()
    await lanai.register(server.url("repo"))
    kept = await lanai.publish("kept")
    await lanai.apply(
        deleting(await lanai.apply(creation("big", texts={"a": random.Random(0).randbytes(10**6).hex()})))
    )
    await lanai.git.stop()
    mirror = next(lanai.directory.glob("git/*/*.db"))
    assert mirror.stat().st_size > 10**6

    fetched = threading.Event()
    server.after = lambda request: fetched.set() if request.method == "POST" else None
    restarted = await start(lanai.directory)
    await asyncio.to_thread(fetched.wait, 30)
    await restarted.sync()
    assert "Kptfile" in await restarted.files(kept)
    await restarted.git.stop()
    assert mirror.stat().st_size < 10**6 / 4


async def test_unregistering_never_touches_the_remote(lanai, server):
    await lanai.publish("app")
    head, requests = await lanai.cache.head(), server.requests
    await lanai.git.UnregisterRepository(UnregisterRepositoryRequest(namespace=NAMESPACE, name="repo"))
    await lanai.git.stop()
    assert await lanai.events(head) == [("DELETED", "repo.app.main"), ("DELETED", "repo.app.ws")]
    assert (await lanai.packages(), await lanai.cache.find_repository(NAMESPACE, "repo")) == ({}, None)
    assert server.requests == requests
    assert [path.name for path in lanai.directory.rglob("*") if path.is_file()] == []
