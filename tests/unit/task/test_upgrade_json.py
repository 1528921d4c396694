"""JSON files, which are merged whole and rendered as resources."""

import json

import pytest

from lanai.engine.v1.review_pb2 import (
    ON_CONFLICT_LOCAL,
    SIDE_LOCAL,
    SIDE_UPSTREAM,
)
from lanai_core.errors import LanaiError
from lanai_core.files import File
from tests.unit.task.driver import edited
from tests.unit.task.sites import (
    COPY,
    V1,
    add,
    change,
    delete,
    site,
)
from tests.unit.task.test_tasks import refusal

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_json_resource_that_only_the_render_changed_is_upgraded(tasks):
    text = '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "j"}, "data": {"a": "one"}}\n'
    v1 = add("j.json", text)(V1)
    done = await tasks.upgrade(v1, edited(v1, "j.json", "one", "two"), await site(tasks, dict, v1))
    assert (done.conflicts, done.yaml("j.json")["data"]) == ([], {"a": "two"})


@pytest.mark.parametrize("upstream_edits", [False, True])
async def test_a_hand_edit_in_json_that_the_new_pipeline_overwrites_is_a_conflict(tasks, upstream_edits):
    text = '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "j"}, "data": {"a": "one"}}\n'
    v1 = add("j.json", text)(V1)
    step = "  - image: search-replace:v0.2\n    configMap: {by-path: data.a, put-value: forced}\n"
    step += "    selectors: [{name: j}]\n"
    v2 = v1 | {"Kptfile": File(v1["Kptfile"].data + step.encode())}
    v2 = edited(v2, "j.json", '"one"', '"one", "b": "two"') if upstream_edits else v2
    done = await tasks.upgrade(v1, v2, await site(tasks, change("j.json", "one", "mine"), v1))
    assert done.conflicts == [*[("j.json", "")] * upstream_edits, ("j.json", "data.a")]
    assert (done.result.conflicts[-1].local, done.result.conflicts[-1].upstream) == ("mine", "forced")
    with pytest.raises(LanaiError, match="the pipeline overwrites"):
        await tasks.resolve(done.files, SIDE_LOCAL)
    theirs = await tasks.resolve(done.files, SIDE_UPSTREAM)
    assert ("b" in json.loads(theirs.files["j.json"].data)["data"]) == upstream_edits
    unforced = await tasks.push(done.files, edited(done.files, "Kptfile", "data.a", "data.none"))
    ours = await tasks.resolve(unforced.files, SIDE_LOCAL)
    assert json.loads(ours.files["j.json"].data)["data"]["a"] == "mine"
    assert not (await tasks.upgrade(v1, v2, await site(tasks, dict, v1))).conflicts


RESOURCE = '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "j"}, "data": {"a": "one"}}\n'
FORCE = "  - image: search-replace:v0.2\n    configMap: {by-path: data.a, put-value: forced}\n"
FORCE += "    selectors: [{name: j}]\n"
WITH_JSON = add("j.json", RESOURCE)(V1)


def with_step(files, step):
    return files | {"Kptfile": File(files["Kptfile"].data + step.encode())}


@pytest.mark.parametrize("strategy", [0, COPY])
async def test_keeping_a_whole_file_is_refused_while_the_pipeline_overwrites_an_edit_in_it(tasks, strategy):
    v2 = edited(with_step(WITH_JSON, FORCE), "j.json", '"one"', '"one", "b": "two"')
    local = await site(tasks, change("j.json", "one", "mine"), WITH_JSON)
    draft = await tasks.upgrade(WITH_JSON, v2, local, strategy)
    error = await refusal(tasks.resolve(draft.files, SIDE_LOCAL, "1"))
    assert "the pipeline overwrites the local value: 2 (j.json, ConfigMap j, data.a)" in error.message
    in_advance = await tasks.upgrade(WITH_JSON, v2, local, strategy, ON_CONFLICT_LOCAL)
    assert in_advance.conflicts == [("j.json", "data.a")]

    conceded = await tasks.resolve(draft.files, SIDE_UPSTREAM, "2")
    done = await tasks.resolve(conceded.files, SIDE_LOCAL, "1")
    assert (done.conflicts, done.yaml("j.json")["data"]) == ([], {"a": "forced"})
    unforced = await tasks.push(draft.files, edited(draft.files, "Kptfile", "name: j", "name: none"))
    assert (await tasks.resolve(unforced.files, SIDE_LOCAL, "1")).files["j.json"] == local["j.json"]


@pytest.mark.parametrize("strategy", [0, COPY])
async def test_a_whole_file_is_kept_if_the_pipeline_changes_only_its_own_work(tasks, strategy):
    v1 = with_step(WITH_JSON, FORCE)
    v2 = edited(edited(v1, "Kptfile", "forced", "newer"), "j.json", '"one"', '"one", "b": "two"')
    local = await site(tasks, change("j.json", '"forced"', '"forced", "b": "mine"'), v1)
    draft = await tasks.upgrade(v1, v2, local, strategy)
    assert draft.conflicts == [("j.json", "")]
    done = await tasks.resolve(draft.files, SIDE_LOCAL)
    assert done.yaml("j.json")["data"] == {"a": "newer", "b": "mine"}


async def test_keeping_a_deletion_is_refused_while_the_pipeline_writes_the_file(tasks):
    script = """  - image: starlark:v0.4.3
    configMap:
      source: |
        items = ctx.resource_list["items"]
        if not [item for item in items if item["metadata"]["name"] == "j"]:
          metadata = {"name": "j", "annotations": {"internal.config.kubernetes.io/path": "j.json"}}
          items.append({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
"""
    v2 = edited(with_step(WITH_JSON, script), "j.json", "one", "two")
    draft = await tasks.upgrade(WITH_JSON, v2, await site(tasks, delete("j.json"), WITH_JSON))
    assert draft.conflicts == [("j.json", "")]
    assert "the pipeline overwrites" in (await refusal(tasks.resolve(draft.files, SIDE_LOCAL))).message
