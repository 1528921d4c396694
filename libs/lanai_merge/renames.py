"""Follows a resource that upstream renamed without a mark, where the name is only a stand-in.

A blueprint's pipeline names its resources after the package, so rendering the blueprint itself can rename
them. Every copy has a name of its own there, and would take that for a deletion and an addition.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter

from lanai_core.errors import LanaiError
from lanai_core.files import File, Files
from lanai_core.limits import MIB
from lanai_merge import identity
from lanai_merge.identity import Identity
from lanai_merge.memo import by_content, parsed
from lanai_merge.trees import Sides

_FEW = 16


def follow(sides: Sides) -> Sides:
    """Gives the original and the local resource the identity that upstream's has now."""
    original, upstream, local = dict(sides.original), sides.upstream, dict(sides.local)
    in_original, in_upstream, in_local = map(_Holdings, sides)
    for path in identity.yaml_paths(original):
        if identity.is_kptfile(path) or path not in local or upstream.get(path) in (None, original[path]):
            continue
        replaced = list(_replaced(original[path].data, upstream[path].data))
        own = names(local[path].data) if replaced else {}
        renamed = {
            old: new
            for old, new in replaced
            if _overrides(own.get(old), old, new)
            and not (old in in_upstream or new in in_original or new in in_local)
        }
        if renamed:
            original[path], local[path] = marked(original[path], renamed), marked(local[path], renamed)
    return Sides(original, upstream, local)


def _replaced(original: bytes, upstream: bytes) -> Iterator[tuple[Identity, Identity]]:
    """Pairs what left a file with what came: by kind and name, then by kind, where there is no choice."""
    if identity.same_marks(original, upstream):
        return
    before, after = names(original), names(upstream)
    gone, come = before.keys() - after.keys(), after.keys() - before.keys()
    for alike in (attrgetter("group", "kind", "name"), attrgetter("group", "kind")):
        groups: dict[object, tuple[list[Identity], list[Identity]]] = {}
        for side, found in enumerate((gone, come)):
            for one in found:
                groups.setdefault(alike(one), ([], []))[side].append(one)
        for old, new in groups.values():
            if len(old) == len(new) == 1:
                gone.remove(old[0])
                come.remove(new[0])
                yield old[0], new[0]


def _overrides(own: tuple[str, str] | None, old: Identity, new: Identity) -> bool:
    """Local has its own value for whatever upstream changed, of the namespace and the name."""
    return own is not None and all(
        was == now or was != mine for was, now, mine in zip(old[2:], new[2:], own, strict=True)
    )


class _Holdings:
    """The identities in one version. A few questions read only the files that may answer them."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._found: set[Identity] = set()
        self._questions = 0

    @cached_property
    def _unread(self) -> set[str]:
        return set(identity.yaml_paths(self._files))

    def __contains__(self, wanted: Identity) -> bool:
        self._questions += 1
        name = wanted.name.encode() if self._questions <= _FEW else b""
        likely = {path for path in self._unread if name in self._files[path].data}
        self._unread = self._unread - likely
        for path in likely:
            self._found.update(names(self._files[path].data))
        return wanted in self._found


@by_content(8 * MIB)
def names(data: bytes) -> dict[Identity, tuple[str, str]]:
    """The namespace and name that each resource has now."""
    try:
        with parsed(data) as file:
            return {
                identity.identify(one): (one.text_at("metadata", "namespace") or "default", name)
                for one in file.documents
                if (name := one.text_at("metadata", "name"))
            }
    except LanaiError:
        return {}


def marked(file: File, renamed: dict[Identity, Identity]) -> File:
    with parsed(file.data) as resources:
        for resource in resources.documents:
            if new := renamed.get(identity.identify(resource)):
                identity.mark(resource, new.namespace, new.name)
        return File(resources.dump(), file.mode)
