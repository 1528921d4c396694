"""The messages of Git's smart protocol, version 0: every host speaks it, and each step is one round trip.

dulwich's client is not used: it blocks, reads all refs before each push, and takes the old ids from them.
"""

from __future__ import annotations

import re
from collections.abc import AsyncIterator, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from dulwich.protocol import pkt_line

from lanai_core.errors import LanaiError, Reason
from lanai_git.format import layout
from lanai_git.wire.transport import CutOffError

DATA, PROGRESS, FATAL = 1, 2, 3
# The status of every ref of an atomic push that failed in its last step.
NOT_LOCKED = "atomic transaction failed"

_ZERO = "0" * 40
FLUSH = b"0000"
_LENGTH = re.compile(rb"[0-9a-fA-F]{4}")
_CAPABILITIES = re.compile(rb"\0([^\n]*)")
_ERROR = re.compile(rb"[0-9a-f]{4}ERR ([^\n]*)")
_REF = re.compile(rf"([0-9a-f]{{40}}) (refs/(?:heads|tags)/[^\0\n^]+|{layout.NOTES})[\0\n]")


class Lease(NamedTuple):
    """A ref moves only if it is still at `old`. An absent ref has the empty id."""

    old: str
    new: str


@dataclass
class Advertisement:
    raw: bytes

    def __post_init__(self) -> None:
        found = _CAPABILITIES.search(self.raw)
        self.capabilities = frozenset(found[1].decode("latin-1").split() if found else ())
        if not found and (error := _ERROR.search(self.raw)):
            raise LanaiError(Reason.REMOTE_REFUSED, f"the remote refused: {text(error[1])}")
        if not self.raw.endswith(FLUSH):
            raise CutOffError("the remote's list of refs is incomplete")
        if "object-format=sha256" in self.capabilities:
            raise LanaiError(
                Reason.UNSUPPORTED_FORMAT, "the repository uses SHA-256 ids; kpt and Lanai need SHA-1"
            )

    @cached_property
    def refs(self) -> dict[str, str]:
        """Branches, tags and Lanai's notes."""
        return {name: id for id, name in _REF.findall(self.raw.decode(errors="backslashreplace"))}


class Report(NamedTuple):
    """The answer to a push."""

    accepted: list[str]
    # Why, by ref.
    refused: dict[str, str]
    # What the server and its hooks printed.
    words: str
    unpacked: bool = True


def fetch_request(
    offered: frozenset[str], wants: Iterable[str], haves: Iterable[str], shallow: bool
) -> bytes:
    first, *others = wants
    asked = _asking(offered, "side-band-64k", "ofs-delta", "no-progress")
    lines = [f"want {first} {asked}", *(f"want {id}" for id in others)]
    if shallow and "shallow" in offered:
        lines.append("deepen 1")
    return _lines(lines) + FLUSH + _lines([*(f"have {id}" for id in haves), "done"])


def push_request(offered: frozenset[str], leases: Mapping[str, Lease], pack: bytes) -> bytes:
    first, *others = (f"{old or _ZERO} {new or _ZERO} {ref}" for ref, (old, new) in leases.items())
    asked = _asking(offered, "report-status", "side-band-64k", "atomic", "quiet")
    commands = (pkt_line(line.encode()) for line in [f"{first}\0{asked}", *others])
    return b"".join([*commands, FLUSH, pack])


async def packets(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """The payloads of a stream of pkt-lines. A flush has an empty one."""
    data = b""
    async for chunk in chunks:
        found, data = split(data + chunk)
        for packet in found:
            yield packet
    if data:
        raise CutOffError("the remote's answer is incomplete")


def split(data: bytes) -> tuple[list[bytes], bytes]:
    """The whole pkt-lines at the start of some bytes, and the rest."""
    found, offset = [], 0
    while len(data) >= offset + 4:
        if not _LENGTH.match(data, offset):
            raise CutOffError("the remote did not answer as Git does")
        if (end := offset + max(int(data[offset : offset + 4], 16), 4)) > len(data):
            break
        found.append(data[offset + 4 : end])
        offset = end
    return found, data[offset:]


def report(replies: list[bytes], refs: Iterable[str]) -> Report:
    def band(*channels: int) -> bytes:
        return b"".join(reply[1:] for reply in replies if reply and reply[0] in channels)

    lines = map(str.strip, text(band(PROGRESS, FATAL)).splitlines())
    words = "\n".join(line for line in lines if line.removeprefix("error:"))
    accepted, refused = [], {}
    for line in split(band(DATA))[0] or replies:
        status, _, rest = text(line).partition(" ")
        ref, _, why = rest.partition(" ")
        if status == "ok":
            accepted.append(ref)
        elif status == "ng":
            refused[ref] = why
        elif status == "ERR" or (status == "unpack" and rest != "ok"):
            return Report([], dict.fromkeys(refs, rest), words, unpacked=False)
    if not {*accepted, *refused}.issuperset(refs):
        raise CutOffError(f"the remote did not say what became of the push. {words}".strip())
    return Report(accepted, refused, words)


def text(data: bytes) -> str:
    return data.decode(errors="replace").strip()


def _asking(offered: frozenset[str], *wanted: str) -> str:
    return " ".join(name for name in wanted if name in offered)


def _lines(lines: Iterable[str]) -> bytes:
    return b"".join(pkt_line(f"{line}\n".encode()) for line in lines)
