"""Reads the resources of a package and its subpackages from their files, and writes them back."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Container, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from lanai_core.files import EXECUTABLE, REGULAR, File
from lanai_kpt import KPTFILE
from lanai_kpt.resource import Resource, join, not_a_resource
from lanai_yaml import Map, YamlFile, parse

if TYPE_CHECKING:
    from lanai_core.files import Files

KRMIGNORE = ".krmignore"
_SUFFIXES = (".yaml", ".yml", ".json")


def is_resource_path(path: str) -> bool:
    return path.endswith(_SUFFIXES) or path.rpartition("/")[2] == KPTFILE


def _walk_order(path: str) -> list[str]:
    return path.split("/")


class Package:
    """The files of a root package. Directories and paths are relative to it, and its own directory is "".

    Each file is parsed once, when first asked for. Symlinks are never followed.
    """

    def __init__(self, files: Mapping[str, File]) -> None:
        self.files = files
        self._parsed: dict[str, YamlFile] = {}
        # Files whose resources were handed out, and so are deleted if none comes back.
        self._read: set[str] = set()
        paths = [path for path in files if is_resource_path(path) and self.is_file(path)]
        paths.sort(key=_walk_order)
        found = {path.rpartition("/")[0] for path in paths if path.rpartition("/")[2] == KPTFILE}
        # The root, then every subpackage, each before those inside it.
        self.directories = sorted(found | {""}, key=_walk_order)
        self._paths: dict[str, list[str]] = {directory: [] for directory in self.directories}
        self._children: dict[str, list[str]] = {directory: [] for directory in self.directories}
        for path in paths:
            self._paths[self.owner(path)].append(path)
        for directory in sorted(self.directories[1:]):
            self._children[self.owner(directory)].append(directory)

    def is_file(self, path: str) -> bool:
        return path in self.files and self.files[path].mode in (REGULAR, EXECUTABLE)

    def owner(self, path: str) -> str:
        """The innermost package above a path."""
        while (path := path.rpartition("/")[0]) not in self._paths:
            pass
        return path

    def subpackages(self, directory: str) -> list[str]:
        """The packages directly inside one."""
        return self._children[directory]

    def resource_paths(self, directory: str) -> list[str]:
        """One package's Kptfile, YAML and JSON files, less those in its `.krmignore`."""
        paths = self._paths[directory]
        ignore = join(directory, KRMIGNORE)
        if not self.is_file(ignore):
            return paths
        ignored = _ignorer(self.files[ignore].data)
        return [path for path in paths if not ignored(path[len(directory) :].lstrip("/"))]

    def yaml(self, path: str) -> YamlFile:
        if path not in self._parsed:
            self._parsed[path] = parse(self.files[path].data, path)
        return self._parsed[path]

    def read(self, directory: str, skipped: Container[str] = ()) -> list[Resource]:
        """One package's own resources, in kpt's order. `Resource.check` says whether each is KRM."""
        resources = []
        for path in self.resource_paths(directory):
            if path in skipped:
                continue
            own_path = path[len(directory) :].lstrip("/")
            for index, node in enumerate(self.yaml(path).documents):
                if not isinstance(node, Map):
                    raise not_a_resource(
                        "resource must have `apiVersion`, `kind` and a name", path, node.line
                    )
                resources.append(Resource(node, own_path, index, directory))
                self._read.add(path)
        return resources

    def read_all(self) -> list[Resource]:
        return [resource for directory in self.directories for resource in self.read(directory)]

    def write(self, resources: Iterable[Resource]) -> tuple[Files, list[str]]:
        """The files to put and the paths to delete, so that what was read becomes `resources`."""
        by_file: dict[str, list[Resource]] = {}
        for resource in resources:
            by_file.setdefault(resource.file, []).append(resource)
        put = {}
        for path, members in by_file.items():
            members.sort(key=lambda member: (member.index is None, member.index))
            old = self.files[path] if self.is_file(path) else None
            file = self._parsed.get(path) or YamlFile(path)
            file.documents[:] = [member.node for member in members]
            data = file.dump()
            if old is None or data != old.data:
                put[path] = File(data, old.mode if old else REGULAR)
        return put, sorted(self._read - by_file.keys())


def _ignorer(patterns: bytes) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    valid: list[Any] = []
    for line in patterns.decode("utf-8-sig", "replace").splitlines():
        # As in Git, a malformed pattern matches nothing.
        with contextlib.suppress(ValueError, re.error):
            valid += GitIgnoreSpec.from_lines([line]).patterns
    return GitIgnoreSpec(valid).match_file
