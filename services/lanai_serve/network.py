"""How a service reaches the others over a network, where their replicas come and go."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

import grpc

from lanai.git.v1.git_api import GitAdapter
from lanai.git.v1.shards_api import GitShard
from lanai_cache.store import Store
from lanai_rpc import client
from lanai_rpc.patience import patient
from lanai_rpc.proxy import S, wrap
from lanai_serve.gate import SERVICE_TOKEN
from lanai_settings.schema import Settings
from lanai_shards import HEADER, place
from lanai_shards.member import Member
from lanai_shards.router import Router

_CLIENT_OPTIONS = (
    *client.INTERNAL_OPTIONS,
    ("grpc.dns_min_time_between_resolutions_ms", 500),
    # A node that dies closes no connection.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
)
SERVER_OPTIONS = (
    # gRPC looks a name up again only when a connection ends, so this is how a new replica is found.
    # Calls under way are left to finish.
    ("grpc.max_connection_age_ms", 10_000),
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
)


class Network:
    def __init__(self, settings: Settings, stack: AsyncExitStack) -> None:
        self._settings = settings
        self._stack = stack
        self._token = {SERVICE_TOKEN: settings.services.token}
        self._channels: dict[str, grpc.aio.Channel] = {}
        # In a Git adapter.
        self.member: Member | None = None

    def connect(self, name: str, api: type[S]) -> S:
        replicas = client.connect(api, self._channel(self._settings.address_of(name)), self._token)
        return patient(api, replicas, self._settings.services.patience_seconds)

    def route_git(self, store: Store) -> GitAdapter:
        services = self._settings.services

        def shard(index: int, count: int) -> GitAdapter:
            address = self._settings.shards.address.replace("{index}", str(index)) or services.git
            metadata = {**self._token, HEADER: place(index, count)}
            return client.connect(GitAdapter, self._channel(address), metadata)

        any_shard = client.connect(GitShard, self._channel(services.git), self._token)
        return Router(store, any_shard, shard, services.patience_seconds).adapter

    def as_shard(self, git: GitAdapter, start: Callable[[], Awaitable[None]]) -> GitAdapter:
        shards, services = self._settings.shards, self._settings.services
        self.member = Member(shards.index, shards.count, services.git or services.listen, self._token, start)
        return wrap(GitAdapter, git, self.member.guard)

    def _channel(self, address: str) -> grpc.aio.Channel:
        if address not in self._channels:
            self._channels[address] = client.channel(address, _CLIENT_OPTIONS)
            self._stack.push_async_callback(self._channels[address].close, None)
        return self._channels[address]
