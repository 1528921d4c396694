from contextlib import asynccontextmanager

import pytest

from tests.support.api import WEB, Api, under
from tests.support.git_server import GitServer


@pytest.fixture
def remotes(tmp_path):
    with GitServer(tmp_path / "git") as server:
        yield server


@pytest.fixture
async def api(engine, namespace, remotes):
    """`blueprints` holds `blueprints.web.v1`, and `sites` is an empty deployment repository."""
    api = Api(engine, namespace)
    remotes.create("blueprints", under("web", WEB))
    remotes.git("blueprints", "tag", "web/v1", "main")
    await api.register("blueprints", remotes.url("blueprints"))
    await api.register("sites", remotes.create("sites"), deployment=True)
    yield api
    await api.unregister("blueprints")
    await api.unregister("sites")


@pytest.fixture
def untouched(api, remotes):
    """`async with untouched():` checks that a block changes no ref, no revision and no watcher's view."""

    async def state():
        return remotes.refs("sites"), remotes.refs("blueprints"), await api.list(), await api.cursor()

    @asynccontextmanager
    async def check():
        before = await state()
        yield
        assert await state() == before

    return check
