"""Writes saved results into the docs, between their markers, and draws the plot."""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from tests.bench import SUITES
from tests.bench.report import markdown
from tests.bench.results import BUSY
from tests.bench.sides import FLOORS, PAIRS
from tests.support.needs import ROOT

PAGES = [ROOT / "docs" / "performance.md", ROOT / "docs" / "limits.md"]
PLOT = ROOT / "docs" / "performance.svg"
MARKED = re.compile(r"(<!-- bench: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
# Lanai, Porch and the floor.
COLOURS = "#0072b2", "#d55e00", "#777777"


def tables(place, results):
    """Tables of one title are joined, whichever suites made them."""
    rows, busy = defaultdict(list), []
    for suite, found in results.items():
        here = [table for table in found["tables"] if table["place"] == place]
        for table in here:
            rows[table["title"], tuple(table["columns"])] += table["rows"]
        if here and max(found["load"]) > BUSY:
            busy.append(f"`{suite}`")
    parts = [f"{title}:\n\n{markdown(columns, each)}" for (title, columns), each in rows.items()]
    if parts and place == "lifecycle":
        parts.append(f"![Latency of a lifecycle against the size of the repository]({PLOT.name})")
    if busy:
        parts.append(f"**Rough figures:** the machine was busy before or after {', '.join(busy)}.")
    return "\n\n".join(parts) or "Not measured."


def plot(points):
    lines = defaultdict(list)
    for name, *point in points:
        lines[name].append(point)
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    panels = figure.subplots(1, len(PAIRS), sharey=True)
    for panel, (mode, names) in zip(panels, PAIRS.items(), strict=True):
        floor = FLOORS[names[0]]
        for name, colour in zip((*names, floor), COLOURS, strict=True):
            if name in lines:
                sizes, low, median, high = zip(*sorted(lines[name]), strict=True)
                panel.plot(sizes, median, "o--" if name == floor else "o-", color=colour, label=name)
                panel.fill_between(sizes, low, high, color=colour, alpha=0.2, linewidth=0)
        panel.set(title=mode[0].upper() + mode[1:], xscale="log", yscale="log")
        panel.set_xlabel("Revisions in the repository")
        panel.set_xticks(sorted({point[1] for point in points}))
        for axis in panel.xaxis, panel.yaxis:
            axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
            axis.set_minor_formatter(NullFormatter())
        panel.grid(which="both", axis="y", alpha=0.25)
        panel.legend(loc="upper left")
    panels[0].set_ylabel("Lifecycle in ms: median and quartiles")
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="?", type=Path, default=ROOT / "tests" / "bench" / "measured")
    files = {suite: parser.parse_args().results / f"{suite}.json" for suite in SUITES}
    results = {suite: json.loads(path.read_text()) for suite, path in files.items() if path.exists()}
    for page in PAGES:
        page.write_text(MARKED.sub(lambda at: f"{at[1]}{tables(at[2], results)}\n{at[3]}", page.read_text()))
    if points := [point for found in results.values() for point in found["points"]]:
        # The same results give the same file.
        with matplotlib.rc_context({"svg.hashsalt": "lanai", "svg.fonttype": "none"}):
            plot(points).savefig(PLOT, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
