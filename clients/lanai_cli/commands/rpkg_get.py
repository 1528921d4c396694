"""`lanai rpkg get`. It runs often: import nothing here that a plain table does not need."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from lanai.engine.v1.review_pb2 import ChangeType
from lanai.engine.v1.revision_calls_pb2 import WatchEvent
from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai_cli import flags, objects, printing, report, session, terminal
from lanai_core import limits
from lanai_sdk import Client

if TYPE_CHECKING:
    from lanai_sdk._revisions import Match

# porchctl's value of --revision for "any".
_ANY = -2


@session.command(
    "get",
    """
    lanai rpkg get --repository blueprints
    lanai rpkg get -A -l tier=edge --field-selector spec.lifecycle=Proposed --watch
    lanai rpkg get blueprints.cluster.v1 -o jsonpath='{.status.publishedBy}'
    lanai rpkg get -o custom-columns=NAME:.metadata.name,REV:.spec.revision
    """,
)
@click.argument("names", nargs=-1, type=session.REVISION, metavar="[REVISION]...")
@flags.selector_options
@flags.workspace_selector_option
@click.option(
    "--revision", type=int, default=_ANY, help="Only with this number; -1 for what is on the branch."
)
@click.option("--show-kptfile", is_flag=True, help="Print the revision's Kptfile.")
@click.option("-w", "--watch", is_flag=True, help="Then print each change as it happens.")
@click.option("--watch-only", is_flag=True, help="Print only changes.")
@click.option("--output-watch-events", is_flag=True, help="Show each change's type.")
@printing.options
def get(
    client: Client,
    names: tuple[str, ...],
    revision: int,
    show_kptfile: bool,
    watch: bool,
    watch_only: bool,
    output_watch_events: bool,
    **values: Any,
) -> int:
    """List package revisions, or show some by name."""
    watch = watch or watch_only
    printer = printing.Printer(objects.REVISIONS, values, events=watch and output_watch_events)
    match = flags.selected({key: value or None for key, value in values.items()})
    if revision != _ANY:
        _narrow(match, f"spec.revision={revision}")
    if show_kptfile:
        if len(names) != 1 or match or printer.all_namespaces or watch:
            raise click.UsageError("--show-kptfile takes one revision's name, and no selector, -A or --watch")
        terminal.data(client.read_files(names[0], ["Kptfile"]).files["Kptfile"].data)
        return 0
    if len(names) == 1 and (watch or match or printer.all_namespaces):
        _narrow(match, f"metadata.name={names[0]}")
    if watch:
        events = client.watch(all_namespaces=printer.all_namespaces, bookmarks=True, **match)
        _follow(printer, events, set(names), skip_current=watch_only)
        return 0
    matches = _matches(client, match, printer.all_namespaces)
    return printer.print_named(client, names, None if match else client.get_revision, matches)


def listed(client: Client, match: Match) -> list[PackageRevision]:
    return list(_matches(client, match, all_namespaces=False))


def _matches(client: Client, match: Match, all_namespaces: bool) -> Iterator[PackageRevision]:
    unreachable: set[str] = set()
    for page in client.list_revision_pages(
        all_namespaces=all_namespaces, page_size=limits.MAX_PAGE_SIZE, **match
    ):
        yield from page.package_revisions
        unreachable.update(page.unreachable)
    for repository in sorted(unreachable):
        report.stale(repository)


def _narrow(match: Match, term: str) -> None:
    match["fields"] = ",".join(filter(None, [match.get("fields"), term]))


def _follow(
    printer: printing.Printer, events: Iterable[WatchEvent], names: set[str], skip_current: bool
) -> None:
    # The current revisions are held back until the last, so that they share one table's widths.
    batch: list[WatchEvent] = []
    live = False
    for event in events:
        wanted = not names or event.package_revision.metadata.name in names
        if event.type and wanted and (live or not skip_current):
            batch.append(event)
        live = live or event.initial_events_end
        if live:
            types = [ChangeType.Name(one.type).removeprefix("CHANGE_TYPE_") for one in batch]
            printer.print([one.package_revision for one in batch], types)
            sys.stdout.flush()
            batch.clear()
