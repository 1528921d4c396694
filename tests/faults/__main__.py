"""`make soak`: a long run of the model checker, which also follows memory and open files."""

import argparse
import asyncio
import itertools
import secrets
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.faults.faults import Faults
from tests.faults.run import running

ROUNDS = 20
# A killed process forgets its leaks, so the later rounds kill none.
KILLING_ROUNDS = 10
KILLS_SHARE = 1 / 4
# A server that refused everything would break no promise.
WRITTEN_SHARE = 1 / 5
# How far the last rounds may lie above those that follow the warm-up. Pools of connections vary.
MEMORY_GROWTH, FILES_GROWTH = 1.05, 1.25


def dealt(faults, random):
    """Every fault once in a random order, again and again."""
    while True:
        yield from random.sample(sorted(faults.items()), len(faults))


def growth(samples):
    early, late = samples[KILLING_ROUNDS + 2 : KILLING_ROUNDS + 5], samples[-3:]
    for name in samples[0]:
        for column, (what, most) in enumerate([("MiB", MEMORY_GROWTH), ("open files", FILES_GROWTH)]):
            before, after = (median(sample[name][column] for sample in part) for part in (early, late))
            if after > before * most:
                yield f"growth: {name} went from {before:.0f} to {after:.0f} {what}"


async def soak(directory, seed, operations, faults):
    began, samples, each = time.monotonic(), [], -(-faults // ROUNDS)
    async with running(directory, seed, families=24, clients=56) as run:
        menu = Faults(run, run.random)
        kills, others = dealt(menu.kills(), run.random), dealt(menu.others(), run.random)
        print("seconds  operations  faults  pushes   single: MiB  files   split: MiB  files", flush=True)
        for number in range(ROUNDS):
            killed = round(each * KILLS_SHARE) if number < KILLING_ROUNDS else 0
            lanes = list(itertools.islice(kills, killed)), list(itertools.islice(others, each - killed))
            left = max(operations - run.operations, operations // 4)
            known = len(run.checker.violations)
            violations = await run.round(min(-(-operations // ROUNDS), left), *lanes)
            samples.append({installation.name: installation.usage() for installation in run.installations})
            counts = f"{run.operations:11} {run.faults.total():7} {len(run.remote.ledger):7}"
            usage = "".join(f"{memory:13.0f} {files:6}" for memory, files in samples[-1].values())
            print(f"{time.monotonic() - began:7.0f} {counts} {usage}", flush=True)
            for violation in violations[known:][:10]:
                print(violation, flush=True)
        violations = [*await run.rebuild(), *growth(samples)]
        if run.results["done"] < operations * WRITTEN_SHARE:
            violations.append(f"idle: only {run.results['done']} writes were acknowledged")
        print(f"Results: {dict(run.results.most_common())}\nExpired cursors: {run.expiries}")
        return violations


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--operations", type=int, default=50_000)
    parser.add_argument("--faults", type=int, default=500)
    options = parser.parse_args()
    directory = Path(tempfile.mkdtemp(prefix="lanai-soak-"))
    print(f"Seed {options.seed}. If the run fails, its logs and its remote stay in {directory}.")
    if violations := asyncio.run(soak(directory, options.seed, options.operations, options.faults)):
        sys.exit("\n".join([*violations[-10:], f"FAILED with {len(violations)} violations"]))
    shutil.rmtree(directory)
    print("PASSED")


if __name__ == "__main__":
    main()
