"""What Git cannot hold: registrations, credentials, tokens and roles."""

from __future__ import annotations

import abc


class Registry(abc.ABC):
    """Small secret documents by kind and name. A write is durable when it returns.

    Each kind has one owner, which alone writes it and chooses its format.
    """

    @abc.abstractmethod
    async def load(self, kind: str) -> dict[str, bytes]:
        """All documents of a kind, by name."""

    @abc.abstractmethod
    async def add(self, kind: str, name: str, document: bytes) -> bytes:
        """Stores a document unless its name is taken, and returns the one that has the name."""

    @abc.abstractmethod
    async def put(self, kind: str, name: str, document: bytes) -> None: ...

    @abc.abstractmethod
    async def delete(self, kind: str, name: str) -> None:
        """Succeeds if there is no such document."""
