"""Steps that may run in a worker."""

from __future__ import annotations

from lanai.engine.v1.review_pb2 import Diff
from lanai.engine.v1.revision_pb2 import PackageRevision, Values
from lanai_core import fields
from lanai_core.files import Files
from lanai_kpt.describe import describe
from lanai_task import kptfile, values

_GIVEN_AT_CREATION = (kptfile.LABELS, kptfile.ANNOTATIONS, kptfile.GATES)


def customises(revision: PackageRevision, given: Values) -> bool:
    return bool(given.setters or given.context or fields.filled(revision, _GIVEN_AT_CREATION))


def customise(files: Files, revision: PackageRevision, given: Values) -> Files:
    """A new revision's labels and annotations join the Kptfile's, and any gates replace its gates."""
    filled = fields.filled(revision, _GIVEN_AT_CREATION)
    return kptfile.sync(values.apply(files, given), revision, filled, merge=True)


def summarise(data: bytes) -> PackageRevision:
    summary = PackageRevision()
    describe(data, summary)
    return summary


def compare(old: Files, new: Files) -> Diff:
    from lanai_diff import diff

    return diff(old, new)
