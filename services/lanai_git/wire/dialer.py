"""Chooses a transport for an address. The libraries for HTTP and SSH load only when they are needed."""

from __future__ import annotations

import asyncio
import importlib
from typing import TYPE_CHECKING

from lanai.engine.v1.repository_pb2 import Credentials
from lanai_core import remotes
from lanai_git.wire.link import Link
from lanai_git.wire.local import LocalTransport
from lanai_git.wire.transport import Transport, basic_login

if TYPE_CHECKING:
    import aiohttp


class Dialer:
    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None
        self._loaded = {"file"}

    def link(self, url: str, credentials: Credentials) -> Link:
        login = basic_login(credentials) if credentials.password else ""
        secrets = [credentials.password, credentials.bearer_token.strip(), login]
        return Link(lambda: self._transport(url, credentials), secrets)

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def _transport(self, url: str, credentials: Credentials) -> Transport:
        kind = remotes.parse(url).scheme.replace("https", "http")
        if kind not in self._loaded:
            await asyncio.to_thread(importlib.import_module, f"lanai_git.wire.{kind}")
            self._loaded.add(kind)
        if kind == "file":
            return LocalTransport(url)
        if kind == "ssh":
            from lanai_git.wire.ssh import SshTransport

            return SshTransport(url, credentials)
        from lanai_git.wire.http import HttpTransport, open_session

        self._session = self._session or open_session()
        return HttpTransport(self._session, url, credentials)
