"""Saves what a suite found, with how busy the machine was."""

import json
import time
from contextlib import contextmanager

import psutil

# Percent of all cores, in use just before or just after a suite.
BUSY = 25


@contextmanager
def recording(report, directory):
    before, start = psutil.cpu_percent(0.5), time.monotonic()
    yield
    seconds = round(time.monotonic() - start)
    load = [before] if report.leaves_load else [before, psutil.cpu_percent(0.5)]
    print(f"\n{report.suite} took {seconds} s. Percent of CPU in use around it: {load}")
    if directory and report.tables:
        found = {"seconds": seconds, "load": load, "tables": report.tables, "points": report.points}
        directory.mkdir(parents=True, exist_ok=True)
        (directory / f"{report.suite}.json").write_text(json.dumps(found, ensure_ascii=False) + "\n")
