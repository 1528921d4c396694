"""The limits, at full size and through the gateway. `tests/bench/limits.py` has the timings."""

import asyncio
import resource
import threading
from collections import Counter
from contextlib import AsyncExitStack

import grpc
import pytest

from lanai.engine.v1.engine_api import CaDEngine
from lanai.engine.v1.revision_calls_pb2 import (
    GetPackageRevisionRequest,
    WatchEvent,
    WatchPackageRevisionsRequest,
)
from lanai_core import limits
from lanai_core.errors import Reason
from lanai_rpc import client
from lanai_sdk import directory
from tests.support import oversized
from tests.support.api import Api, refused, under
from tests.support.git_server import GitServer
from tests.support.server import Server
from tests.support.usage import Usage

GIB = 1024 * limits.MIB


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path / "server") as server:
        yield server


@pytest.fixture
async def api(server, tmp_path):
    async with server.connect() as engine:
        api = Api(engine, "default")
        await oversized.register(api, tmp_path)
        yield api


async def outcomes(calls):
    done = await asyncio.gather(*calls, return_exceptions=True)
    return Counter(one.reason if isinstance(one, Exception) else None for one in done)


def method(name):
    return f"/{CaDEngine.DESCRIPTOR.full_name}/{name}"


@pytest.mark.parametrize(("make", "size"), [(oversized.binary, 64), (oversized.resources, 10_000)])
async def test_a_large_package_goes_through_every_operation(server, api, tmp_path, make, size):
    files = make(size)
    await oversized.lifecycle(api, "large", files, lambda _, call: call)
    pulled = server.lanai("rpkg", "pull", "blueprints.large.v2", tmp_path / "pulled")
    assert pulled.returncode == 0, pulled.stderr
    assert (
        files.items()
        <= {path: file.data for path, file in directory.read(tmp_path / "pulled").items()}.items()
    )


async def test_a_large_clone_of_a_git_url_is_upgraded_between_processes(tmp_path):
    """Both of the upstream's versions travel in one message."""
    files = {f"{n}.bin": bytes(limits.MIB) for n in range(64)} | {"Kptfile": oversized.KPTFILE}
    with GitServer(tmp_path / "git") as remotes, Server(tmp_path / "server", "split") as server:
        source = {"repo": remotes.create("outside", under("large", files)), "directory": "large"}
        async with server.connect() as engine:
            api = Api(engine, "default")
            await api.register("sites", remotes.create("sites"))
            await api.create("sites", "large", "v1", {"clone": {"git": source}})
            await api.publish("sites.large.v1")
            remotes.commit("outside", {"large/new.txt": "new"})
            await api.upgrade("sites.large.v1", "v2", {"new_ref": "main"})
            assert await api.read("sites.large.v2", "new.txt") == {"new.txt": b"new"}


async def test_input_past_each_limit_is_refused_within_a_gibibyte(server, api, tmp_path):
    # Workers that start later inherit the cap.
    if hasattr(resource, "prlimit"):
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (GIB, GIB))
    with Usage(server) as used:
        async for name, reason, call in oversized.refusals(api, tmp_path):
            print(name)
            with refused(reason):
                await call
    assert used.mib < 1024
    assert await api.names(repository="sites") == ["sites.small.v1"]
    assert "1 MiB" in (await api.get("outside.kptfile.v1")).status.warnings[0]


async def test_many_large_calls_at_once_are_refused_or_wait_their_turn(server, api):
    draft = "blueprints.large.v1"
    await api.create("blueprints", "large")
    await api.put(draft, {"a.bin": bytes(40 * limits.MIB)})
    await api.publish(draft)
    with Usage(server) as used:
        reads = await outcomes(api.read(draft) for _ in range(50))
        items = await oversized.roll_out(api, draft, "site", 6)
    assert reads.keys() == {None, Reason.OVERLOADED}
    assert [item.error.violations for item in items] == [[]] * 6
    assert used.mib < 1024


async def test_only_some_slow_uploads_are_received_at_once(server, api):
    await api.create("sites", "app")
    arrived = asyncio.Event()

    async def late():
        await arrived.wait()
        yield GetPackageRevisionRequest(name="sites.app.v1").SerializeToString()

    async with client.channel(server.address) as channel:
        start = channel.stream_unary(method("GetPackageRevision"))
        token = [("authorization", f"Bearer {server.token}")]
        calls = [start(late(), metadata=token) for _ in range(limits.UPLOADS + 1)]
        codes = asyncio.as_completed([call.code() for call in calls])
        assert await next(codes) == grpc.StatusCode.RESOURCE_EXHAUSTED
        assert await api.get("sites.app.v1")
        arrived.set()
        assert [await code for code in codes] == [grpc.StatusCode.OK] * limits.UPLOADS


async def test_calls_that_wait_for_one_remote_are_limited_and_leave_room_for_the_rest(api, tmp_path):
    with GitServer(tmp_path / "git") as remotes:
        await api.register("slow", remotes.create("slow"))
        released = threading.Event()
        remotes.before = lambda _: released.wait() and None
        calls = [asyncio.ensure_future(api.sync("slow")) for _ in range(limits.CALLS_IN_FLIGHT + 1)]
        try:
            await asyncio.wait(calls, return_when=asyncio.FIRST_COMPLETED)
            assert await api.list(repository="slow") == []
            assert (await api.create("sites", "unaffected")).changed
        finally:
            released.set()
        assert await outcomes(calls) == {None: limits.CALLS_IN_FLIGHT, Reason.OVERLOADED: 1}


def watch(server, channel, cursor):
    start = channel.unary_stream(method("WatchPackageRevisions"), None, WatchEvent.FromString)
    request = WatchPackageRevisionsRequest(cursor=cursor).SerializeToString()
    return start(request, metadata=[("authorization", f"Bearer {server.token}")])


async def test_watchers_that_stop_reading_hold_up_no_one(server, api):
    await api.create("sites", "app")
    cursor, options = await api.cursor(), [("grpc.http2.bdp_probe", 0), ("grpc.use_local_subchannel_pool", 1)]
    async with AsyncExitStack() as stack:
        # Enough to use up the window that Envoy gives a connection by default, in both its threads.
        channels = [
            await stack.enter_async_context(client.channel(server.address, options)) for _ in range(80)
        ]
        stalled, live = [watch(server, channel, cursor) for channel in channels], api.watch(cursor)
        await asyncio.gather(*(it.read() for it in stalled), anext(live))
        # Far more than the buffers on the way hold.
        notes = [f"{n:3}" * 80_000 for n in range(40)]
        for note in notes:
            await api.update("sites.app.v1", "metadata.annotations", metadata={"annotations": {"note": note}})
            assert (await anext(live)).package_revision.metadata.annotations["note"] == note
        await live.aclose()
        events = [await stalled[0].read() for _ in notes]
        assert [event.package_revision.metadata.annotations["note"] for event in events] == notes


async def test_a_watch_past_the_most_is_refused(server, api):
    cursor = await api.cursor()
    async with client.channel(server.address) as channel:
        watches = [watch(server, channel, cursor) for _ in range(limits.WATCHERS)]
        await asyncio.gather(*(it.read() for it in watches))
        with refused(Reason.OVERLOADED, "watches"):
            await anext(api.watch(cursor))
        await api.create("sites", "app")
        events = await asyncio.gather(*(next_change(it) for it in watches))
        assert {event.package_revision.metadata.name for event in events} == {"sites.app.v1"}


async def next_change(stream):
    while not (event := await stream.read()).type:
        pass
    return event
