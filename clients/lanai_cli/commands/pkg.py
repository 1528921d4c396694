"""`lanai pkg`: a package with all its revisions."""

from __future__ import annotations

from typing import Any

import click

from lanai_cli import bulk, flags, objects, printing, report, session
from lanai_cli.commands import rpkg_edit, rpkg_review
from lanai_cli.parsing import Entry, Group
from lanai_sdk import Client

group = Group(
    "pkg",
    help="Work with whole packages, named REPOSITORY.PATH.",
    epilog="lanai pkg get\nlanai pkg history edge-1.cluster",
    entries={
        "get": Entry("pkg:get", ("ls", "list")),
        "pull": Entry("pkg:pull"),
        "cat": Entry("pkg:cat"),
        "history": Entry("pkg:history"),
        "del": Entry("pkg:delete", ("delete",)),
    },
)
_package_argument = click.argument("name", type=session.PACKAGE, metavar="PACKAGE")


@session.command("get", "lanai pkg get --repository blueprints")
@click.argument("names", nargs=-1, type=session.PACKAGE, metavar="[PACKAGE]...")
@click.option("--repository", type=session.REPOSITORY, default="", help="Only in this repository.")
@printing.options
def get(client: Client, names: tuple[str, ...], repository: str, **values: Any) -> int:
    """List packages, or show some by name."""
    printer = printing.Printer(objects.PACKAGES, values)
    everywhere = printer.all_namespaces
    return printer.print_named(
        client, names, client.get_package, client.list_packages(repository, all_namespaces=everywhere)
    )


@session.command("pull", "lanai pkg pull edge-1.cluster ./cluster")
@_package_argument
@click.argument("folder", default="-", type=click.Path(), metavar="[DIRECTORY]")
def pull(client: Client, name: str, folder: str) -> None:
    """Pull the latest published revision."""
    from lanai_cli.commands.rpkg_transfer import save

    save(client.read_latest_files(name), folder)


@session.command("cat", "lanai pkg cat edge-1.cluster Kptfile")
@_package_argument
@flags.paths_argument("[PATH]...")
def cat(client: Client, name: str, files: tuple[str, ...]) -> None:
    """Print files of the latest published revision, or list them all."""
    rpkg_edit.show(client.read_latest_files(name, files), files)


@session.command("history", "lanai pkg history edge-1.cluster --limit 20")
@_package_argument
@rpkg_review.limit_option
@printing.data_option
def history(client: Client, name: str, limit: int | None, output: str | None) -> None:
    """Show who did what to a package, newest first."""
    rpkg_review.print_history(client.history(package=name), limit, output)


@session.command(
    "del",
    "lanai rpkg propose-delete --repository edge-1 --name cluster\nlanai pkg del edge-1.cluster",
    writes=True,
)
@_package_argument
@flags.yes_option
def delete(client: Client, name: str, yes: bool) -> None:
    """Delete all of a package's revisions, if each may be deleted."""
    if not yes and not client.options["dry_run"]:
        doomed = client.with_options(dry_run=True).delete_package(name)
        printing.table(["NAME"], [[one] for one in doomed])
        bulk.confirm(f"Delete {report.count(len(doomed), 'revision')}?")
    for deleted in client.delete_package(name):
        session.done(client, f"{deleted} deleted")
