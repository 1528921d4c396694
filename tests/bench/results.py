"""Saves what a suite found, with how busy the machine was."""

import json
import time
from contextlib import contextmanager

import psutil

# Percent of all cores, in use just before or just after a suite.
BUSY = 25


@contextmanager
def recording(report, directory):
    before, start = _load(), time.monotonic()
    try:
        yield
    finally:
        _save(report, directory, before, start)


def _save(report, directory, before, start):
    """Also after a failure, so that the tables that were finished are kept."""
    seconds = round(time.monotonic() - start)
    load = [before, _load()]
    print(f"\n{report.suite} took {seconds} s. Percent of CPU in use around it: {load}")
    if directory and report.tables:
        found = {"seconds": seconds, "load": load, "tables": report.tables, "points": report.points}
        directory.mkdir(parents=True, exist_ok=True)
        (directory / f"{report.suite}.json").write_text(json.dumps(found, ensure_ascii=False) + "\n")


def _load():
    """Porch needs some seconds to drop the repositories of the last suite."""
    for _ in range(60):
        if (percent := psutil.cpu_percent(0.5)) <= BUSY:
            break
    return percent
