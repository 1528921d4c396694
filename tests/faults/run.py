"""One run: two installations on one remote, with clients and faults, in rounds that each end in a check."""

import asyncio
import itertools
import time
from collections import Counter, deque
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from functools import partial
from random import Random

from lanai_core.errors import LanaiError
from tests.faults import model
from tests.faults.checker import Checker
from tests.faults.clients import Client, Watcher, attempt
from tests.faults.history import key_of, modelled
from tests.faults.installations import Installation, Redis, answer, started, until
from tests.faults.model import REPOSITORY
from tests.faults.remote import Remote


@asynccontextmanager
async def running(directory, seed, patches=(), split=True, **options):
    async with AsyncExitStack() as stack:
        remote = stack.enter_context(Remote(directory / "remote"))
        redis = stack.enter_context(Redis()) if split else None
        installations = await stack.enter_async_context(
            started(
                Installation(directory, "one", None, ["small", *patches]),
                Installation(directory, "two", redis, ["small", *patches]),
            )
        )
        for installation in installations:
            await register(installation, remote)
        run = Run(directory, seed, remote, installations, **options)
        for watcher in run.watchers:
            stack.callback(asyncio.create_task(watcher.work()).cancel)
        yield run


async def register(installation, remote):
    credentials = {"bearer_token": installation.name}
    await answer(partial(installation.api.register, REPOSITORY, remote.url(REPOSITORY), credentials))


class Run:
    def __init__(self, directory, seed, remote, installations, families=6, clients=12):
        """`clients` is the number for each installation."""
        self._directory, self.remote, self.installations = directory, remote, installations
        self.families = [f"f{number}" for number in range(families)]
        self.checker = Checker(remote, self.families)
        self.operations = self.expiries = 0
        self.results, self.faults = Counter(), Counter()
        self.streams = []
        # Acknowledged requests, to be sent again.
        self.done = deque(maxlen=50)
        self.random = Random(seed)
        self._numbers = itertools.count()
        self._calls = []
        self._allowed = self._waiting_faults = 0
        self._is_over = False
        self._unsettled = ""
        self._clients = [Client(self, it, self._fork()) for it in installations for _ in range(clients)]
        self.watchers = [
            Watcher(self, it, self._fork(), flag) for it in installations for flag in (False, True)
        ]

    def unique(self):
        return f"n{next(self._numbers)}"

    def record(self, call):
        self._calls.append(call)
        self.operations += 1

    async def may_go_on(self):
        """Holds clients back so that their calls are spread over the faults, however slow the machine."""
        while self.operations >= self._allowed and not self._is_over:
            await asyncio.sleep(0.05)
            # A fault that waits for a push needs only a trickle.
            if self._waiting_faults and self.random.random() < 2 / len(self._clients):
                break
        return not self._is_over

    @contextmanager
    def needing_calls(self):
        self._waiting_faults += 1
        try:
            yield
        finally:
            self._waiting_faults -= 1

    async def round(self, operations, *lanes):
        """Each lane is a list of named faults. Returns the violations so far."""
        share, goal = operations / max(sum(map(len, lanes)), 1), self.operations + operations
        self._allowed, self._is_over = self.operations + share, False

        async def inject(lane):
            for name, fault in lane:
                await until(partial(self._has_reached, self._allowed - 2 * share), "calls")
                self._allowed += share
                await fault()
                self.faults[name] += 1

        async with asyncio.TaskGroup() as group:
            for client in self._clients:
                group.create_task(client.work())
            await asyncio.gather(*(group.create_task(inject(lane)) for lane in lanes))
            self._allowed = goal
            await until(partial(self._has_reached, goal), "calls")
            self._is_over = True
        await self._settle(self.installations)
        return self.checker.violations

    async def rebuild(self):
        """A new installation, which has nothing but Git, must agree with the others."""
        async with started(Installation(self._directory, "rebuilt")) as (rebuilt,):
            await register(rebuilt, self.remote)
            await self._settle([*self.installations, rebuilt])
        return self.checker.violations

    async def _settle(self, installations):
        try:
            pushes, views, replays = await until(partial(self._look, installations), "agreement")
        except AssertionError as error:
            error.add_note(f"The last look ended with {self._unsettled}")
            raise
        calls, self._calls = self._calls, []
        self.results.update("done" if it.changed else it.results[-1] if it.write else "read" for it in calls)
        self.checker.check(calls, self.streams, pushes)
        self.streams = [watcher.stream for watcher in self.watchers]
        truth, (first, _) = self.checker.truth.current(), views[installations[0].name]
        for name, (revisions, files) in views.items():
            shown = {key: modelled(revision, self.remote.objects) for key, revision in revisions.items()}
            self._compare(f"{name} and Git", shown, truth)
            self._compare(f"the files of {name} and Git", files, {key: it.files for key, it in truth.items()})
            self._compare(f"{name} and {installations[0].name}", revisions, first)
        for name, replayed in replays:
            self._compare(f"a watch of {name} and its list", replayed, views[name][0])

    async def _look(self, installations):
        """What each list and watch shows; None if one has yet to recover, or an abandoned call landed."""
        pushes, views, replays = len(self.remote.ledger), {}, []
        try:
            for installation in installations:
                views[installation.name] = await attempt(installation, _view)
            began = time.monotonic()
            for watcher in self.watchers:
                installation = watcher.installation
                await until(partial(_has_caught_up, watcher), "a watcher")
                watcher.stream.complete_at = began
                replays.append((installation.name, dict(watcher.stream.replayed)))
        except LanaiError as error:
            self._unsettled = f"{error.reason.name} at {installation.name}: {error}"
            return None
        self._unsettled = "a new push"
        return (pushes, views, replays) if pushes == len(self.remote.ledger) else None

    def _compare(self, what, ours, theirs):
        for key in ours | theirs:
            if ours.get(key) != theirs.get(key):
                self.checker.report("disagreement", f"{what} on {key}: {ours.get(key)} != {theirs.get(key)}")

    async def _has_reached(self, operations):
        return self.operations >= operations

    def _fork(self):
        return Random(self.random.random())


async def _view(api):
    await api.sync(REPOSITORY)
    revisions = {key_of(revision): revision for revision in await api.list()}
    return revisions, {key: model.value_of(await api.read(model.name_of(key))) for key in revisions}


async def _has_caught_up(watcher):
    return watcher.stream.cursor == await attempt(watcher.installation, lambda api: api.cursor())
