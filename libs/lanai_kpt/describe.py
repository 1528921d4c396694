"""What a revision's Kptfile says about it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lanai_core.errors import LanaiError
from lanai_kpt.kptfile import Kptfile, texts

if TYPE_CHECKING:
    from lanai.engine.v1.revision_pb2 import PackageRevision

_STATUSES = {"true": "True", "false": "False"}


def describe(data: bytes, into: PackageRevision) -> None:
    """Fills the gates, package metadata, conditions and upstream lock. A fault becomes a warning."""
    try:
        kptfile = Kptfile.parse(data)
        _fill(kptfile, into)
        kptfile.validate()
    except LanaiError as error:
        into.status.warnings.append(str(error))


def _fill(kptfile: Kptfile, into: PackageRevision) -> None:
    node = kptfile.node
    if labels := texts(node.lookup("metadata", "labels")):
        into.spec.package_metadata.labels.update(labels)
    if annotations := texts(node.lookup("metadata", "annotations")):
        into.spec.package_metadata.annotations.update(annotations)
    for gate in kptfile.entries("info", "readinessGates"):
        into.spec.readiness_gates.add(condition_type=gate.text_at("conditionType"))
    for condition in kptfile.entries("status", "conditions"):
        into.status.conditions.add(
            type=condition.text_at("type"),
            status=_STATUSES.get(condition.text_at("status").lower(), "Unknown"),
            reason=condition.text_at("reason"),
            message=condition.text_at("message"),
        )
    if lock := node.map_at("upstreamLock", "git"):
        for field in ("repo", "directory", "ref", "commit"):
            setattr(into.status.upstream_lock, field, lock.text_at(field))
