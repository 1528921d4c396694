"""The commands that open drafts: init, clone, copy and rollout."""

from __future__ import annotations

import re
from typing import IO, Any

import click

from lanai.engine.v1.revision_calls_pb2 import WriteResponse
from lanai.engine.v1.revision_pb2 import GitSource, Task
from lanai_cli import flags, parsing, session, writes
from lanai_core import states
from lanai_sdk import Client
from lanai_sdk._repositories import git_address
from lanai_sdk._revisions import Source, clone_task
from lanai_sdk.errors import Error

_propose_option = click.option(
    "--propose",
    "lifecycle",
    is_flag=True,
    callback=lambda ctx, param, given: states.PROPOSED if given else None,
    help="Make it Proposed at once.",
)
_new_revision_options: parsing.Decorator[Any] = parsing.options(
    flags.pairs_option("--label", "labels", "A label of the revision."),
    flags.pairs_option("--annotation", "annotations", "An annotation of the revision."),
    _propose_option,
    flags.comment_option,
)
_value_options: parsing.Decorator[Any] = parsing.options(
    flags.pairs_option("--set", "setters", "A value for the pipeline's apply-setters."),
    flags.pairs_option("--set-context", "context", "A value for package-context.yaml."),
)
_source_options: parsing.Decorator[Any] = parsing.options(
    click.option("--directory", default="", help="For a Git source: the package's directory."),
    click.option("--ref", default="", help="For a Git source: a tag, branch or commit. [default: main]"),
    click.option(
        "--secret-ref",
        default="",
        metavar="REPOSITORY",
        help="For a Git source: use this repository's credentials.",
    ),
)


def parse_source(text: str, directory: str, ref: str, secret_ref: str) -> Source:
    """A revision's name or, if it has a slash, a Git address such as `URL.git/DIRECTORY@REF`."""
    if text.startswith("oci://"):
        raise click.UsageError("packages come from Git; OCI is not supported")
    if "/" not in text and ":" not in text and text.strip("."):
        return text
    if found := re.fullmatch(r"(.*?\.git)/([^@]*)(?:@(.*?)/?)?", text):
        text = found[1]
        for flag, given, own in (("directory", directory, found[2]), ("ref", ref, found[3])):
            if given and own and given.strip("/") != own.strip("/"):
                raise click.UsageError(f"--{flag} is {given!r}, but the source says {own!r}")
        directory, ref = directory or found[2], ref or found[3]
    return GitSource(repo=git_address(text), directory=directory, ref=ref, credentials_from=secret_ref)


def _created(client: Client, written: WriteResponse) -> None:
    writes.outcome(client, written, f"{written.package_revision.metadata.name} created")


@session.command("init", "lanai rpkg init infra/cluster --repository blueprints --workspace v1", writes=True)
@click.argument("package")
@click.option("--repository", required=True, type=session.REPOSITORY, help="Where the package goes.")
@click.option("--workspace", required=True, help="Names this revision.")
@click.option("--description", default="sample description", show_default=True)
@click.option("--keywords", multiple=True, metavar="WORD,...")
@click.option("--site", default="", metavar="URL")
@_new_revision_options
def init(
    client: Client, repository: str, package: str, workspace: str, keywords: tuple[str, ...], **rest: Any
) -> None:
    """Start a new, empty package."""
    words = [word for listed in keywords for word in listed.split(",") if word]
    _created(client, client.init(repository, package, workspace, keywords=words, **rest))


@session.command(
    "clone",
    """
    lanai rpkg clone blueprints.cluster.v1 cluster --repository edge-1 --set region=eu
    lanai rpkg clone https://git.example.com/catalog.git/cluster@v2 cluster --repository edge-1
    lanai rpkg clone blueprints.dns.v1 edge-1.cluster.v2 --subpackage-dir dns
    """,
    writes=True,
)
@click.argument("source", type=session.REVISION)
@click.argument("package")
@click.option("--repository", type=session.REPOSITORY, help="Where the package goes.")
@click.option("--workspace", help="Names this revision. [default: v1]")
@click.option("--subpackage-dir", help="Clone into this directory of a draft, which PACKAGE then names.")
@_source_options
@_value_options
@_new_revision_options
def clone(
    client: Client,
    source: str,
    package: str,
    repository: str,
    workspace: str | None,
    subpackage_dir: str | None,
    **rest: Any,
) -> None:
    """Start a package as a copy of another, which becomes its upstream.

    SOURCE is a revision's name, or a Git address as URL or URL.git/DIRECTORY@REF.
    """
    upstream = parse_source(source, rest.pop("directory"), rest.pop("ref"), rest.pop("secret_ref"))
    if subpackage_dir is None:
        flags.require(repository=repository)
        _created(
            client,
            client.clone(upstream, repository, package, "v1" if workspace is None else workspace, **rest),
        )
        return
    flags.refuse("--subpackage-dir", "repository", "workspace", *rest)
    written = client.update_subpackage(package, subpackage_dir, Task(clone=clone_task(upstream)))
    writes.outcome(
        client,
        written,
        f'subpackage cloned into directory "{subpackage_dir}" in package revision "{package}"',
    )


@session.command(
    "copy",
    """
    lanai rpkg copy edge-1.cluster.v2 --workspace v3
    lanai rpkg restore edge-1.cluster.v1 --workspace back-to-v1
    """,
    writes=True,
)
@flags.revision_argument
@click.option("--workspace", required=True, help="Names the new revision.")
@_value_options
@_new_revision_options
def copy(client: Client, name: str, workspace: str, **rest: Any) -> None:
    """Open a draft from a published revision, latest or older."""
    _created(client, client.copy(name, workspace, **rest))


@session.command(
    "rollout",
    """
    lanai rpkg rollout blueprints.cluster.v1 -f targets.yaml --propose
    lanai rpkg approve -l fleet=edge
    """,
    writes=True,
)
@click.argument("source", type=session.REVISION)
@click.option(
    "-f", "--targets", "file", type=click.File("rb"), required=True, help="A YAML file; - for standard input."
)
@click.option("--workspace", default="", help="For targets that name none. [default: v1]")
@_source_options
@_propose_option
def rollout(client: Client, source: str, file: IO[bytes], workspace: str, lifecycle: Any, **git: str) -> int:
    """Clone a blueprint to many targets.

    Running it again does only what is left. The file has this form:

    \b
      defaults:
        package: cluster
        labels: {fleet: edge}
      targets:
      - repository: edge-1
        setters: {region: eu}
      - repository: edge-2
        package: other-name
        context: {zone: b}
    """
    from lanai_cli import bulk
    from lanai_cli.targets import Targets

    listed = Targets(file.read(), getattr(file, "name", "<stdin>"))
    items = client.roll_out(
        parse_source(source, **git), listed.targets, workspace=workspace, lifecycle=lifecycle
    )
    try:
        return bulk.follow(client, items, lambda _: "created")
    except Error as error:
        listed.locate(error)
        raise
