"""What a reviewer reads: diff, history and lineage."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

import click

from lanai.engine.v1.review_pb2 import Action, HistoryEntry, LineageNode
from lanai_cli import diffs, flags, objects, printing, report, session, terminal
from lanai_core import states
from lanai_sdk import Client
from lanai_sdk.errors import Error

limit_option = click.option("--limit", type=flags.NUMBER, metavar="N", help="Only the newest N entries.")


@session.command(
    "diff",
    """
    lanai rpkg diff edge-1.cluster.v2
    lanai rpkg diff blueprints.cluster.v1 blueprints.cluster.v2 --unified
    """,
)
@flags.revision_argument
@click.argument("other", required=False, type=session.REVISION)
@click.option("-u", "--unified", is_flag=True, help="As text, with comments and layout.")
@click.option("--stat", is_flag=True, help="Only how many lines changed in each file.")
@click.option(
    "--exit-code", is_flag=True, help="Exit with 1 if the view shows a change, and with 2 on an error."
)
@printing.data_option
def diff(
    client: Client,
    name: str,
    other: str | None,
    unified: bool,
    stat: bool,
    exit_code: bool,
    output: str | None,
) -> int:
    """Show what a revision changes, by resource and field.

    One revision is compared with what it replaces, or if it is the first, with its upstream. With two, this
    shows how to get from REVISION to OTHER.
    """
    try:
        reply = client.diff(name) if other is None else client.diff(other, name)
    except Error as error:
        report.error(error)
        return 2 if exit_code else 1
    if output:
        printing.messages(output, reply)
    else:
        new = reply.package_revision.metadata
        terminal.out(terminal.one_line(f"From {reply.base or 'nothing'} to {new.name}"), "bold")
        terminal.out(f"Resource version: {new.resource_version}\n")
        if not reply.diff.files:
            terminal.out("No changes.")
        else:
            (diffs.stat if stat else diffs.unified if unified else diffs.by_resource)(reply.diff)
    changed = bool(reply.diff.files) if unified or stat else diffs.changes_values(reply.diff)
    return int(exit_code and changed)


@session.command("history", "lanai rpkg history edge-1.cluster.v2")
@flags.revision_argument
@limit_option
@printing.data_option
def history(client: Client, name: str, limit: int | None, output: str | None) -> None:
    """Show who did what to a revision, newest first."""
    print_history(client.history(name), limit, output)


def print_history(found: Iterable[HistoryEntry], limit: int | None, output: str | None) -> None:
    entries = list(itertools.islice(found, limit))
    if output:
        printing.messages(output, entries)
        return
    rows = []
    for entry in entries:
        action = (
            Action.Name(entry.action).removeprefix("ACTION_").lower().replace("_", "-")
            if entry.action
            else "commit"
        )
        action += f" (v{entry.revision})" if entry.revision > 0 else ""
        comment = entry.comment or ("" if entry.action else entry.summary)
        rows.append(
            [objects.timestamp(entry, "time"), entry.name, action, entry.actor, entry.commit[:8], comment]
        )
    printing.table(["TIME", "NAME", "ACTION", "ACTOR", "COMMIT", "COMMENT"], rows)


@session.command("lineage", "lanai rpkg lineage blueprints.cluster.v1 --whole-package")
@flags.revision_argument
@click.option(
    "--whole-package", is_flag=True, help="Show the current dependents of all the package's revisions."
)
@click.option("--depth", type=flags.NUMBER, metavar="N", help="Levels of dependents. [default: all]")
@printing.data_option
def lineage(client: Client, name: str, whole_package: bool, depth: int | None, output: str | None) -> None:
    """Show a revision's upstreams and dependents as a tree."""
    found = client.lineage(name, whole_package=whole_package, depth=0 if depth is None else depth or -1)
    if output:
        printing.messages(output, found)
        return
    indent, branch = "", ""
    for node in reversed(found.upstreams):
        _print_node(indent + branch, node)
        indent, branch = indent + " " * len(branch), "└── "
    _print_node(indent + branch, found.revision, "bold")
    for prefix, node in _below(found.revision, indent + " " * len(branch)):
        _print_node(prefix, node)


def _below(parent: LineageNode, indent: str) -> Iterator[tuple[str, LineageNode]]:
    for number, node in enumerate(parent.dependents, 1):
        last = number == len(parent.dependents)
        yield indent + ("└── " if last else "├── "), node
        yield from _below(node, indent + ("    " if last else "│   "))


def _print_node(prefix: str, node: LineageNode, colour: str | None = None) -> None:
    lock = node.lock
    if not node.name:
        text = f"{lock.repo}/{lock.directory.strip('/')}@{lock.ref}"
    else:
        number = f" v{node.revision}" if node.revision > 0 else ""
        text = f"{node.name} ({states.title(node.lifecycle)}{number})"
    if node.upstream_updates:
        text += f" out of date: upstream has {', '.join(newer.version for newer in node.upstream_updates)}"
    terminal.out(prefix + terminal.one_line(text), colour or ("yellow" if node.upstream_updates else None))
