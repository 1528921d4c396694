"""Upgrades, rebases, and the conflicts that they leave."""

from __future__ import annotations

from typing import Any

import click

from lanai.engine.v1.review_pb2 import OnConflict, Side
from lanai.engine.v1.revision_pb2 import Task, UpgradeStrategy, UpgradeTask
from lanai_cli import bulk, discovery, flags, printing, report, session, terminal, writes
from lanai_sdk import Client

_ONE_ONLY = ("revision", "to", "ref", "force", "subpackage_dir", "comment")


@session.command(
    "upgrade",
    """
    lanai rpkg upgrade --discover upstream
    lanai rpkg upgrade edge-1.cluster.v1 --workspace v2 --revision 3
    lanai rpkg upgrade --dependents-of blueprints.cluster.v3 --workspace v2
    lanai rpkg upgrade -l fleet=edge --workspace v2 --on-conflict local
    """,
    writes=True,
)
@click.argument("names", nargs=-1, type=session.REVISION, metavar="[REVISION]")
@click.option("--workspace", help="Names the new draft.")
@click.option(
    "--revision", type=flags.NUMBER, default=0, metavar="N", help="The upstream's number. [default: latest]"
)
@click.option("--to", type=session.REVISION, default="", help="The upstream revision, by name.")
@click.option("--ref", default="", help="The Git ref, for an upstream that is not registered.")
@click.option("--force", is_flag=True, help="Allow --to to name another package than the upstream.")
@flags.choice("--strategy", UpgradeStrategy, "UPGRADE_STRATEGY_", help="[default: resource-merge]")
@flags.on_conflict_option
@click.option("--subpackage-dir", help="Upgrade this directory of a draft, in place.")
@click.option(
    "--discover", type=click.Choice(["upstream", "downstream"]), help="Only list what is out of date."
)
@click.option(
    "--dependents-of", type=session.REVISION, help="Upgrade all that came from this package to this revision."
)
@flags.selector_options
@flags.comment_option
def upgrade(
    client: Client,
    names: tuple[str, ...],
    workspace: str,
    revision: int,
    to: str,
    ref: str,
    force: bool,
    strategy: UpgradeStrategy | None,
    on_conflict: OnConflict | None,
    subpackage_dir: str | None,
    discover: str | None,
    dependents_of: str | None,
    comment: str,
    **selectors: Any,
) -> int:
    """Merge a newer upstream into one package, or into many.

    Each gets a new draft. One with conflicts is saved too, and waits for `resolve`.
    """
    match = flags.selected(selectors)
    if discover:
        flags.refuse("--discover", "dependents_of", "subpackage_dir")
        (discovery.upstream if discover == "upstream" else discovery.downstream)(client, names, match)
        return 0
    if not names and (dependents_of or match):
        flags.refuse("an upgrade of many packages", *_ONE_ONLY)
        flags.require(workspace=workspace)
        if dependents_of == "":
            raise click.UsageError("--dependents-of is empty")
        items = client.upgrade_many(
            workspace, dependents_of or "", strategy=strategy, on_conflict=on_conflict, **match
        )
        return bulk.follow(client, items, lambda _: "upgraded")
    if len(names) != 1:
        raise click.UsageError("give one revision's name, --dependents-of, a selector, or --discover")
    flags.refuse("a revision's name", "dependents_of", *selectors)
    if sum(map(bool, (revision, to, ref))) > 1:
        raise click.UsageError("give only one of --revision, --to and --ref")

    name = names[0]
    if subpackage_dir is not None:
        flags.refuse("--subpackage-dir", "workspace", "comment")
        task = UpgradeTask(
            new_upstream=to, new_revision=revision, new_ref=ref, strategy=strategy, force=force
        )
        written = client.update_subpackage(name, subpackage_dir, Task(upgrade=task), on_conflict=on_conflict)
        writes.outcome(
            client,
            written,
            f'independent subpackage in directory "{subpackage_dir}" in package "{name}" upgraded',
        )
        return 0
    flags.require(workspace=workspace)
    written = client.upgrade(
        name,
        workspace,
        to=to,
        revision=revision,
        ref=ref,
        strategy=strategy,
        force=force,
        on_conflict=on_conflict or OnConflict.ON_CONFLICT_UNSPECIFIED,
        comment=comment,
    )
    writes.outcome(client, written, f"{name} upgraded to {written.package_revision.metadata.name}")
    return 0


@session.command("rebase", "lanai rpkg rebase edge-1.cluster.fix-dns", writes=True)
@flags.revision_argument
@flags.on_conflict_option
@flags.version_option
def rebase(client: Client, name: str, on_conflict: OnConflict | None, resource_version: str) -> None:
    """Merge into a draft what was published since it was opened.

    In its conflicts, `local` is the draft and `upstream` is what was published.
    """
    written = client.rebase(name, resource_version, on_conflict=on_conflict)
    writes.outcome(client, written, f"{name} {'rebased' if written.changed else 'is up to date'}")


@session.command("conflicts", "lanai rpkg conflicts edge-1.cluster.v2")
@flags.revision_argument
@printing.data_option
def conflicts(client: Client, name: str, output: str | None) -> None:
    """List the local edits that an upgrade or rebase did not keep."""
    found = client.list_conflicts(name)
    if output:
        printing.messages(output, found)
    elif found:
        terminal.out("\n".join(map(report.conflict, found)))
    else:
        terminal.err(f"{name} has no open conflicts.")


@session.command(
    "resolve",
    """
    lanai rpkg resolve edge-1.cluster.v2 --keep local 1 3
    lanai rpkg resolve edge-1.cluster.v2 --keep upstream
    """,
    writes=True,
)
@flags.revision_argument
@click.argument("ids", nargs=-1, metavar="[CONFLICT]...")
@flags.choice("--keep", Side, "SIDE_", required=True, help="`current` keeps what you have merged by hand.")
@flags.version_option
def resolve(client: Client, name: str, ids: tuple[str, ...], keep: Side, resource_version: str) -> None:
    """Settle some conflicts, or all, for one side."""
    written = client.resolve(name, keep, ids, resource_version=resource_version)
    writes.outcome(client, written, f"{name} {'resolved' if written.changed else 'has no open conflicts'}")
