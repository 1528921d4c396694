"""Alters the servers under test from outside. Python runs this in each process that has it on its path.

FAULTS_PATCHES names the patches. One whose target has been renamed stops the process.
"""

import importlib.machinery
import itertools
import os
import sys

MIB = 1024 * 1024


def _dropping_some(deliver):
    count = itertools.count(1)
    return lambda feed, entry: deliver(feed, entry) if next(count) % 10 else None


# By module and attribute: a value, or a function from the old value to the new.
PATCHES = {
    # Bounds that a run of minutes reaches, so that logs are cut, caches evict and mirrors are repacked.
    "small": {
        "lanai_cache.store": {"LOG_ENTRIES": 300, "BLOB_BYTES": MIB},
        "lanai_cache.redis": {"_TIMEOUT": 2.0},
        "lanai_engine.feed": {"_BACKLOG": 20},
        "lanai_engine.watch": {"_BOOKMARK_SECONDS": 1.0},
        "lanai_git.fetching": {"REPACK_BYTES": MIB},
        "lanai_git.storage.mirror": {"_OBJECT_CACHE_BYTES": 2 * MIB},
    },
    "no-preconditions": {"lanai_git.write.preconditions": {"check": lambda _: lambda view, change: None}},
    "lossy-events": {"lanai_engine.feed": {"Feed._deliver": _dropping_some}},
}


class _Patcher:
    def __init__(self, patches):
        self._patches = patches

    def find_spec(self, name, path, target=None):
        if not (changes := [change for patch in self._patches for change in patch.get(name, {}).items()]):
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_patch(module):
            execute(module)
            for dotted, new in changes:
                owner, _, attribute = dotted.rpartition(".")
                holder = getattr(module, owner) if owner else module
                old = getattr(holder, attribute)
                setattr(holder, attribute, new(old) if callable(new) else new)

        spec.loader.exec_module = execute_and_patch
        return spec


sys.meta_path.insert(0, _Patcher([PATCHES[name] for name in os.environ.get("FAULTS_PATCHES", "").split()]))
