import secrets
from contextlib import ExitStack, suppress
from functools import partial

import pytest
import pytest_asyncio

from lanai_core.errors import LanaiError
from tests.faults.installations import Installation, Redis, answer, started
from tests.support.api import Api
from tests.support.git_server import GitServer
from tests.support.server import MODES


@pytest_asyncio.fixture(scope="session", loop_scope="session", params=MODES)
async def installations(request, tmp_path_factory):
    """Two of one mode, which sync only when they have to."""
    directory = tmp_path_factory.mktemp(request.param)
    with ExitStack() as stack:
        redis = stack.enter_context(Redis()) if request.param == "split" else None
        pair = [Installation(directory, name, redis, sync_seconds=3600) for name in ("one", "two")]
        async with started(*pair):
            yield pair


@pytest.fixture
def git(tmp_path):
    with GitServer(tmp_path / "git") as server:
        server.create("sites")
        yield server


@pytest_asyncio.fixture(loop_scope="session")
async def pair(installations, git):
    """Both have the repository `sites`, in a namespace of the test's own."""
    namespace = f"test-{secrets.token_hex(4)}"
    for installation in installations:
        installation.api = Api(installation.api.engine, namespace)
        # The test before may have killed something.
        await installation.recovered()
        await answer(partial(installation.api.register, "sites", git.url("sites")))
    yield installations
    for installation in installations:
        with suppress(LanaiError):
            await installation.api.unregister("sites")
