"""The model checker passes Lanai under every fault, and fails a Lanai that has been broken."""

import os

import pytest

from tests.faults.faults import Faults
from tests.faults.remote import commands
from tests.faults.run import running

pytestmark = pytest.mark.timeout(1200)

SEED = int(os.environ.get("SEED", "1"))


async def test_the_promises_hold_under_every_fault(tmp_path):
    async with running(tmp_path, SEED) as run:
        faults = Faults(run, run.random)
        lanes = [list(faults.kills().items()), list(faults.others().items())]
        for lane in lanes:
            run.random.shuffle(lane)
        await run.round(3000, *lanes)
        assert await run.rebuild() == []
        assert run.results["done"] > 100


async def reports(run, kind):
    """Races are a matter of chance, so it goes on until there has been one."""
    for _ in range(100):
        if any(violation.startswith(kind) for violation in await run.round(200)):
            return True
    return False


async def test_the_checker_notices_pushes_without_compare_and_swap(tmp_path):
    async with running(tmp_path, SEED, split=False, families=2) as run:

        def ignore_leases(request, carry_on):
            with run.remote.turn:
                for old, new, ref in commands(request) if request.is_push else ():
                    now = run.remote.tip(ref) or "0" * 40
                    request.body = request.body.replace(
                        f"{old} {new} {ref}".encode(), f"{now} {new} {ref}".encode()
                    )
                return carry_on()

        run.remote.faults.append(ignore_leases)
        assert await reports(run, "forced")
        assert await reports(run, "illegal push")


async def test_the_checker_notices_commits_without_the_precondition_check(tmp_path):
    async with running(tmp_path, SEED, ["no-preconditions"], split=False, families=2) as run:
        assert await reports(run, "illegal push")


async def test_the_checker_notices_events_that_are_not_delivered(tmp_path):
    async with running(tmp_path, SEED, ["lossy-events"], split=False, families=2) as run:
        assert await reports(run, "missed event")
