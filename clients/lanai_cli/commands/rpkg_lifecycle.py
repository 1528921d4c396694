"""Propose, approve, reject and delete: revisions by name, or all that a selector matches."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import click

from lanai.engine.v1.review_pb2 import Action
from lanai.engine.v1.revision_calls_pb2 import WriteResponse
from lanai.engine.v1.revision_pb2 import Lifecycle
from lanai_cli import bulk, flags, objects, parsing, printing, report, session, terminal, writes
from lanai_cli.commands.rpkg_get import listed
from lanai_cli.parsing import Command
from lanai_core.states import DELETION_PROPOSED, DRAFT, PROPOSED, PUBLISHED
from lanai_sdk import Client


class Move(NamedTuple):
    action: Action
    # Which states a selector chooses from. The server decides what is allowed.
    states: tuple[Lifecycle, ...]
    send: Callable[..., WriteResponse]
    past: Callable[[WriteResponse], str]
    # What a selector asks first, if it does.
    question: str = ""


def _approve(client: Client, name: str, version: str, **extras: Any) -> WriteResponse:
    # A conflict is never retried: that would approve what nobody has seen.
    return client.approve(name, version or client.get_revision(name).metadata.resource_version, **extras)


def _rejected(written: WriteResponse) -> str:
    wish = "approval" if written.package_revision.spec.lifecycle == DRAFT else "deletion"
    return f"no longer proposed for {wish}"


def _deleted(written: WriteResponse) -> str:
    return "deleted" if written.deleted else "marked for deletion, and waits for its finalizers"


def _declare(
    name: str, move: Move, summary: str, examples: str, *own_options: parsing.Decorator[Any]
) -> Command:
    def run(client: Client, names: tuple[str, ...], resource_version: str, yes: bool, **values: Any) -> int:
        extras: dict[str, Any] = {key: values.pop(key) for key in ("comment", "supersede") if key in values}
        match = flags.selected(values)
        if bool(names) == bool(match):
            raise click.UsageError("give either the names of revisions or a selector")
        if resource_version and len(names) != 1:
            raise click.UsageError("--resource-version goes with one revision's name")
        if match:
            return _move_selected(client, move, match, yes, extras)
        return session.for_each(names, lambda one: _move_one(client, move, one, resource_version, extras))

    run.__doc__ = summary
    declare = parsing.options(
        click.argument("names", nargs=-1, type=session.REVISION, metavar="[REVISION]..."),
        flags.version_option,
        *own_options,
        flags.selector_options,
        flags.workspace_selector_option,
        flags.yes_option,
    )
    return session.command(name, examples, writes=True)(declare(run))


def _move_one(client: Client, move: Move, name: str, version: str, extras: dict[str, Any]) -> None:
    written = move.send(client, name, version, **extras)
    if written.changed or move.action not in (Action.ACTION_PROPOSE, Action.ACTION_PROPOSE_DELETION):
        writes.outcome(client, written, f"{name} {move.past(written)}")
    else:
        terminal.err(f"{name} is already {move.past(written)}")


def _move_selected(client: Client, move: Move, match: Any, yes: bool, extras: dict[str, Any]) -> int:
    chosen = [revision for revision in listed(client, match) if revision.spec.lifecycle in move.states]
    if not chosen:
        terminal.err("Nothing matches, so there is nothing to do.")
        return 0
    if move.question and not yes and not client.options["dry_run"]:
        printing.table(objects.REVISIONS.columns, [objects.REVISIONS.row(revision) for revision in chosen])
        bulk.confirm(f"{move.question} {report.count(len(chosen), 'revision')}?")
    # Exactly what was listed, at the versions listed.
    return bulk.follow(client, client.move_many(move.action, chosen, **extras), move.past)


propose = _declare(
    "propose",
    Move(Action.ACTION_PROPOSE, (DRAFT,), Client.propose, lambda _: "proposed"),
    "Render drafts and freeze them for review.",
    "lanai rpkg propose edge-1.cluster.v2\nlanai rpkg propose -l fleet=edge --workspace v2",
    flags.comment_option,
)
approve = _declare(
    "approve",
    Move(Action.ACTION_APPROVE, (PROPOSED,), _approve, lambda _: "approved", "Approve"),
    "Publish proposed revisions.",
    """
    lanai rpkg approve edge-1.cluster.v2 --resource-version VERSION_FROM_DIFF --comment 'Checked'
    lanai rpkg approve -l fleet=edge --yes
    """,
    flags.comment_option,
    click.option("--supersede", is_flag=True, help="Even if that undoes what was published meanwhile."),
)
reject = _declare(
    "reject",
    Move(Action.ACTION_REJECT, (PROPOSED, DELETION_PROPOSED), Client.reject, _rejected),
    "Take back proposals to publish or to delete.",
    "lanai rpkg reject edge-1.cluster.v2 --comment 'Wrong region'",
    flags.comment_option,
)
propose_delete = _declare(
    "propose-delete",
    Move(
        Action.ACTION_PROPOSE_DELETION,
        (PUBLISHED,),
        Client.propose_deletion,
        lambda _: "proposed for deletion",
    ),
    "Propose to delete published revisions.",
    "lanai rpkg propose-delete edge-1.cluster.v1",
    flags.comment_option,
)
delete = _declare(
    "del",
    Move(Action.ACTION_DELETE, (DRAFT, PROPOSED, DELETION_PROPOSED), Client.delete, _deleted, "Delete"),
    "Delete drafts, proposals and revisions proposed for deletion.",
    "lanai rpkg del edge-1.cluster.v1\nlanai rpkg del --workspace experiment",
)
