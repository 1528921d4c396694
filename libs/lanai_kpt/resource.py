"""A KRM resource and its place in a package."""

from __future__ import annotations

from typing import NamedTuple

from lanai_core.errors import LanaiError, Reason
from lanai_yaml import Map

LOCAL_CONFIG = "config.kubernetes.io/local-config"
KUSTOMIZATION_FILES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


class Ref(NamedTuple):
    api_version: str = ""
    kind: str = ""
    name: str = ""
    namespace: str = ""


def join(directory: str, path: str) -> str:
    return f"{directory}/{path}" if directory and path else directory or path


class Resource:
    """One YAML document. Its place is kept beside it, where kpt would add annotations to it.

    Edit `node` in place. Change `path` to move it. A new resource needs no place: the renderer gives it one.
    """

    __slots__ = ("index", "node", "package", "path")

    def __init__(self, node: Map, path: str = "", index: int | None = None, package: str | None = None):
        self.node = node
        # The file, relative to the resource's own package.
        self.path = path
        # Its position in that file; None goes last.
        self.index = index
        # That package's directory, relative to the root package, which is "".
        self.package = package

    @property
    def file(self) -> str:
        """The file, relative to the root package."""
        return join(self.package or "", self.path)

    @property
    def api_version(self) -> str:
        return self.node.text_at("apiVersion")

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def version(self) -> str:
        return self.api_version.rpartition("/")[2]

    @property
    def kind(self) -> str:
        return self.node.text_at("kind")

    @property
    def name(self) -> str:
        return self.node.text_at("metadata", "name")

    @property
    def namespace(self) -> str:
        return self.node.text_at("metadata", "namespace")

    @property
    def ref(self) -> Ref:
        return Ref(self.api_version, self.kind, self.name, self.namespace)

    def annotation(self, key: str) -> str:
        return self.node.text_at("metadata", "annotations", key)

    def copy(self) -> Resource:
        return Resource(self.node.copy(), self.path, self.index, self.package)

    def check(self) -> None:
        """Raises INVALID_RESOURCE unless it is a KRM resource or belongs to kustomize."""
        api_version, kind = self.api_version, self.kind
        if api_version and kind and self.name:
            return
        if (
            self.path.rpartition("/")[2] in KUSTOMIZATION_FILES
            or api_version.startswith("kustomize.config.k8s.io")
            or (not api_version and kind == "Kustomization")
        ):
            return
        missing = "apiVersion" if not api_version else "kind" if not kind else "metadata.name"
        raise not_a_resource(f"resource must have `{missing}`", self.file, self.node.line)

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name} in {self.file}>"


def not_a_resource(message: str, file: str, line: int) -> LanaiError:
    hint = "If the file is not meant to hold Kubernetes resources, list it in .krmignore."
    return LanaiError(Reason.INVALID_RESOURCE, message, file=file, line=line, hint=hint)
