"""Local drafts, when pushes, mirrors and their own file fail."""

import asyncio
import random
import sqlite3
import threading
from contextlib import closing

import pytest

from lanai.engine.v1.repository_pb2 import DRAFT_STORAGE_LOCAL
from lanai_core.errors import Reason
from lanai_core.states import PROPOSED, PUBLISHED
from lanai_git import fetching
from lanai_git.registration import Registration
from lanai_git.remote import mirror_name
from tests.support.git_server import DROP
from tests.unit.git.harness import creation, deleting, moving, registration, updating
from tests.unit.git.test_faults import failure, first_push

LOCAL = {"drafts": DRAFT_STORAGE_LOCAL}


@pytest.fixture
async def lanai(join):
    return await join(spec=LOCAL)


@pytest.mark.parametrize("when", ["before", "after"])
async def test_an_unanswered_push_loses_no_change_of_its_batch(lanai, server, start, when):
    proposed = await lanai.apply(creation("app", edit={"lifecycle": PROPOSED}))
    setattr(server, when, first_push(DROP))
    await asyncio.gather(lanai.apply(moving(proposed, PUBLISHED)), lanai.apply(creation("next")))
    revisions = await lanai.revisions()
    assert (list(revisions), server.pushes) == (["repo.app.main", "repo.app.ws", "repo.next.ws"], 1)
    await lanai.git.stop()
    for file in lanai.directory.glob("git/*/*"):
        file.unlink()
    assert await (await start(lanai.directory)).revisions() == revisions


async def test_a_refused_approval_leaves_the_draft(lanai, server):
    proposed = await lanai.apply(creation("app", edit={"lifecycle": PROPOSED}))
    server.hook("repo", "pre-receive", "exit 1")
    assert (await failure(lanai.apply(moving(proposed, PUBLISHED)))).reason is Reason.REMOTE_REFUSED
    assert await lanai.get("repo.app.ws") == proposed
    server.hook("repo", "pre-receive", None)
    assert (await lanai.apply(moving(proposed, PUBLISHED))).spec.revision == 1


async def test_they_outlast_a_repack(lanai, server, start, monkeypatch):
    monkeypatch.setattr(fetching, "REPACK_BYTES", 0)
    draft = await lanai.apply(updating(await lanai.apply(creation("app")), {"a": "kept"}))
    big = creation("big", texts={"a": random.Random(0).randbytes(10**6).hex()})
    await lanai.apply(deleting(await lanai.apply(big)))
    await lanai.git.stop()
    fetched = threading.Event()
    server.after = lambda request: fetched.set() if request.method == "POST" else None
    restarted = await start(lanai.directory)
    await asyncio.to_thread(fetched.wait, 30)
    await restarted.sync()
    assert await restarted.revisions() == {"repo.app.ws": draft}
    assert (await restarted.files(draft))["a"].data == b"kept"
    assert (await restarted.find_request(big)).deleted
    await restarted.git.stop()
    assert next(lanai.directory.glob("git/*/*.db")).stat().st_size < 10**6 / 4


def spoil(file, size):
    """Overwrites a page's worth of a blob, which SQLite cannot notice."""
    with closing(sqlite3.connect(file)) as db, db:
        ((data,),) = db.execute("SELECT data FROM objects WHERE size = ?", (size,))
        db.execute(
            "UPDATE objects SET data = ? WHERE size = ?", (data[:99] + bytes(4096) + data[4195:], size)
        )


async def test_a_damaged_mirror_does_not_spoil_them(lanai):
    text = random.Random(0).randbytes(10_000).hex()
    published = await lanai.publish("app", texts={"a": text})
    spoil(next(lanai.directory.glob("git/*/*.db")), len(text))
    copy = await lanai.apply(creation("app", "next", source=published, edit={"lifecycle": PROPOSED}))
    assert (await lanai.files(await lanai.apply(moving(copy, PUBLISHED))))["a"].data.decode() == text


async def test_damage_in_their_own_file_is_not_blamed_on_a_mirror(lanai):
    text = random.Random(0).randbytes(10_000).hex()
    proposed = await lanai.apply(creation("app", texts={"a": text}, edit={"lifecycle": PROPOSED}))
    spoil(file := next(lanai.directory.glob("drafts/*.db")), len(text))
    assert str(file) in str(await failure(lanai.apply(moving(proposed, PUBLISHED))))
    assert (await lanai.files(proposed))["a"].data.decode() == text


async def test_one_change_is_never_half_local(lanai):
    published, draft = await lanai.publish("app"), await lanai.apply(creation("other"))
    assert (await failure(lanai.apply(deleting([published, draft])))).reason is Reason.WRONG_LIFECYCLE
    assert len(await lanai.revisions()) == 3


async def test_a_file_from_a_later_release_is_left_alone(lanai, start):
    await lanai.apply(creation("app"))
    await lanai.git.stop()
    (file,) = lanai.directory.glob("drafts/*")
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 99")
    before, restarted = file.read_bytes(), await start(lanai.directory)
    assert (await failure(restarted.apply(creation("next")))).reason is Reason.UNSUPPORTED_FORMAT
    assert file.read_bytes() == before


async def test_several_shards_refuse_them(start, server):
    sharded = await start(shards=2)
    assert (await failure(sharded.register(server.url("repo"), spec=LOCAL))).field == "spec.drafts"


def test_later_releases_look_for_the_same_file():
    asked = registration(
        "https://git.example.com/edge.git", namespace="default", directory="apps", spec=LOCAL
    )
    assert (
        mirror_name(Registration(asked.repository, asked.credentials, None))
        == "255af91623823da2c4c5775e8a27a54b"
    )
