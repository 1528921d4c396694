import asyncio
import os
import signal
import subprocess
import sys

import pytest

from lanai_core.errors import LanaiError, Reason
from lanai_core.limits import MIB
from lanai_workers.pool import Pool
from lanai_workers.worker import WorkerLost
from tests.support.needs import ROOT
from tests.unit.workers import jobs


@pytest.fixture
async def pool():
    pool = Pool(size=1, memory_bytes=100 * MIB)
    yield pool
    await pool.close()


async def spinning(pool, *args):
    """The call, once it runs, and its worker's pid."""
    started = asyncio.Queue()
    call = asyncio.create_task(pool.run(jobs.spin, *args, callback=started.put))
    return call, await started.get()


async def test_calls_share_a_worker_that_sees_no_secrets(pool, monkeypatch):
    monkeypatch.setenv("LANAI_TOKEN", "secret")
    assert await asyncio.gather(*(pool.run(abs, -n) for n in range(50))) == list(range(50))
    with pytest.raises(ValueError, match="invalid literal"):
        await pool.run(int, "x")
    assert await pool.run(os.getenv, "LANAI_TOKEN") is None


async def test_a_worker_can_ask_its_parent(pool):
    async def callback(what, value=None):
        if what == "refuse":
            raise LanaiError(Reason.FUNCTION_NOT_ALLOWED, "no")
        return value != os.getpid()

    assert await pool.run(jobs.ask_twice, callback=callback) == ("no", True)


@pytest.mark.parametrize(
    ("job", "cause"),
    [((bytearray, 200 * MIB), "100 MiB"), ((bytes, 60 * MIB), "100 MiB"), ((os._exit, 3), "exit code 3")],
)
async def test_a_lost_worker_is_replaced(pool, job, cause):
    with pytest.raises(WorkerLost, match=cause):
        await pool.run(*job)
    assert await pool.run(abs, -1) == 1


async def test_a_guard_has_its_own_time_limit(pool):
    call, _ = await spinning(pool, 0.05)
    with pytest.raises(WorkerLost, match=r"0\.05 seconds") as lost:
        await call
    assert lost.value.label == "spinning"


async def test_time_without_a_processor_does_not_count(pool):
    assert await pool.run(jobs.wait_guarded, 0.05) == ([], [], [])


async def test_a_slow_call_holds_up_no_other_and_dies_when_cancelled(pool):
    call, pid = await spinning(pool)
    assert await pool.run(os.getpid) != pid
    call.cancel()
    await asyncio.wait([call])
    await pool.close()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


async def test_closing_ends_calls_in_flight(pool):
    call, _ = await spinning(pool)
    await pool.close()
    with pytest.raises(LanaiError, match="stopping"):
        await call


@pytest.mark.parametrize(
    "start",
    [
        "async def say(pid): print(pid, flush=True)\nasyncio.run(pool.Pool().run(jobs.spin, callback=say))",
        "forked.run(jobs.spin, callback=lambda pid: print(pid, flush=True))",
    ],
    ids=["pool", "forked"],
)
def test_a_busy_worker_dies_with_its_parent(start):
    imports = "import asyncio\nfrom lanai_workers import forked, pool\nfrom tests.unit.workers import jobs\n"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", imports + start], cwd=ROOT, **pipes) as parent:
        assert int(parent.stdout.readline())
        parent.kill()
        # The worker shares the parent's standard error, which ends only when both are gone.
        parent.communicate(timeout=20)
    assert parent.returncode == -signal.SIGKILL
