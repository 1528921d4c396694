"""The work queue and the election, on a clock that jumps whenever nothing is ready."""

import asyncio
import copy
import selectors

import pytest

from lanai_controller.lease import Election
from lanai_controller.queue import WorkQueue
from lanai_kube.client import KubeError

KEY = ("team", "a")


class Jumping(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        self.now += timeout or 0
        return super().select(0)


@pytest.fixture
def run():
    selector = Jumping()
    loop = asyncio.SelectorEventLoop(selector)
    loop.time = lambda: selector.now
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        yield runner.run


def now():
    return asyncio.get_running_loop().time()


def test_a_key_has_one_worker_and_what_arrives_meanwhile_makes_one_more_pass(run):
    starts = []

    async def work(key):
        starts.append(now())
        await asyncio.sleep(10)

    async def scenario():
        queue = WorkQueue("test", work, workers=4)
        running = asyncio.create_task(queue.run())
        for _ in range(5):
            queue.add(KEY)
            await asyncio.sleep(1)
        await asyncio.sleep(100)
        running.cancel()

    run(scenario())
    assert starts == [0, 10]


def test_failures_back_off_whatever_their_status_says_until_an_edit(run):
    starts = []

    async def scenario():
        async def work(key):
            starts.append(now())
            asyncio.get_running_loop().call_soon(queue.add_changed, key, {**resource, "status": now()})
            raise KubeError(409, "conflict")

        queue, resource = (
            WorkQueue("test", work, workers=1, longest_pause=60),
            {"metadata": {"generation": 1}},
        )
        running = asyncio.create_task(queue.run())
        queue.add_changed(KEY, resource)
        await asyncio.sleep(600)
        assert 15 < len(starts) < 24 and 45 <= starts[-1] - starts[-2] <= 60
        starts.clear()
        resource = {"metadata": {"generation": 2}}
        queue.add_changed(KEY, resource)
        await asyncio.sleep(0.3)
        assert len(starts) == 2
        running.cancel()

    run(scenario())


class Leases:
    """One replica's way to a lease, which can be cut."""

    def __init__(self, stored):
        self.stored, self.is_cut = stored, False

    async def get(self, *_):
        if self.is_cut:
            await asyncio.sleep(30)
            raise KubeError(0, "timed out")
        return copy.deepcopy(self.stored)

    find = get

    async def patch(self, kind, lease, change):
        if (await self.get())["metadata"] != change["metadata"]:
            raise KubeError(409, "conflict")
        self.stored["spec"] |= change["spec"]
        self.stored["metadata"]["resourceVersion"] += "+"
        return copy.deepcopy(self.stored)


def test_a_leader_that_is_cut_off_stops_before_the_next_begins(run):
    stored, story = {"metadata": {"resourceVersion": "1"}, "spec": {}}, []

    def replica(name, leases):
        async def lead():
            story.append(f"{name} leads")
            try:
                await asyncio.Event().wait()
            finally:
                story.append(f"{name} stops")

        return asyncio.create_task(Election(leases, "system", name, 15).run(lead))

    async def scenario():
        first = Leases(stored)
        replicas = replica("a", first), replica("b", Leases(stored))
        await asyncio.sleep(100)
        first.is_cut = True
        await asyncio.sleep(20)
        assert story == ["a leads", "a stops", "b leads"]
        first.is_cut = False
        await asyncio.sleep(100)
        replicas[1].cancel()
        await asyncio.sleep(2)
        assert story[3:] == ["b stops", "a leads"]
        replicas[0].cancel()

    run(scenario())
