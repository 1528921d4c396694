"""Pairs the resources of the changed files, and compares each pair."""

from __future__ import annotations

import functools
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping

from lanai.engine.v1.render_pb2 import ResourceRef
from lanai.engine.v1.review_pb2 import CHANGE_TYPE_MODIFIED, ResourceDiff
from lanai_core.errors import LanaiError
from lanai_core.files import EXECUTABLE, REGULAR, File
from lanai_diff._fields import compare_fields
from lanai_diff._unified import change_type
from lanai_kpt.package import is_resource_path
from lanai_kpt.resource import Resource
from lanai_merge.identity import identify, is_kptfile
from lanai_merge.memo import tidy
from lanai_merge.schema import Schema, Schemas
from lanai_yaml import Map, Node, YamlFile, parse

Pair = tuple[Resource | None, Resource | None]


def _name(resource: Resource) -> Hashable:
    return resource.group, resource.kind, resource.namespace, resource.name


# Ways to know a resource again, surest first.
_IDENTITIES: tuple[Callable[[Resource], Hashable], ...] = (
    lambda resource: (resource.path, is_kptfile(resource.path) or _name(resource)),
    lambda resource: (resource.path, identify(resource.node)),
    _name,
    lambda resource: identify(resource.node),
)


def compare_resources(
    changed: Mapping[str, tuple[File | None, File | None]], files: Mapping[str, File]
) -> tuple[list[ResourceDiff], set[str]]:
    """The differences, and the paths that they cover. `files` is the new package, for its CRDs."""
    old: list[Resource] = []
    new: list[Resource] = []
    structured = set()
    schema_of = _schemas(files)
    entries: list[ResourceDiff] = []

    def compare(pairs: list[Pair]) -> None:
        entries.extend(_compare(*pair, schema_of) for pair in pairs if not _same(*pair))

    for path, versions in changed.items():
        tidy()
        before, after = (_read(path, version) for version in versions)
        if before is None or after is None:
            continue
        structured.add(path)
        ours, theirs = (
            [Resource(node.ensure_map(), path) for node in it.documents] for it in (before, after)
        )
        # A file that kept its resources is done with at once, so that memory follows the largest file.
        if len(ours) == len(theirs) and all(map(all, pairs := _pair(ours, theirs))):
            compare(pairs)
            before.close()
            after.close()
        else:
            old += ours
            new += theirs
    compare(_pair(old, new))
    # A keyed list that was only reordered leaves nothing to say.
    result = [
        entry for entry in entries if entry.type != CHANGE_TYPE_MODIFIED or entry.fields or entry.old_file
    ]
    return sorted(result, key=lambda entry: entry.file), structured


def _read(path: str, file: File | None) -> YamlFile | None:
    """None unless the file holds only resources."""
    if file is None:
        return YamlFile()
    if not is_resource_path(path) or file.mode not in (REGULAR, EXECUTABLE):
        return None
    try:
        parsed = parse(file.data)
        for node in parsed.documents:
            if not isinstance(node, Map):
                return None
            Resource(node, path).check()
    except LanaiError:
        return None
    return parsed


def _pair(old: list[Resource], new: list[Resource]) -> list[Pair]:
    partners: dict[Resource, Resource] = {}
    free = dict.fromkeys(old)
    for identity in _IDENTITIES:
        waiting: dict[Hashable, deque[Resource]] = defaultdict(deque)
        for resource in free:
            waiting[identity(resource)].append(resource)
        for resource in new:
            if free and resource not in partners and (candidates := waiting.get(identity(resource))):
                del free[candidates[0]]
                partners[resource] = candidates.popleft()
    return [*((partners.get(resource), resource) for resource in new), *((gone, None) for gone in free)]


def _same(before: Resource | None, after: Resource | None) -> bool:
    return bool(before and after and before.path == after.path and before.node.equals(after.node))


def _schemas(files: Mapping[str, File]) -> Callable[[Resource], Schema]:
    """CRDs are large, so only files that may define a kind that is asked about are parsed."""

    @functools.cache
    def with_crds() -> list[str]:
        return [path for path, file in files.items() if b"CustomResourceDefinition" in file.data]

    @functools.cache
    def documents(path: str) -> list[Node]:
        return (_read(path, files[path]) or YamlFile()).documents

    def definitions(kind: str) -> Iterator[Node]:
        for path in with_crds():
            if kind.encode() in files[path].data:
                yield from documents(path)

    of_kind = functools.cache(lambda kind: Schemas(definitions(kind)))
    return lambda resource: of_kind(resource.kind).of(resource.node)


def _compare(
    before: Resource | None, after: Resource | None, schema_of: Callable[[Resource], Schema]
) -> ResourceDiff:
    shown = after or before
    assert shown
    ref = ResourceRef(**shown.ref._asdict())
    result = ResourceDiff(resource=ref, type=change_type(before, after), file=shown.path)
    if before and after:
        if before.path != after.path:
            result.old_file = before.path
        result.fields.extend(compare_fields(before.node, after.node, schema_of(after)))
    return result
