"""Cold registration of the Nephio catalog, until the first sync has ended."""

from tests.bench.sides import COLUMNS, LANAI, LOCAL, Arena, alternate, versus_faster
from tests.support import needs
from tests.support.git_server import create_repository

WORK, FACTOR, ROUNDS = "register the Nephio catalog", 5, 5


async def run(report, directory, options):
    catalog = create_repository(
        directory / "catalog.git", bundle=needs.shared("conformance/nephio-catalog.bundle")
    )
    with Arena(directory, options) as arena:
        sides = {name: side for name, side in arena.sides().items() if name != LOCAL}

        def register(side, name):
            # A new URL each time, so that nothing is mirrored yet.
            side.timed("register", name, arena.host(side.name, name, catalog))

        alternate(sides.values(), register, ROUNDS, options.seconds, warm=False, least=1)
    row = versus_faster(report, WORK, "register", sides[LANAI], sides, FACTOR)
    report.table("Milliseconds for a whole repository", COLUMNS, [row], "repositories")
