import pytest_asyncio

from tests.unit.task import driver


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def tasks():
    async with driver.running() as running:
        yield running
