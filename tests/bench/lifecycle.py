"""Lanai, Porch and the floor in a repository of one size: the lifecycle, single calls, lists and memory."""

from tests.bench.report import cell
from tests.bench.sides import (
    COLUMNS,
    FLOORS,
    LANAI,
    LOCAL,
    PAIRS,
    Arena,
    Side,
    alternate,
    versus,
    versus_faster,
)

# How many times faster the lifecycle must be. Other sizes are only for the plot.
FACTORS = {100: 2, 5000: 5}
LISTED = 5000
WRITES = {"clone": "create", **{call: call for call in ("update", "propose", "approve", "upgrade", "delete")}}


async def run(report, directory, options):
    size = options.size
    # A round adds a tag and a placeholder, so the repository passes `size` half-way through.
    seeded = max(size // 2, size - options.rounds)
    with Arena(directory, options) as arena:
        sides = arena.sides()
        for side in sides.values():
            arena.stock(side, seeded)
        if size == LISTED:
            syncs(report, sides, options)
        sides |= arena.floors(seeded)
        alternate(sides.values(), Side.publish_and_read, options.rounds, options.seconds)
        lifecycles(report, sides, size)
        if size == LISTED:
            memory(report, sides)
            lists(report, sides, options)
        if size in FACTORS:
            alternate(sides.values(), Side.upgrade_one, options.rounds, options.seconds / 3, warm=False)
            for side in sides.values():
                del side.samples["upgrade"][:1]
            # Deletions come last: after one, the CR cache's next write reads the whole repository again.
            alternate(
                sides.values(), Side.delete_one, options.rounds - 1, options.seconds / 50, warm=False, least=1
            )
            calls(report, sides, size)


def lifecycles(report, sides, size):
    rows = []
    for mode, (ours, theirs) in PAIRS.items():
        work = f"{size:,} revisions, {mode}"
        row = versus(report, work, "lifecycle", sides[ours], sides.get(theirs), FACTORS.get(size, 0))
        rows.append([*row, sides[FLOORS[ours]].spread("lifecycle")])
    report.table("Milliseconds for a lifecycle", [*COLUMNS, "Floor"], rows, "lifecycle")
    for side in sides.values():
        low, high = (side.percentile("lifecycle", percent) for percent in (25, 75))
        report.points.append([side.name, size, low, side.median("lifecycle"), high])


def calls(report, sides, size):
    rows = [
        versus_faster(report, f"{work}, {size:,}", call, sides[LANAI], sides, 2, tail=True)
        for call, work in (("get", "get"), ("read", "read files"))
    ]
    rows += [
        versus(report, f"{work}, {size:,}, {mode}", call, sides[ours], sides.get(theirs), 2, tail=True)
        for mode, (ours, theirs) in PAIRS.items()
        for call, work in WRITES.items()
    ]
    report.table("Milliseconds for a call, by the repository's revisions", COLUMNS, rows, "calls")


def lists(report, sides, options):
    racing = [side for side in sides.values() if side.name != LOCAL and not side.is_floor]

    def list_all(side, _):
        assert len(side.timed("list", "repo")) > 0.99 * LISTED

    alternate(racing, list_all, options.rounds, options.seconds / 6)
    whole_repository(report, sides, {"list": "list all", "filtered list": "list one package"})


def syncs(report, sides, options):
    """Comes before any write, after which Porch's next sync takes as long as registering."""
    racing = [side for side in sides.values() if side.name != LOCAL]
    alternate(racing, lambda side, _: side.timed("sync", "repo"), options.rounds, options.seconds / 2)
    whole_repository(report, sides, {"register": "register", "sync": "sync with no change"})


def whole_repository(report, sides, works):
    rows = [
        versus_faster(report, f"{work}, {LISTED:,}", operation, sides[LANAI], sides, 5)
        for operation, work in works.items()
    ]
    report.table("Milliseconds for a whole repository", COLUMNS, rows, "repositories")


def memory(report, sides):
    rows = []
    for mode, (ours, theirs) in PAIRS.items():
        used = sides[ours].mebibytes()
        if theirs in sides and sides[theirs].pids:
            rival = sides[theirs].mebibytes()
            verdict = report.target(f"memory, {mode}", rival >= 2 * used)
            rows.append([mode, used, rival, f"{cell(rival / used)}x", f"2x: {verdict}"])
        else:
            rows.append([mode, used, "not measured", "", ""])
    report.table(f"MiB at {LISTED:,} revisions", COLUMNS, rows, "memory")
