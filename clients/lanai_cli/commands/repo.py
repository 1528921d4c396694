"""`lanai repo`: registered Git repositories and their credentials."""

from __future__ import annotations

from typing import Any

import click

from lanai.engine.v1.repository_pb2 import Credentials, Repository
from lanai_cli import flags, objects, parsing, printing, report, session
from lanai_cli.parsing import Entry, Group
from lanai_core import selectors
from lanai_sdk import Client

group = Group(
    "repo",
    help="Register Git repositories, and keep them in sync.",
    epilog="lanai repo register https://git.example.com/blueprints.git\nlanai repo get",
    entries={
        "register": Entry("repo:register", ("reg",)),
        "get": Entry("repo:get", ("ls", "list")),
        "update": Entry("repo:update"),
        "sync": Entry("repo:sync", ("reconcile",)),
        "unregister": Entry("repo:unregister", ("unreg",)),
    },
)

# For each field of `Credentials`: the option that takes it as text, and the one that takes a file.
_SECRETS = {
    "username": ("--repo-basic-username", "", "The user for HTTP Basic."),
    "password": ("--repo-basic-password", "--repo-basic-password-file", "The password for HTTP Basic."),
    "bearer_token": ("--repo-bearer-token", "--repo-bearer-token-file", "A token for HTTP Bearer."),
    "ca_bundle": ("", "--repo-ca-file", "The CA certificates of the Git host."),
    "ssh_private_key": ("", "--repo-ssh-key-file", "A private key for SSH."),
    "ssh_known_hosts": ("", "--repo-known-hosts-file", "The SSH host's keys, as known_hosts lines."),
    "webhook_secret": ("--webhook-secret", "--webhook-secret-file", "Signs the host's push webhooks."),
}


def _credential_options(function: parsing.F) -> parsing.F:
    for field, (as_text, as_file, text) in reversed(_SECRETS.items()):
        if as_file:
            note = "The same from a file; - for standard input." if as_text else text
            function = click.option(as_file, f"{field}_file", type=click.File("rb"), help=note)(function)
        if as_text:
            function = click.option(as_text, field, help=text)(function)
    return function


def _credentials(values: dict[str, Any]) -> Credentials | None:
    """Takes what `_credential_options` declares out of a command's values."""
    found = {}
    for field, (as_text, as_file, _) in _SECRETS.items():
        text, file = values.pop(field, None), values.pop(f"{field}_file", None)
        if text and file:
            raise click.UsageError(f"give only one of {as_text} and {as_file}")
        if file and not (text := session.text_of(file)):
            raise click.UsageError(f"the file of {as_file} is empty")
        if text:
            # Keys and certificates are lines, and some readers insist on the last line's end.
            found[field] = text if as_text else f"{text}\n"
    return Credentials(**found) if found else None


_settings_options: parsing.Decorator[Any] = parsing.options(
    click.option("--description"),
    click.option("--deployment", is_flag=True, default=None, help="Its packages are deployed as they are."),
    click.option(
        "--sync-schedule", metavar="CRON", help="When to fetch, in UTC. [default: the server's interval]"
    ),
    click.option(
        "--require-second-approver",
        is_flag=True,
        default=None,
        help="Authors may not approve their own work.",
    ),
    click.option("--author", help="The Git author of every commit, in place of the caller."),
    click.option("--email", help="That author's address."),
)


@session.command(
    "register",
    """
    lanai repo register ./blueprints
    lanai repo register https://git.example.com/edge-1.git --deployment \\
        --repo-basic-username robot --repo-basic-password-file - < password.txt
    lanai repo register git@git.example.com:fleet/edge-2.git \\
        --repo-ssh-key-file id_ed25519 --repo-known-hosts-file known_hosts
    """,
    writes=True,
)
@click.argument("url")
@click.option("--name", help="[default: the URL's last segment]")
@click.option("--branch", default="main", show_default=True, help="Where approved revisions land.")
@click.option("--directory", help="The directory that holds the packages. [default: /]")
@click.option("--create-branch", is_flag=True, help="Create the branch if it is missing.")
@click.option(
    "--drafts",
    type=click.Choice(["remote", "local"]),
    help="`local` keeps revisions only on the server's disk until they are approved. [default: remote]",
)
@_settings_options
@flags.pairs_option("--label", "labels", "A label of the repository.")
@_credential_options
@click.option("--v1alpha2", is_flag=True, hidden=True, expose_value=False)
def register(client: Client, url: str, **values: Any) -> None:
    """Register a repository by HTTP(S) or SSH URL, or local path.

    Returns after the first sync, or fails with the cause.
    """
    if not url:
        raise click.UsageError("the URL is empty")
    credentials = _credentials(values)
    given = {key: value for key, value in values.items() if value is not None}
    repository = client.register_repository(url, credentials=credentials, **given)
    report.warnings(repository.metadata.name, repository.status.warnings)
    if client.options["dry_run"]:
        session.done(client, f"{repository.metadata.name} registered")


