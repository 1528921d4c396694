"""Runs the benchmarks: all of them, or those named. Exits with 1 if a target is missed."""

import argparse
import asyncio
import importlib
import os
import sys
import tempfile
from pathlib import Path

from tests.bench import SUITES, results
from tests.bench.report import Report
from tests.peers.porch import KUBECONFIG
from tests.support.needs import SEARCH_PATH


def parse():
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--rounds", type=int, default=30, help="samples of each operation")
    parser.add_argument("--seconds", type=float, default=30, help="after which a slow side takes no more")
    parser.add_argument("--mode", choices=["single", "split"], default="single")
    parser.add_argument("--results", type=Path, metavar="DIR", help="write SUITE.json here as each ends")
    peers = parser.add_argument_group("peers", f"A Porch is named by a kubeconfig. {KUBECONFIG}")
    for cache in "cr", "db":
        peers.add_argument(f"--porch-{cache}", metavar="KUBECONFIG", help=f"with the {cache.upper()} cache")
        peers.add_argument(
            f"--porch-{cache}-pids",
            type=lambda text: [int(pid) for pid in text.split(",")],
            metavar="PID,...",
            help="the processes whose memory counts",
        )
    peers.add_argument("--kpt", type=Path, help="the kpt binary")
    peers.add_argument("--functions", type=Path, help="for kpt: a directory of binaries named NAME-VERSION")
    return parser.parse_args()


def main():
    options = parse()
    os.environ["PATH"] = SEARCH_PATH
    missed = []
    for suite in options.suites or SUITES:
        module, _, size = suite.partition("-")
        options.size = size and int(size)
        report = Report(suite)
        with (
            results.recording(report, options.results),
            tempfile.TemporaryDirectory(prefix="lanai-bench-", ignore_cleanup_errors=True) as directory,
        ):
            asyncio.run(
                importlib.import_module(f"tests.bench.{module}").run(report, Path(directory), options)
            )
        missed += report.missed
    if missed:
        sys.exit(f"\nMissed: {'; '.join(missed)}")


main()
