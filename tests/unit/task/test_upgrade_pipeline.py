"""Upgrades that must tell a render's work from a person's."""

import pytest

from lanai.engine.v1.review_pb2 import (
    ON_CONFLICT_LOCAL,
    SIDE_LOCAL,
)
from tests.unit.task.driver import config_map, edited, package
from tests.unit.task.sites import (
    WEB,
    change,
    site,
)
from tests.unit.task.test_tasks import INLINE_SETTERS, SIZED, refusal

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_what_the_pipeline_sets_is_no_conflict(tasks):
    v1 = package({"app.yaml": SIZED}, INLINE_SETTERS)
    local = await site(tasks, change("Kptfile", "size: small", "size: large"), v1)
    done = await tasks.upgrade(v1, edited(v1, "app.yaml", "size: small", "size: tiny"), local)
    assert (done.conflicts, done.yaml("app.yaml")["data"]["size"]) == ([], "large")


async def test_what_the_previous_render_set_is_no_conflict(tasks):
    v1 = package({"app.yaml": SIZED.replace("small", "unset")}, INLINE_SETTERS)
    done = await tasks.upgrade(
        v1, edited(v1, "Kptfile", "size: small", "size: tiny"), await site(tasks, dict, v1)
    )
    assert (done.conflicts, done.yaml("app.yaml")["data"]["size"]) == ([], "tiny")


async def test_a_disputed_setter_is_one_conflict(tasks):
    v1 = package({"app.yaml": SIZED}, INLINE_SETTERS)
    v2 = edited(edited(v1, "Kptfile", "size: small", "size: tiny"), "app.yaml", "size: small", "size: tiny")
    draft = await tasks.upgrade(
        v1, v2, await site(tasks, change("Kptfile", "size: small", "size: large"), v1)
    )
    assert draft.conflicts == [("Kptfile", "pipeline.mutators[image=apply-setters].configMap.size")]
    assert (await tasks.resolve(draft.files, SIDE_LOCAL)).yaml("app.yaml")["data"]["size"] == "large"


async def test_an_edit_that_the_new_pipeline_overwrites_is_a_conflict(tasks):
    v1 = package({"app.yaml": SIZED}, INLINE_SETTERS)
    v2 = edited(v1, "Kptfile", "size: small", "zone: c\n      size: small")
    local = await site(tasks, change("app.yaml", "zone: a", "zone: mine"), v1)
    draft = await tasks.upgrade(v1, v2, local, on_conflict=ON_CONFLICT_LOCAL)
    assert [(c.field_path, c.local, c.upstream) for c in draft.result.conflicts] == [
        ("data.zone", "mine", "c")
    ]
    assert "pipeline overwrites" in (await refusal(tasks.resolve(draft.files, SIDE_LOCAL))).message
    mended = await tasks.push(draft.files, edited(draft.files, "Kptfile", "zone: c", "zone: mine"))
    assert not (await tasks.resolve(mended.files, SIDE_LOCAL)).conflicts


async def test_a_setter_inside_an_edited_list_is_no_conflict(tasks):
    listed = WEB.replace("args: [a]", "args:\n        - unset # kpt-set: ${size}")
    v1 = package({"web.yaml": listed}, INLINE_SETTERS)
    local = await site(tasks, change("web.yaml", "args:\n", "args:\n        - mine\n"), v1)
    done = await tasks.upgrade(v1, edited(v1, "Kptfile", "size: small", "size: tiny"), local)
    assert not done.conflicts
    assert done.yaml("web.yaml")["spec"]["template"]["spec"]["containers"][0]["args"] == ["mine", "tiny"]


async def test_an_item_that_a_setter_renamed_is_still_upgraded(tasks):
    v1 = package({"web.yaml": WEB.replace("- name: web", "- name: web # kpt-set: ${size}")}, INLINE_SETTERS)
    done = await tasks.upgrade(v1, edited(v1, "web.yaml", "web:1", "web:2"), await site(tasks, dict, v1))
    containers = done.yaml("web.yaml")["spec"]["template"]["spec"]["containers"]
    assert [(c["name"], c["image"]) for c in containers] == [("small", "web:2"), ("proxy", "proxy:1")]
    assert not done.conflicts


async def test_a_decision_in_advance_mends_a_render_that_the_clash_broke(tasks):
    v1 = package({"app.yaml": SIZED, "values.yaml": config_map("values", size="large")}, INLINE_SETTERS)
    inline = "configMap:\n      size: small # for most sites"
    local = await site(tasks, change("Kptfile", inline, "configPath: values.yaml"), v1)
    v2 = edited(v1, "Kptfile", "size: small", "size: tiny")
    assert "in advance" in (await refusal(tasks.upgrade(v1, v2, local))).hint
    done = await tasks.upgrade(v1, v2, local, on_conflict=ON_CONFLICT_LOCAL)
    assert done.yaml("app.yaml")["data"]["size"] == "large"
