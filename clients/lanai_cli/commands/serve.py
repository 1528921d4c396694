"""`lanai serve`."""

from __future__ import annotations

from pathlib import Path

import click

from lanai_cli.parsing import Command
from lanai_settings.local import DEFAULT_PORT

_EXAMPLES = """lanai serve
lanai serve --data-dir /var/lib/lanai --port 8080 --split
lanai serve --config lanai.yaml"""


@click.command("serve", cls=Command, epilog=_EXAMPLES)
@click.option("--data-dir", metavar="DIR", help="Where state is kept (default ~/.local/share/lanai).")
@click.option("--host", metavar="IP", help="The address to listen on (default 127.0.0.1).")
@click.option("--port", metavar="N", help=f"For gRPC and JSON (default {DEFAULT_PORT}; 0 picks a free one).")
@click.option("--split", is_flag=True, help="Run each service in a process of its own.")
@click.option("--redis-url", metavar="URL", help="Keep the cache in this Redis.")
@click.option("--config", metavar="FILE", type=click.Path(path_type=Path), help="The settings file.")
@click.option("--service", metavar="NAME", help="Run only this service, such as gateway, engine or git.")
def command(config: Path | None, service: str | None, split: bool, **flags: str | None) -> None:
    """Run the server."""
    from lanai_serve.main import serve

    serve(config, {**flags, "split": split or None}, service or "")
