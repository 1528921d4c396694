"""Lifecycles a second from 16 clients, in one repository and in 16."""

import functools
import itertools
import time
from concurrent.futures import ThreadPoolExecutor

from tests.bench.report import cell
from tests.bench.sides import COLUMNS, FLOORS, PAIRS, Arena, Side, alternate
from tests.peers.porch import PorchError

CLIENTS, SIZE, BURST, BURSTS = 16, 100, 1.5, 3
FACTOR, SHARE_OF_FLOOR = 5, 0.8
LAYOUTS = {
    "one repository": ["shared"] * CLIENTS,
    f"{CLIENTS} repositories": [f"own-{number}" for number in range(CLIENTS)],
}
ONE, MANY = LAYOUTS


async def run(report, directory, options):
    with Arena(directory, options) as arena, ThreadPoolExecutor(CLIENTS) as threads:
        sides = arena.sides()
        clients = {}
        for side in sides.values():
            arena.stock(side, SIZE, {name for names in LAYOUTS.values() for name in names})
            clients[side] = [Side(side.name, side.driver.another()) for _ in range(CLIENTS)]
        pushers = [arena.floors(SIZE, name) for name in LAYOUTS[MANY]]
        floors = pushers[0]

        def burst(layout, side, prefix):
            if side.is_floor:
                lifecycles = [side.driver.prepare(f"{prefix}-{number}") for number in range(3)]
                jobs = [functools.partial(push, each[side.name].driver, lifecycles) for each in pushers]
            else:
                jobs = [
                    functools.partial(work, client, f"{prefix}-c{number}", LAYOUTS[layout][number])
                    for number, client in enumerate(clients[side])
                ]
            start = time.perf_counter()
            outcomes = [done for job in [threads.submit(job) for job in jobs] for done in job.result()]
            side.samples[layout].append(sum(outcomes) / (time.perf_counter() - start))
            side.samples[layout, "done"] += outcomes

        # Each client connects, and each repository has its first write, before the clock runs.
        for side in sides.values():
            warmed = zip(clients[side], LAYOUTS[MANY], strict=True)
            list(threads.map(lambda pair: pair[0].lifecycle("warm", pair[1]), warmed))
            clients[side][0].lifecycle("warm", LAYOUTS[ONE][0])
        for layout, racing in (ONE, sides.values()), (MANY, [*sides.values(), *floors.values()]):
            alternate(racing, functools.partial(burst, layout), BURSTS, options.seconds, warm=False, least=1)

    rows = [row(report, layout, mode, sides | floors) for layout in LAYOUTS for mode in PAIRS]
    report.table(f"Lifecycles a second from {CLIENTS} clients", [*COLUMNS, "Floor"], rows)


def work(client, prefix, repository):
    """Starts lifecycles until the burst is over, and says of each whether it succeeded."""
    end, outcomes = time.monotonic() + BURST, []
    for number in itertools.count():
        try:
            client.lifecycle(f"{prefix}-{number}", repository)
            outcomes.append(True)
        except PorchError as error:
            print(f"{client.name}: {error}"[:400])
            outcomes.append(False)
        if time.monotonic() > end:
            break
    return outcomes


def push(floor, lifecycles):
    for steps in lifecycles:
        for refspecs in steps.values():
            floor.push(refspecs)
    return [True] * len(lifecycles)


def rate(side, layout):
    """A cell: the median burst, the slowest and the fastest."""
    rates, outcomes = side.samples[layout], side.samples[layout, "done"]
    failed = "" if all(outcomes) else f"; {outcomes.count(False)} of {len(outcomes)} failed"
    return f"**{cell(side.median(layout))}** ({cell(min(rates))}–{cell(max(rates))}; n={len(rates)}{failed})"


def row(report, layout, mode, sides):
    ours, theirs = (sides.get(name) for name in PAIRS[mode])
    work, against_floor = f"{layout}, {mode}", layout == MANY
    floor = sides[FLOORS[ours.name]]
    bare = rate(floor, layout) if against_floor else ""
    if not theirs:
        return [work, rate(ours, layout), "not measured", "", "", bare]
    ratio = ours.median(layout) / theirs.median(layout)
    met = ratio >= FACTOR or (against_floor and ours.median(layout) >= SHARE_OF_FLOOR * floor.median(layout))
    target = f"{FACTOR}x" + (f", or {SHARE_OF_FLOOR:.0%} of the floor" if against_floor else "")
    verdict = f"{target}: {report.target(f'{CLIENTS} clients, {work}', met)}"
    return [work, rate(ours, layout), rate(theirs, layout), f"{cell(ratio)}x", verdict, bare]
