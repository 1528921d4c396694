"""A user's change to a draft's files. The bytes are kept as they were sent."""

from __future__ import annotations

from lanai.cache.v1.cache_pb2 import Content
from lanai_core import paths
from lanai_core.errors import LanaiError, Reason, raise_all
from lanai_core.files import Files, from_wire, overlay
from lanai_merge import conflict_file
from lanai_task import kptfile

_REPORTED = 20


def apply(draft: Files, sent: Content) -> Files:
    """With a tree, `sent` holds changes to the draft; without one, the whole set."""
    put = from_wire(sent.put)
    if sent.tree_id and {*put, *sent.deleted} == {conflict_file.PATH}:
        message = "the record of open conflicts is Lanai's own"
        hint = "Resolve the conflicts; the file goes with the last of them."
        raise LanaiError(Reason.INVALID_PATH, message, file=conflict_file.PATH, hint=hint)
    missing = [path for path in sent.deleted if path not in draft][:_REPORTED]
    raise_all([LanaiError(Reason.FILE_NOT_FOUND, f"the package has no file {path!r}") for path in missing])
    files = overlay(draft if sent.tree_id else {}, put, sent.deleted)
    files.pop(conflict_file.PATH, None)
    if conflict_file.PATH in draft:
        files[conflict_file.PATH] = draft[conflict_file.PATH]
    # A file that Git holds already may keep an odd path, but not become another kind of file there.
    known = {path for path, file in files.items() if path in draft and draft[path].mode == file.mode}
    paths.check_files(files, known)
    kptfile.require(files)
    return files
