"""Where a function's output goes, and where it may not."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence

from lanai_core import paths
from lanai_core.errors import LanaiError, Reason
from lanai_functions import Resource


def settle(output: Sequence[Resource], directory: str, config: Resource | None) -> None:
    """Gives new resources a file in the package at `directory`, and refuses a bad or doubled place."""
    taken = set()
    for resource in output:
        if resource.package is None:
            resource.package = directory
        if not resource.path:
            name = f"{resource.kind.lower()}_{resource.name}.yaml"
            resource.path = "/".join(filter(None, [_home(config), resource.namespace, name]))
        resource.check()
        if resource.path[0] in "./" or "/." in resource.path or "//" in resource.path:
            # As in kpt, an absolute path starts at the package.
            resource.path = posixpath.normpath(resource.path.lstrip("/"))
        _check_inside(resource, directory)
        place = (resource.package, resource.path, resource.index)
        if place in taken and resource.index is not None:
            message = f'resource at path "{resource.path}" and index "{resource.index}" already exists'
            raise LanaiError(Reason.RENDER_FAILED, message)
        taken.add(place)


def merge(resources: list[Resource], selected: list[Resource], output: list[Resource]) -> list[Resource]:
    """Puts the output in place of what was selected. New resources go last, also in their files."""
    if selected is not resources:
        removed = set(selected).difference(output)
        known = set(resources)
        output = [r for r in resources if r not in removed] + [r for r in output if r not in known]
    if unnumbered := [resource for resource in output if resource.index is None]:
        counts: dict[str, int] = {}
        for resource in output:
            if resource.index is not None:
                counts[resource.file] = max(counts.get(resource.file, 0), resource.index + 1)
        for resource in unnumbered:
            resource.index = counts.get(resource.file, 0)
            counts[resource.file] = resource.index + 1
    return output


def _home(config: Resource | None) -> str:
    """New files go beside the function's config, or above it if it is in a directory named `functions`."""
    home = posixpath.dirname(config.path) if config else ""
    return posixpath.dirname(home) if posixpath.basename(home) == "functions" else home


def _check_inside(resource: Resource, directory: str) -> None:
    package = resource.package or ""
    foreign = package != directory and (
        not package.startswith(directory and directory + "/") or paths.path_fault(package)
    )
    if foreign or resource.path.partition("/")[0] == "..":
        where = f"{resource.path} in package /{package}" if foreign else resource.path
        message = f"function must not modify resources outside of package: resource has path {where}"
        raise LanaiError(Reason.RENDER_FAILED, message)
