"""Moves objects between the mirror and Git's pack format."""

from __future__ import annotations

import hashlib
import mmap
import zlib
from collections.abc import AsyncIterator, Collection
from functools import partial
from typing import IO

from dulwich.errors import ApplyDeltaError
from dulwich.object_format import SHA1
from dulwich.pack import (
    REF_DELTA,
    pack_header_chunks,
    pack_object_header,
    take_msb_bytes_at,
    unpack_object_at,
)

from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_git.pacing import crunch
from lanai_git.storage.objects import COMMIT, Objects, Packed, id_of, patched

OBJECT_BYTES = 512 * limits.MIB
_HEADER_BYTES = 12


def encode(objects: Collection[Packed]) -> bytes:
    parts = list(pack_header_chunks(len(objects)))
    for packed in objects:
        kind, base = (REF_DELTA, bytes.fromhex(packed.base)) if packed.base else (packed.kind, None)
        parts += bytes(pack_object_header(kind, base, packed.packed_size, SHA1)), packed.data
    digest = hashlib.sha1(usedforsecurity=False)
    for part in parts:
        digest.update(part)
    return b"".join([*parts, digest.digest()])


async def ingest(file: IO[bytes], objects: Objects) -> AsyncIterator[bytes]:
    """Stores a pack's objects as they are, deltas included, and yields its commits."""
    try:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as contents:
            reader = _Reader(contents, objects)
            offset = _HEADER_BYTES
            for _ in range(int.from_bytes(contents[8:_HEADER_BYTES])):
                offset = await reader.read(offset)
                while reader.commits:
                    yield reader.commits.pop()
    except (zlib.error, ValueError, AssertionError, KeyError, ApplyDeltaError) as error:
        raise LanaiError(Reason.REMOTE_UNREACHABLE, f"the remote sent a broken pack: {error}") from error
    if reader.waiting:
        raise LanaiError(Reason.REMOTE_UNREACHABLE, "the remote sent deltas without their bases")


class _Reader:
    def __init__(self, contents: mmap.mmap, objects: Objects) -> None:
        self.commits: list[bytes] = []
        # The offsets of deltas that came before their base, by its id or offset.
        self.waiting: dict[str | int, list[int]] = {}
        self._contents = contents
        self._objects = objects
        self._placed: dict[int, tuple[str, int]] = {}

    async def read(self, offset: int) -> int:
        """Returns the offset of the next object."""
        unblocked: list[int] = []
        end = await self._place(offset, unblocked)
        while unblocked:
            await self._place(unblocked.pop(), unblocked)
        return end

    async def _place(self, offset: int, unblocked: list[int]) -> int:
        first, *rest = take_msb_bytes_at(self._contents, offset)[0]
        size = (first & 0x0F) + sum((byte & 0x7F) << (7 * index + 4) for index, byte in enumerate(rest))
        if size > OBJECT_BYTES:
            message = f"the repository holds a file of more than {OBJECT_BYTES // limits.MIB} MiB"
            raise LanaiError(Reason.LIMIT_EXCEEDED, message)
        inflate = partial(unpack_object_at, self._contents, offset, hashlib.sha1, False, True, size + 256)
        entry, end = await crunch(size, inflate)
        kind, raw, base, depth = entry.pack_type_num, b"".join(entry.decomp_chunks), "", 0
        if (link := entry.delta_base) is not None:
            wanted = offset - link if isinstance(link, int) else link.hex()
            base, depth = self._placed.get(wanted, ("", 0)) if isinstance(wanted, int) else (wanted, 0)
            # The cache may remember an object that a rollback took from the file.
            if not base or (isinstance(wanted, str) and not self._objects.header(base)):
                self.waiting.setdefault(wanted, []).append(offset)
                return end
            kind, original = self._objects.find(base) or (0, b"")
            raw, depth = patched(original, raw), depth + 1
        id = id_of(kind, raw)
        self._objects.insert(
            Packed(id, kind, len(raw), b"".join(entry.comp_chunks or ()), size, base), depth, raw
        )
        self._placed[offset] = id, depth
        if kind == COMMIT:
            self.commits.append(raw)
        if self.waiting:
            unblocked += self.waiting.pop(id, []) + self.waiting.pop(offset, [])
        return end
