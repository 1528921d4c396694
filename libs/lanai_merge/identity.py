"""Merge identities: the marks by which a resource is still known after it has been renamed."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from typing import NamedTuple

from lanai_core.errors import LanaiError
from lanai_core.files import File, Files
from lanai_core.limits import MIB
from lanai_kpt import KPTFILE
from lanai_kpt.package import Package
from lanai_merge.memo import by_content, parsed
from lanai_yaml import Map, Node

COMMENT = "kpt-merge:"
ANNOTATION = "internal.kpt.dev/upstream-identifier"

_MARKED = re.compile(rb"^metadata: +# kpt-merge: ", re.MULTILINE)
_NAMING = re.compile(rb"\n(?:apiVersion|kind|metadata):.*")
_SEPARATOR = re.compile(rb"\n---")


class Identity(NamedTuple):
    group: str
    kind: str
    namespace: str
    name: str


def is_kptfile(path: str) -> bool:
    return path.rpartition("/")[2] == KPTFILE


def is_json(path: str) -> bool:
    return path.endswith(".json")


def yaml_paths(files: Mapping[str, File], json: bool = False) -> list[str]:
    """The files that are merged as resources: YAML that no `.krmignore` lists, and Kptfiles."""
    package = Package(files)
    paths = (path for directory in package.directories for path in package.resource_paths(directory))
    return [path for path in paths if json or not is_json(path)]


def identify(resource: Node) -> Identity:
    namespace, name = _commented(resource) or _annotated(resource) or _own(resource)
    return _identity(resource, namespace, name)


def mark_upstream(files: Mapping[str, File]) -> Files:
    """Gives each resource its identity, as a clone does. Files that are not valid YAML stay as they are."""
    return mark_upstreams(files)[0]


def mark_upstreams(*versions: Mapping[str, File]) -> list[Files]:
    """What the versions share is marked once, however large the package."""
    marked = functools.cache(_mark_upstream)
    return [
        {**files, **{path: File(marked(files[path].data), files[path].mode) for path in yaml_paths(files)}}
        for files in versions
    ]


def mark_local(files: Mapping[str, File]) -> Files:
    """Marks what was added since the clone, and restores the comment of a resource that has lost it."""
    unmarked = [path for path in yaml_paths(files) if not _all_marked(files[path].data)]
    return {**files, **{path: File(_mark(files[path].data, True), files[path].mode) for path in unmarked}}


def mark(resource: Node, namespace: str, name: str) -> None:
    metadata = resource.ensure_map("metadata")
    if COMMENT not in metadata.comment:
        metadata.head_comment = "\n".join(filter(None, [metadata.head_comment, metadata.comment]))
    if _commented(resource) != (namespace, name):
        metadata.comment = f"{COMMENT} {namespace}/{name}"
    metadata.ensure_map("annotations").set(ANNOTATION, "|".join(_identity(resource, namespace, name)))


def same_marks(left: bytes, right: bytes) -> bool:
    """Whether two files hold the same identities, without a parse. It may wrongly say no."""
    ours, theirs = (_NAMING.findall(b"\n" + data) for data in (left, right))
    complete = len(ours) == 3 * left.count(ANNOTATION.encode())
    return ours == theirs and complete and _all_marked(left) and _all_marked(right)


def _all_marked(data: bytes) -> bool:
    """Spares a parse. A wrong "no" only costs one."""
    return len(_SEPARATOR.findall(data)) + 1 == len(_MARKED.findall(data)) == data.count(ANNOTATION.encode())


@by_content(8 * MIB)
def _mark_upstream(data: bytes) -> bytes:
    return _mark(data, False)


def _mark(data: bytes, trust_annotation: bool) -> bytes:
    try:
        with parsed(data) as file:
            for resource in file.documents:
                if any(own := _own(resource)):
                    annotated = _annotated(resource) if trust_annotation else None
                    mark(resource, *(_commented(resource) or annotated or own))
            return file.dump()
    except LanaiError:
        # The render that follows reports it, with its file and line.
        return data


def _identity(resource: Node, namespace: str, name: str) -> Identity:
    group = resource.text_at("apiVersion").rpartition("/")[0]
    return Identity(group, resource.text_at("kind"), namespace or "default", name)


def _own(resource: Node) -> tuple[str, str]:
    return resource.text_at("metadata", "namespace"), resource.text_at("metadata", "name")


def _commented(resource: Node) -> tuple[str, str] | None:
    metadata = resource.lookup("metadata")
    comment = metadata.comment.strip() if isinstance(metadata, Map) else ""
    namespace, slash, name = comment.removeprefix(COMMENT).strip().partition("/")
    return (namespace, name) if slash and comment.startswith(COMMENT) else None


def _annotated(resource: Node) -> tuple[str, str] | None:
    parts = resource.text_at("metadata", "annotations", ANNOTATION).split("|", 3)
    if len(parts) < 4 or parts[1] != resource.text_at("kind"):
        return None
    # The annotation spells "no namespace" in two ways of its own.
    return "" if parts[2] in ("default", "~C") else parts[2], parts[3]
