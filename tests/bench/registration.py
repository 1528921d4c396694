"""Cold registration, until the first sync has ended: the Nephio catalog, and 5,000 revisions."""

import functools

from tests.bench.report import cell
from tests.bench.sides import COLUMNS, CR, DB, LANAI, LOCAL, Arena, alternate, versus_faster
from tests.support import needs
from tests.support.git_server import create_repository

CATALOG, SIZE, FACTOR, ROUNDS = "register the Nephio catalog", 5000, 5, 3
LARGE = f"register {SIZE:,}"


async def run(report, directory, options):
    with Arena(directory, options) as arena:
        sides = {name: side for name, side in arena.sides().items() if name != LOCAL}

        def register(label, source, side, name, **limits):
            # A new URL each time, so that nothing is mirrored yet.
            name = f"{source.stem}-{name}"
            side.timed("register", name, arena.host(side.name, name, source), label=label, **limits)

        bundle = needs.shared("conformance/nephio-catalog.bundle")
        catalog = create_repository(directory / "catalog.git", bundle=bundle)
        alternate(
            sides.values(),
            functools.partial(register, CATALOG, catalog),
            ROUNDS,
            options.seconds / 3,
            warm=False,
            least=1,
        )
        rows = [versus_faster(report, CATALOG, CATALOG, sides[LANAI], sides, FACTOR)]

        ours, seeded = sides[LANAI], arena.seeded(SIZE)
        alternate([ours], functools.partial(register, LARGE, seeded), ROUNDS, 0, warm=False)
        patience = max(options.seconds / 3, 1.5 * FACTOR * ours.median(LARGE) / 1000)
        for side in (sides[name] for name in (CR, DB) if name in sides):
            try:
                register(LARGE, seeded, side, "once", patience=patience)
            except TimeoutError:
                report.leaves_load = True
        row = versus_faster(report, LARGE, LARGE, ours, sides, FACTOR)
        if report.leaves_load and not row[3]:
            ratio = 1000 * patience / ours.median(LARGE)
            row[2:] = [f"not done after {cell(1000.0 * patience)}", f"over {cell(ratio)}x", f"{FACTOR}x: met"]
        report.table("Milliseconds for a whole repository", COLUMNS, [*rows, row], "repositories")
