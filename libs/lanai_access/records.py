"""Tokens and role bindings as the registry holds them, and a recent copy of both."""

from __future__ import annotations

import asyncio
import hashlib
import json
import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from google.protobuf import json_format

from lanai.engine.v1.access_pb2 import Grant, RoleBinding, Token
from lanai_registry import Registry

log = logging.getLogger(__name__)

M = TypeVar("M", Token, RoleBinding)

TOKENS = "tokens"
BINDINGS = "role-bindings"
FORMAT = 1
# How long another replica's revocation can go unnoticed.
FRESH_SECONDS = 2.0


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class Snapshot:
    # By the digest of the secret. A secret is random, so a slow hash would add nothing.
    tokens: dict[str, Token] = field(default_factory=dict)
    bindings: dict[str, RoleBinding] = field(default_factory=dict)
    # When the read began.
    time: float = float("-inf")

    @cached_property
    def grants(self) -> dict[str, list[Grant]]:
        by_subject: dict[str, list[Grant]] = {}
        for binding in self.bindings.values():
            by_subject.setdefault(binding.subject, []).append(binding.grant)
        return by_subject


class Records:
    """A document for each token and each binding, so that replicas never overwrite each other."""

    def __init__(self, registry: Registry, clock: Callable[[], float] = time.monotonic) -> None:
        self._registry = registry
        self._clock = clock
        self._snapshot = Snapshot()
        self._written = float("-inf")
        self._reading = asyncio.Lock()

    async def read(self, max_age: float = FRESH_SECONDS) -> Snapshot:
        """Callers that wait together share one read."""
        oldest = max(self._clock() - max_age, self._written)
        if self._snapshot.time <= oldest:
            async with self._reading:
                if self._snapshot.time <= oldest:
                    began = self._clock()
                    tokens, bindings = await asyncio.gather(*map(self._registry.load, (TOKENS, BINDINGS)))
                    self._snapshot = Snapshot(
                        dict(_decode(tokens, Token)), dict(_decode(bindings, RoleBinding)), began
                    )
        return self._snapshot

    async def put(self, kind: str, key: str, record: Token | RoleBinding) -> None:
        document = {"format": FORMAT, "record": json_format.MessageToDict(record)}
        await self._registry.put(kind, key, json.dumps(document).encode())
        self._written = self._clock()

    async def delete(self, kind: str, key: str) -> None:
        await self._registry.delete(kind, key)
        self._written = self._clock()


def _decode(documents: dict[str, bytes], kind: type[M]) -> Iterator[tuple[str, M]]:
    """A document that cannot be read grants nothing, and locks nobody else out."""
    for key, data in documents.items():
        try:
            document: dict[str, Any] = json.loads(data)
            if document["format"] != FORMAT:
                raise ValueError(f"its format is {document['format']!r}")
            yield key, json_format.ParseDict(document["record"], kind())
        except (ValueError, KeyError, TypeError, json_format.ParseError) as error:
            log.warning("ignoring the stored %s %s: %s", kind.__name__, key[:12], error)
