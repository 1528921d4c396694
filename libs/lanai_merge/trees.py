"""Reads the versions of a package as resources, and finds the same resource in each."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from lanai_core.errors import LanaiError, Reason
from lanai_core.files import SUBMODULE, SYMLINK, File, Files
from lanai_kpt import KPTFILE
from lanai_kpt.kptfile import Kptfile
from lanai_kpt.resource import KUSTOMIZATION_FILES, LOCAL_CONFIG
from lanai_merge.identity import COMMENT, Identity, identify, is_json, is_kptfile, same_marks, yaml_paths
from lanai_merge.memo import by_content, tidy
from lanai_yaml import Map, Node, YamlFile, dump, parse

# Parsed YAML takes some fifty times the memory of its text.
_SHARED_BYTES = 512 * 1024
_COMMENT = re.compile(rb"#(?<!\S#)(.*)")
_LISTINGS = (KPTFILE, *KUSTOMIZATION_FILES)
_KPTFILE = Identity("kpt.dev", KPTFILE, "", "")


class Sides(NamedTuple):
    original: Files
    upstream: Files
    local: Files


class Key(NamedTuple):
    path: str
    identity: Identity
    # Tells apart the resources of one file that share an identity, as one copied with its marks does.
    copy: str = ""


class Tree:
    """One version. Unless it is `editable`, its nodes are shared and must be left as they are.

    A merge takes JSON for plain files, as kpt does. With `json` it is read as resources, as a render does.
    """

    def __init__(self, files: Mapping[str, File], editable: bool = False, json: bool = False) -> None:
        self.files = files
        self._json = json
        self._editable = editable
        # Past this, a large package would only push its own files out of the cache.
        self._shareable = _SHARED_BYTES // 4
        self._parsed: dict[str, YamlFile | None] = {}
        self._shared: set[YamlFile | None] = set()

    @cached_property
    def paths(self) -> Collection[str]:
        return dict.fromkeys(yaml_paths(self.files, self._json))

    def yaml(self, path: str) -> YamlFile | None:
        """None for a file that is missing or does not hold resources."""
        if path not in self._parsed:
            self._parsed[path] = self._parse(self.files[path].data) if path in self.paths else None
        return self._parsed[path]

    def _parse(self, data: bytes) -> YamlFile | None:
        if self._editable:
            return _parse(data)
        self._shareable -= len(data)
        if self._shareable < 0:
            return _parse_to_read(data)
        self._shared.add(file := _parse_shared(data))
        return file

    def forget(self, path: str) -> None:
        """Nodes of the file that were edited must not be used again."""
        file = self._parsed.pop(path, None)
        if file and file not in self._shared:
            file.close()

    def documents(self, path: str) -> list[Node]:
        return file.documents if (file := self.yaml(path)) else []

    def resources(self, paths: Iterable[str]) -> dict[Key, Node]:
        return {key: node for path in paths for key, node in keyed(path, self.documents(path))}

    def schema_sources(self) -> Iterator[Node]:
        for path in self.paths:
            data = self.files[path].data
            if b"x-kubernetes-list-type" in data or b"x-kubernetes-patch-strategy" in data:
                yield from self.documents(path)


def _parse(data: bytes) -> YamlFile | None:
    try:
        file = parse(data)
    except LanaiError as error:
        if error.reason is Reason.INVALID_YAML:
            return None
        raise
    return file if all(isinstance(node, Map) for node in file.documents) else None


def _parse_to_read(data: bytes) -> YamlFile | None:
    file = _parse(data)
    if file and file.documents and file.documents[0].text_at("kind") == KPTFILE:
        Kptfile(file).drop_render_status()
    return file


_parse_shared = by_content(_SHARED_BYTES)(_parse_to_read)


def keyed(path: str, documents: Sequence[Node]) -> Iterator[tuple[Key, Node]]:
    identities = [_identity(path, node) for node in documents]
    counts, seen = Counter(identities), Counter[Key]()
    for identity, node in zip(identities, documents, strict=True):
        name = node.text_at("metadata", "name") if counts[identity] > 1 else identity.name
        key = Key(path, identity, "" if name == identity.name else name)
        seen[key] += 1
        yield key if seen[key] == 1 else key._replace(copy=f"{key.copy}/{seen[key]}"), node


def _identity(path: str, node: Node) -> Identity:
    if is_json(path):
        # It carries no marks, and is known by its file.
        return Identity("", "", "", path)
    return _KPTFILE if is_kptfile(path) else identify(node)


def holds_resources(path: str, trees: Sequence[Tree]) -> bool:
    """Whether a file is merged by resource: every version of it can be, and some version has any."""
    found = [tree.yaml(path) for tree in trees if path in tree.files]
    return all(found) and any(file and file.documents for file in found)


class Batch(NamedTuple):
    """Files whose resources pair among themselves, and each version's resources in them."""

    paths: list[str]
    nodes: list[dict[Key, Node]]


def batches(trees: Sequence[Tree], paths: Iterable[str], others: Iterable[str]) -> Iterator[Batch]:
    """Reads those of the paths that hold resources. `trees` start with original, upstream and local.

    A file with the same resources in every version comes alone and is then forgotten, so that memory
    follows the largest file. The rest come last, with those `others` that a resource may have moved to,
    or that it may have been added to as well.
    """
    rest = Batch([], [{} for _ in trees])

    def read(path: str) -> Iterator[Batch]:
        tidy()
        if holds_resources(path, trees):
            nodes = [tree.resources([path]) for tree in trees]
            if any(found.keys() != nodes[0].keys() for found in nodes):
                rest.paths.append(path)
                for gathered, found in zip(rest.nodes, nodes, strict=True):
                    gathered.update(found)
                return
            if path in wanted:
                yield Batch([path], nodes)
        for tree in trees:
            tree.forget(path)

    wanted = dict.fromkeys(paths)
    for path in wanted:
        yield from read(path)
    if rest.paths:
        for path in dict.fromkeys(path for path in others if path not in wanted):
            if not _same_resources(path, trees):
                yield from read(path)
    yield rest


