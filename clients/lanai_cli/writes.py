"""Tells the user what a write did, or would do."""

from __future__ import annotations

from lanai.engine.v1.revision_calls_pb2 import WriteResponse
from lanai_cli import diffs, report, session
from lanai_sdk import Client


def outcome(client: Client, written: WriteResponse, line: str, *, functions: bool = False) -> None:
    """A write's success line and open conflicts. A dry run also shows its render and its diff."""
    dry_run = client.options["dry_run"]
    if functions or dry_run:
        report.render_status(written.render_status)
    session.done(client, line)
    if dry_run:
        diffs.by_resource(written.diff)
    report.conflicts(written.package_revision.metadata.name, written.conflicts, saved=not dry_run)
