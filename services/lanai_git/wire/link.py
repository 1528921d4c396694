"""Lists, fetches and pushes with one registration's credentials."""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from typing import IO

from lanai_core.errors import LanaiError, Reason
from lanai_git.wire import protocol
from lanai_git.wire.protocol import Advertisement, Lease, Report
from lanai_git.wire.transport import RECEIVE, UPLOAD, CutOffError, Transport

_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_WORDS_BYTES = 4000
_CAPABILITY_SECONDS = 60
# Anything shorter would blank out ordinary words.
_SHORTEST_SECRET = 4


class Link:
    def __init__(self, dial: Callable[[], Awaitable[Transport]], secrets: Iterable[str]) -> None:
        self._dial = dial
        self._secrets = [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]
        self._transport: Transport | None = None
        # What the server offers to a push. Asked seldom, since the answer comes with every ref.
        self._push_capabilities: frozenset[str] = frozenset()
        self._trusted_until = 0.0

    async def list_refs(self) -> Advertisement:
        with self._cleaning():
            return Advertisement(await (await self._open()).advertise(UPLOAD))

    async def fetch(
        self,
        listed: Advertisement,
        wants: Iterable[str],
        haves: Iterable[str],
        into: IO[bytes],
        shallow: bool = False,
    ) -> None:
        request = protocol.fetch_request(listed.capabilities, wants, haves, shallow)
        with self._cleaning():
            async for packet in protocol.packets((await self._open()).exchange(UPLOAD, request)):
                if packet and packet[0] == protocol.DATA:
                    into.write(packet[1:])
                elif packet and (packet[0] == protocol.FATAL or packet.startswith(b"ERR ")):
                    raise CutOffError(f"the fetch failed: {protocol.text(packet.removeprefix(b'ERR '))}")
        into.flush()

    async def check_writable(self) -> frozenset[str]:
        """Returns the server's capabilities."""
        if time.monotonic() >= self._trusted_until:
            with self._cleaning():
                transport = await self._open()
                offered = Advertisement(await transport.advertise(RECEIVE)).capabilities
            if not offered.issuperset(("atomic", "report-status")):
                message = (
                    f"{transport.url} is read-only: it has no atomic push, so a change could land in part"
                )
                raise LanaiError(
                    Reason.REMOTE_READ_ONLY, message, hint="Turn on `receive.advertiseAtomic` there."
                )
            self._push_capabilities, self._trusted_until = offered, time.monotonic() + _CAPABILITY_SECONDS
        return self._push_capabilities

    async def push(self, leases: Mapping[str, Lease], pack: bytes) -> Report:
        """All or nothing. After CutOffError, it is unknown which."""
        request = protocol.push_request(await self.check_writable(), leases, pack)
        transport = await self._open()
        with self._cleaning():
            try:
                replies = [packet async for packet in protocol.packets(transport.exchange(RECEIVE, request))]
                accepted, refused, words, unpacked = protocol.report(replies, leases)
            except LanaiError:
                self._trusted_until = 0
                raise
        if accepted and refused:
            self._trusted_until = 0
        if protocol.NOT_LOCKED in refused.values():
            await transport.take_back([new for old, new in leases.values() if old and new and old != new])
        return Report(
            accepted, {ref: self._clean(why) for ref, why in refused.items()}, self._clean(words), unpacked
        )

    async def close(self) -> None:
        if self._transport:
            await self._transport.close()

    async def _open(self) -> Transport:
        if self._transport is None:
            dialed = await self._dial()
            self._transport = self._transport or dialed
        return self._transport

    @contextlib.contextmanager
    def _cleaning(self) -> Iterator[None]:
        try:
            yield
        except LanaiError as error:
            error.message = self._clean(error.message)
            error.args = ()
            raise

    def _clean(self, words: str) -> str:
        """A server's words reach terminals and logs, and may echo the request."""
        for secret in self._secrets:
            words = words.replace(secret, "***")
        return _TERMINAL_CODES.sub("", words)[:_WORDS_BYTES]
