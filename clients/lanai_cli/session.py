"""Declares a command that talks to the server."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import IO, TYPE_CHECKING, Any

import click

from lanai_cli import report, terminal
from lanai_cli.parsing import Command
from lanai_core.errors import LanaiError
from lanai_sdk import Client

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_CONNECTION = ("namespace", "server", "token", "token_file", "ca_file", "plaintext", "timeout", "dry_run")


class Duration(click.ParamType[float]):
    """Seconds, or Go's form with days added: `90s`, `1h30m`, `30d`."""

    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        part = r"([0-9]{1,6}(?:\.[0-9]+)?)(ms|[smhd]|$)"
        if not re.fullmatch(f"(?:{part})+", value):
            self.fail(f"{value!r} is not a duration such as 90s, 1h30m or 30d", param, ctx)
        seconds: float = sum(float(number) * _UNITS.get(unit, 1) for number, unit in re.findall(part, value))
        if seconds > 36_500 * _UNITS["d"]:
            self.fail("it is more than 100 years", param, ctx)
        return seconds


class Name(click.ParamType[str]):
    """An object's name, also as `-o name` prints it. The shell completes it from the server."""

    def __init__(self, name: str, listing: Callable[[Client], Iterable[Any]]) -> None:
        self.name = name
        self._listing = listing

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return re.sub(r"^[a-z.]+\.porch\.kpt\.dev/", "", value)

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        from click.shell_completion import CompletionItem

        try:
            with _connect(ctx.params) as client:
                names = [
                    one.metadata.name for one in self._listing(client.with_options(timeout=2, retries=0))
                ]
        except (LanaiError, OSError):
            return []
        # A name comes from Git, and the shell would run what it is given.
        plain = (name for name in names if re.fullmatch(r"[\w.+-]+", name))
        return [CompletionItem(name) for name in plain if name.startswith(incomplete)]


REVISION = Name("revision", lambda client: client.list_revisions())
PACKAGE = Name("package", lambda client: client.list_packages())
REPOSITORY = Name("repository", lambda client: client.list_repositories())


def command(
    name: str, examples: str, *, writes: bool = False
) -> Callable[[Callable[..., int | None]], Command]:
    """The function gets a connected `Client`, then its own options. It returns its exit code, or None."""

    def declare(function: Callable[..., int | None]) -> Command:
        declared = click.command(name, cls=Command, epilog=examples)(function)

        def run(**values: Any) -> int | None:
            with _connect({key: values.pop(key, None) for key in _CONNECTION}) as client:
                return function(client, **values)

        if writes:
            declared.params.append(
                click.Option(["--dry-run"], is_flag=True, help="Show the result; write nothing.")
            )
        declared.params += _CONNECTION_OPTIONS
        declared.callback = run
        return declared

    return declare


def _no_kubeconfig(ctx: click.Context, param: click.Parameter, value: str | None) -> None:
    # Ignoring it would send a script meant for one cluster to whichever server is the default.
    if value is not None:
        raise click.UsageError(f"--{param.name} has no meaning here: name the server with --server", ctx)


_CONNECTION_OPTIONS: list[click.Parameter] = [
    click.Option(["-n", "--namespace"], help="[env: LANAI_NAMESPACE; default: default]"),
    click.Option(
        ["-s", "--server"], metavar="HOST:PORT", help="[env: LANAI_SERVER; default: this machine's]"
    ),
    click.Option(["--token"], hidden=True),
    click.Option(["--token-file"], type=click.File("rb"), help="Holds your token, in place of LANAI_TOKEN."),
    click.Option(
        ["--ca-file", "--certificate-authority"], metavar="FILE", help="The server's CA. [env: LANAI_CA_FILE]"
    ),
    click.Option(["--plaintext"], is_flag=True, help="No TLS, even beyond loopback. [env: LANAI_PLAINTEXT]"),
    click.Option(
        ["--timeout", "--request-timeout"], type=Duration(), help="For each call; 0 for none. [default: 5m]"
    ),
    click.Option(
        ["--api-version"], type=click.Choice(["v1alpha1", "v1alpha2"]), hidden=True, expose_value=False
    ),
    click.Option(["-v", "--v"], hidden=True, expose_value=False),
    click.Option(["--truncate-output"], is_flag=True, hidden=True, expose_value=False),
    click.Option(["--kubeconfig"], hidden=True, expose_value=False, callback=_no_kubeconfig),
    click.Option(["--context"], hidden=True, expose_value=False, callback=_no_kubeconfig),
]


def _connect(values: dict[str, Any]) -> Client:
    if values.get("namespace") == "":
        raise click.UsageError("--namespace is empty")
    token = text_of(values["token_file"]) if values.get("token_file") else values.get("token")
    client = Client(
        values.get("server"),
        token,
        ca_file=values.get("ca_file"),
        plaintext=values.get("plaintext") or None,
        dry_run=bool(values.get("dry_run")),
    )
    if values.get("namespace"):
        client = client.with_options(namespace=values["namespace"])
    if values.get("timeout") is not None:
        client = client.with_options(timeout=values["timeout"] or None)
    return client


def text_of(file: IO[bytes]) -> str:
    """A small file's text, as any editor saves it, without its last line end."""
    return file.read(1 << 20).decode("utf-8-sig").replace("\r\n", "\n").rstrip("\n")


def for_each(names: Iterable[str], act: Callable[[str], object], prefix: bool = True) -> int:
    """Carries on after a failure, as porchctl does. Returns the exit code."""
    code = 0
    for name in names:
        try:
            act(name)
        except LanaiError as failure:
            report.error(failure, name if prefix else "")
            code = 1
    return code


def done(client: Client, line: str) -> None:
    terminal.out(terminal.one_line(line) + (" (dry run)" if client.options["dry_run"] else ""))
