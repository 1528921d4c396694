"""Upgrades by each strategy, and of a subpackage alone."""

import pytest

from lanai.engine.v1.review_pb2 import (
    SIDE_LOCAL,
)
from lanai_core.errors import Reason
from lanai_core.files import EXECUTABLE, File
from tests.unit.task.driver import config_map, edited, package, without
from tests.unit.task.sites import (
    COPY,
    FAST_FORWARD,
    RECORD,
    REPLACE,
    V1,
    change,
    delete,
    site,
    values,
)
from tests.unit.task.test_tasks import ODD_FILES, refusal

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest.mark.parametrize("strategy", [0, FAST_FORWARD, REPLACE, COPY])
async def test_every_strategy_upgrades_an_unedited_site_and_keeps_its_context(tasks, strategy):
    v1 = V1 | ODD_FILES
    v2 = without(
        edited(edited(v1, "web.yaml", "web:1", "web:2"), "package-context.yaml", "example", "x"), "app.yaml"
    )
    v2 |= {"README.md": File(b"two", EXECUTABLE), "notes.yaml": File(b"# new\n"), ".gitignore": File(b"x")}
    done = await tasks.upgrade(v1, v2, await site(tasks, dict, v1), strategy)
    assert without(done.files, "Kptfile") == without(await site(tasks, dict, v2), "Kptfile")
    assert done.yaml("Kptfile")["metadata"]["name"] == "edge"


@pytest.mark.parametrize(
    "edit",
    [
        change("app.yaml", "a: one", "a: mine"),
        change("app.yaml", "a: one", "a: one # mine"),
        delete("README.md"),
        change("Kptfile", "pipeline:", "info:\n  site: x\npipeline:"),
    ],
)
async def test_fast_forward_refuses_any_edit(tasks, edit):
    error = await refusal(tasks.upgrade(V1, V1, await site(tasks, edit), FAST_FORWARD))
    assert error.reason is Reason.MERGE_FAILED and "have been modified" in error.message


async def test_replacement_discards_files_and_copy_merge_reports_what_it_overwrites(tasks):
    def edit(files):
        files = edited(edited(files, "app.yaml", "a: one", "a: mine"), "web.yaml", "web:1", "web:1 # pinned")
        return without(files, "logo.png") | {"README.md": File(b"mine"), "MINE": File(b"")}

    local = await site(tasks, edit)
    replaced = await tasks.upgrade(V1, V1, local, REPLACE)
    assert values(replaced.files) == values(await site(tasks))
    copied = await tasks.upgrade(V1, V1, local, COPY)
    assert copied.conflicts == [("README.md", ""), ("app.yaml", "data.a"), ("logo.png", "")]
    assert without((await tasks.resolve(copied.files, SIDE_LOCAL)).files, "Kptfile") == without(
        local, "Kptfile"
    )


async def test_a_subpackage_with_an_upstream_is_upgraded_on_its_own(tasks):
    db1 = package({"db.yaml": config_map("db", a="one", b="one"), "old.yaml": config_map("old", a="b")})
    db2 = without(edited(db1, "db.yaml", ": one", ": two"), "old.yaml")
    draft = await tasks.mutate(
        await site(tasks), subpackage={"directory": "db", "task": await tasks.clone_task(db1)}
    )
    local = edited(draft.files, "db/db.yaml", "a: one", "a: mine")
    assert (await tasks.upgrade(V1, V1, local, REPLACE)).files["db/db.yaml"] == local["db/db.yaml"]
    subpackage = {"directory": "db", "task": await tasks.upgrade_task(db1, db2)}
    draft = await tasks.mutate(local, subpackage=subpackage)
    assert draft.conflicts == [("db/db.yaml", "data.a")] and "db/old.yaml" not in draft.files
    assert draft.yaml("db/Kptfile")["upstreamLock"]["git"]["ref"] == "v2"
    assert without(draft.files, "db/", RECORD) == without(local, "db/")
    assert (await refusal(tasks.mutate(draft.files, subpackage=subpackage))).reason is Reason.OPEN_CONFLICTS
    assert (await tasks.resolve(draft.files, SIDE_LOCAL)).yaml("db/db.yaml")["data"] == {
        "a": "mine",
        "b": "two",
    }
