"""Follows a resource that upstream renamed without a mark, where the name is only a stand-in.

A blueprint's pipeline names its resources after the package, so rendering the blueprint itself can rename
them. Every copy has a name of its own there, and would take that for a deletion and an addition.
"""

from __future__ import annotations

from collections.abc import Iterator
from operator import attrgetter

from lanai_core.errors import LanaiError
from lanai_core.files import File, Files
from lanai_core.limits import MIB
from lanai_merge import identity
from lanai_merge.identity import Identity
from lanai_merge.memo import by_content, parse_tidily
from lanai_merge.trees import Sides


def follow(sides: Sides) -> Sides:
    """Gives the original and the local resource the identity that upstream's has now."""
    original, upstream, local = dict(sides.original), sides.upstream, dict(sides.local)
    for path in identity.yaml_paths(original):
        if identity.is_kptfile(path) or path not in local or upstream.get(path) in (None, original[path]):
            continue
        renamed = {
            old: new
            for old, new in _replaced(original[path].data, upstream[path].data)
            if _overrides(local[path].data, old, new)
            and not (_holds(upstream, old) or _holds(sides.original, new) or _holds(sides.local, new))
        }
        if renamed:
            original[path], local[path] = _marked(original[path], renamed), _marked(local[path], renamed)
    return Sides(original, upstream, local)


def _replaced(original: bytes, upstream: bytes) -> Iterator[tuple[Identity, Identity]]:
    """Pairs what left a file with what came: by kind and name, then by kind, where there is no choice."""
    before, after = _names(original), _names(upstream)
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


def _overrides(local: bytes, old: Identity, new: Identity) -> bool:
    """Local has its own value for whatever upstream changed, of the namespace and the name."""
    own = _names(local).get(old)
    return own is not None and all(
        was == now or was != mine for was, now, mine in zip(old[2:], new[2:], own, strict=True)
    )


def _holds(files: Files, wanted: Identity) -> bool:
    name = wanted.name.encode()
    datas = (files[path].data for path in identity.yaml_paths(files))
    return any(wanted in _names(data) for data in datas if name in data)


@by_content(8 * MIB)
def _names(data: bytes) -> dict[Identity, tuple[str, str]]:
    """The namespace and name that each resource has now."""
    try:
        resources = parse_tidily(data).documents
    except LanaiError:
        return {}
    return {
        identity.identify(one): (one.text_at("metadata", "namespace") or "default", name)
        for one in resources
        if (name := one.text_at("metadata", "name"))
    }


def _marked(file: File, renamed: dict[Identity, Identity]) -> File:
    parsed = parse_tidily(file.data)
    for resource in parsed.documents:
        if new := renamed.get(identity.identify(resource)):
            identity.mark(resource, new.namespace, new.name)
    return File(parsed.dump(), file.mode)
