"""Upgrades in which both sides added a resource."""

import pytest

from lanai.engine.v1.review_pb2 import SIDE_LOCAL
from lanai_yaml import load
from tests.unit.task.driver import config_map, edited, package
from tests.unit.task.sites import V1, add, change, site

pytestmark = pytest.mark.asyncio(loop_scope="module")

UNRENDERED = package({"app.yaml": config_map(a="one", b="one")})
THEIRS, OURS = config_map("new", x="up", theirs="up"), config_map("new", x="mine", ours="mine")


def named(files, name):
    """The file and the data of each resource of a name."""
    documents = [
        (path, one) for path, file in files.items() if path.endswith(".yaml") for one in load(file.data)
    ]
    return sorted(
        ((path, one["data"]) for path, one in documents if one.get("metadata", {}).get("name") == name),
        key=str,
    )


@pytest.mark.parametrize("v1", [UNRENDERED, V1], ids=["same namespace", "namespace from the pipeline"])
@pytest.mark.parametrize("path", ["mine.yaml", "app.yaml", "up.yaml"])
async def test_one_resource_added_on_both_sides_is_merged_in_locals_file(tasks, v1, path):
    edit = change(path, "b: one\n", f"b: one\n---\n{OURS}") if path in v1 else add(path, OURS)
    v2 = add("up.yaml", f"{THEIRS}---\n{config_map('other', a='b')}")(v1)
    draft = await tasks.upgrade(v1, v2, await site(tasks, edit, v1))
    assert named(draft.files, "new") == [(path, {"x": "up", "theirs": "up", "ours": "mine"})]
    assert named(draft.files, "other") == [("up.yaml", {"a": "b"})]
    assert draft.conflicts == [(path, "data.x")]

    local = (await tasks.resolve(draft.files, SIDE_LOCAL)).files
    done = await tasks.upgrade(v2, edited(v2, "up.yaml", "theirs: up", "theirs: later"), local)
    assert named(done.files, "new") == [(path, {"x": "mine", "theirs": "later", "ours": "mine"})]
    assert not done.conflicts


@pytest.mark.parametrize("v1", [UNRENDERED, V1], ids=["same namespace", "namespace from the pipeline"])
async def test_equal_additions_are_no_conflict(tasks, v1):
    done = await tasks.upgrade(v1, add("up.yaml", OURS)(v1), await site(tasks, add("mine.yaml", OURS), v1))
    assert (done.conflicts, "up.yaml" in done.files, len(named(done.files, "new"))) == ([], False, 1)


@pytest.mark.parametrize(
    ("v1", "path", "text"),
    [
        (UNRENDERED, "mine.yaml", OURS.replace("name: new", "name: new\n  namespace: elsewhere")),
        (V1, "mine.yaml", OURS.replace("ConfigMap", "Secret")),
        (V1, "sub/mine.yaml", OURS),
    ],
    ids=["namespace", "kind", "subpackage"],
)
async def test_namesakes_that_are_not_one_resource_both_stay(tasks, v1, path, text):
    done = await tasks.upgrade(v1, add("up.yaml", THEIRS)(v1), await site(tasks, add(path, text), v1))
    assert ([path for path, _ in named(done.files, "new")], done.conflicts) == ([path, "up.yaml"], [])


@pytest.mark.parametrize("v1", [UNRENDERED, V1], ids=["same namespace", "namespace from the pipeline"])
async def test_patches_of_two_overlays_both_stay(tasks, v1):
    def overlay(name, patch):
        listing = add(f"{name}/kustomization.yaml", "patches:\n- path: patch.yaml\n")
        return lambda files: listing(add(f"{name}/patch.yaml", patch)(files))

    done = await tasks.upgrade(v1, overlay("dev", THEIRS)(v1), await site(tasks, overlay("prod", OURS), v1))
    assert (named(done.files, "new"), done.conflicts) == (
        [("dev/patch.yaml", {"x": "up", "theirs": "up"}), ("prod/patch.yaml", {"x": "mine", "ours": "mine"})],
        [],
    )


async def test_function_configs_of_one_name_both_stay(tasks):
    def step(path, label):
        kptfile = (
            f"pipeline:\n  mutators:\n  - {{name: {label}, image: 'set-labels:v0.2', configPath: {path}}}\n"
        )
        config = add(path, config_map("my-config", **{label: "yes"}))
        return lambda files: add("Kptfile", files["Kptfile"].data.decode() + kptfile)(config(files))

    local = await site(tasks, step("mine.yaml", "ours"), UNRENDERED)
    done = await tasks.upgrade(UNRENDERED, step("up.yaml", "theirs")(UNRENDERED), local)
    assert load(done.files["app.yaml"].data)[0]["metadata"]["labels"].keys() == {"ours", "theirs"}


async def test_a_twin_does_not_hide_a_rename_in_its_file(tasks):
    local = await site(tasks, change("app.yaml", "b: one\n", f"b: one\n---\n{OURS}"))
    renamed = config_map(a="one").replace("name: app", "name: app\n  namespace: moved")
    v2 = add("up.yaml", OURS)(add("app.yaml", renamed)(V1))
    done = await tasks.upgrade(V1, v2, local)
    assert (named(done.files, "app"), done.conflicts) == ([("app.yaml", {"a": "one"})], [])
    assert len(named(done.files, "new")) == 1
