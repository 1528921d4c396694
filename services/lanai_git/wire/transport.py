"""What the protocol needs of a transport."""

from __future__ import annotations

import abc
import base64
from collections.abc import AsyncIterator
from typing import Any

from lanai.engine.v1.repository_pb2 import Credentials
from lanai_core.errors import LanaiError, Reason

UPLOAD = "upload-pack"
RECEIVE = "receive-pack"

CONNECT_SECONDS = 10
# A server sends keep-alives while it packs or runs its hooks, so a longer silence means that it is gone.
SILENCE_SECONDS = 60
CHUNK_BYTES = 256 * 1024


class CutOffError(LanaiError):
    """The request may have reached the server, but no whole answer came."""

    def __init__(self, message: str) -> None:
        super().__init__(Reason.REMOTE_UNREACHABLE, message)

    def __reduce__(self) -> tuple[Any, ...]:
        return LanaiError, (self.reason, self.message), self.__dict__


class Transport(abc.ABC):
    """One address with one set of credentials."""

    url: str

    @abc.abstractmethod
    async def advertise(self, service: str) -> bytes:
        """The refs and capabilities of UPLOAD or RECEIVE, as pkt-lines."""

    @abc.abstractmethod
    def exchange(self, service: str, request: bytes) -> AsyncIterator[bytes]:
        """Sends a whole request, and yields the reply. It follows no advertisement of its own."""

    async def take_back(self, commits: list[str]) -> None:
        """Undoes what is left of a push of these commits that passed every check but the locking of refs."""
        return

    async def close(self) -> None:
        return


def basic_login(credentials: Credentials) -> str:
    return base64.b64encode(f"{credentials.username}:{credentials.password}".encode()).decode()
