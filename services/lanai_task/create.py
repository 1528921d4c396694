"""The first files of a package: init and clone."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from lanai.engine.v1.revision_pb2 import InitTask
from lanai_core.errors import LanaiError, Reason
from lanai_core.files import File, Files
from lanai_kpt import KPTFILE
from lanai_kpt.kptfile import Kptfile
from lanai_kpt.package import Package
from lanai_kpt.resource import LOCAL_CONFIG
from lanai_kpt.schema import API_VERSION
from lanai_merge import context, identity
from lanai_task.kptfile import require
from lanai_yaml import assign, dump

_README = """\
# {name}

## Description
{description}

## Usage

Copy this package into another repository, then fetch the copy's files:

    lanai rpkg clone REVISION NEW_NAME --repository REPOSITORY
    lanai rpkg pull NEW_REVISION DIRECTORY

kpt reads it too: `kpt pkg get REPOSITORY_URL/{name}@VERSION`.
"""


def init(name: str, task: InitTask) -> Files:
    info = {"site": task.site, "description": task.description, "keywords": list(task.keywords)}
    kptfile = _new_kptfile(name) | {"info": {key: value for key, value in info.items() if value}}
    files = {
        KPTFILE: File(dump(kptfile)),
        "README.md": File(_README.format(name=name, description=task.description).encode()),
    }
    return context.with_context(files, {"name": "example"})


def clone(upstream: Files, name: str, origin: Mapping[str, Any], deployed_at: str) -> Files:
    """`deployed_at` is the package's path in a deployment repository; empty in any other."""
    files = dict(upstream) if KPTFILE in upstream else {KPTFILE: File(dump(_new_kptfile(name))), **upstream}
    file = require(files)
    kptfile = Kptfile.parse(files.pop(KPTFILE).data)
    kptfile.validate()
    kptfile.section("metadata").set("name", name)
    identity.mark(kptfile.node, kptfile.node.text_at("metadata", "namespace"), name)
    for section, value in origin.items():
        assign(kptfile.section(section), value)
    files = identity.mark_upstream(files)
    if deployed_at:
        files = context.with_context(files, dict(zip(context.SITE_KEYS, (name, deployed_at), strict=True)))
        if context.PATH not in upstream and context.PATH in files:
            files |= identity.mark_upstream({context.PATH: files[context.PATH]})
    return {KPTFILE: File(kptfile.dump(), file.mode), **files}


def check_vacant(draft: Files, directory: str) -> None:
    """Refuses a directory that a subpackage cannot be cloned into."""
    if any(f"{path}/".startswith(f"{directory}/") for path in draft):
        hint = "Choose another directory, or upgrade the subpackage that is there."
        raise LanaiError(
            Reason.PACKAGE_OVERLAP, f"{directory!r} already has content", field="directory", hint=hint
        )
    if owner := Package(draft).owner(directory):
        message = f"{directory!r} lies in the subpackage {owner!r}"
        raise LanaiError(Reason.PACKAGE_OVERLAP, message, field="directory")


def _new_kptfile(name: str) -> dict[str, Any]:
    metadata = {"name": name, "annotations": {LOCAL_CONFIG: "true"}}
    return {"apiVersion": API_VERSION, "kind": "Kptfile", "metadata": metadata}
