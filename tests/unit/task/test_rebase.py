"""Rebase: the merge of a draft with its branch."""

import pytest

from tests.unit.task.driver import edited
from tests.unit.task.sites import (
    PROXY,
    V1,
    site,
)

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_rebase_brings_the_branch_with_its_lock_and_its_order(tasks):
    base = await site(tasks)
    branch = (await tasks.upgrade(V1, edited(V1, "app.yaml", "b: one", "b: two"), base)).files
    branch = edited(
        edited(branch, "web.yaml", PROXY, ""), "web.yaml", "containers:\n", "containers:\n" + PROXY
    )
    draft = edited(edited(base, "web.yaml", "web:1", "web:2"), "app.yaml", "a: one", "a: mine")
    done = await tasks.rebase(base, branch, draft)
    assert done.files == edited(edited(branch, "web.yaml", "web:1", "web:2"), "app.yaml", "a: one", "a: mine")
    clash = await tasks.rebase(base, branch, edited(draft, "app.yaml", "b: one", "b: mine"))
    assert clash.conflicts == [("app.yaml", "data.b")]


async def test_rebase_without_a_base_or_a_branch(tasks):
    draft = await site(tasks)
    assert (await tasks.rebase(draft, {}, draft)).files == draft
    done = await tasks.rebase({}, edited(draft, "app.yaml", "a: one", "a: up"), draft)
    assert done.conflicts == [("app.yaml", "data.a")]
