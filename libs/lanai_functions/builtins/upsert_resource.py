"""upsert-resource: replaces the resources that match those of the config, and adds the others."""

from __future__ import annotations

from collections import defaultdict

from lanai_functions import Call, FunctionFailed, Resource
from lanai_functions.builtins._reports import failed_at
from lanai_yaml import Map, assign

VERSIONS = ("v0.2.0", "v0.2.1", "v0.2.2", "v0.2.3")

_TARGET_PATH = "config.kubernetes.io/target-path"
_FUNCTION = ("config.kubernetes.io/function", "config.k8s.io/function")


def run(call: Call) -> None:
    existing: dict[tuple[str, ...], list[Resource]] = defaultdict(list)
    for resource in call.resources:
        if not any(map(resource.annotation, _FUNCTION)):
            existing[_identity(resource)].append(resource)
    for new in _given(call):
        namesakes = existing[_identity(new)]
        matches = [resource for resource in namesakes if new.path in ("", resource.path)]
        for resource in matches:
            assign(resource.node, new.node)
        if not matches:
            call.resources.append(new)
            namesakes.append(new)


def _identity(resource: Resource) -> tuple[str, ...]:
    return resource.group, *resource.ref[1:]


def _given(call: Call) -> list[Resource]:
    """The config, or a List's items, each at its target path."""
    if not call.config:
        raise FunctionFailed("failed to upsert resource: the function config is missing")
    root = call.config.node
    resources = []
    for node in root.seq_at("items") or () if call.config.kind == "List" else (root,):
        if not isinstance(node, Map) or not node.text_at("kind"):
            raise failed_at(call.config, node, "failed to upsert resource: missing Resource metadata")
        resource = Resource(node.copy())
        resource.path = resource.annotation(_TARGET_PATH)
        if annotations := resource.node.map_at("metadata", "annotations"):
            for key in (_TARGET_PATH, *_FUNCTION):
                if annotations.pop(key) and not len(annotations):
                    resource.node.ensure_map("metadata").pop("annotations")
        resources.append(resource)
    return resources
