import itertools

import pytest

from tests.support.git_server import GitServer
from tests.unit.git.harness import Adapter


@pytest.fixture
def server(tmp_path):
    with GitServer(tmp_path / "remote") as running:
        running.create("repo")
        yield running


@pytest.fixture
async def start(tmp_path, caplog, request):
    """Starts an adapter: a new installation, or the one in a given directory."""
    started, numbers = [], itertools.count()

    async def start(directory=None, **options):
        adapter = Adapter(directory or tmp_path / f"lanai-{next(numbers)}", **options)
        started.append(adapter)
        await adapter.git.start()
        return adapter

    yield start
    for adapter in started:
        await adapter.git.stop()
    # A mirror heals itself, which would hide a fault of the adapter's own.
    logged = [record.getMessage() for record in caplog.get_records("call")]
    if "damaged" not in request.node.name:
        assert [line for line in logged if "damaged" in line or "failed" in line.partition(":")[0]] == []


@pytest.fixture
def join(start, server):
    """Starts a new installation with the server's repository registered."""

    async def join(**options):
        adapter = await start()
        await adapter.register(server.url("repo"), **options)
        return adapter

    return join


@pytest.fixture
async def lanai(join):
    return await join()


@pytest.fixture
def check_rebuild(lanai, join, server):
    """Git is sound, and alone gives what the adapter has arrived at step by step."""

    async def check():
        assert "error" not in server.git("repo", "fsck", "--strict", "--no-dangling")
        rebuilt = await join()
        assert await rebuilt.revisions() == await lanai.revisions()
        assert await rebuilt.packages() == await lanai.packages()
        ours, theirs = (await lanai.repository()).status, (await rebuilt.repository()).status
        assert (ours.commit, ours.revision_count, ours.warnings) == (
            theirs.commit,
            theirs.revision_count,
            theirs.warnings,
        )
        return rebuilt

    return check
