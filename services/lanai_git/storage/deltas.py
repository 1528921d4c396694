"""Compares two versions of a wide tree by what they share at either end."""

from __future__ import annotations

_COPY_BYTES = 0xFFFF
_INSERT_BYTES = 0x7F


def shared_ends(old: bytes, new: bytes) -> tuple[int, int]:
    """The lengths of the common prefix, and of the common suffix of what follows it."""
    shortest = min(len(old), len(new))
    prefix, limit = 0, shortest
    while prefix < limit:
        middle = (prefix + limit + 1) // 2
        prefix, limit = (
            (middle, limit) if old.startswith(new[prefix:middle], prefix) else (prefix, middle - 1)
        )
    suffix, limit = 0, shortest - prefix
    while suffix < limit:
        middle = (suffix + limit + 1) // 2
        same = old.startswith(new[len(new) - middle : len(new) - suffix], len(old) - middle)
        suffix, limit = (middle, limit) if same else (suffix, middle - 1)
    return prefix, suffix


def between(old: bytes, new: bytes) -> bytes:
    """A Git delta. A general diff would find no better one for a changed entry, and takes far longer."""
    prefix, suffix = shared_ends(old, new)
    middle = new[prefix : len(new) - suffix]
    inserts = [middle[start : start + _INSERT_BYTES] for start in range(0, len(middle), _INSERT_BYTES)]
    return b"".join(
        [
            _size(len(old)),
            _size(len(new)),
            *_copy(0, prefix),
            *(bytes([len(insert)]) + insert for insert in inserts),
            *_copy(len(old) - suffix, len(old)),
        ]
    )


def _size(size: int) -> bytes:
    return bytes([size]) if size < 0x80 else bytes([size & 0x7F | 0x80]) + _size(size >> 7)


def _copy(start: int, end: int) -> list[bytes]:
    return [
        b"\xbf" + offset.to_bytes(4, "little") + min(end - offset, _COPY_BYTES).to_bytes(2, "little")
        for offset in range(start, end, _COPY_BYTES)
    ]
