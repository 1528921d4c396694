"""One server for each mode lasts the whole run. Tests keep apart by using a namespace each."""

import secrets

import pytest

from tests.support.server import MODES, Server


@pytest.fixture(scope="session")
def single_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("single")) as server:
        yield server


@pytest.fixture(scope="session")
def split_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("split"), "split") as server:
        yield server


@pytest.fixture(params=MODES)
def server(request):
    """The test runs in both modes. A module for which one is enough overrides this with `single_server`."""
    return request.getfixturevalue(f"{request.param}_server")


@pytest.fixture
def namespace():
    return f"test-{secrets.token_hex(6)}"


@pytest.fixture
async def engine(server):
    """The administrator's gRPC client."""
    async with server.connect() as client:
        yield client
