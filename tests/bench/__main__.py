"""Runs the benchmarks: all of them, or those named. Exits with 1 if a target is missed."""

import argparse
import asyncio
import importlib
import os
import sys
import tempfile
from pathlib import Path

from tests.bench.report import Report
from tests.support.needs import SEARCH_PATH

SUITES = ["scale", "packages", "rollout", "startup", "runtimes", "controller"]


def main():
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--rounds", type=int, default=30, help="samples of each operation")
    parser.add_argument("--mode", choices=["single", "split"], default="single")
    options = parser.parse_args()
    os.environ["PATH"] = SEARCH_PATH
    report = Report()
    for suite in options.suites or SUITES:
        with tempfile.TemporaryDirectory(prefix="lanai-bench-") as directory:
            asyncio.run(importlib.import_module(f"tests.bench.{suite}").run(report, Path(directory), options))
    if report.missed:
        sys.exit(f"\nMissed: {'; '.join(report.missed)}")


main()
