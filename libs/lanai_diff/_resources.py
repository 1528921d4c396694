"""Pairs the resources of the changed files, and compares each pair."""

from __future__ import annotations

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
from lanai_merge.schema import Schemas
from lanai_yaml import Map, Node, parse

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
    for path, (before, after) in changed.items():
        sides = _read(path, before), _read(path, after)
        if sides[0] is not None and sides[1] is not None:
            old += sides[0]
            new += sides[1]
            structured.add(path)
    pairs = [(before, after) for before, after in _pair(old, new) if not _same(before, after)]
    schemas = Schemas(_definitions(files, {after.kind for before, after in pairs if before and after}))
    entries = (_compare(before, after, schemas) for before, after in pairs)
    # A keyed list that was only reordered leaves nothing to say.
    result = [
        entry for entry in entries if entry.type != CHANGE_TYPE_MODIFIED or entry.fields or entry.old_file
    ]
    return sorted(result, key=lambda entry: entry.file), structured


def _read(path: str, file: File | None) -> list[Resource] | None:
    """None unless the file holds only resources."""
    if file is None:
        return []
    if not is_resource_path(path) or file.mode not in (REGULAR, EXECUTABLE):
        return None
    try:
        documents = parse(file.data).documents
        resources = [Resource(node, path) for node in documents if isinstance(node, Map)]
        for resource in resources:
            resource.check()
    except LanaiError:
        return None
    return resources if len(resources) == len(documents) else None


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


def _definitions(files: Mapping[str, File], kinds: set[str]) -> Iterator[Node]:
    """CRDs are large, so only files that may define one of the kinds are parsed."""
    for path, file in files.items():
        if b"CustomResourceDefinition" in file.data and any(kind.encode() in file.data for kind in kinds):
            yield from (resource.node for resource in _read(path, file) or ())


def _compare(before: Resource | None, after: Resource | None, schemas: Schemas) -> ResourceDiff:
    shown = after or before
    assert shown
    ref = ResourceRef(**shown.ref._asdict())
    result = ResourceDiff(resource=ref, type=change_type(before, after), file=shown.path)
    if before and after:
        if before.path != after.path:
            result.old_file = before.path
        result.fields.extend(compare_fields(before.node, after.node, schemas.of(after.node)))
    return result
