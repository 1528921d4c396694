"""Upgrade, by each of kpt's strategies, and rebase: the merged files, before they are rendered."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from typing import Any, NamedTuple

from lanai_core.files import File, Files
from lanai_kpt import KPTFILE
from lanai_kpt.kptfile import Kptfile, texts
from lanai_kpt.package import Package
from lanai_kpt.resource import join
from lanai_merge import context, identity, kptfile, renames, twins
from lanai_merge.resources import merge_files, merge_mode
from lanai_merge.trees import Sides, Tree, comments, edited_paths, outside, under
from lanai_yaml import assign, copy_comments

# They say which copy of a blueprint this is, so every strategy merges them.
_OWN_FILES = (KPTFILE, context.PATH)


class Strategy(enum.Enum):
    RESOURCE_MERGE = "resource-merge"
    FAST_FORWARD = "fast-forward"
    FORCE_DELETE_REPLACE = "force-delete-replace"
    COPY_MERGE = "copy-merge"


class Merged(NamedTuple):
    files: Files
    # What to hold the result against. A local file that may be discarded, or that upstream has no say
    # in, is the same on all three sides.
    sides: Sides
    # Subpackages that one side deleted and the other changed. They are as local has them.
    disputed: tuple[str, ...] = ()
    # Upstream's files were copied over local's, so nothing is followed to another file.
    copied: bool = False
    exact: bool = False
    # Resources of which the render may show that both sides added them.
    additions: tuple[twins.Addition, ...] = ()


class Upgrade(NamedTuple):
    strategy: Strategy
    # The Kptfile's new `upstream` and `upstreamLock`.
    origin: Mapping[str, Any]
    deployment: bool = False
    # Upgrades only the subpackage here.
    directory: str = ""


def upgrade(sides: Sides, how: Upgrade, joined: twins.Twins | None = None) -> Merged:
    """`sides.local` is the whole package, even when a subpackage is upgraded."""
    followed = renames.follow(_as_cloned(sides, how))
    merged = merge(
        twins.marked(followed, joined, how.directory) if joined else followed, how.strategy, how.origin
    )
    if how.directory:
        rest = outside(sides.local, [how.directory])
        files, *watched = (rest | mounted(side, how.directory) for side in (merged.files, *merged.sides))
        disputed = tuple(join(how.directory, directory) for directory in merged.disputed)
        merged = merged._replace(files=files, sides=Sides(*watched), disputed=disputed)
    if how.strategy is Strategy.RESOURCE_MERGE:
        return merged._replace(additions=twins.candidates(merged.sides))
    return merged


def rebase(sides: Sides) -> Merged:
    """Upstream is the package on the branch. One that has left the branch has nothing to bring."""
    if not sides.upstream:
        return Merged(sides.local, Sides(sides.local, sides.local, sides.local))
    sides = sides._replace(local=_with_origin(sides.local, {}))
    return Merged(merge_files(sides, exact=True), sides, exact=True)


def merge(sides: Sides, strategy: Strategy, origin: Mapping[str, Any]) -> Merged:
    """A fast-forward is a replacement: see `unedited` and `local_edits` for its condition."""
    sides = sides._replace(local=_with_origin(sides.local, origin))
    if strategy is Strategy.COPY_MERGE:
        return Merged(_copied(sides) | _own_files(sides), sides, copied=True)
    sides = _without_independent(sides)
    if strategy is Strategy.RESOURCE_MERGE:
        return _resource_merge(sides)
    replaced = {path: file for path, file in sides.upstream.items() if path not in _OWN_FILES}
    discarded = {path: file for path, file in sides.local.items() if path not in _OWN_FILES}
    return Merged(replaced | _own_files(sides), Sides(*(discarded | _only_own(side) for side in sides)))


def unedited(sides: Sides, how: Upgrade) -> Files:
    """The whole package as it would be, before a render, had the part to upgrade never been edited."""
    original, _, local = _without_independent(_as_cloned(sides, how))
    own = _only_own(local)
    if KPTFILE in original and _inherited(original) != _inherited(local):
        own[KPTFILE] = original[KPTFILE]
    return (
        outside(sides.local, [how.directory]) | mounted(original | own, how.directory)
        if how.directory
        else original | own
    )


def local_edits(expected: Files, local: Files, directory: str = "") -> list[str]:
    """The files of a package, or of its subpackage, that are not as `unedited` has them."""
    expected, local = (identity.mark_local(unmounted(files, directory)) for files in (expected, local))
    edited = [path for path in edited_paths(expected, local) if path != KPTFILE]
    return [
        join(directory, path) for path in [KPTFILE] * (_inherited(expected) != _inherited(local)) + edited
    ]


def mounted(files: Mapping[str, File], directory: str) -> Files:
    return {join(directory, path): file for path, file in files.items()}


def unmounted(files: Files, directory: str) -> Files:
    if not directory:
        return files
    inside = under(files, [directory]).get(directory, {})
    return {path[len(directory) + 1 :]: file for path, file in inside.items()}


def _as_cloned(sides: Sides, how: Upgrade) -> Sides:
    """Does to both upstreams what the clone did to local, so that none of it counts as an edit."""
    local = unmounted(sides.local, how.directory)
    found = context.find(Package(local)) if how.deployment else None
    data = texts(found.node.get("data")) if found else {}
    site = {key: data[key] for key in context.SITE_KEYS if key in data}
    original, upstream = identity.mark_upstreams(*(context.with_context(side, site) for side in sides[:2]))
    return Sides(original, upstream, identity.mark_local(local))


def _with_origin(local: Files, origin: Mapping[str, Any]) -> Files:
    """Also drops the render status, which the next render writes anew."""
    if KPTFILE not in local:
        return local
    own = Kptfile.parse(local[KPTFILE].data)
    own.drop_render_status()
    for key, value in origin.items():
        section = own.section(key)
        chosen = section.text_at("updateStrategy")
        assign(section, {**value, "updateStrategy": chosen} if chosen else value)
    return local | {KPTFILE: File(own.dump(), local[KPTFILE].mode)}


def _without_independent(sides: Sides) -> Sides:
    """A subpackage with an upstream of its own is upgraded on its own."""
    tree = Tree(sides.local)
    independent = {
        path.rpartition("/")[0]
        for path in sides.local
        if path.endswith(f"/{KPTFILE}") and any(node.map_at("upstream") for node in tree.documents(path))
    }
    if not independent:
        return sides
    kept = {path: file for files in under(sides.local, independent).values() for path, file in files.items()}
    return Sides(*(outside(side, independent) | kept for side in sides))


def _resource_merge(sides: Sides) -> Merged:
    """A subpackage that either side deleted stays or goes as a whole."""
    directories = [{path[:end] for path in side for end in _slashes(path)} for side in sides[1:]]
    subpackages = {path.rpartition("/")[0] for path in sides.original if path.endswith(f"/{KPTFILE}")}
    deleted = {name for name in subpackages if not all(name in side for side in directories)}
    original, upstream, local = (under(side, deleted) for side in sides)
    disputed = tuple(
        name
        for name, old in original.items()
        if (left := local.get(name) or upstream.get(name)) and edited_paths(old, left)
    )
    files = merge_files(Sides(*(outside(side, deleted) for side in sides)))
    files |= {path: file for name in disputed for path, file in local.get(name, {}).items()}
    return Merged(files, sides, disputed)


def _slashes(path: str) -> list[int]:
    return [position for position, character in enumerate(path) if character == "/"] if "/" in path else []


def _only_own(files: Files) -> Files:
    return {path: files[path] for path in _OWN_FILES if path in files}


def _own_files(sides: Sides) -> Files:
    return merge_files(Sides(*map(_only_own, sides)))


def _inherited(files: Files) -> list[dict[str, Any]]:
    return [kptfile.inherited(node) for node in Tree(_only_own(files)).documents(KPTFILE)]


def _copied(sides: Sides) -> Files:
    """Upstream's files over local's. Local comments and executable bits are carried across."""
    original, upstream, local = sides
    files = {path: file for path, file in local.items() if path not in original} | upstream
    theirs, ours = Tree(upstream, editable=True), Tree(local)
    for path in upstream.keys() & local.keys():
        old, data = original.get(path), upstream[path].data
        commented = not comments(local[path].data) <= comments(old.data if old else b"")
        if commented and (file := theirs.yaml(path)):
            sources = ours.resources([path])
            for key, node in theirs.resources([path]).items():
                if key in sources:
                    copy_comments(sources[key], node)
            data = file.dump()
            theirs.forget(path)
            ours.forget(path)
        files[path] = merge_mode(old, upstream[path], local[path], File(data, upstream[path].mode))
    return {path: file for path, file in files.items() if path not in _OWN_FILES}
