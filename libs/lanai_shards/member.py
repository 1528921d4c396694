"""An adapter's side: it serves only while no other divides the remotes differently."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import Any

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.empty_pb2 import Empty

from lanai.git.v1.shards_api import GitShard
from lanai.git.v1.shards_pb2 import CountShardsResponse
from lanai_core.errors import LanaiError, Reason
from lanai_rpc import client, context
from lanai_shards import HEADER, place

log = logging.getLogger(__name__)

_ANSWER_SECONDS = 10.0
_PAUSE_SECONDS = 0.25


class Member(GitShard):
    """`peers` is HOST:PORT, where HOST has the address of every adapter, ready or not."""

    def __init__(
        self,
        index: int,
        count: int,
        peers: str,
        metadata: Mapping[str, str],
        start: Callable[[], Awaitable[None]],
    ) -> None:
        self._start = start
        self._place = place(index, count)
        self._count = count
        self._peers = peers
        self._metadata = metadata
        self._open = False

    async def CountShards(self, request: Empty) -> CountShardsResponse:
        return CountShardsResponse(count=self._count)

    async def join(self, on_wait: Callable[[], Awaitable[None]]) -> None:
        """Starts the adapter once those with another count are gone, so that no remote has two owners.

        `CountShards` must be served already: of two that start together, one then sees the other.
        """
        waiting = False
        while not all(agreed := await self._ask_peers()):
            if False in agreed and not waiting:
                log.info("waiting until every Git adapter is one of %d", self._count)
                waiting = True
                await on_wait()
            await asyncio.sleep(_PAUSE_SECONDS)
        await self._start()
        self._open = True

    @contextlib.asynccontextmanager
    async def guard(self, method: MethodDescriptor, request: Any) -> AsyncIterator[None]:
        if not self._open or context.incoming.get().get(HEADER) != self._place:
            message = "the repository's Git adapter is starting, or the number of adapters is changing"
            raise LanaiError(Reason.SERVICE_UNAVAILABLE, message, hint="Try again shortly.")
        yield

    async def _ask_peers(self) -> list[bool | None]:
        """Whether each agrees; None while their name is not in DNS."""
        host, _, port = self._peers.rpartition(":")
        try:
            found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except socket.gaierror as error:
            log.warning("cannot find the other Git adapters at %s: %s", host, error.strerror)
            return [None]
        hosts = {f"[{at[0]}]" if family == socket.AF_INET6 else at[0] for family, *_, at in found}
        return await asyncio.gather(*(self._agrees(f"{one}:{port}") for one in hosts))

    async def _agrees(self, address: str) -> bool:
        try:
            async with asyncio.timeout(_ANSWER_SECONDS), client.channel(address) as channel:
                peer = client.connect(GitShard, channel, self._metadata)
                return (await peer.CountShards(Empty())).count == self._count
        except TimeoutError:
            return False
        except LanaiError as error:
            # One that is not listening will ask us before it starts.
            return error.reason is Reason.SERVICE_UNAVAILABLE
