"""The tables of `lanai rpkg upgrade --discover`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from lanai.engine.v1.review_pb2 import Lineage, LineageNode
from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai_cli import printing, terminal
from lanai_cli.commands.rpkg_get import listed
from lanai_sdk import Client

if TYPE_CHECKING:
    from lanai_sdk._revisions import Match


def upstream(client: Client, names: Sequence[str], match: Match) -> None:
    revisions = [client.get_revision(name) for name in names] or listed(client, match)
    rows = []
    for name, own, source in _upstreams(client, revisions):
        updates = ", ".join(newer.version for newer in own.upstream_updates)
        rows.append([name, source.repository, updates or "No update available"])
    printing.table(["PACKAGE REVISION", "UPSTREAM REPOSITORY", "UPSTREAM UPDATES"], rows)


def downstream(client: Client, names: Sequence[str], match: Match) -> None:
    """`names` are of upstream revisions, and `match` chooses among their dependents."""
    rows = [
        [newer.name, name, f"{own.upstream.version}->{newer.version}"]
        for name, own, _ in _upstreams(client, listed(client, match))
        for newer in own.upstream_updates
        if not names or newer.name in names
    ]
    if rows:
        printing.table(["PACKAGE REVISION", "DOWNSTREAM PACKAGE", "DOWNSTREAM UPDATE"], sorted(rows))
    else:
        terminal.out("All downstream packages are up to date.")


def _upstreams(
    client: Client, revisions: Iterable[PackageRevision]
) -> Iterator[tuple[str, LineageNode, LineageNode]]:
    # Revisions with one upstream lock have one answer, so a fleet costs one call for each blueprint.
    answers = {b"": Lineage()}
    for revision in revisions:
        lock = revision.status.upstream_lock.SerializeToString()
        if lock not in answers:
            answers[lock] = client.lineage(revision.metadata.name, depth=-1)
        yield (
            revision.metadata.name,
            answers[lock].revision,
            next(iter(answers[lock].upstreams), LineageNode()),
        )
