"""Commits: Porch's `kpt:` annotation, and Lanai's trailers.

Each trailer's value is JSON on one line, so nothing that a user wrote can start a line of its own.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from lanai_git.format import layout, loose_json, times
from lanai_git.storage.mirror import DamagedError
from lanai_git.storage.objects import Objects

_PARENT = re.compile("^parent ([0-9a-f]{40})$", re.MULTILINE)
_AUTHOR = re.compile(r"^author [^<\n]*<([^>\n]*)> +(\d{1,11})\b", re.MULTILINE)
_ANNOTATION = re.compile(r"^[ \t]*kpt:(.*)", re.MULTILINE)
_TRAILER = re.compile(r"^Lanai-([A-Za-z-]+): (.*)", re.MULTILINE)
_PLAIN_STRING = re.compile(r'"[^"\\]*"')
_NOT_IN_IDENTITY = re.compile(r"[<>\x00-\x1f\x7f]")
_REMEMBERED_BYTES = 4096


class Identity(NamedTuple):
    name: str
    email: str


COMMITTER = Identity("Package Orchestration Service", "porch@kpt.dev")


class Annotation(NamedTuple):
    path: str
    workspace: str
    revision: str
    task: Any = None

    @property
    def is_approval(self) -> bool:
        return self.task is None and layout.number(self.revision) > 0

    def line(self) -> str:
        fields = zip(("package", "workspaceName", "revision", "task"), self, strict=True)
        return "kpt:" + loose_json.dump({key: value for key, value in fields if value})


@dataclass
class Commit:
    """Parsed as far as it is asked."""

    id: str
    raw: bytes

    def __post_init__(self) -> None:
        self._header, _, self._message = self.raw.decode(errors="replace").partition("\n\n")
        self.tree = self._header[5:45]
        self.parents: list[str] = _PARENT.findall(self._header)

    @property
    def subject(self) -> str:
        return self._message.lstrip().partition("\n")[0]

    @cached_property
    def annotations(self) -> list[Annotation]:
        found = map(loose_json.load, _ANNOTATION.findall(self._message))
        text = loose_json.text
        return [
            Annotation(path, text(it, "workspaceName"), text(it, "revision"), it.get("task"))
            for it in found
            if (path := text(it, "package").strip("/"))
        ]

    @cached_property
    def all_trailers(self) -> list[tuple[str, str]]:
        return _TRAILER.findall(self._message)

    @cached_property
    def trailers(self) -> dict[str, str]:
        """Empty for commits that were squashed into one, since it is unclear whose the trailers are."""
        found = dict(self.all_trailers)
        return found if len(found) == len(self.all_trailers) and len(self.annotations) <= 1 else {}

    def trailer(self, name: str) -> str:
        value = self.trailers.get(name, '""')
        return value[1:-1] if _PLAIN_STRING.fullmatch(value) else loose_json.text(loose_json.load(value))

    @cached_property
    def actor(self) -> str:
        return self.trailer("Actor") or (found[1] if (found := _AUTHOR.search(self._header)) else "")

    @cached_property
    def time(self) -> int:
        return (times.parse(self.trailer("Time")) if self.trailers else 0) or self.author_time

    @property
    def author_time(self) -> int:
        return int(found[2]) * times.SECOND if (found := _AUTHOR.search(self._header)) else 0

    def replanted(self, tree: str, parents: Iterable[str]) -> bytes:
        """The same commit, with other files and parents."""
        return _ancestry(tree, parents).encode() + self.raw[self.raw.index(b"\nauthor ") :]

    def annotation(self, path: str) -> Annotation | None:
        return next((annotation for annotation in self.annotations if annotation.path == path), None)


# A write reads its commit and the branch's tip many times over.
_recent = lru_cache(maxsize=256)(Commit)


def read(objects: Objects, id: str) -> Commit:
    if (commit := find(objects, id)) is None:
        raise DamagedError(f"the commit {id} is missing")
    return commit


def find(objects: Objects, id: str) -> Commit | None:
    if not (id and (found := objects.find(id))):
        return None
    return (_recent if len(found[1]) <= _REMEMBERED_BYTES else Commit)(id, found[1])


def parent(objects: Objects, commit: Commit, index: int = 0) -> Commit | None:
    """None at the start of history, which for a shallow remote is where its parents are missing."""
    return find(objects, commit.parents[index]) if commit.parents else None


def message(subject: str, annotation: Annotation | None, trailers: Iterable[tuple[str, str]]) -> str:
    lines = "\n".join(f"Lanai-{name}: {value}" for name, value in trailers)
    return "\n\n".join(filter(None, [subject, annotation and annotation.line(), lines])) + "\n"


def quoted(values: Mapping[str, str]) -> list[tuple[str, str]]:
    """Trailers for those of the texts that are not empty."""
    return [(name, loose_json.dump(value)) for name, value in values.items() if value]


def encode(tree: str, parents: Iterable[str], author: Identity, time: int, message: str) -> bytes:
    lines = [_ancestry(tree, parents)]
    for role, identity in (("author", author), ("committer", COMMITTER)):
        name, email = (_NOT_IN_IDENTITY.sub("", part).strip() for part in identity)
        lines.append(f"{role} {name or COMMITTER.name} <{email}> {time // times.SECOND} +0000")
    return "\n".join([*lines, "", message]).encode()


def _ancestry(tree: str, parents: Iterable[str]) -> str:
    return "\n".join([f"tree {tree}", *(f"parent {id}" for id in parents if id)])
