"""The systems under comparison, each with its own copy of the same repositories."""

import os
import shutil
import time
from collections import Counter
from contextlib import ExitStack

import psutil

from tests.bench.drivers import Grpc
from tests.bench.floor import Floor
from tests.bench.report import Timings, cell
from tests.bench.seed import seed
from tests.peers.porch import Porch
from tests.support.api import WEB, under
from tests.support.git_server import GitServer, commit, create_repository, git
from tests.support.server import Server

LANAI, LOCAL, CR, DB, FLOOR = "Lanai", "Lanai, local drafts", "Porch, CR cache", "Porch, DB cache", "git push"
LOCAL_FLOOR = "git push, approvals only"
FLOORS = {LANAI: FLOOR, LOCAL: LOCAL_FLOOR}
# Equal durability: what each of Lanai's modes is held against.
PAIRS = {"drafts in Git": (LANAI, CR), "local drafts": (LOCAL, DB)}
OLD, NEW = "blueprints.web.v1", "blueprints.web.v2"
STEPS = ("clone", "update", "propose", "approve")
COLUMNS = ["Work", "Lanai", "Porch", "Ratio", "Target"]


class Side(Timings):
    def __init__(self, name, driver, pids=()):
        super().__init__()
        self.name, self.driver, self.pids = name, driver, pids
        self.is_floor = name in FLOORS.values()
        self._published, self._upgraded = [], []

    def timed(self, method, *arguments, label=None, **options):
        before = self.driver.seconds
        result = getattr(self.driver, method)(*arguments, **options)
        self.samples[label or method].append(1000 * (self.driver.seconds - before))
        return result

    def lifecycle(self, package, repository="repo", upstream=OLD):
        """The package's name goes into its files, so no two are alike."""
        if self.is_floor:
            before = self.driver.seconds
            for refspecs in self.driver.prepare(package).values():
                self.driver.push(refspecs)
            self.samples["lifecycle"].append(1000 * (self.driver.seconds - before))
            return
        name = self.timed("clone", upstream, repository, package)
        files = self.timed("read", name, label="first read")
        files["setters.yaml"] = files["setters.yaml"].replace(b"eu-west", package.encode())
        self.timed("update", name, files)
        self.timed("propose", name)
        self.timed("approve", name)
        self.samples["lifecycle"].append(sum(self.samples[step][-1] for step in STEPS))

    def publish_and_read(self, package):
        self.lifecycle(package)
        if self.is_floor:
            return
        name = f"repo.{package}.v1"
        for _ in range(5):
            self.timed("get", name)
            assert self.timed("list", "repo", package, label="filtered list")
        files = self.timed("read", name)
        assert f"value: {package}".encode() in files["deployment.yaml"], "the update was not rendered"
        self._published.append(name)

    def upgrade_one(self, _=None):
        if self._published:
            self._upgraded.append(self.timed("upgrade", self._published.pop(), "v2", OLD, NEW))

    def delete_one(self, _=None):
        if self._upgraded:
            self.timed("delete", self._upgraded.pop())

    def every_call(self, package):
        self.publish_and_read(package)
        self.upgrade_one()
        self.delete_one()

    def mebibytes(self):
        """Resident memory, children included. A file's pages count once, whoever else has them mapped."""
        parents = [psutil.Process(pid) for pid in self.pids]
        family = {*parents, *(child for parent in parents for child in parent.children(recursive=True))}
        own, files = 0, Counter()
        for mapped in (mapped for process in family for mapped in process.memory_maps()):
            if os.path.isfile(mapped.path) and not mapped.path.startswith("/dev/"):
                own += mapped.anonymous
                files[mapped.path] = max(files[mapped.path], mapped.rss - mapped.anonymous)
            else:
                own += mapped.pss
        return (own + files.total()) / 2**20


