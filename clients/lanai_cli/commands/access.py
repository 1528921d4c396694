"""Tokens, roles and `whoami`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import click

from lanai.engine.v1.access_pb2 import Grant, Role
from lanai_cli import flags, objects, parsing, printing, session, terminal
from lanai_cli.parsing import Entry, Group
from lanai_sdk import Client

token = Group(
    "token",
    help="Create and revoke named tokens.",
    epilog="lanai token create ci --role author -n team-a --expires 90d",
    entries={
        "create": Entry("access:create_token"),
        "list": Entry("access:list_tokens", ("get", "ls")),
        "revoke": Entry("access:revoke_token"),
    },
)
role = Group(
    "role",
    help="Give roles to users and groups who sign in with OIDC.",
    epilog="lanai role grant group:sre --role approver -n team-a",
    entries={
        "grant": Entry("access:grant_role"),
        "list": Entry("access:list_roles", ("get", "ls")),
        "revoke": Entry("access:revoke_role"),
    },
)

_ROLES = {name.removeprefix("ROLE_").lower(): name for name, number in Role.items() if number}
_grant_options: parsing.Decorator[Any] = parsing.options(
    click.option(
        "--role",
        "roles",
        multiple=True,
        required=True,
        metavar="ROLE[:NAMESPACE[/REPOSITORY]]",
        help=f"One of {', '.join(_ROLES)}. Alone, it holds where -n, -A and --repository say.",
    ),
    click.option("--repository", type=session.REPOSITORY, help="Only in this repository."),
    flags.all_namespaces_option,
)


def _grants(
    client: Client, roles: Sequence[str], repository: str | None, all_namespaces: bool
) -> list[Grant]:
    if all_namespaces:
        flags.refuse("--all-namespaces", "repository", "namespace")
    if all(":" in text for text in roles):
        # Ignoring it would grant more than was meant.
        flags.refuse("a role that names its own scope", "repository")
    grants = []
    for text in roles:
        name, colon, scope = text.partition(":")
        namespace, slash, own_repository = scope.partition("/")
        # An empty scope would mean everywhere.
        if (
            name not in _ROLES
            or (colon and not namespace)
            or (slash and not own_repository)
            or repository == ""
        ):
            raise click.UsageError(
                f"{text!r} is not one of {', '.join(_ROLES)} with a namespace or repository"
            )
        if not colon:
            namespace, own_repository = (
                "" if all_namespaces else client.options["namespace"],
                repository or "",
            )
        grants.append(Grant(role=_ROLES[name], namespace=namespace, repository=own_repository))
    return grants


def _describe(grants: Iterable[Grant]) -> str:
    texts = []
    for grant in grants:
        scope = "/".join(filter(None, [grant.namespace, grant.repository]))
        texts.append(Role.Name(grant.role).removeprefix("ROLE_").lower() + (f":{scope}" if scope else ""))
    return ",".join(texts) or "<none>"


@session.command(
    "create",
    """
    lanai token create ci --role author -n team-a --expires 90d > ci.token
    lanai token create ana --role approver:team-a/edge-1 --role viewer:team-a
    """,
    writes=True,
)
@click.argument("name")
@_grant_options
@click.option("--user", default="", help="Who its holder is, in Git and the history. [default: NAME]")
@click.option(
    "--expires", type=session.Duration(), help="After how long, such as 12h or 90d. [default: never]"
)
def create_token(client: Client, name: str, user: str, expires: float | None, **scope: Any) -> None:
    """Make a token, and print its secret this once."""
    end = None if expires is None else datetime.now(UTC) + timedelta(seconds=expires)
    made = client.create_token(name, _grants(client, **scope), user=user, expires=end)
    if client.options["dry_run"]:
        session.done(client, f"{name} created")
    else:
        terminal.err(f"Token {name} created as {_describe(made.grants)}. Its secret is shown only now.")
        terminal.out(made.secret)


@session.command("list", "lanai token list")
@printing.data_option
def list_tokens(client: Client, output: str | None) -> None:
    """List tokens, without their secrets."""
    tokens = client.list_tokens()
    if output:
        printing.messages(output, tokens)
        return
    rows = []
    for one in tokens:
        times = [objects.timestamp(one, "create_time"), objects.timestamp(one, "expire_time") or "never"]
        rows.append([one.name, one.user or one.name, _describe(one.grants), *times])
    printing.table(["NAME", "USER", "ROLES", "CREATED", "EXPIRES"], rows)


@session.command("revoke", "lanai token revoke ci", writes=True)
@click.argument("name")
def revoke_token(client: Client, name: str) -> None:
    """Make a token useless from now on."""
    client.revoke_token(name)
    session.done(client, f"{name} revoked")


@session.command(
    "grant", "lanai role grant user:ana@example.com --role author --repository edge-1", writes=True
)
@click.argument("subject")
@_grant_options
def grant_role(client: Client, subject: str, **scope: Any) -> None:
    """Give a role to user:NAME or group:NAME."""
    for grant in _grants(client, **scope):
        client.grant_role(subject, grant)
        session.done(client, f"{_describe([grant])} granted to {subject}")


@session.command("list", "lanai role list")
@printing.data_option
def list_roles(client: Client, output: str | None) -> None:
    """List the roles of users and groups."""
    bindings = client.list_roles()
    if output:
        printing.messages(output, bindings)
    else:
        printing.table(["SUBJECT", "ROLE"], [[one.subject, _describe([one.grant])] for one in bindings])


@session.command("revoke", "lanai role revoke group:sre --role approver:team-a", writes=True)
@click.argument("subject")
@_grant_options
def revoke_role(client: Client, subject: str, **scope: Any) -> None:
    """Take a role away."""
    for grant in _grants(client, **scope):
        client.revoke_role(subject, grant)
        session.done(client, f"{_describe([grant])} revoked from {subject}")


@session.command("whoami", "lanai whoami")
@printing.data_option
def whoami(client: Client, output: str | None) -> None:
    """Show who the server takes you for, and your roles."""
    me = client.whoami()
    if output:
        printing.messages(output, me)
    else:
        printing.table(
            ["USER", "GROUPS", "ROLES"], [[me.user, ",".join(me.groups) or "<none>", _describe(me.grants)]]
        )
