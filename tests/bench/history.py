"""A draft with 40,000 commits behind it, beside a new one."""

import subprocess

from tests.bench.sides import Arena, Side, alternate
from tests.support.api import WEB, config_map, under
from tests.support.git_server import ENVIRONMENT, commit, create_repository

COMMITS, SLOWER = 40_000, 1.2
DRAFT = "drafts/web/work"


async def run(report, directory, options):
    with Arena(directory, options) as arena:
        driver = arena.lanai().driver
        new, old = sides = [Side(name, driver) for name in ("new", "old")]
        for side, commits in (new, 1), (old, COMMITS):
            draft(arena.remotes.path(side.name), commits)
            side.timed("register", side.name, arena.remotes.url(side.name))
        alternate(sides, work, options.rounds, options.seconds)

    rows = []
    for call in "list", "update", "register":
        ratio = old.median(call) / new.median(call)
        verdict = (
            "" if call == "register" else report.target(f"{call} behind a long history", ratio <= SLOWER)
        )
        rows.append([call, new.spread(call), old.spread(call), ratio, verdict])
    columns = ["Call", "A new draft", f"{COMMITS:,} commits", "Ratio", f"At most {SLOWER}"]
    report.table("Milliseconds for a call", columns, rows)


def draft(path, commits):
    create_repository(path)
    first = commit(path, under("web", WEB), DRAFT, parent="main")
    stream = f"reset refs/heads/{DRAFT}\nfrom {first}\n" + "".join(
        f"commit refs/heads/{DRAFT}\ncommitter Seed <seed@example.com> {1700000000 + number} +0000\n"
        f"data 4\nEdit\nM 644 inline web/count\ndata 6\n{number:06}\n"
        for number in range(commits)
    )
    subprocess.run(
        ["git", "-C", path, "fast-import", "--quiet"], input=stream.encode(), env=ENVIRONMENT, check=True
    )


def work(side, value):
    name = f"{side.name}.web.work"
    for _ in range(5):
        assert side.timed("list", side.name)
    side.timed("update", name, side.driver.read(name) | {"own.yaml": config_map("own", value)})
