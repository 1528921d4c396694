"""The contract that both stores keep, and the feed that reads their logs."""

import asyncio
import secrets
import subprocess
import tempfile
from contextlib import aclosing
from pathlib import Path

import pytest

from lanai.cache.v1.cache_pb2 import LogEntry
from lanai_cache.memory import MemoryStore
from lanai_cache.reader import Cache
from lanai_cache.redis import RedisStore
from lanai_cache.store import Position, StoreLostError
from lanai_core.errors import LanaiError, Reason
from lanai_engine.feed import Feed
from tests.support import needs
from tests.support.server import eventually

LOG_ENTRIES = 3000


@pytest.fixture(scope="module")
def redis_url():
    with tempfile.TemporaryDirectory() as directory:
        socket = Path(directory) / "socket"
        command = [needs.program("redis-server"), "--port", "0", "--unixsocket", socket, "--save", ""]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            eventually(socket.exists)
            yield f"unix://{socket}"
            process.terminate()


@pytest.fixture(params=["memory", "redis"])
async def store(request):
    bounds = {"log_entries": LOG_ENTRIES, "blob_bytes": 400, "log_bytes": 1_000_000}
    if request.param == "memory":
        store = MemoryStore(**bounds)
    else:
        store = RedisStore(request.getfixturevalue("redis_url"), secrets.token_hex(4), **bounds)
    yield store
    await store.close()


@pytest.fixture
async def epoch(store):
    epoch = await store.begin()
    await store.finish(epoch, 0, 1)
    return epoch


async def test_an_index_cannot_be_read_until_every_writer_has_finished(store):
    epoch = await store.begin()
    await store.commit(epoch, {"a": b"1"}, [])
    await store.finish(epoch, 1, 2)
    for read in store.get(["a"]), store.scan("a", "", 1), store.head():
        with pytest.raises(StoreLostError):
            await read
    assert await store.scan("a", "", 1, unfinished=True) == [("a", b"1")]
    await store.finish(await store.begin(), 0, 2)
    assert await store.get(["a", "b"]) == [b"1", None]


async def test_a_lost_epoch_takes_no_commits_and_expires_its_cursors(store, epoch):
    await store.reset()
    assert await store.begin() != epoch
    with pytest.raises(StoreLostError):
        await store.commit(epoch, {"a": b"1"}, [])
    assert await store.read_log(Position(epoch, 0), 1, 0) is None


async def test_scans_are_ordered_bounded_and_resumable(store, epoch):
    await store.commit(epoch, dict.fromkeys(["k\0é", "k\0b", "k\0a", "k\0gone", "k", "l\0a"], b""), [])
    await store.commit(epoch, {"k\0gone": None, "never": None}, [])
    assert await store.scan("k\0", "", 2) == [("k\0a", b""), ("k\0b", b"")]
    assert await store.scan("k\0", "k\0b", 9) == [("k\0é", b"")]
    assert await store.scan("k\0", "z", 9) == []


async def test_the_log_is_ordered_and_bounded(store, epoch):
    await store.commit(epoch, {}, [b"%d" % number for number in range(1, LOG_ENTRIES + 3)])
    assert await store.head() == (epoch, LOG_ENTRIES + 2)
    assert await store.read_log(Position(epoch, 2), 2, 0) == [b"3", b"4"]
    for number in 1, LOG_ENTRIES + 3:
        assert await store.read_log(Position(epoch, number), 1, 0) is None


async def test_the_log_is_bounded_in_bytes_too(store, epoch):
    large = [bytes([number]) * 300_000 for number in range(5)]
    for entry in large:
        await store.commit(epoch, {}, [entry])
    assert await store.read_log(Position(epoch, 2), 5, 0) == large[2:]
    assert await store.read_log(Position(epoch, 1), 5, 0) is None


async def test_a_reader_waits_for_the_next_entry(store, epoch):
    assert await store.read_log(Position(epoch, 0), 5, 0.01) == []
    read, _ = await asyncio.gather(store.read_log(Position(epoch, 0), 5, 60), store.commit(epoch, {}, [b"x"]))
    assert read == [b"x"]


async def test_blobs_stay_within_their_bound(store):
    for key in "abcde":
        await store.put_blob(key, key.encode() * 100)
    assert [await store.get_blob(key) for key in "ae"] == [None, b"e" * 100]


async def test_a_redis_that_is_down_is_named(tmp_path):
    with pytest.raises(LanaiError) as caught:
        await RedisStore("unix:///nonexistent/socket").head()
    assert caught.value.reason is Reason.CACHE_UNAVAILABLE


def entries(count):
    revision = {"metadata": {"namespace": "default"}, "spec": {"repository": "sites"}}
    return [LogEntry(revision=revision).SerializeToString()] * count


async def test_a_watcher_that_stops_reading_holds_up_no_one_and_misses_nothing(store, epoch):
    feed, start, count = Feed(Cache(store, None)), Position(epoch, 0), 2500
    async with (
        aclosing(feed.follow(start, ("", ""))) as slow,
        aclosing(feed.follow(start, ("default", "sites"))) as quick,
    ):
        await store.commit(epoch, {}, entries(1))
        assert [(await anext(watcher))[0].number for watcher in (slow, quick)] == [1, 1]
        await store.commit(epoch, {}, entries(count))
        for watcher in quick, slow:
            assert [(await anext(watcher))[0].number for _ in range(count)] == list(range(2, count + 2))

        await store.commit(epoch, {}, entries(2 * LOG_ENTRIES))
        with pytest.raises(LanaiError) as caught:
            for _ in range(2 * LOG_ENTRIES):
                await anext(slow)
        assert caught.value.reason is Reason.CURSOR_EXPIRED
