"""Finds a resource that both sides added, where only the render gives the two one name.

Local's has the site's namespace already, and upstream's still has the blueprint's, so their marks differ.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from lanai_core.files import Files
from lanai_kpt.package import Package
from lanai_kpt.resource import join
from lanai_merge import identity, renames
from lanai_merge.identity import Identity
from lanai_merge.trees import Anchors, Key, Sides, differing

# By local file: the identities in it, and those of their twins upstream.
Twins = dict[str, dict[Identity, Identity]]


class Addition(NamedTuple):
    key: Key
    is_local: bool


def candidates(sides: Sides) -> tuple[Addition, ...]:
    """What each side added, of the kinds that both added, less what the merge pairs by itself."""
    theirs = _added(sides.original, sides.upstream)
    ours = _added(sides.original, sides.local) if theirs else []
    paired = {key.identity for key in theirs} & {key.identity for key in ours}
    theirs, ours = ([key for key in keys if key.identity not in paired] for keys in (theirs, ours))
    kinds = {key.identity[:2] for key in theirs} & {key.identity[:2] for key in ours}
    added = [Addition(key, keys is ours) for keys in (theirs, ours) for key in keys]
    return tuple(addition for addition in added if addition.key.identity[:2] in kinds)


def joined(additions: tuple[Addition, ...], sides: Sides, rendered: Files) -> Twins:
    """The local resources that have a twin in the render."""
    owner = Package(rendered).owner
    paths = {key.path for key, _ in additions} & rendered.keys()
    names = {path: renames.names(rendered[path].data) for path in paths}
    groups: dict[object, tuple[list[Key], list[Key]]] = defaultdict(lambda: ([], []))
    for key, is_local in additions:
        if name := names.get(key.path, {}).get(key.identity):
            groups[owner(key.path), key.identity[:2], name][is_local].append(key)
    renamed: Twins = {}
    anchors = Anchors(sides)
    for theirs, ours in groups.values():
        if len(theirs) == len(ours) == 1:
            paths = {ours[0].path, theirs[0].path}
            if len(paths) == 1 or not any(path in anchors for path in paths):
                renamed.setdefault(ours[0].path, {})[ours[0].identity] = theirs[0].identity
    return renamed


def marked(sides: Sides, found: Twins, directory: str) -> Sides:
    """Gives each its twin's identity. `sides` hold the package at `directory`."""
    local = {
        path: renames.marked(file, found[full]) if (full := join(directory, path)) in found else file
        for path, file in sides.local.items()
    }
    return sides._replace(local=local)


def _added(original: Files, side: Files) -> list[Key]:
    changed = {
        path
        for path in differing(original, side)
        if not identity.is_kptfile(path)
        and not (
            path in original and path in side and identity.same_marks(original[path].data, side[path].data)
        )
    }
    before = {key.identity for key in _keys(original, changed)}
    return [key for key in _keys(side, changed) if key.identity not in before]


def _keys(files: Files, paths: set[str]) -> list[Key]:
    wanted = filter(paths.__contains__, identity.yaml_paths(files)) if paths else ()
    return [Key(path, one) for path in wanted for one in renames.names(files[path].data)]
