"""Follows a bulk call: a progress bar or a line for each item, then what needs attention, then a summary."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import closing

import click

from lanai.engine.v1.bulk_calls_pb2 import ItemResult
from lanai.engine.v1.revision_calls_pb2 import WriteResponse
from lanai_cli import printing, report, session, terminal, writes
from lanai_sdk import Client
from lanai_sdk.errors import item_error

_FAILED = "failed"
_CONFLICTS = "with conflicts"
_UNCHANGED = "already done"


def follow(
    client: Client, items: Generator[ItemResult, None, None], verb: Callable[[WriteResponse], str]
) -> int:
    """Returns the exit code: 1 if any item failed. An interrupted call still gets its summary."""
    results: list[ItemResult] = []
    dry_run = client.options["dry_run"]
    with_bar = sys.stderr.isatty() and not dry_run
    quiet = with_bar and sys.stdout.isatty()

    def label(item: ItemResult) -> str:
        if item.error.violations:
            return _FAILED
        if item.result.conflicts or item.result.package_revision.status.open_conflicts:
            return _CONFLICTS
        return verb(item.result) if item.result.changed else _UNCHANGED

    def announce(item: ItemResult) -> None:
        results.append(item)
        if quiet or label(item) == _FAILED:
            return
        line = f"{item.name} {verb(item.result) if item.result.changed else 'unchanged'}"
        if dry_run:
            writes.outcome(client, item.result, line)
        else:
            session.done(client, line)

    finished = False
    try:
        with closing(items):
            if first := next(items, None):
                hidden = not with_bar
                with click.progressbar(
                    length=first.total, file=sys.stderr, hidden=hidden, show_pos=True
                ) as bar:
                    announce(first)
                    bar.update(1)
                    for item in items:
                        announce(item)
                        bar.update(1)
        finished = True
    except KeyboardInterrupt:
        terminal.err(
            "Interrupted. Each item is either done or untouched; run it again to do the rest.", "yellow"
        )
        raise
    finally:
        results.sort(key=lambda item: item.name)
        counts = Counter(map(label, results))
        _attention(results, dry_run)
        if results:
            _summary(counts, results[0].total - len(results) if not finished else 0)
        elif finished:
            terminal.err("Nothing matches, so there is nothing to do.")
    return 1 if counts[_FAILED] else 0


def _attention(results: list[ItemResult], dry_run: bool) -> None:
    for item in results:
        if error := item_error(item):
            report.error(error, item.name)
        elif not dry_run:
            report.conflicts(item.name, item.result.conflicts)


def _summary(counts: Counter[str], unreported: int) -> None:
    order = sorted(counts, key=lambda label: (label == _FAILED, label == _CONFLICTS, label == _UNCHANGED))
    rows = [[label, str(counts[label])] for label in order]
    terminal.out()
    printing.table(["RESULT", "COUNT"], rows + ([["not reported", str(unreported)]] if unreported else []))


def confirm(question: str) -> None:
    """Asks on standard error. No answer, as in a script, is a no."""
    sys.stdout.flush()
    sys.stderr.write(f"{terminal.safe(question)} [y/N] ")
    sys.stderr.flush()
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        if not sys.stdin.isatty():
            terminal.err()
        raise click.ClickException("not confirmed, so nothing was done. Give --yes to skip the question.")
