"""Finds the files that a render with no functions would leave alone.

Such a render only checks each file by itself. So one file at a time is in memory, and a file that has passed
is not parsed again: most of a package is the same from one write to the next.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable

from lanai_core.errors import LanaiError
from lanai_kpt import KPTFILE
from lanai_kpt.package import Package
from lanai_kpt.resource import Resource
from lanai_merge.memo import parsed
from lanai_yaml import Map

_MOST = 50_000
_passed: set[bytes] = set()


def inert_paths(package: Package, is_edited: Callable[[Resource], bool]) -> set[str]:
    """It stops at a faulty file, which is the render's to report."""
    if len(_passed) > _MOST:
        _passed.clear()
    found = set()
    for directory in package.directories:
        for path in package.resource_paths(directory):
            if (name := path.rpartition("/")[2]) == KPTFILE:
                continue
            data = package.files[path].data
            # What a file may hold depends on its name too.
            key = hashlib.sha256(f"{name!a}".encode() + data).digest()
            try:
                if key in _passed or _is_inert(name, data, is_edited):
                    _passed.add(key)
                    found.add(path)
            except LanaiError:
                return found
    return found


def _is_inert(name: str, data: bytes, is_edited: Callable[[Resource], bool]) -> bool:
    with parsed(data) as file:
        resources = [Resource(node, name) for node in file.documents if isinstance(node, Map)]
        for resource in resources:
            resource.check()
        return len(resources) == len(file.documents) and not any(map(is_edited, resources))
