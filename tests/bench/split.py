"""What `--split` adds to a call."""

from tests.bench.sides import Arena, alternate

SIZE = 100
ALLOWED = {
    "get": 1,
    "read": 1,
    **dict.fromkeys(("clone", "update", "propose", "approve", "upgrade", "delete"), 10),
}


async def run(report, directory, options):
    with Arena(directory, options) as arena:
        single, split = sides = [arena.lanai(mode, mode) for mode in ("single", "split")]
        for side in sides:
            arena.stock(side, SIZE - options.rounds)
        alternate(sides, lambda side, name: side.every_call(name), options.rounds, options.seconds)

    rows = []
    for call, allowed in ALLOWED.items():
        added = split.median(call) - single.median(call)
        verdict = f"{allowed}: {report.target(f'{call} with --split', added <= allowed)}"
        rows.append([call, single.spread(call), split.spread(call), added, verdict])
    report.table("Milliseconds for a call", ["Call", "One process", "`--split`", "Added", "At most"], rows)
