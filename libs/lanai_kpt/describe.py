"""What a revision's Kptfile says about it."""

from __future__ import annotations

import hashlib
import threading

from cachetools import LRUCache, cached

from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai_core import limits
from lanai_core.errors import LanaiError
from lanai_kpt.kptfile import Kptfile, texts

_STATUSES = {"true": "True", "false": "False"}


def describe(data: bytes, into: PackageRevision) -> None:
    """Fills the gates, package metadata, conditions and upstream lock. A fault becomes a warning."""
    into.MergeFromString(_description(data))


# A write's task and the index ask about the same Kptfile, and most revisions share theirs with another.
@cached(
    LRUCache(limits.MIB, getsizeof=lambda found: len(found) + 200),
    key=lambda data: hashlib.sha256(data).digest(),
    lock=threading.Lock(),
)
def _description(data: bytes) -> bytes:
    into = PackageRevision()
    try:
        kptfile = Kptfile.parse(data)
        _fill(kptfile, into)
        kptfile.validate()
    except LanaiError as error:
        into.status.warnings.append(str(error))
    return into.SerializeToString()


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
