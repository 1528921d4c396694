"""Prints a diff: by resource and field, as unified text, or as counts."""

from __future__ import annotations

import sys
import textwrap

from lanai.engine.v1.files_pb2 import FileMode
from lanai.engine.v1.review_pb2 import ChangeType, Diff, FieldDiff, FileDiff, ResourceDiff
from lanai_cli import report, terminal
from lanai_cli.terminal import one_line, out

_MARKS = {
    ChangeType.CHANGE_TYPE_ADDED: ("+", "green"),
    ChangeType.CHANGE_TYPE_MODIFIED: ("~", "yellow"),
    ChangeType.CHANGE_TYPE_DELETED: ("-", "red"),
}
_LINE_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_MODES = {
    FileMode.FILE_MODE_UNSPECIFIED: "file",
    FileMode.FILE_MODE_EXECUTABLE: "executable",
    FileMode.FILE_MODE_SYMLINK: "symlink",
    FileMode.FILE_MODE_SUBMODULE: "submodule",
}
_BAR = 40


def by_resource(diff: Diff) -> None:
    """Where fields cannot tell the change, for a new resource or a plain file, the text does."""
    resources: dict[str, list[ResourceDiff]] = {}
    for change in diff.resources:
        resources.setdefault(change.file, []).append(change)
    moved_from = {change.old_file for change in diff.resources}
    files = {file.path: file for file in diff.files}
    for path in sorted(files.keys() | resources.keys()):
        file, changes = files.get(path, FileDiff(structured=True)), resources.get(path, [])
        for change in changes:
            origin = f"{change.old_file} -> " if change.old_file else ""
            _heading(change.type, f"{report.resource(change.resource)} ({origin}{path})")
            for field in change.fields:
                _field(field)
        text_changed = file.binary or file.added_lines or file.deleted_lines
        if _mode_changed(file):
            _heading(file.type, f"{path} ({_MODES[file.old_mode]} -> {_MODES[file.new_mode]})")
        if not file.structured and (text_changed or not _mode_changed(file)):
            _heading(file.type, f"{path} (binary)" if file.binary else path)
        if not file.structured or any(change.type == ChangeType.CHANGE_TYPE_ADDED for change in changes):
            for line in _hunks(file):
                out(f"    {line}".removesuffix("\r"), _LINE_COLOURS.get(line[:1]))
        elif text_changed and not changes and path not in moved_from:
            out(one_line(f"  {path} (only comments, order or layout; see --unified)"))


def changes_values(diff: Diff) -> bool:
    return bool(diff.resources) or any(not file.structured or _mode_changed(file) for file in diff.files)


def unified(diff: Diff) -> None:
    for file in diff.files:
        if not terminal.coloured(sys.stdout):
            terminal.data(file.unified.encode())
            continue
        lines, hunks = _lines(file), _hunks(file)
        for line in lines[: len(lines) - len(hunks)]:
            out(line, "bold")
        for line in hunks:
            out(line.removesuffix("\r"), _LINE_COLOURS.get(line[:1]))


def stat(diff: Diff) -> None:
    width = max((len(one_line(file.path)) for file in diff.files), default=0)
    most = max([_BAR, *(file.added_lines + file.deleted_lines for file in diff.files)])
    for file in diff.files:
        bar = "".join(
            sign * -(-lines * _BAR // most)
            for sign, lines in (("+", file.added_lines), ("-", file.deleted_lines))
        )
        amount = "Bin" if file.binary else str(file.added_lines + file.deleted_lines)
        out(f" {one_line(file.path):<{width}} | {amount:>{max(3, len(str(most)))}} {bar}".rstrip())
    added = report.count(sum(file.added_lines for file in diff.files), "insertion")
    deleted = report.count(sum(file.deleted_lines for file in diff.files), "deletion")
    out(f" {report.count(len(diff.files), 'file')} changed, {added}(+), {deleted}(-)")


def _heading(kind: ChangeType, text: str) -> None:
    mark, colour = _MARKS[kind]
    out(one_line(f"{mark} {text}"), colour)


def _field(field: FieldDiff) -> None:
    out(f"    {one_line(field.path)}")
    for side, sign in (("old_value", "-"), ("new_value", "+")):
        if field.HasField(side):
            value = getattr(field, side).rstrip("\n") or '""'
            out(textwrap.indent(value, f"      {sign} ", lambda _: True), _LINE_COLOURS[sign])


def _mode_changed(file: FileDiff) -> bool:
    return file.type == ChangeType.CHANGE_TYPE_MODIFIED and file.old_mode != file.new_mode


def _lines(file: FileDiff) -> list[str]:
    return file.unified.removesuffix("\n").split("\n")


def _hunks(file: FileDiff) -> list[str]:
    lines = _lines(file)
    return lines[next((at for at, line in enumerate(lines) if line.startswith("@@")), len(lines)) :]
