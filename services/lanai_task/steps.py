"""Steps that may run in a worker."""

from __future__ import annotations

from lanai.engine.v1.revision_pb2 import PackageRevision, Values
from lanai_core.files import Files
from lanai_kpt.describe import describe
from lanai_task import kptfile, values


def customise(files: Files, revision: PackageRevision, given: Values) -> Files:
    return kptfile.merge_metadata(values.apply(files, given), revision)


def summarise(data: bytes) -> PackageRevision:
    summary = PackageRevision()
    describe(data, summary)
    return summary
