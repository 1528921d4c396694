"""Timings, and Markdown tables of them against their targets."""

import statistics
import time
from collections import defaultdict
from contextlib import contextmanager


class Timings:
    """Samples in milliseconds, by operation."""

    def __init__(self):
        self.samples = defaultdict(list)

    @contextmanager
    def of(self, operation, apart=lambda: 0.0):
        """`apart` is a running total of seconds that do not count, such as the Git server's own."""
        start, excluded = time.perf_counter(), apart()
        yield
        self.samples[operation].append(1000 * (time.perf_counter() - start - (apart() - excluded)))

    def median(self, operation):
        return statistics.median(self.samples[operation])

    def percentile(self, operation, percent):
        ordered = sorted(self.samples[operation])
        return ordered[min(len(ordered) - 1, len(ordered) * percent // 100)]

    def spread(self, operation):
        """A cell: the median, then the quartiles, p99 and the number of samples."""
        count = len(self.samples[operation])
        if count < 2:
            return f"**{cell(self.median(operation))}** (n=1)" if count else ""
        low, high, tail = (cell(self.percentile(operation, percent)) for percent in (25, 75, 99))
        return f"**{cell(self.median(operation))}** ({low}–{high}; {tail}; n={count})"


class Report:
    """What one suite found. `points` are for the plot: a line's name, revisions, and three percentiles."""

    def __init__(self, suite):
        self.suite = suite
        self.tables, self.points, self.missed = [], [], []

    def table(self, title, columns, rows, place=None):
        """`place` names the table's marker in the docs, if it is not the suite's name."""
        rows = [[cell(value) for value in row] for row in rows]
        self.tables.append({"place": place or self.suite, "title": title, "columns": columns, "rows": rows})
        print(f"\n### {title}\n\n{markdown(columns, rows)}", flush=True)

    def target(self, name, met):
        """Returns a cell for a table."""
        if not met:
            self.missed.append(name)
        return "met" if met else "**missed**"


def markdown(columns, rows):
    head, *body = (f"| {' | '.join(row)} |" for row in (columns, *rows))
    return "\n".join([head, f"|{'---|' * len(columns)}", *body])


def cell(value):
    if isinstance(value, float):
        return f"{value:,.{2 if abs(value) < 10 else 1 if abs(value) < 100 else 0}f}"
    return f"{value:,}" if isinstance(value, int) else value
