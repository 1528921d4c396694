"""Makes click read a command line as porchctl and kubectl do, and import only the command that runs."""

from __future__ import annotations

import importlib
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
Decorator = Callable[[F], F]

# Flags with a value that may stand before a command's name.
_LEADING = {
    *(
        "-n",
        "--namespace",
        "-s",
        "--server",
        "--token",
        "--token-file",
        "--ca-file",
        "--certificate-authority",
    ),
    *(
        "--timeout",
        "--request-timeout",
        "--api-version",
        "--kubeconfig",
        "--context",
        "-o",
        "--output",
        "-v",
        "--v",
    ),
}
# kubectl's values of --dry-run.
_DRY_RUN = {"server": "true", "client": "true", "none": "false"}
_HELP = {"-h", "--help"}


class Command(click.Command):
    """Also takes `--switch=true`, `--switch=false` and `-o=value`. The epilog holds its examples."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {name: p for p in self.params if isinstance(p, click.Option) for name in p.opts}
        words = iter(args)
        plain: list[str] = []
        for word in words:
            name, equals, value = word.partition("=")
            option = options.get(name)
            if word == "--":
                plain += [word, *words]
            elif option is None or (option.is_flag and not equals):
                plain.append(word)
            elif option.is_flag:
                value = _DRY_RUN.get(value, value) if name == "--dry-run" else value
                on = click.BOOL.convert(value, option, ctx)
                plain += [name] if on else []
                # An update must tell a switch that is turned off from one that is absent.
                if not on and option.name:
                    ctx.default_map = {**(ctx.default_map or {}), option.name: False}
            elif equals:
                plain += [name, value]
            else:
                following = next(words, None)
                plain += [name] if following is None else [name, following]
        return super().parse_args(ctx, plain)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.epilog:
            with formatter.section("Examples"):
                for line in inspect.cleandoc(self.epilog).splitlines():
                    formatter.write(f"  {line}\n" if line else "\n")


class Entry(NamedTuple):
    # `module:attribute`, under `lanai_cli.commands`.
    target: str
    aliases: tuple[str, ...] = ()


class Group(click.Group, Command):
    """Commands that are imported when called. Flags before a command's name are passed on to it."""

    command_class = Command

    def __init__(self, *args: Any, entries: Mapping[str, Entry] | None = None, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self._entries = entries or {}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self._entries, *self.commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for name, (target, aliases) in self._entries.items():
            if cmd_name == name or cmd_name in aliases:
                module, _, attribute = target.partition(":")
                found: click.Command = getattr(
                    importlib.import_module(f"lanai_cli.commands.{module}"), attribute
                )
                return found
        return self.commands.get(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = []
        for name in self.list_commands(ctx):
            if command := self.get_command(ctx, name):
                aliases = self._entries[name].aliases if name in self._entries else ()
                rows.append((", ".join([name, *aliases]), command.get_short_help_str(limit=100)))
        with formatter.section("Commands"):
            formatter.write_dl(rows)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        command = self.get_command(ctx, args[0])
        if command is None and not ctx.resilient_parsing:
            raise click.NoSuchCommand(args[0], possibilities=self.list_commands(ctx), ctx=ctx)
        return args[0], command, args[1:]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = 0
        while at < len(args) and args[at].startswith("-") and args[at] not in _HELP:
            at += 2 if args[at] in _LEADING else 1
        if at >= len(args) or args[at] in _HELP:
            return super().parse_args(ctx, args[at:] or ([] if ctx.resilient_parsing else ["--help"]))
        return super().parse_args(ctx, [args[at], *args[:at], *args[at + 1 :]])


def options(*decorators: Decorator[Any]) -> Callable[[F], F]:
    """Several options as one decorator."""

    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def pairs(words: Iterable[str]) -> dict[str, str]:
    found = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not (key and equals):
            raise click.UsageError(f"{word!r} is not KEY=VALUE")
        found[key] = value
    return found
