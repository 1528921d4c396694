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


class Report:
    def __init__(self):
        self.missed = []

    def table(self, title, columns, rows):
        print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
        for row in rows:
            print(f"| {' | '.join(_cell(value) for value in row)} |", flush=True)

    def target(self, name, met):
        """Returns a cell for a table."""
        if not met:
            self.missed.append(name)
        return "met" if met else "**missed**"


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"
    return f"{value:,}" if isinstance(value, int) else value
