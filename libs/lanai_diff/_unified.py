"""One file's change as `git diff` prints it, so that `git apply` takes it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lanai.engine.v1 import review_pb2
from lanai.engine.v1.review_pb2 import ChangeType, FileDiff
from lanai_core.files import SUBMODULE, WIRE_MODES, File
from lanai_diff._align import Change, changes

_CONTEXT = 3
_TYPE_BITS = 0o170000
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_NEEDS_QUOTES = re.compile(r'[\x00-\x1f\x7f-\x9f"\\]')
_ESCAPES = {"\t": "\\t", "\n": "\\n", "\r": "\\r", '"': '\\"', "\\": "\\\\"}
_HEADING = re.compile(r"[A-Za-z_$]")


def change_type(before: object, after: object) -> ChangeType:
    if before is None:
        return review_pb2.CHANGE_TYPE_ADDED
    return review_pb2.CHANGE_TYPE_DELETED if after is None else review_pb2.CHANGE_TYPE_MODIFIED


def compare_file(path: str, before: File | None, after: File | None) -> FileDiff:
    result = FileDiff(path=path, type=change_type(before, after))
    if before:
        result.old_mode = WIRE_MODES[before.mode]
    if after:
        result.new_mode = WIRE_MODES[after.mode]
    # A file that becomes a symlink is a deletion and an addition.
    retyped = before and after and (before.mode ^ after.mode) & _TYPE_BITS
    steps = [(before, None), (None, after)] if retyped else [(before, after)]
    result.unified = "".join(text for old, new in steps for text in _patch(result, old, new))
    return result


def _patch(result: FileDiff, before: File | None, after: File | None) -> Iterator[str]:
    """Yields the text, and counts it into the result."""
    old_name, new_name = _quoted("a/" + result.path), _quoted("b/" + result.path)
    yield f"diff --git {old_name} {new_name}\n"
    if before and after:
        if before.mode != after.mode:
            yield f"old mode {before.mode:o}\nnew mode {after.mode:o}\n"
    elif before:
        yield f"deleted file mode {before.mode:o}\n"
        new_name = "/dev/null"
    elif after:
        yield f"new file mode {after.mode:o}\n"
        old_name = "/dev/null"
    if (before.data if before else b"") == (after.data if after else b""):
        return
    old, new = _lines(before), _lines(after)
    if old is None or new is None:
        result.binary = True
        yield f"Binary files {old_name} and {new_name} differ\n"
        return
    for sign, name in (("---", old_name), ("+++", new_name)):
        yield f"{sign} {name}\t\n" if " " in name else f"{sign} {name}\n"
    found = changes(old, new)
    result.deleted_lines += sum(len(change.old) for change in found)
    result.added_lines += sum(len(change.new) for change in found)
    yield from _hunks(old, new, found)


def _quoted(name: str) -> str:
    def escape(match: re.Match[str]) -> str:
        return _ESCAPES.get(match[0]) or "".join(f"\\{byte:03o}" for byte in match[0].encode())

    return f'"{_NEEDS_QUOTES.sub(escape, name)}"' if _NEEDS_QUOTES.search(name) else name


def _lines(file: File | None) -> list[str] | None:
    """None for a binary file."""
    if file is None:
        return []
    try:
        text = file.data.decode()
    except UnicodeDecodeError:
        return None
    if file.mode == SUBMODULE:
        return [f"Subproject commit {text}\n"]
    return None if "\0" in text else _LINE.findall(text)


def _hunks(old: list[str], new: list[str], found: list[Change]) -> Iterator[str]:
    groups: list[list[Change]] = []
    for change in found:
        if groups and change.old.start - groups[-1][-1].old.stop <= 2 * _CONTEXT:
            groups[-1].append(change)
        else:
            groups.append([change])
    heading, searched = "", 0
    for group in groups:
        first, last = group[0], group[-1]
        above, below = min(_CONTEXT, first.old.start), min(_CONTEXT, len(old) - last.old.stop)
        position = first.old.start - above
        headings = filter(_HEADING.match, reversed(old[searched:position]))
        heading, searched = next((" " + line[:80].rstrip() for line in headings), heading), position
        old_span = _span(position, last.old.stop + below)
        yield f"@@ -{old_span} +{_span(first.new.start - above, last.new.stop + below)} @@{heading}\n"
        for change in group:
            yield _marked(" ", old[position : change.old.start])
            yield _marked("-", old[change.old.start : change.old.stop])
            yield _marked("+", new[change.new.start : change.new.stop])
            position = change.old.stop
        yield _marked(" ", old[position : position + below])


def _span(start: int, stop: int) -> str:
    return str(stop) if stop - start == 1 else f"{start + (stop > start)},{stop - start}"


def _marked(mark: str, lines: list[str]) -> str:
    if not lines:
        return ""
    return mark + mark.join(lines) + ("" if lines[-1].endswith("\n") else "\n\\ No newline at end of file\n")
