"""The options and arguments that many commands share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

import click

from lanai.engine.v1.review_pb2 import OnConflict
from lanai_cli.parsing import Decorator, F, options, pairs
from lanai_cli.session import REPOSITORY, REVISION

if TYPE_CHECKING:
    from lanai_sdk._revisions import Match

NUMBER = click.IntRange(0, 2**31 - 1)


def choice(flag: str, enum: Any, prefix: str, **settings: Any) -> Callable[[F], F]:
    """An option whose values are a protobuf enum's, in lower case with hyphens."""
    values = {
        name.removeprefix(prefix).lower().replace("_", "-"): number for name, number in enum.items() if number
    }
    return click.option(
        flag, type=click.Choice(list(values)), callback=lambda c, p, v: values.get(v), **settings
    )


def pairs_option(flag: str, name: str, text: str) -> Callable[[F], F]:
    return click.option(
        flag, name, multiple=True, metavar="KEY=VALUE", callback=lambda c, p, v: pairs(v), help=text
    )


def refuse(what: str, *names: str) -> None:
    """Fails if any of the command's options with these names was given, since it would be ignored."""
    context = click.get_current_context()
    if given := [
        one.opts[-1] for one in context.command.params if one.name in names and context.params[one.name]
    ]:
        raise click.UsageError(f"{what} cannot be combined with {', '.join(given)}")


def require(**given: object) -> None:
    if missing := [f"--{name}" for name, value in given.items() if not value]:
        raise click.UsageError(f"{' and '.join(missing)} must be given")


def paths_argument(metavar: str, required: bool = False) -> Callable[[F], F]:
    """Paths within a package, which a shell may have completed with `./` in front."""
    return click.argument(
        "files",
        nargs=-1,
        required=required,
        metavar=metavar,
        callback=lambda ctx, param, paths: tuple(path.removeprefix("./") for path in paths),
    )


def selected(values: dict[str, Any]) -> Match:
    """What `selector_options` were given."""
    # A script whose variable is unset must not widen its choice.
    if "" in values.values():
        raise click.UsageError("a selector is empty")
    return cast("Match", {key: value for key, value in values.items() if value is not None})


def _version(ctx: click.Context, param: click.Parameter, value: str | None) -> str:
    # A script whose variable is unset must not approve what nobody has reviewed.
    if value == "":
        raise click.UsageError("--resource-version is empty", ctx)
    return value or ""


revision_argument = click.argument("name", type=REVISION, metavar="REVISION")
all_namespaces_option = click.option("-A", "--all-namespaces", is_flag=True, help="In every namespace.")
comment_option = click.option("--comment", default="", help="Kept in the history.")
version_option = click.option(
    "--resource-version", callback=_version, help="Fail unless this is the current version."
)
yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
on_conflict_option: Decorator[Any] = choice(
    "--on-conflict", OnConflict, "ON_CONFLICT_", help="Decide all conflicts in advance, or save nothing."
)
selector_options: Decorator[Any] = options(
    click.option(
        "-l", "--selector", "labels", help="A label selector, such as `tier=edge,region in (eu,us)`."
    ),
    click.option("--field-selector", "fields", help="Such as `spec.lifecycle=Draft`."),
    click.option("--repository", type=REPOSITORY, help="Only in this repository."),
    click.option("--name", "package_name", help="Only of the package with this path."),
)
workspace_selector_option = click.option("--workspace", "workspace_name", help="Only in this workspace.")
