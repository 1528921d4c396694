"""Pull and push, through a directory or a ResourceList."""

from __future__ import annotations

import os
import sys

import click

from lanai.engine.v1.revision_calls_pb2 import WriteResponse
from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai_cli import flags, objects, report, session, stream, terminal, writes
from lanai_core.errors import LanaiError, Reason
from lanai_core.files import File
from lanai_sdk import Client, directory
from lanai_sdk.errors import ConflictError, Error
from lanai_sdk.types import Contents
from lanai_yaml import Map, Node, dump, parse

# Says which version the files are of. It is porchctl's, and is never uploaded.
PIN = ".KptRevisionMetadata"
_KIND = "KptRevisionMetadata"
# The pin's list of the package's files that were not written to disk.
_LEFT_OUT = "leftOut"


@session.command(
    "pull",
    """
    lanai rpkg pull edge-1.cluster.v2 ./cluster
    lanai rpkg pull edge-1.cluster.v2 | my-function | lanai rpkg push edge-1.cluster.v2 -
    """,
)
@flags.revision_argument
@click.argument("folder", default="-", type=click.Path(), metavar="[DIRECTORY]")
def pull(client: Client, name: str, folder: str) -> None:
    """Write a revision's files to a new directory, or print a ResourceList."""
    save(client.read_files(name), folder)


def save(contents: Contents, folder: str) -> None:
    revision, files, stale = contents
    if stale:
        report.stale(revision.metadata.name)
    if folder == "-":
        terminal.data(stream.encode(files, _pin(revision, []), PIN))
        return
    if not folder or (os.path.lexists(folder) and os.listdir(folder)):
        raise LanaiError(Reason.INVALID_PATH, f"the directory {folder!r} exists", hint="Pull into a new one.")
    left_out = [PIN] if files.pop(PIN, None) else []
    left_out += directory.write(folder, files)
    # Last, so that a pull that was cut short cannot be pushed.
    directory.write(folder, {PIN: File(dump(_pin(revision, left_out)))})
    note = "not written, being a submodule or a symlink that leads outside; a push keeps it"
    for path in left_out:
        report.warnings(path, [note])


@session.command(
    "push",
    """
    lanai rpkg push edge-1.cluster.v2 ./cluster --comment 'More replicas'
    lanai rpkg push edge-1.cluster.v2 ./cluster --dry-run
    """,
    writes=True,
)
@flags.revision_argument
@click.argument("folder", type=click.Path(), metavar="DIRECTORY")
@click.option(
    "--force", is_flag=True, help="Push files that were not pulled from the draft's current version."
)
@flags.comment_option
def push(client: Client, name: str, folder: str, force: bool, comment: str) -> None:
    """Replace a draft's files, and render them.

    With - as DIRECTORY, read a ResourceList; the draft's other files, such as README.md, stay.
    """
    try:
        if folder == "-":
            written = _push_stream(client, name, force, comment)
        else:
            written = _push_directory(client, name, folder, force, comment)
    except ConflictError as error:
        error.hint = "Pull it again and redo your edit there, or replace what it now holds with --force."
        raise
    writes.outcome(client, written, f"{name} pushed", functions=True)


def _push_stream(client: Client, name: str, force: bool, comment: str) -> WriteResponse:
    items = stream.items_of(sys.stdin.buffer.read())
    pin = next((item for item in items if item.text_at("kind") == _KIND), None)
    resources = [item for item in items if item.text_at("kind") != _KIND]
    if not resources:
        raise LanaiError(Reason.INVALID_REQUEST, "holds no resources", file=stream.SOURCE)
    revision, files, _ = client.read_files(name)
    version = revision.metadata.resource_version if force else _version(pin, name, stream.SOURCE)
    return client.put_files(
        name, *stream.changes(files, resources), resource_version=version, comment=comment
    )


def _push_directory(client: Client, name: str, folder: str, force: bool, comment: str) -> WriteResponse:
    files = directory.read(folder, uncounted=PIN)
    place = os.path.join(folder, PIN)
    old_pin = {PIN: files.pop(PIN)} if PIN in files else {}
    pin = next(iter(parse(old_pin[PIN].data, place).documents), None) if old_pin else None
    version = client.get_revision(name).metadata.resource_version if force else _version(pin, name, folder)
    listed = (pin.seq_at(_LEFT_OUT) if pin else None) or ()
    left_out = [path for node in listed if (path := node.text_at()) not in files]
    if left_out:
        files |= {path: file for path, file in client.read_files(name).files.items() if path in left_out}

    def remember(revision: PackageRevision) -> None:
        if old_pin and not client.options["dry_run"]:
            directory.write(folder, {PIN: File(dump(_pin(revision, left_out)))}, old_pin)

    try:
        written = client.replace_files(name, version, files, comment=comment)
    except Error as error:
        # The files were saved in spite of a failed render.
        for saved in error.details:
            if isinstance(saved, PackageRevision):
                remember(saved)
        raise
    remember(written.package_revision)
    return written


def _pin(revision: PackageRevision, left_out: list[str]) -> Map:
    meta = revision.metadata
    metadata = {
        "name": meta.name,
        "namespace": meta.namespace,
        "uid": meta.uid,
        "resourceVersion": meta.resource_version,
    }
    if created := objects.timestamp(meta, "creation_timestamp"):
        metadata["creationTimestamp"] = created
    return Map(
        {"apiVersion": "", "kind": _KIND, "metadata": metadata, **({_LEFT_OUT: left_out} if left_out else {})}
    )


def _version(pin: Node | None, name: str, source: str) -> str:
    hint = f"Start from `lanai rpkg pull {name}`, or replace whatever it holds with --force."
    if not pin or not (version := pin.text_at("metadata", "resourceVersion")):
        message = f"{source} has no {PIN} with a resourceVersion, which tells what it was pulled from"
        raise LanaiError(Reason.VERSION_REQUIRED, message, hint=hint)
    if (pulled := pin.text_at("metadata", "name")) != name:
        raise LanaiError(Reason.STALE_VERSION, f"{source} was pulled from {pulled}, not {name}", hint=hint)
    return version
