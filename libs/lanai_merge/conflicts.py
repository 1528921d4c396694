"""A conflict, its stored form, and its resolution."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from lanai_core.errors import LanaiError, Reason
from lanai_core.files import File, Files
from lanai_kpt.resource import Ref
from lanai_merge import conflict_file
from lanai_merge.fields import equal
from lanai_merge.identity import Identity, is_json
from lanai_merge.places import Editor, Place, Stored, Unreachable, Value, restore
from lanai_merge.schema import field_path
from lanai_yaml import Node, dump

_SHOWN_BYTES = 4096


class Conflict(NamedTuple):
    place: Place
    resource: Ref | None
    # The original, local and upstream values, for people.
    shown: tuple[str | None, str | None, str | None]
    # Each side's value in full. Where `local_stands`, the draft holds local's and it is not stored.
    local: Stored
    upstream: Stored
    local_stands: bool = False
    # Its place among its siblings.
    position: int = 0
    id: str = ""

    @property
    def field_path(self) -> str:
        return field_path(self.place.steps)

    def __str__(self) -> str:
        resource = f"{self.resource.kind} {self.resource.name}" if self.resource else ""
        return ", ".join(filter(None, [self.place.path, resource, self.field_path]))


def show(place: Place, value: Value) -> str | None:
    if value is None:
        return None
    if place.path.endswith("/") and isinstance(value, dict):
        return f"(a subpackage of {len(value)} files)"
    data = dump(value.plain()).removesuffix(b"\n") if isinstance(value, Node) else value[place.path].data
    text = data[:_SHOWN_BYTES].decode(errors="replace")
    if "\0" in text or "\ufffd" in text[:-1]:
        return f"(binary, {len(data)} bytes)"
    return text if len(data) <= _SHOWN_BYTES else f"(text, {len(data)} bytes, {len(data.splitlines())} lines)"


def keep(files: Files, conflicts: Iterable[Conflict], local: bool, original: Files | None = None) -> Files:
    """Writes one side of each conflict into the files."""
    editor = Editor(files)
    for conflict in conflicts:
        if local and conflict.local_stands:
            continue
        value = restore(conflict.place, conflict.local if local else conflict.upstream)
        try:
            editor.put(conflict.place, value, conflict.position)
        except Unreachable:
            if value is not None:
                message = f"conflict {conflict.id} ({conflict}) lies in something that has been changed since"
                hint = "Put it back, or resolve this conflict to `current`."
                raise LanaiError(Reason.MERGE_FAILED, message, hint=hint) from None
    return editor.files(original)


def overridden(before: Files, after: Files, conflicts: Iterable[Conflict]) -> list[Conflict]:
    """The conflicts whose local value was written between `before` and `after`, and undone by the render."""
    old, new = Editor(before, editable=False), Editor(after, editable=False)

    def is_undone(conflict: Conflict) -> bool:
        try:
            values = new.get(conflict.place), old.get(conflict.place), restore(conflict.place, conflict.local)
        except Unreachable:
            return False
        if conflict.place.identity is None:
            # What a render changes inside a file has conflicts of its own.
            return (values[0] is None) != (values[2] is None)
        now, then, wanted = (value if isinstance(value, Node) else None for value in values)
        return equal(now, then) and not equal(now, None if wanted and wanted.is_null else wanted)

    return [c for c in conflicts if not c.local_stands and is_undone(c)]


def with_inner(chosen: Sequence[Conflict], found: Iterable[Conflict]) -> list[Conflict]:
    """The chosen conflicts, and those inside a file that is chosen whole."""
    ids = {conflict.id for conflict in chosen}
    whole = {conflict.place.path for conflict in chosen if conflict.place.identity is None}
    return [conflict for conflict in found if conflict.id in ids or conflict.place.path in whole]


def displaced_json(found: Iterable[Conflict]) -> list[Conflict]:
    """The conflicts about a JSON file that local has, and the draft has not in local's version."""
    return [c for c in found if c.place.identity is None and is_json(c.place.path) and c.local]


def numbered(conflicts: Iterable[Conflict], after: Sequence[Conflict] = ()) -> list[Conflict]:
    last = max((int(conflict.id) for conflict in after), default=0)
    return [conflict._replace(id=str(number)) for number, conflict in enumerate(conflicts, last + 1)]


def recorded(files: Files, conflicts: Sequence[Conflict]) -> Files:
    """The files with exactly these conflicts open."""
    files = {path: file for path, file in files.items() if path != conflict_file.PATH}
    if conflicts:
        lines = [conflict_file.HEADER, *(json.dumps(_encode(conflict)).encode() for conflict in conflicts)]
        files[conflict_file.PATH] = File(b"\n".join(lines) + b"\n")
    return files


def read(files: Mapping[str, File]) -> list[Conflict]:
    if conflict_file.PATH not in files:
        return []
    header, *lines = files[conflict_file.PATH].data.removeprefix(b"\xef\xbb\xbf").splitlines() or [b""]
    try:
        if header == conflict_file.HEADER and (
            found := [_decode(json.loads(line)) for line in lines if line]
        ):
            return found
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        pass
    message = "the record of open conflicts is damaged, or was written by a later release"
    hint = "Delete the draft and upgrade again, or resolve all conflicts to `current` to take it as it is."
    raise LanaiError(Reason.UNSUPPORTED_FORMAT, message, file=conflict_file.PATH, hint=hint)


def _encode(conflict: Conflict) -> dict[str, Any]:
    place = conflict.place
    return {
        "id": conflict.id,
        "path": place.path,
        "resource": conflict.resource,
        "identity": place.identity,
        "copy": place.copy,
        "steps": place.steps,
        "position": conflict.position,
        "shown": conflict.shown,
        "localStands": conflict.local_stands,
        "local": _encode_value(conflict.local),
        "upstream": _encode_value(conflict.upstream),
    }


def _decode(record: dict[str, Any]) -> Conflict:
    steps = [
        s if isinstance(s, str | int) else tuple((str(k), str(v)) for k, v in s) for s in record["steps"]
    ]
    identity = Identity(*map(str, record["identity"])) if record["identity"] else None
    original, local, upstream = (None if text is None else str(text) for text in record["shown"])
    return Conflict(
        place=Place(str(record["path"]), identity, str(record["copy"]), tuple(steps)),
        resource=Ref(*map(str, record["resource"])) if record["resource"] else None,
        shown=(original, local, upstream),
        local=_decode_value(record["local"]),
        upstream=_decode_value(record["upstream"]),
        local_stands=bool(record["localStands"]),
        position=int(record["position"]),
        id=str(int(record["id"])),
    )


def _encode_value(value: Stored) -> Any:
    if isinstance(value, dict):
        return {
            path: [f"{file.mode:o}", base64.b64encode(file.data).decode()] for path, file in value.items()
        }
    return None if value is None else value.decode()


def _decode_value(value: Any) -> Stored:
    if isinstance(value, dict):
        return {path: File(base64.b64decode(data), int(mode, 8)) for path, (mode, data) in value.items()}
    return None if value is None else str.encode(value)
