"""The lifecycle on Gitea, where the server's time dominates."""

from tests.bench.report import cell
from tests.bench.sides import COLUMNS, FLOORS, PAIRS, Arena, alternate, slug, versus
from tests.support.gitea import USER, Gitea

SIZE, ALLOWED = 100, 1.15


class OnGitea(Arena):
    def __enter__(self):
        self.gitea = self.enter_context(Gitea(self.directory / "gitea", tls=False))
        self.login = (USER, self.gitea.password)
        return self

    def host(self, side, name, source):
        name = f"{slug(side)}-{name}"
        url = self.gitea.create(name, {})
        # Gitea starts a process for each ref that is pushed, so the old tags go in directly.
        self.gitea.git(name, "fetch", "--quiet", source, "refs/tags/*:refs/tags/*")
        self.gitea.push(name, source)
        return url


async def run(report, directory, options):
    rounds = max(3, options.rounds // 3)
    with OnGitea(directory, options) as arena:
        sides = arena.sides()
        for side in sides.values():
            arena.stock(side, SIZE - rounds)
        sides |= arena.floors(SIZE - rounds)
        alternate(sides.values(), lambda side, name: side.lifecycle(name), rounds, options.seconds)

    rows = []
    for mode, (ours, theirs) in PAIRS.items():
        floor = sides[FLOORS[ours]]
        share, spread = sides[ours].median("lifecycle") / floor.median("lifecycle"), floor.spread("lifecycle")
        row = versus(report, f"Gitea, {mode}", "lifecycle", sides[ours], sides.get(theirs), 1)
        rows.append(
            [*row, spread, f"{cell(share)}x: {report.target(f'floor on Gitea, {mode}', share <= ALLOWED)}"]
        )
    report.table("Milliseconds for a lifecycle", [*COLUMNS, "Floor", f"Within {ALLOWED}x of it"], rows)