def _same_resources(path: str, trees: Sequence[Tree]) -> bool:
    first, *others = (tree.files.get(path) for tree in trees)
    return all(file == first or (first and file and same_marks(first.data, file.data)) for file in others)


def differing(old: Mapping[str, File], new: Mapping[str, File]) -> list[str]:
    return [path for path in {**old, **new} if old.get(path) != new.get(path)]


def match(old: Collection[Key], new: Collection[Key], owner: Callable[[str], str]) -> dict[Key, Key]:
    """Where each old resource is now: in its file, or else moved within its package beyond doubt."""

    def strays(keys: Collection[Key], others: Collection[Key]) -> dict[tuple[str, Identity], list[Key]]:
        found: dict[tuple[str, Identity], list[Key]] = {}
        for key in keys:
            if key not in others and key.identity.kind and key.identity.name:
                found.setdefault((owner(key.path), key.identity), []).append(key)
        return found

    partners = {key: key for key in old if key in new}
    arrived = strays(new, old)
    for group, left in strays(old, new).items():
        if len(left) == len(arrived.get(group, ())) == 1:
            partners[left[0]] = arrived[group][0]
    return partners


class Row(NamedTuple):
    """One resource, and its key on each side that has it."""

    original: Key | None
    upstream: Key | None
    local: Key | None


class Anchors:
    """The files whose resources must stay in them: they configure a function, or may be named by path."""

    def __init__(self, sides: Sides) -> None:
        self._sides = sides[1:]

    @cached_property
    def _listings(self) -> list[bytes]:
        return [file.data for side in self._sides for path, file in side.items() if path.endswith(_LISTINGS)]

    def __contains__(self, path: str) -> bool:
        name = path.rpartition("/")[2].encode()
        return (
            path.endswith(_LISTINGS)
            or any(path in side and LOCAL_CONFIG.encode() in side[path].data for side in self._sides)
            or any(name in data for data in self._listings)
        )


def pair(nodes: Sequence[Collection[Key]], sides: Sides, owner: Callable[[str], str]) -> list[Row]:
    """`nodes` start with the original's, upstream's and local's resources."""
    original, upstream, local, *_ = nodes
    in_upstream, in_local = match(original, upstream, owner), match(original, local, owner)
    rows = [Row(key, in_upstream.get(key), in_local.get(key)) for key in original]
    taken_upstream, taken_local = set(in_upstream.values()), set(in_local.values())
    added = {key: key for key in upstream if key not in taken_upstream}
    own = {key: key for key in local if key not in taken_local}
    anchors = Anchors(sides)
    twins = {
        ours: theirs
        for ours, theirs in match(own, added, owner).items()
        if ours == theirs or not (ours.path in anchors or theirs.path in anchors)
    }
    rows += [Row(None, added.pop(twins[key]) if key in twins else None, key) for key in own]
    return rows + [Row(None, key, None) for key in added]


def content(file: File | None) -> tuple[bytes, int] | None:
    """A file less its executable bit, which is merged apart."""
    return file and (file.data, file.mode if file.mode in (SYMLINK, SUBMODULE) else 0)


def rewritten(old: Mapping[str, File], new: Mapping[str, File]) -> set[str]:
    """The paths that differ in more than an executable bit."""
    return {path for path in differing(old, new) if content(old.get(path)) != content(new.get(path))}


def comments(data: bytes) -> set[bytes]:
    return {
        text for found in _COMMENT.findall(data) if not (text := found.strip()).startswith(COMMENT.encode())
    }


def leftover(emptied: YamlFile, original: File | None) -> File | None:
    """A file that has lost its resources stays only for comments that were written locally."""
    data = emptied.dump()
    return File(data) if comments(data) - comments(original.data if original else b"") else None


def is_edited(original: Node, local: Node) -> bool:
    """Whether local has another value, or a comment of its own."""
    return not original.equals(local) or not comments(dump(local)) <= comments(dump(original))


def edited_paths(original: Mapping[str, File], local: Mapping[str, File]) -> list[str]:
    """The files that differ in more than layout."""
    trees = Tree(original), Tree(local)

    def is_same(path: str) -> bool:
        if path not in original or path not in local or not holds_resources(path, trees):
            return False
        old, new = (tree.documents(path) for tree in trees)
        same_values = len(old) == len(new) and all(a.equals(b) for a, b in zip(old, new, strict=True))
        for tree in trees:
            tree.forget(path)
        return same_values and comments(local[path].data) <= comments(original[path].data)

    return sorted(path for path in rewritten(original, local) if not is_same(path))


def under(files: Mapping[str, File], directories: Collection[str]) -> dict[str, Files]:
    """The files below each of some directories; of nested ones, the outermost gets them."""
    groups: dict[str, Files] = {}
    for path, file in files.items() if directories else ():
        end = path.find("/")
        while end > 0 and path[:end] not in directories:
            end = path.find("/", end + 1)
        if end > 0:
            groups.setdefault(path[:end], {})[path] = file
    return groups


def outside(files: Mapping[str, File], directories: Collection[str]) -> Files:
    inside = {path for group in under(files, directories).values() for path in group}
    return {path: file for path, file in files.items() if path not in inside}
