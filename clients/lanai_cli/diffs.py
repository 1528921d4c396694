"""Prints a diff: by resource and field, as unified text, or as counts. Also the outcome of a write."""

from __future__ import annotations

import sys
import textwrap

from lanai.engine.v1.files_pb2 import FileMode
from lanai.engine.v1.review_pb2 import ChangeType, Diff, FieldDiff, FileDiff
from lanai.engine.v1.revision_calls_pb2 import WriteResponse
from lanai_cli import report, session, terminal
from lanai_cli.terminal import one_line, out
from lanai_sdk import Client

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


def outcome(client: Client, written: WriteResponse, line: str, *, functions: bool = False) -> None:
    """A write's success line and open conflicts. A dry run also shows its render and its diff."""
    dry_run = client.options["dry_run"]
    if functions or dry_run:
        report.render_status(written.render_status)
    session.done(client, line)
    if dry_run:
        by_resource(written.diff)
    report.conflicts(written.package_revision.metadata.name, written.conflicts, saved=not dry_run)


def by_resource(diff: Diff) -> None:
    """Files that hold no resources are shown as text."""
    shown = {path for change in diff.resources for path in (change.file, change.old_file)}
    for change in diff.resources:
        mark, colour = _MARKS[change.type]
        moved = f"{change.old_file} -> " if change.old_file else ""
        out(one_line(f"{mark} {report.resource(change.resource)} ({moved}{change.file})"), colour)
        for field in change.fields:
            _field(field)
    for file in diff.files:
        mark, colour = _MARKS[file.type]
        if _mode_changed(file):
            out(one_line(f"~ {file.path} ({_MODES[file.old_mode]} -> {_MODES[file.new_mode]})"), "yellow")
        if not file.structured and (
            file.binary or file.added_lines or file.deleted_lines or not _mode_changed(file)
        ):
            out(one_line(f"{mark} {file.path}{' (binary)' if file.binary else ''}"), colour)
            for line in _hunks(file):
                out(f"    {line}".removesuffix("\r"), _LINE_COLOURS.get(line[:1]))
        elif file.path not in shown and (file.added_lines or file.deleted_lines):
            out(one_line(f"  {file.path} (only comments, order or layout; see --unified)"))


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
