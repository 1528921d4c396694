"""What changed between two sets of files, as text and by resource and field. Pure."""

from __future__ import annotations

from collections.abc import Mapping

from lanai.engine.v1.review_pb2 import Diff
from lanai_core.errors import LanaiError
from lanai_core.files import EXECUTABLE, REGULAR, File
from lanai_diff._resources import compare_resources
from lanai_diff._unified import compare_file
from lanai_kpt.kptfile import Kptfile
from lanai_merge import conflict_file
from lanai_merge.identity import is_kptfile

__all__ = ["diff"]


def diff(old: Mapping[str, File], new: Mapping[str, File]) -> Diff:
    """Both views, sorted by path. Render status and the record of open conflicts are left out."""
    changed: dict[str, tuple[File | None, File | None]] = {}
    for path in sorted((old.keys() | new.keys()) - {conflict_file.PATH}):
        before, after = old.get(path), new.get(path)
        if before != after and is_kptfile(path):
            before, after = _without_render_status(before), _without_render_status(after)
        if before != after:
            changed[path] = before, after
    resources, structured = compare_resources(changed, new)
    result = Diff(resources=resources)
    for path, (before, after) in changed.items():
        file = compare_file(path, before, after)
        file.structured = path in structured
        result.files.append(file)
    return result


def _without_render_status(file: File | None) -> File | None:
    if file is None or file.mode not in (REGULAR, EXECUTABLE):
        return file
    try:
        kptfile = Kptfile.parse(file.data)
        kptfile.drop_render_status()
    except LanaiError:
        return file
    return File(kptfile.dump(), file.mode)
