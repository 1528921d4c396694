"""Remembers the files that a render with no functions has found valid and left alone.

Such a render only checks each file by itself, and most of a package is the same from one write to the next.
"""

from __future__ import annotations

import hashlib
from collections.abc import Container

from lanai_kpt import KPTFILE
from lanai_kpt.package import Package

_MOST = 50_000
_known: set[bytes] = set()


class Inert:
    def __init__(self, package: Package) -> None:
        # What a file may hold depends on its name too.
        self._keys = {
            path: hashlib.sha256(
                f"{name}\0".encode(errors="surrogateescape") + package.files[path].data
            ).digest()
            for directory in package.directories
            for path in package.resource_paths(directory)
            if (name := path.rpartition("/")[2]) != KPTFILE
        }
        self.paths = {path for path, key in self._keys.items() if key in _known}

    def learn(self, changed: Container[str]) -> None:
        """Call it after a render has succeeded."""
        if len(_known) > _MOST:
            _known.clear()
        _known.update(key for path, key in self._keys.items() if path not in changed)
