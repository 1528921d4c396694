"""A package as a ResourceList. Only resources can ride in one, so a push leaves other files alone."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping

from lanai_core.errors import LanaiError, Reason
from lanai_core.files import REGULAR, File, Files
from lanai_functions.exchange import ID, INDEX, PATH
from lanai_kpt.package import Package, is_resource_path
from lanai_yaml import Map, Node, YamlFile, assign, dump, parse

SOURCE = "standard input"
# What functions add while they work.
_TRANSIENT = ("internal.config.kubernetes.io/seqindent", *ID)


def encode(files: Mapping[str, File], pin: Map, pin_path: str) -> bytes:
    """`pin` says which version the files are of."""
    items = [_placed(pin, pin_path, 0)]
    for path, file in sorted(_carried(files).items()):
        items += [_placed(node, path, index) for index, node in enumerate(file.documents)]
    return dump({"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": items})


def items_of(data: bytes) -> list[Map]:
    """The resources of a ResourceList, a List, or plain YAML documents."""
    nodes: list[Node] = parse(data, SOURCE).documents
    if len(nodes) == 1 and nodes[0].text_at("kind") in ("ResourceList", "List"):
        nodes = list(nodes[0].seq_at("items") or ())
    for node in nodes:
        if not (isinstance(node, Map) and node.text_at("kind")):
            raise _fault("this item is not a resource", node)
    return [node for node in nodes if isinstance(node, Map)]


def changes(files: Mapping[str, File], items: list[Map]) -> tuple[Files, list[str]]:
    """The files to put and the paths to delete, so that the package's resources become `items`."""
    carried = _carried(files)
    by_path: dict[str, list[tuple[float, Map]]] = {}
    for item in items:
        path = _annotation(item, PATH) or _default_path(item)
        if not is_resource_path(path) or (path in files and path not in carried):
            raise _fault(f"this item is marked for {path!r}, which is not a file of resources", item)
        index = _annotation(item, INDEX)
        by_path.setdefault(path, []).append((float(index) if index.isdecimal() else float("inf"), item))

    put = {}
    for path, placed in by_path.items():
        file = carried.get(path) or YamlFile(path)
        originals: dict[float, Node] = dict(enumerate(file.documents))
        placed.sort(key=lambda entry: entry[0])
        # Copies first: an alias may point into an item that is about to change.
        copies = [(index, item.copy()) for index, item in placed]
        file.documents[:] = [_restored(item, originals.pop(index, None)) for index, item in copies]
        new = File(file.dump(), files[path].mode if path in files else REGULAR)
        if new != files.get(path):
            put[path] = new
    return put, sorted(carried.keys() - by_path.keys())


def _carried(files: Mapping[str, File]) -> dict[str, YamlFile]:
    package = Package(files)
    found = {}
    for directory in package.directories:
        for path in package.resource_paths(directory):
            with contextlib.suppress(LanaiError):
                file = package.yaml(path)
                if file.documents and all(map(_takes_annotations, file.documents)):
                    found[path] = file
    return found


def _takes_annotations(node: Node) -> bool:
    places = (node.lookup("metadata"), node.lookup("metadata", "annotations"))
    return bool(node.text_at("kind")) and all(
        one is None or one.is_null or isinstance(one, Map) for one in places
    )


def _placed(node: Node, path: str, index: int) -> Node:
    item = node.copy()
    annotations = item.ensure_map("metadata", "annotations")
    for key in reversed(range(2)):
        annotations.set(INDEX[key], str(index))
        annotations.set(PATH[key], path)
    return item


def _restored(item: Map, original: Node | None) -> Node:
    """The item without what `_placed` added, written into the original's own text."""
    before = original.map_at("metadata", "annotations") if original else None
    if annotations := item.map_at("metadata", "annotations"):
        for key in (*PATH, *INDEX, *_TRANSIENT):
            if before and key in before:
                annotations.set(key, before[key])
            else:
                annotations.pop(key)
    for *above, key in (("metadata", "annotations"), ("metadata",)):
        parent, old = item.map_at(*above), original.lookup(*above, key) if original else None
        if parent and (node := parent.get(key)) and node.equals({}):
            if old and old.plain() in (None, {}):
                parent.set(key, old)
            else:
                parent.pop(key)
    return assign(original, item) if original else item


def _annotation(item: Map, keys: tuple[str, ...]) -> str:
    values = {item.text_at("metadata", "annotations", key) for key in keys} - {""}
    if len(values) > 1:
        raise _fault(f"the annotations {' and '.join(keys)} disagree", item)
    return values.pop() if values else ""


def _default_path(item: Map) -> str:
    namespace, name = item.text_at("metadata", "namespace"), item.text_at("metadata", "name")
    return f"{namespace}{'/' if namespace else ''}{item.text_at('kind').lower()}_{name}.yaml"


def _fault(message: str, node: Node) -> LanaiError:
    return LanaiError(Reason.INVALID_RESOURCE, message, file=SOURCE, line=node.line)
