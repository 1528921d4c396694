"""Writes the values that make a copy of a blueprint particular."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping

from lanai.engine.v1.revision_pb2 import Values
from lanai_core.errors import LanaiError, Reason
from lanai_core.files import File, Files
from lanai_functions import images
from lanai_kpt import KPTFILE
from lanai_kpt.kptfile import Kptfile
from lanai_kpt.package import Package
from lanai_kpt.resource import join
from lanai_merge import context
from lanai_yaml import Map

_CONTEXT_KEY = re.compile(r"[-._a-zA-Z0-9]{1,253}")
_PATTERN = re.compile(rb"kpt-set:(.*)")
_SETTER = re.compile(rb"\$\{([^${}]+)\}")


def apply(files: Files, values: Values) -> Files:
    for key in values.context:
        if not _CONTEXT_KEY.fullmatch(key):
            message = f"the context key {key!r} may hold only letters, digits, `-`, `_` and `.`"
            raise LanaiError(Reason.INVALID_REQUEST, message, field="values.context")
    files = context.with_context(files, dict(sorted(values.context.items())))
    return _with_setters(files, dict(sorted(values.setters.items()))) if values.setters else files


def check_kept(rendered: Files, values: Values) -> None:
    """Refuses a setter that an earlier step of the pipeline has set to something else."""
    for path, config in _setter_configs(Package(rendered)):
        for name, value in values.setters.items():
            if name in config and config.text_at(name) != value:
                message = f"the pipeline itself sets the setter {name!r}, to {config.text_at(name)!r}"
                hint = "Give the value that it is taken from instead, such as a context key."
                raise LanaiError(
                    Reason.INVALID_REQUEST, message, field="values.setters", file=path, hint=hint
                )


def _with_setters(files: Files, setters: Mapping[str, str]) -> Files:
    package = Package(files)
    configs = list(_setter_configs(package))
    if not configs:
        message = "setters were given, but the package's pipeline has no apply-setters step"
        hint = "Add apply-setters to the Kptfile, or give context values."
        raise LanaiError(Reason.INVALID_REQUEST, message, field="values.setters", hint=hint)
    declared = {name for _, config in configs for name in config}
    if setters.keys() - declared:
        _check_known(setters, declared | _in_comments(package))
    edited = set()
    for name, value in setters.items():
        for path, config in [found for found in configs if name in found[1]] or configs:
            if name not in config or config.text_at(name) != value:
                config.set(name, value)
                edited.add(path)
    return files | {path: File(package.yaml(path).dump(), files[path].mode) for path in edited}


def _setter_configs(package: Package) -> Iterator[tuple[str, Map]]:
    """The values of each apply-setters step, with the file that holds them."""
    for directory in package.directories:
        kptfile = join(directory, KPTFILE)
        for step in Kptfile(package.yaml(kptfile)).entries("pipeline", "mutators"):
            image = step.text_at("image")
            if not image or images.split(image)[0].rpartition("/")[2] != "apply-setters":
                continue
            if step.text_at("configPath"):
                # A configuration that is missing is the render's to report.
                path = join(directory, posixpath.normpath(step.text_at("configPath")))
                documents = package.yaml(path).documents if package.is_file(path) else []
                yield from ((path, config.ensure_map("data")) for config in documents[:1])
            elif reference := step.map_at("configRef"):
                wanted = reference.text_at("kind"), reference.text_at("name")
                found = [item for item in package.read(directory) if (item.kind, item.name) == wanted]
                yield from ((item.file, item.node.ensure_map("data")) for item in found[:1])
            else:
                yield kptfile, step.ensure_map("configMap")


def _in_comments(package: Package) -> set[str]:
    paths = [path for directory in package.directories for path in package.resource_paths(directory)]
    patterns = (pattern for path in paths for pattern in _PATTERN.findall(package.files[path].data))
    return {name.decode(errors="replace") for pattern in patterns for name in _SETTER.findall(pattern)}


def _check_known(setters: Mapping[str, str], known: set[str]) -> None:
    if unknown := sorted(setters.keys() - known):
        message = f"the package has no setter {', '.join(map(repr, unknown))}"
        hint = f"Its setters are {', '.join(sorted(known))}." if known else ""
        raise LanaiError(Reason.INVALID_REQUEST, message, field="values.setters", hint=hint)
