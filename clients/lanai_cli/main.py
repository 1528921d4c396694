"""The entry point. To add a command, add its module to `commands/` and a line to `COMMANDS`."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence

import click

from lanai_cli import terminal
from lanai_cli.parsing import Entry, Group
from lanai_core.errors import LanaiError

COMMANDS = {
    "repo": Entry("repo:group", ("repository",)),
    "rpkg": Entry("rpkg:group", ("rpackage",)),
    "pkg": Entry("pkg:group", ("package",)),
    "fn": Entry("fn:command"),
    "token": Entry("access:token"),
    "role": Entry("access:role"),
    "whoami": Entry("access:whoami"),
    "serve": Entry("serve:command"),
    "completion": Entry("shell:completion"),
    "version": Entry("shell:version"),
}
COMPLETE = "_LANAI_COMPLETE"

# As a shell reports a process that SIGINT or SIGPIPE ended.
INTERRUPTED = 130
PIPE_CLOSED = 141


def root() -> Group:
    return Group(
        "lanai",
        entries=COMMANDS,
        help="Create, render, review, publish and upgrade kpt packages in Git.",
        epilog="""
        lanai serve
        lanai repo register https://git.example.com/blueprints.git
        lanai rpkg get
        """,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit code. With no `argv`, it has the process to itself."""
    if argv is not None:
        return _guarded(list(argv))
    # Collecting garbage while modules load, and again at exit, would add a third to a short command.
    if sys.argv[1:2] != ["serve"]:
        gc.set_threshold(100_000)
    code = _guarded(sys.argv[1:])
    gc.freeze()
    return code


def _guarded(argv: list[str]) -> int:
    try:
        code = _run(argv)
        sys.stdout.flush()
    except OSError as fault:
        closed = isinstance(fault, BrokenPipeError)
        if not closed:
            print(f"Error: cannot write the output: {fault.strerror}", file=sys.stderr)
        # Python flushes once more as it exits.
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return PIPE_CLOSED if closed else 1
    except KeyboardInterrupt:
        return INTERRUPTED
    return code


def _run(argv: list[str]) -> int:
    group = root()
    if argv[:1] == ["help"]:
        argv = [*argv[1:], "--help"]
    elif argv == ["--version"]:
        argv = ["version"]
    try:
        if instruction := os.environ.get(COMPLETE):
            from click.shell_completion import shell_complete

            return shell_complete(group, {}, "lanai", COMPLETE, instruction)
        with group.make_context("lanai", argv) as context:
            return int(group.invoke(context) or 0)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.Abort:
        return INTERRUPTED
    except click.ClickException as fault:
        terminal.err(f"Error: {fault.format_message()}", "red")
        if isinstance(fault, click.UsageError) and fault.ctx:
            terminal.err(f"  See `{fault.ctx.command_path} --help`.")
    except LanaiError as failure:
        from lanai_cli import report

        report.error(failure)
    except BrokenPipeError:
        raise
    except OSError as fault:
        terminal.err(
            f"Error: {fault.filename}: {fault.strerror}" if fault.filename else f"Error: {fault}", "red"
        )
    except UnicodeError as fault:
        terminal.err(f"Error: text that is not UTF-8: {fault}", "red")
    except Exception as fault:
        if os.environ.get("LANAI_DEBUG"):
            raise
        terminal.err(f"Error: a fault in lanai itself: {fault!r}", "red")
        terminal.err("  Run it again with LANAI_DEBUG=1 for the traceback, and report that.")
    return 1
