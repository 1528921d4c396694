"""Rendering in the server: the whole call that replaces a draft's files, with no push in it."""

import functools

from tests.bench.samples import SAMPLES, large
from tests.bench.sides import COLUMNS, DB, LOCAL, OLD, Arena, alternate, versus


async def run(report, directory, options):
    with Arena(directory, options) as arena:
        sides = {name: side for name, side in arena.sides().items() if name in (LOCAL, DB)}
        for side in sides.values():
            arena.stock(side, 5)
        for label, sample in SAMPLES.items():
            work = functools.partial(render, label, sample)
            # The large one has the functions of the one before, so they are warm.
            alternate(sides.values(), work, options.rounds, options.seconds / 3, warm=sample is not large)
    rows = [versus(report, label, label, sides[LOCAL], sides.get(DB), 3) for label in SAMPLES]
    report.table("Milliseconds for an update of a draft's files", COLUMNS, rows)


def render(label, sample, side, salt):
    package = f"{sample.__name__}-{salt}"
    name = side.driver.clone(OLD, "repo", package)
    kept = {"package-context.yaml": side.driver.read(name)["package-context.yaml"]}
    side.timed("update", name, sample(package) | kept, label=label)
    assert f"namespace: {package}".encode() in side.driver.read(name)["service.yaml"]
