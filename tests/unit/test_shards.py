"""Real Git adapters on loopback, behind the router."""

import asyncio
import itertools
from contextlib import AsyncExitStack

import pytest

from lanai.engine.v1.repository_calls_pb2 import SyncRepositoryRequest, UnregisterRepositoryRequest
from lanai.git.v1.git_api import GitAdapter
from lanai.git.v1.git_pb2 import FetchUpstreamRequest, WebhookRequest
from lanai.git.v1.shards_api import GitShard
from lanai_cache.memory import MemoryStore
from lanai_cache.reader import Cache
from lanai_core import remotes
from lanai_core.errors import Reason
from lanai_git.service import GitService
from lanai_registry.directory import DirectoryRegistry
from lanai_rpc import client
from lanai_rpc.proxy import wrap
from lanai_rpc.server import Server
from lanai_shards import HEADER, place
from lanai_shards.member import Member
from lanai_shards.router import Router
from tests.support.api import refused
from tests.support.git_server import create_repository
from tests.support.server import free_port
from tests.unit.git.harness import NAMESPACE, creation, kptfile, registration


class Shards:
    def __init__(self, directory, stack):
        self.directory, self.stack, self.store = directory, stack, MemoryStore()
        self.addresses = [f"127.0.0.1:{free_port()}" for _ in range(3)]
        self.channels = [client.channel(address) for address in self.addresses]
        self.running = {}
        self.git = Router(self.store, client.connect(GitShard, self.channels[0]), self.connect, 20).adapter
        self.cache = Cache(self.store, self.git)

    def connect(self, index, count):
        return client.connect(GitAdapter, self.channels[index], {HEADER: place(index, count)})

    async def start(self, index, count, on_wait=None):
        """The first adapter stands for all its peers."""
        registry = DirectoryRegistry(self.directory)
        git = GitService(self.store, registry, self.directory / f"of-{count}", 0, index, count)
        member = Member(index, count, self.addresses[0], {}, git.start)
        server = Server([wrap(GitAdapter, git, member.guard), member], self.addresses[index])
        await server.start()
        stack = self.running[index] = await self.stack.enter_async_context(AsyncExitStack())
        stack.push_async_callback(git.stop)
        stack.push_async_callback(server.stop, 0)
        await member.join(on_wait)

    def remote(self, name, index, count):
        paths = (self.directory / f"{name}-{number}.git" for number in itertools.count())
        path = next(one for one in paths if remotes.shard(str(one), count) == index)
        return create_repository(path, {"base/Kptfile": kptfile("base")})


@pytest.fixture
async def shards(tmp_path):
    async with AsyncExitStack() as stack:
        made = Shards(tmp_path, stack)
        for index in range(2):
            await made.start(index, 2)
        yield made


async def test_calls_reach_the_owner_even_after_the_cache_is_lost(shards):
    for index in range(2):
        await shards.git.RegisterRepository(registration(shards.remote("r", index, 2), f"r{index}"))
    for index in range(2):
        await shards.store.reset()
        await shards.git.ApplyChange(creation("app", repository=f"r{index}"))
        url = (await shards.cache.get_repository(NAMESPACE, f"r{index}")).spec.git.repo
        source = {"repo": url, "ref": "main", "directory": "base", "credentials_from": f"r{index}"}
        fetched = await shards.git.FetchUpstream(FetchUpstreamRequest(namespace=NAMESPACE, source=source))
        assert "Kptfile" in fetched.content.put
    assert len(await shards.cache.find_revisions(NAMESPACE, ["r0.app.ws", "r1.app.ws"])) == 2


async def test_an_unknown_repository_is_refused_as_by_one_adapter(shards):
    with refused(Reason.REPOSITORY_NOT_FOUND):
        await shards.git.UnregisterRepository(UnregisterRepositoryRequest(namespace=NAMESPACE, name="none"))
    with refused(Reason.UNAUTHENTICATED):
        await shards.git.ReceiveWebhook(WebhookRequest(namespace=NAMESPACE, name="none"))


async def test_a_name_that_one_adapter_holds_is_refused_by_the_other(shards):
    await shards.git.RegisterRepository(registration(shards.remote("r", 0, 2)))
    with refused(Reason.REPOSITORY_EXISTS):
        await shards.connect(1, 2).RegisterRepository(registration(shards.remote("r", 1, 2)))


async def test_a_new_adapter_waits_for_the_old_ones_and_takes_over_what_they_did_meanwhile(shards):
    waiting = asyncio.Event()

    async def on_wait():
        waiting.set()

    third = asyncio.create_task(shards.start(2, 3, on_wait))
    await waiting.wait()
    await shards.git.RegisterRepository(registration(shards.remote("late", 2, 3)))
    sync = SyncRepositoryRequest(namespace=NAMESPACE, name="repo")
    with refused(Reason.SERVICE_UNAVAILABLE, "is starting"):
        await shards.connect(2, 3).SyncRepository(sync)

    for index in (1, 0):
        await shards.running[index].aclose()
    write = asyncio.create_task(shards.git.ApplyChange(creation("app")))
    for index in range(2):
        await shards.start(index, 3)
    await third
    assert (await write).changed
    # Not "no such repository", which a caller could act on.
    with refused(Reason.SERVICE_UNAVAILABLE):
        await shards.connect(0, 2).SyncRepository(sync)
