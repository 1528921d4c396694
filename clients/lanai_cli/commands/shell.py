"""The commands that need no server."""

from __future__ import annotations

import click

from lanai_cli import terminal
from lanai_cli.parsing import Command


@click.command(
    "completion",
    cls=Command,
    epilog="""
    source <(lanai completion bash)
    lanai completion fish > ~/.config/fish/completions/lanai.fish
    """,
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> int:
    """Print a script with which a shell completes commands and names."""
    from click.shell_completion import shell_complete

    from lanai_cli.main import COMPLETE

    return shell_complete(context.find_root().command, {}, "lanai", COMPLETE, f"{shell}_source")


@click.command("version", cls=Command)
def version() -> None:
    """Print this command's version."""
    from importlib import metadata

    terminal.out(f"Version: {metadata.version('lanai')}")
