"""Finds the builtin that stands in for an image."""

from __future__ import annotations

import importlib
import importlib.util
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from lanai_functions import images, versions
from lanai_functions.call import Call

_NAME = re.compile(r"[a-z]+(?:-[a-z]+)*")
_SHORT_TAG = re.compile(r"v\d+(?:\.\d+){0,2}")


class Builtin(NamedTuple):
    run: Callable[[Call], None]
    version: tuple[int, ...]
    # The image as asked for; a constraint is replaced by the tag that it chose.
    image: str
    runs_scripts: bool


@lru_cache(maxsize=1024)
def find(image: str, constraint: str = "") -> Builtin | None:
    """`image` and `constraint` are as `images.resolve` returns them."""
    repository, tag, digest = images.split(image)
    known = versions_of(repository)
    # A digest pins bytes, and nothing says which release they are.
    if digest or not known:
        return None
    if constraint:
        chosen = versions.highest(constraint, known)
    elif tag in ("", "latest", "unstable"):
        chosen = versions.highest("*", known)
    else:
        chosen = versions.highest(tag, known) if _SHORT_TAG.fullmatch(tag) else None
    if chosen is None:
        return None
    module = importlib.import_module(_module_name(repository))
    version = tuple(map(int, chosen.removeprefix("v").split(".")))
    image = f"{repository}:{chosen}" if constraint else image
    return Builtin(module.run, version, image, getattr(module, "RUNS_SCRIPTS", False))


def versions_of(repository: str) -> tuple[str, ...]:
    """The versions that a builtin has of an image without its tag; empty unless it is an official one."""
    prefix, _, name = repository.rpartition("/")
    if prefix not in images.OFFICIAL_PREFIXES or not _NAME.fullmatch(name):
        return ()
    module = _module_name(repository)
    return tuple(importlib.import_module(module).VERSIONS) if importlib.util.find_spec(module) else ()


def _module_name(repository: str) -> str:
    return "lanai_functions.builtins." + repository.rpartition("/")[2].replace("-", "_")
