"""The package context: the ConfigMap from which a pipeline learns which copy of a blueprint it is in."""

from __future__ import annotations

from collections.abc import Mapping

from lanai_core.files import REGULAR, File, Files
from lanai_kpt.package import Package
from lanai_kpt.resource import LOCAL_CONFIG, Resource
from lanai_yaml import Node, YamlFile, to_node

PATH = "package-context.yaml"
NAME = "kptfile.kpt.dev"
# The keys that a clone into a deployment repository writes.
SITE_KEYS = ("name", "package-path")


def find(package: Package) -> Resource | None:
    """The root package's context, in whichever file."""
    for path in sorted(package.resource_paths(""), key=lambda path: path != PATH):
        if NAME.encode() in package.files[path].data:
            for node in package.yaml(path).documents:
                if (node.text_at("kind"), node.text_at("metadata", "name")) == ("ConfigMap", NAME):
                    return Resource(node.ensure_map(), path)
    return None


def with_context(files: Mapping[str, File], values: Mapping[str, str]) -> Files:
    """Sets keys of the context, which is made if there is none. Other keys stay."""
    if not values:
        return dict(files)
    package = Package(files)
    found = find(package)
    path = found.path if found else PATH
    exists = package.is_file(path)
    file = package.yaml(path) if exists else YamlFile(path)
    node: Node
    if found:
        node = found.node
    else:
        metadata = {"name": NAME, "annotations": {LOCAL_CONFIG: "true"}}
        node = to_node({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
        file.documents.append(node)
    for key, value in values.items():
        node.ensure_map("data").set(key, value)
    return {**files, path: File(file.dump(), files[path].mode if exists else REGULAR)}
