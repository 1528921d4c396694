"""Git objects in the mirror, as raw bytes. Ids are hex."""

from __future__ import annotations

import hashlib
import sqlite3
import zlib
from typing import NamedTuple

from dulwich.errors import ApplyDeltaError
from dulwich.pack import apply_delta

from lanai_git.storage import deltas
from lanai_git.storage.mirror import DamagedError, Mirror

COMMIT, TREE, BLOB, TAG = 1, 2, 3, 4

_KINDS = {COMMIT: b"commit", TREE: b"tree", BLOB: b"blob", TAG: b"tag"}
_WIDE_TREE_BYTES = 2048
_DELTA_DEPTH = 40
_CACHED_BYTES = 2 * 1024 * 1024


class Packed(NamedTuple):
    """An object, ready for the mirror and for a pack."""

    id: str
    kind: int
    size: int
    # Compressed; a delta of `packed_size` bytes if there is a base.
    data: bytes
    packed_size: int
    base: str = ""


def id_of(kind: int, raw: bytes) -> str:
    digest = hashlib.sha1(b"%s %d\0" % (_KINDS[kind], len(raw)), usedforsecurity=False)
    digest.update(raw)
    return digest.hexdigest()


def pack(kind: int, raw: bytes) -> Packed:
    # A tree is mostly hashes, which do not compress.
    return Packed(id_of(kind, raw), kind, len(raw), zlib.compress(raw, 0 if kind == TREE else 1), len(raw))


def patched(base: bytes, delta: bytes) -> bytes:
    return b"".join(apply_delta(base, delta))


class Objects:
    def __init__(self, mirror: Mirror, db: sqlite3.Connection) -> None:
        self.mirror = mirror
        self.db = db
        # What was written through this, for the next push.
        self.written: dict[str, Packed] = {}
        self._bases: set[str] = set()
        self._cache = mirror.shelf.objects
        self._life = mirror.life

    def header(self, id: str) -> tuple[int, int] | None:
        """The kind and size of an object, if the mirror has it."""
        found: tuple[int, int] | None = self.db.execute(
            "SELECT kind, size FROM objects WHERE id = ?", (bytes.fromhex(id),)
        ).fetchone()
        return found

    def starting_with(self, prefix: str, kind: int | None) -> list[str]:
        """Up to two ids, which tells whether a short one is ambiguous."""
        bounds = (bytes.fromhex(prefix.ljust(40, digit)) for digit in "0f")
        query = "SELECT id FROM objects WHERE id BETWEEN ? AND ? AND kind = coalesce(?, kind) LIMIT 2"
        return [id.hex() for (id,) in self.db.execute(query, (*bounds, kind))]

    def find(self, id: str) -> tuple[int, bytes] | None:
        if found := self._cache.get((self._life, id)):
            return found
        chain = []
        link = id
        while not (found := self._cache.get((self._life, link))):
            query = "SELECT kind, base, data FROM objects WHERE id = ?"
            if (row := self.db.execute(query, (bytes.fromhex(link),)).fetchone()) is None:
                if link == id:
                    return None
                raise DamagedError(f"the base of {id} is missing")
            if not row[1]:
                found = row[0], zlib.decompress(row[2])
                self.remember(link, *found)
                break
            chain.append((link, row[2]))
            link = row[1].hex()
        kind, raw = found
        for link, delta in reversed(chain):
            try:
                raw = patched(raw, zlib.decompress(delta))
            except ApplyDeltaError as error:
                raise DamagedError(f"{link} does not fit its base") from error
            self.remember(link, kind, raw)
        return kind, raw

    def get(self, id: str) -> bytes:
        if (found := self.find(id)) is None:
            raise DamagedError(f"{id} is missing")
        return found[1]

    def whole(self, id: str) -> Packed:
        """An object that needs no base."""
        query = "SELECT kind, size, data, size FROM objects WHERE id = ? AND NOT length(base)"
        row = self.db.execute(query, (bytes.fromhex(id),)).fetchone()
        return Packed(id, *row) if row else pack((self.header(id) or (0, 0))[0], self.get(id))

    def peel(self, id: str) -> str:
        """The commit that a ref leads to; empty if it leads to something else."""
        while (found := self.find(id)) and found[0] == TAG:
            id = found[1][7:47].decode()
        if found is None:
            raise DamagedError(f"{id} is missing")
        return id if found[0] == COMMIT else ""

    def put(self, kind: int, raw: bytes, like: str = "") -> str:
        """`like` is an earlier version that the remote has."""
        if not like or len(raw) < _WIDE_TREE_BYTES:
            return self.add(pack(kind, raw), raw)
        return self.add(self.pack_as_delta(kind, raw, like), raw)

    def pack_as_delta(self, kind: int, raw: bytes, base: str) -> Packed:
        delta = deltas.between(self.get(base), raw)
        return Packed(id_of(kind, raw), kind, len(raw), zlib.compress(delta, 1), len(delta), base)

    def add(self, packed: Packed, raw: bytes) -> str:
        # A tree that is changed and changed back must not become a delta of its own delta.
        self.written.setdefault(packed.id, pack(packed.kind, raw) if packed.id in self._bases else packed)
        self._bases.add(packed.base)
        depth = self._depth(packed.base) + 1 if packed.base else 0
        if depth > _DELTA_DEPTH:
            packed, depth = pack(packed.kind, raw), 0
        self.insert(packed, depth, raw)
        return packed.id

    def mark(self) -> int:
        return len(self.written)

    def unwrite(self, mark: int) -> None:
        """Leaves what was written since `mark` out of the next push."""
        while len(self.written) > mark:
            self.written.popitem()

    def insert(self, packed: Packed, depth: int, raw: bytes) -> None:
        id, base = bytes.fromhex(packed.id), bytes.fromhex(packed.base)
        row = (id, packed.kind, packed.size, depth, base, packed.data)
        self.db.execute("INSERT OR IGNORE INTO objects VALUES (?, ?, ?, ?, ?, ?)", row)
        self.remember(packed.id, packed.kind, raw)

    def remember(self, id: str, kind: int, raw: bytes) -> None:
        if len(raw) <= _CACHED_BYTES:
            self._cache[self._life, id] = kind, raw

    def _depth(self, id: str) -> int:
        row = self.db.execute("SELECT depth FROM objects WHERE id = ?", (bytes.fromhex(id),)).fetchone()
        return int(row[0]) if row else _DELTA_DEPTH