class Arena(ExitStack):
    """Starts and stops all that a comparison needs."""

    def __init__(self, directory, options):
        super().__init__()
        self.directory, self.options = directory, options
        self.login = None

    def __enter__(self):
        self.remotes = self.enter_context(GitServer(self.directory / "git"))
        return self

    def lanai(self, name=LANAI, mode=None, drafts=None):
        server = self.enter_context(Server(self.directory / slug(name), mode or self.options.mode))
        return Side(name, self.enter_context(Grpc(server, drafts=drafts)), [server.process.pid])

    def sides(self):
        """Lanai in both modes, and each Porch that was given."""
        sides = [self.lanai(), self.lanai(LOCAL, drafts="DRAFT_STORAGE_LOCAL")]
        for name, cache in (CR, "cr"), (DB, "db"):
            if kubeconfig := getattr(self.options, f"porch_{cache}"):
                porch = self.enter_context(Porch(kubeconfig))
                sides.append(Side(name, porch, getattr(self.options, f"porch_{cache}_pids")))
        return {side.name: side for side in sides}

    def host(self, side, name, source):
        """Serves a copy of `source` for this side alone, and returns its URL."""
        name = f"{slug(side)}-{name}"
        shutil.rmtree(self.remotes.path(name), ignore_errors=True)
        shutil.copytree(source, self.remotes.path(name))
        return self.remotes.url(name)

    def stock(self, side, size, repositories=("repo",), blueprint=WEB):
        """Registers `blueprints`, and deployment repositories of `size` revisions each."""
        url = self.host(side.name, "blueprints", self._blueprints(blueprint))
        side.driver.register("blueprints", url, login=self.login)
        for name in repositories:
            url = self.host(side.name, name, self.seeded(size))
            side.timed("register", name, url, login=self.login, deployment=True)

    def floors(self, size, repository="repo"):
        """One for each of Lanai's modes."""
        found = {}
        for name in FLOORS.values():
            if not (local := self.directory / f"{slug(name)}.git").exists():
                shutil.copytree(self.seeded(size), local)
            url = self.host(name, repository, self.seeded(size))
            found[name] = Side(name, Floor(local, url, self.login, approvals_only=name == LOCAL_FLOOR))
        return found

    def seeded(self, size):
        path = self.directory / f"seed-{size}.git"
        if not path.exists():
            seed(path, size)
        return path

    def _blueprints(self, files):
        path = self.directory / "blueprints.git"
        if not path.exists():
            create_repository(path)
            newer = {name: data.replace(b"nginx:1.27", b"nginx:1.28") for name, data in files.items()}
            for number, each in (1, files), (2, newer):
                git(path, "tag", f"web/v{number}", commit(path, under("web", each)))
        return path


def alternate(sides, work, rounds, seconds, warm=True, least=3):
    """Calls `work(side, package)` on each side in turn. A side stops early once it has used `seconds`."""
    sides, used, run = list(sides), Counter(), f"{int(time.time()):x}"
    for side in sides if warm else ():
        work(Side(side.name, side.driver), f"warm-{run}")
    for number in range(rounds):
        # Each side follows each of its neighbours equally often.
        for side in reversed(sides) if number % 2 else sides:
            if number < least or used[side] < seconds:
                start = time.perf_counter()
                work(side, f"p{number}-{run}")
                used[side] += time.perf_counter() - start


def faster_porch(sides, operation):
    measured = [sides[name] for name in (CR, DB) if name in sides and sides[name].samples[operation]]
    return min(measured, key=lambda side: side.median(operation), default=None)


def versus(report, work, operation, ours, theirs, factor, tail=False):
    """A row of COLUMNS. With `tail`, Lanai must also be ahead at p99."""
    if not theirs:
        return [work, ours.spread(operation), "not measured", "", ""]
    ratio = theirs.median(operation) / ours.median(operation)
    met = ratio >= factor and not (tail and ours.percentile(operation, 99) > theirs.percentile(operation, 99))
    verdict = f"{factor}x: {report.target(work, met)}" if factor else ""
    return [work, ours.spread(operation), theirs.spread(operation), f"{cell(ratio)}x", verdict]


def versus_faster(report, work, operation, ours, sides, factor, tail=False):
    """Where durability plays no part, Porch runs with whichever cache is faster."""
    theirs = faster_porch(sides, operation)
    work += f" ({theirs.name.removeprefix('Porch, ')})" if theirs else ""
    return versus(report, work, operation, ours, theirs, factor, tail)


def slug(name):
    return "-".join(name.lower().replace(",", "").split())
