"""Small edits: single files, one function, labels and annotations."""

from __future__ import annotations

import os
import stat
from typing import IO, TYPE_CHECKING

import click

from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai_cli import flags, parsing, printing, report, session, terminal, writes
from lanai_cli.parsing import Command
from lanai_core import limits, paths
from lanai_core.errors import LanaiError, Reason
from lanai_core.files import EXECUTABLE, REGULAR, File
from lanai_sdk import Client
from lanai_sdk._revisions import merge

if TYPE_CHECKING:
    from lanai_sdk.types import Contents, WriteResponse


def _updated(client: Client, name: str, written: WriteResponse) -> None:
    writes.outcome(client, written, f"{name} {'updated' if written.changed else 'unchanged'}", functions=True)


@session.command(
    "cat", "lanai rpkg cat edge-1.cluster.v2\nlanai rpkg cat edge-1.cluster.v2 Kptfile setters.yaml"
)
@flags.revision_argument
@flags.paths_argument("[PATH]...")
def cat(client: Client, name: str, files: tuple[str, ...]) -> None:
    """Print some of a revision's files, or list them all."""
    show(client.read_files(name, files), files)


def show(contents: Contents, chosen: tuple[str, ...]) -> None:
    if contents.stale:
        report.stale(contents.revision.metadata.name)
    for path in chosen:
        terminal.data(contents.files[path].data)
    if not chosen:
        rows = [[path, f"{mode:o}", str(len(data))] for path, (data, mode) in sorted(contents.files.items())]
        printing.table(["PATH", "MODE", "BYTES"], rows)


@session.command(
    "put",
    """
    lanai rpkg put edge-1.cluster.v2 quota.yaml
    kubectl create configmap x --dry-run=client -o yaml | lanai rpkg put edge-1.cluster.v2 config/x.yaml -
    """,
    writes=True,
)
@flags.revision_argument
@click.argument("path")
@click.argument("source", required=False, type=click.Path(), metavar="[FILE]")
@flags.version_option
@flags.comment_option
def put(
    client: Client, name: str, path: str, source: str | None, resource_version: str, comment: str
) -> None:
    """Write one file of a draft, and render.

    Its content comes from FILE: by default the local file at PATH, and with - standard input.
    """
    source = source or path
    with click.open_file(source, "rb") as file:
        data = file.read(limits.PACKAGE_BYTES + 1)
    paths.check_size(1, len(data))
    mode = EXECUTABLE if source != "-" and os.stat(source).st_mode & stat.S_IXUSR else REGULAR
    files = {path.removeprefix("./"): File(data, mode)}
    written = client.put_files(name, files, resource_version=resource_version or None, comment=comment)
    _updated(client, name, written)


@session.command("rm", "lanai rpkg rm edge-1.cluster.v2 quota.yaml", writes=True)
@flags.revision_argument
@flags.paths_argument("PATH...", required=True)
@flags.version_option
@flags.comment_option
def rm(client: Client, name: str, files: tuple[str, ...], resource_version: str, comment: str) -> None:
    """Delete files of a draft, and render."""
    written = client.put_files(name, {}, files, resource_version=resource_version or None, comment=comment)
    _updated(client, name, written)


@session.command(
    "eval", "lanai rpkg eval edge-1.cluster.v2 --image set-labels:v0.2 -- tier=edge", writes=True
)
@flags.revision_argument
@click.argument("values", nargs=-1, metavar="[-- KEY=VALUE...]")
@click.option("-i", "--image", required=True, help="The function, such as set-namespace:v0.4.")
@click.option("--fn-config", type=click.File("rb"), help="Its configuration, in place of KEY=VALUE.")
@flags.version_option
def evaluate(
    client: Client,
    name: str,
    values: tuple[str, ...],
    image: str,
    fn_config: IO[bytes] | None,
    resource_version: str,
) -> None:
    """Run one function over a draft, and render."""
    if values:
        flags.refuse("KEY=VALUE", "fn_config")
    config = fn_config.read() if fn_config else parsing.pairs(values)
    written = client.eval_function(name, image, config, resource_version=resource_version)
    _updated(client, name, written)


def _metadata_command(verb: str, field: str, past: str, example: str) -> Command:
    def run(client: Client, words: tuple[str, ...], overwrite: bool, resource_version: str) -> int:
        names = [session.REVISION(word) for word in words if "=" not in word and not word.endswith("-")]
        changes: dict[str, str | None] = {**parsing.pairs(word for word in words if "=" in word)}
        changes |= {word[:-1]: None for word in words if "=" not in word and word.endswith("-")}
        if not names or not changes:
            raise click.UsageError("give a revision's name, and KEY=VALUE to set or KEY- to remove")

        def change(revision: PackageRevision) -> None:
            entries = getattr(revision.metadata, field)
            if resource_version not in ("", revision.metadata.resource_version):
                raise LanaiError(Reason.STALE_VERSION, f"it is no longer at version {resource_version}")
            for key, value in changes.items():
                if not overwrite and value is not None and entries.get(key, value) != value:
                    message = f"{key} already has the value {entries[key]!r}"
                    raise LanaiError(Reason.INVALID_METADATA, message, hint="Replace it with --overwrite.")
            merge(entries, changes)

        def apply(name: str) -> None:
            session.done(client, f"{name} {past if client.edit(name, change).changed else f'not {past}'}")

        return session.for_each(names, apply)

    run.__doc__ = f"Set {field} with KEY=VALUE, or remove them with KEY-."
    declare = parsing.options(
        click.argument(
            "words",
            nargs=-1,
            shell_complete=session.REVISION.shell_complete,
            metavar="REVISION... KEY=VALUE...",
        ),
        click.option("--overwrite", is_flag=True, help="Replace a value that is there."),
        flags.version_option,
    )
    return session.command(verb, f"lanai rpkg {verb} edge-1.cluster.v2 {example}", writes=True)(declare(run))


label = _metadata_command("label", "labels", "labeled", "tier=edge canary-")
annotate = _metadata_command(
    "annotate", "annotations", "annotated", "porch.kpt.dev/push-on-render-failure=true"
)