@session.command("get", "lanai repo get -A -o wide\nlanai repo get blueprints -o yaml")
@click.argument("names", nargs=-1, type=session.REPOSITORY, metavar="[REPOSITORY]...")
@click.option("-l", "--selector", default="", help="A label selector, such as `tier=edge`.")
@printing.options
def get(client: Client, names: tuple[str, ...], selector: str, **values: Any) -> int:
    """List repositories, or show some by name."""
    printer = printing.Printer(objects.REPOSITORIES, values)
    everything = client.list_repositories(all_namespaces=printer.all_namespaces)
    required = selectors.parse_labels(selector)
    matches = (one for one in everything if all(term.matches(one.metadata.labels) for term in required))
    return printer.print_named(client, names, None if required else client.get_repository, matches)


@session.command(
    "update",
    """
    lanai repo update edge-1 --repo-basic-password-file new-password.txt
    lanai repo update edge-1 --require-second-approver=false --sync-schedule '*/5 * * * *'
    """,
    writes=True,
)
@click.argument("name", type=session.REPOSITORY, metavar="REPOSITORY")
@_settings_options
@_credential_options
@click.option("--clear-credentials", is_flag=True, help="Forget all its credentials.")
def update(client: Client, name: str, clear_credentials: bool, **values: Any) -> None:
    """Change a repository's settings, or rotate its credentials.

    Whatever is not given stays as it is.
    """
    credentials = _credentials(values)
    if clear_credentials:
        if credentials:
            raise click.UsageError("give either credentials or --clear-credentials")
        credentials = Credentials()
    repository, fields = Repository(), []
    for key, value in values.items():
        if value is not None:
            in_git = key in ("author", "email")
            setattr(repository.spec.git if in_git else repository.spec, key, value)
            fields.append(f"spec.git.{key}" if in_git else f"spec.{key}")
    if not fields and credentials is None:
        raise click.UsageError("give a setting or credentials to change")
    client.update_repository(name, repository, fields, credentials=credentials)
    session.done(client, f"{name} updated")


@session.command("sync", "lanai repo sync blueprints\nlanai repo sync --all -A")
@click.argument("names", nargs=-1, type=session.REPOSITORY, metavar="[REPOSITORY]...")
@click.option("--all", "every", is_flag=True, help="Every repository in the namespace.")
@flags.all_namespaces_option
@click.option("--run-once", hidden=True)
def sync(
    client: Client, names: tuple[str, ...], every: bool, all_namespaces: bool, run_once: str | None
) -> int:
    """Fetch from repositories' remotes now."""
    if bool(names) == every:
        raise click.UsageError("give either the names of repositories or --all")
    if run_once:
        report.warnings("--run-once", ["the sync happens now, not later"])
    chosen = {client.options["namespace"]: list(names)}
    if every or all_namespaces:
        chosen = {}
        for one in client.list_repositories(all_namespaces=all_namespaces):
            if every or one.metadata.name in names:
                chosen.setdefault(one.metadata.namespace, []).append(one.metadata.name)
        if missing := set(names).difference(*chosen.values()):
            raise click.ClickException(f"no namespace has a repository named {', '.join(sorted(missing))}")
    return max((_sync(client.with_options(namespace=key), found) for key, found in chosen.items()), default=0)


def _sync(client: Client, names: list[str]) -> int:
    def sync_one(name: str) -> None:
        report.warnings(name, client.sync_repository(name).status.warnings)
        session.done(client, f"{name} synced")

    return session.for_each(names, sync_one)


@session.command("unregister", "lanai repo unregister edge-1", writes=True)
@click.argument("name", type=session.REPOSITORY, metavar="REPOSITORY")
@click.option("--keep-auth-secret", is_flag=True, hidden=True, expose_value=False)
def unregister(client: Client, name: str) -> None:
    """Forget a repository and its credentials. Its remote is not touched, and local drafts are kept."""
    client.unregister_repository(name)
    if client.options["dry_run"]:
        session.done(client, f"{name} unregistered")
