"""Porch's refs. A `path` is a package's whole path in the repository, the registered directory included."""

from __future__ import annotations

import re
from typing import NamedTuple

HEADS = "refs/heads/"
TAGS = "refs/tags/"
DRAFTS = "refs/heads/drafts/"
PROPOSED = "refs/heads/proposed/"
MARKERS = "refs/heads/deletionProposed/"
NOTES = "refs/notes/lanai"
KPTFILE = b"Kptfile"

_NUMBER = re.compile("v?([1-9][0-9]{0,17})")


class Place(NamedTuple):
    """A ref of Porch's, in its parts."""

    prefix: str
    path: str
    leaf: str

    @property
    def ref(self) -> str:
        return f"{self.prefix}{self.path}/{self.leaf}"


def parse(ref: str) -> Place | None:
    for prefix in (TAGS, DRAFTS, PROPOSED, MARKERS):
        if ref.startswith(prefix):
            path, _, leaf = ref[len(prefix) :].rpartition("/")
            return Place(prefix, path, leaf)
    return None


def short(ref: str) -> str:
    return ref.split("/", 2)[2]


def number(text: str) -> int:
    """The revision number in a tag's last segment or in an annotation, or 0."""
    return int(found[1]) if (found := _NUMBER.fullmatch(text)) else 0


def marker(path: str, leaf: str) -> str:
    """The ref that proposes the deletion of a tag."""
    return Place(MARKERS, path, f"v{found}" if (found := number(leaf)) else leaf).ref


def join(directory: str, package: str) -> str:
    return f"{directory}/{package}" if directory and package else directory or package
