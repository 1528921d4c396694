"""What tasks write into a Kptfile."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from lanai.engine.v1.revision_pb2 import GitLock, PackageRevision
from lanai_core import paths
from lanai_core.errors import LanaiError, Reason
from lanai_core.fields import IN_KPTFILE
from lanai_core.files import EXECUTABLE, REGULAR, File, Files
from lanai_kpt import KPTFILE
from lanai_kpt.kptfile import Kptfile, texts
from lanai_kpt.resource import join

LABELS, ANNOTATIONS, GATES, CONDITIONS = IN_KPTFILE


def require(files: Mapping[str, File], directory: str = "") -> File:
    path = join(directory, KPTFILE)
    if path not in files or files[path].mode not in (REGULAR, EXECUTABLE):
        what = f"{directory!r} is not a subpackage: it" if directory else "the package"
        hint = "Every package needs a Kptfile, as an ordinary file, in its top directory."
        raise LanaiError(Reason.INVALID_KPTFILE, f"{what} has no Kptfile", file=path, hint=hint)
    paths.check_kptfile_size(files[path].data, path)
    return files[path]


def origin(lock: GitLock) -> dict[str, Any]:
    """The `upstream` and `upstreamLock` sections that point to a revision."""
    # Porch adds `.git` to every address, but a local directory is not found under another name.
    as_given = lock.repo.endswith(".git") or lock.repo.startswith(("/", "file:"))
    repo = lock.repo if as_given else lock.repo.rstrip("/") + ".git"
    git = {"repo": repo, "directory": lock.directory.lstrip("/") or "/", "ref": lock.ref}
    return {
        "upstream": {"type": "git", "git": git},
        "upstreamLock": {"type": "git", "git": {**git, "commit": lock.commit}},
    }


def sync(files: Files, revision: PackageRevision, fields: Collection[str], merge: bool = False) -> Files:
    """Makes these fields of the Kptfile the revision's. Entries that survive keep their order."""
    if not fields:
        return files
    file = require(files)
    kptfile = Kptfile.parse(file.data)
    metadata = revision.spec.package_metadata
    for field, key, wanted in (
        (LABELS, "labels", metadata.labels),
        (ANNOTATIONS, "annotations", metadata.annotations),
    ):
        old = texts(kptfile.node.lookup("metadata", key))
        new = (old if merge else {}) | dict(sorted(wanted.items()))
        if field in fields and new != old:
            kptfile.put("metadata", key, new)
    if GATES in fields:
        gates = [{"conditionType": gate.condition_type} for gate in revision.spec.readiness_gates]
        _replace_entries(kptfile, "info", "readinessGates", "conditionType", gates)
    if CONDITIONS in fields:
        conditions = [
            {key: getattr(condition, key) for key in ("type", "status", "reason", "message")}
            for condition in revision.status.conditions
        ]
        _replace_entries(kptfile, "status", "conditions", "type", conditions)
    return {**files, KPTFILE: File(kptfile.dump(), file.mode)}


def _replace_entries(kptfile: Kptfile, section: str, key: str, by: str, new: list[dict[str, str]]) -> None:
    wanted = {entry[by]: {name: value for name, value in entry.items() if value} for entry in new}
    kept = [entry.text_at(by) for entry in kptfile.entries(section, key) if entry.text_at(by) in wanted]
    kptfile.put(section, key, [wanted[name] for name in dict.fromkeys([*kept, *wanted])])
