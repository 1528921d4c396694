"""The tree of `refs/notes/lanai`: what Porch's layout has no place for. docs/git.md gives the format."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from lanai.engine.v1.meta_pb2 import ObjectMeta
from lanai_core import names
from lanai_core.errors import LanaiError, Reason
from lanai_core.files import REGULAR
from lanai_git.format import commits, layout, loose_json, times
from lanai_git.storage import refs, trees
from lanai_git.storage.objects import BLOB, Objects
from lanai_git.storage.trees import DIRECTORY, Entry

FORMAT = b"1"
_FORMAT_FILE = "format"
_DEPTH = 3

Document = dict[str, Any]


class Notes:
    """The notes at the mirror's ref, under the edits that are not in a commit yet and local drafts' notes."""

    def __init__(self, objects: Objects) -> None:
        self.tip = refs.get(objects.db, layout.NOTES)
        self.edits: dict[str, Document | None] = {}
        self._objects = objects
        self._root = _root(objects, self.tip)
        self._directories: dict[str, str] = {}

    def read(self, file: str) -> Document:
        if local := self._objects.db.execute(
            "SELECT note FROM local_notes WHERE file = ?", (file,)
        ).fetchone():
            return _parsed(local[0].encode())
        if file in self.edits:
            return self.edits[file] or {}
        directory, _, name = file.rpartition("/")
        if (tree := self._directories.get(directory)) is None:
            tree = self._directories[directory] = trees.subtree(self._objects, self._root, directory)
        return _document(self._objects, trees.lookup(self._objects, tree, name))

    def highest(self, path: str) -> int:
        """The highest number among a package's deleted revisions."""
        found = self.read(package_file(path)).get("highestRevision")
        return layout.number(str(found))

    def check_writable(self) -> None:
        entry = trees.lookup(self._objects, self._root, _FORMAT_FILE)
        found = self._objects.get(entry.id).strip() if entry else FORMAT
        if found != FORMAT:
            theirs = found[:20].decode("latin-1")
            message = (
                f"{layout.NOTES} has format {theirs!r}, and this release writes format {FORMAT.decode()}"
            )
            raise LanaiError(
                Reason.UNSUPPORTED_FORMAT, message, hint="Upgrade Lanai to write to this repository."
            )

    def write_tree(self) -> str:
        def blob(data: bytes) -> Entry:
            return Entry(REGULAR, self._objects.put(BLOB, data + b"\n"))

        edits = {
            file.encode(): blob(loose_json.dump(document).encode()) if document else None
            for file, document in self.edits.items()
        }
        if not trees.lookup(self._objects, self._root, _FORMAT_FILE):
            edits[_FORMAT_FILE.encode()] = blob(FORMAT)
        return trees.rewrite(self._objects, self._root, edits)


def package_file(path: str) -> str:
    return f"{_directory(path)}/package.json"


def revision_file(path: str, workspace: str) -> str:
    return f"{_directory(path)}/w-{quote(workspace, safe='')}.json"


def package_document(path: str, highest: int) -> Document:
    return {"package": path, "highestRevision": highest}


def metadata_fields(metadata: ObjectMeta) -> Document:
    """What is kept of an object's metadata, in a fixed order; empty if that is nothing."""
    deleted = metadata.HasField("deletion_timestamp")
    fields = {
        "labels": {key: value for key, value in sorted(metadata.labels.items()) if key != names.LATEST_LABEL},
        "annotations": dict(sorted(metadata.annotations.items())),
        "finalizers": list(metadata.finalizers),
        "deletionTimestamp": deleted and times.text(metadata.deletion_timestamp.ToMicroseconds()),
    }
    return {key: value for key, value in fields.items() if value}


def revision_document(path: str, workspace: str, born: int, fields: Mapping[str, Any]) -> Document | None:
    """`born` ties the note to one revision, so that a later one of the same name does not inherit it."""
    birth = {"created": times.text(born)} if born else {}
    return {"package": path, "workspace": workspace, **birth, **fields} if fields else None


def fill_metadata(document: Document, born: int, into: ObjectMeta) -> None:
    if not document or (born and times.parse(document.get("created")) not in (0, born)):
        return
    into.labels.update(loose_json.mapping(document, "labels"))
    into.labels.pop(names.LATEST_LABEL, None)
    into.annotations.update(loose_json.mapping(document, "annotations"))
    into.finalizers.extend(loose_json.texts(document, "finalizers"))
    if deleted := times.parse(document.get("deletionTimestamp")):
        into.deletion_timestamp.FromMicroseconds(deleted)


def changed_revisions(objects: Objects, old_tip: str, new_tip: str) -> Iterator[tuple[str, str]]:
    """The paths and workspaces whose notes differ between two commits."""
    todo = [(_root(objects, old_tip), _root(objects, new_tip), 1)]
    while todo:
        old, new, depth = todo.pop()
        for _, *sides in trees.differences(*(objects.get(id) if id else b"" for id in (old, new))):
            if depth < _DEPTH:
                before, after = (side.id if side and side.mode == DIRECTORY else "" for side in sides)
                todo.append((before, after, depth + 1))
                continue
            for document in (_document(objects, side) for side in sides):
                if workspace := loose_json.text(document, "workspace"):
                    yield loose_json.text(document, "package"), workspace


def _root(objects: Objects, tip: str) -> str:
    commit = tip and objects.peel(tip)
    return commit and commits.read(objects, commit).tree


def _directory(path: str) -> str:
    digest = hashlib.sha256(path.encode()).hexdigest()
    return f"{digest[:2]}/{digest[2:32]}"


def _document(objects: Objects, entry: Entry | None) -> Document:
    return _parsed(objects.get(entry.id)) if entry and entry.mode == REGULAR else {}


def _parsed(data: bytes) -> Document:
    found = data and loose_json.load(data)
    return found if isinstance(found, dict) else {}
