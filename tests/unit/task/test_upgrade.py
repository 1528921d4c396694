import json
import subprocess

import pytest

from lanai.engine.v1 import revision_pb2 as revisions
from lanai.engine.v1.review_pb2 import (
    ON_CONFLICT_FAIL,
    ON_CONFLICT_LOCAL,
    ON_CONFLICT_UPSTREAM,
    SIDE_CURRENT,
    SIDE_LOCAL,
    SIDE_UPSTREAM,
)
from lanai.task.v1 import task_pb2 as pb
from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_core.files import EXECUTABLE, File
from lanai_merge import conflict_file
from lanai_yaml import load
from tests.support import needs
from tests.unit.task.driver import KPTFILE, config_map, edited, package, without
from tests.unit.task.test_tasks import INLINE_SETTERS, ODD_FILES, SET_NAMESPACE, SIZED, refusal

pytestmark = pytest.mark.asyncio(loop_scope="module")

FAST_FORWARD = revisions.UPGRADE_STRATEGY_FAST_FORWARD
REPLACE = revisions.UPGRADE_STRATEGY_FORCE_DELETE_REPLACE
COPY = revisions.UPGRADE_STRATEGY_COPY_MERGE
RECORD = conflict_file.PATH

WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
      - name: web
        image: web:1
        args: [a]
        livenessProbe:
          tcpSocket: {port: 80}
      - name: proxy
        image: proxy:1
"""
PROXY = "      - name: proxy\n        image: proxy:1\n"
PROBE = "        livenessProbe:\n          tcpSocket: {port: 80}\n"
CONTAINER = "spec.template.spec.containers[name=web]"
V1 = package(
    {
        "web.yaml": WEB,
        "app.yaml": config_map(a="one", b="one"),
        "package-context.yaml": config_map("kptfile.kpt.dev", name="example"),
        "README.md": "one\n",
        "logo.png": File(b"\0one"),
        "sub/Kptfile": KPTFILE,
        "sub/db.yaml": config_map("db", c="one"),
    },
    SET_NAMESPACE,
)


def change(path, old, new):
    return lambda files: edited(files, path, old, new)


def delete(path):
    return lambda files: without(files, path)


def add(path, text):
    return lambda files: files | {path: File(text.encode())}


async def site(tasks, edit=dict, blueprint=V1):
    clone = (await tasks.clone(blueprint)).files
    return (await tasks.push(clone, edit(clone))).files


def values(files):
    return {
        path: load(file.data) if path.endswith(".yaml") else file
        for path, file in without(files, "Kptfile").items()
    }


CLASHES = {
    "field": (
        change("app.yaml", "a: one", "a: up"),
        change("app.yaml", "a: one", "a: mine"),
        "app.yaml",
        "data.a",
    ),
    "field deleted here": (
        change("app.yaml", "a: one", "a: up"),
        change("app.yaml", "  a: one\n", ""),
        "app.yaml",
        "data.a",
    ),
    "field deleted there": (
        change("app.yaml", "  a: one\n", ""),
        change("app.yaml", "a: one", "a: mine"),
        "app.yaml",
        "data.a",
    ),
    "list": (
        change("web.yaml", "[a]", "[a, up]"),
        change("web.yaml", "[a]", "[mine]"),
        "web.yaml",
        f"{CONTAINER}.args",
    ),
    "item deleted here": (
        change("web.yaml", "proxy:1", "proxy:2"),
        change("web.yaml", PROXY, ""),
        "web.yaml",
        "spec.template.spec.containers[name=proxy]",
    ),
    "item deleted there": (
        change("web.yaml", PROXY, ""),
        change("web.yaml", "proxy:1", "proxy:2"),
        "web.yaml",
        "spec.template.spec.containers[name=proxy]",
    ),
    "map deleted here": (
        change("web.yaml", PROBE, PROBE + "          periodSeconds: 5\n"),
        change("web.yaml", PROBE, ""),
        "web.yaml",
        f"{CONTAINER}.livenessProbe",
    ),
    "map deleted there": (
        change("web.yaml", PROBE, ""),
        change("web.yaml", PROBE, PROBE + "          periodSeconds: 5\n"),
        "web.yaml",
        f"{CONTAINER}.livenessProbe",
    ),
    "resource deleted here": (change("app.yaml", "a: one", "a: up"), delete("app.yaml"), "app.yaml", ""),
    "resource deleted there": (delete("app.yaml"), change("app.yaml", "a: one", "a: mine"), "app.yaml", ""),
    "text": (add("README.md", "up"), add("README.md", "mine"), "README.md", ""),
    "text added twice": (add("NEW", "up"), add("NEW", "mine"), "NEW", ""),
    "binary deleted here": (add("logo.png", "\0up"), delete("logo.png"), "logo.png", ""),
    "binary deleted there": (delete("logo.png"), add("logo.png", "\0mine"), "logo.png", ""),
    "subpackage deleted here": (change("sub/db.yaml", "one", "up"), delete("sub/"), "sub/", ""),
    "subpackage deleted there": (delete("sub/"), change("sub/db.yaml", "one", "mine"), "sub/", ""),
}


@pytest.mark.parametrize("name", CLASHES)
async def test_a_clash_is_one_conflict_that_resolves_to_either_side(tasks, name):
    theirs, ours, file, field = CLASHES[name]
    v2, local = theirs(V1), await site(tasks, ours)
    draft = await tasks.upgrade(V1, v2, local)
    assert draft.conflicts == [(file, field)]
    assert conflict_file.count(draft.files[RECORD].data) == 1
    expected = {SIDE_LOCAL: local, SIDE_UPSTREAM: await site(tasks, blueprint=v2)}
    for side, in_advance in ((SIDE_LOCAL, ON_CONFLICT_LOCAL), (SIDE_UPSTREAM, ON_CONFLICT_UPSTREAM)):
        resolved = await tasks.resolve(draft.files, side)
        assert values(resolved.files) == values(expected[side]) and not resolved.conflicts
        assert (await tasks.upgrade(V1, v2, local, on_conflict=in_advance)).files == resolved.files


@pytest.mark.parametrize("name", CLASHES)
@pytest.mark.parametrize("side", ["upstream", "local"])
async def test_a_change_on_one_side_is_no_conflict(tasks, name, side):
    theirs, ours, _, _ = CLASHES[name]
    v2 = theirs(V1) if side == "upstream" else V1
    local = await site(tasks, ours if side == "local" else dict)
    done = await tasks.upgrade(V1, v2, local)
    assert not done.conflicts
    assert values(done.files) == values(await site(tasks, blueprint=v2) if side == "upstream" else local)
    assert done.result.summary.status.upstream_lock.ref == "v2"


async def two_conflicts(tasks, **options):
    local = await site(tasks, change("app.yaml", ": one", ": mine # why"))
    return await tasks.upgrade(V1, edited(V1, "app.yaml", ": one", ": up"), local, **options)


async def test_a_conflict_tells_three_values_and_resolves_singly(tasks):
    draft = await two_conflicts(tasks)
    first, second = draft.result.conflicts
    assert (first.original, first.local, first.upstream) == ("one", "mine", "up")
    assert (first.resource.kind, first.resource.name, first.resource.namespace) == (
        "ConfigMap",
        "app",
        "edge",
    )
    assert (await refusal(tasks.resolve(draft.files, SIDE_LOCAL, "9"))).reason is Reason.CONFLICT_NOT_FOUND
    draft = await tasks.resolve(draft.files, SIDE_LOCAL, first.id)
    assert list((await tasks.service.ReadConflicts(await tasks.content(draft.files))).conflicts) == [second]
    assert b"  a: mine # why\n  b: up # why\n" in draft.files["app.yaml"].data
    by_hand = await tasks.push(draft.files, edited(draft.files, "app.yaml", "b: up", "b: both"))
    done = await tasks.resolve(by_hand.files, SIDE_CURRENT, second.id)
    assert done.files == without(by_hand.files, RECORD)


async def test_on_conflict_fail_carries_the_conflicts(tasks):
    error = await refusal(two_conflicts(tasks, on_conflict=ON_CONFLICT_FAIL))
    assert error.reason is Reason.OPEN_CONFLICTS
    assert [conflict.field_path for conflict in error.details] == ["data.a", "data.b"]


async def test_the_record_is_not_the_users_to_change_and_is_not_inherited(tasks):
    draft = (await two_conflicts(tasks)).files
    clean = without(draft, RECORD)
    assert (await tasks.push(draft, clean)).files == draft
    assert (await tasks.push(draft, draft | {RECORD: File(b"x")})).files == draft
    assert (await tasks.push(draft, {}, partial=True, deleted=[RECORD, "README.md"])).files[RECORD] == draft[
        RECORD
    ]
    assert (await tasks.push(clean, draft)).files == clean
    assert RECORD not in (await tasks.clone(draft)).files
    assert RECORD not in (await tasks.create(pb.ResolvedTask(task={"edit": {}}), draft)).files
    assert (await refusal(tasks.rebase(clean, clean, draft))).reason is Reason.OPEN_CONFLICTS


async def test_a_conflict_follows_its_resource_to_another_file(tasks):
    draft = (await two_conflicts(tasks)).files
    moved = await tasks.push(draft, without(draft, "app.yaml") | {"other.yaml": draft["app.yaml"]})
    assert (await tasks.resolve(moved.files, SIDE_LOCAL)).yaml("other.yaml")["data"] == {
        "a": "mine",
        "b": "mine",
    }
    gone = without(draft, "app.yaml")
    assert (await refusal(tasks.resolve(gone, SIDE_LOCAL))).reason is Reason.MERGE_FAILED


async def test_a_damaged_record_blocks_until_the_draft_is_taken_as_it_is(tasks):
    draft = package({RECORD: "lanai-conflicts v9\n"})
    assert conflict_file.count(draft[RECORD].data) == 1
    assert (await refusal(tasks.resolve(draft, SIDE_LOCAL))).reason is Reason.UNSUPPORTED_FORMAT
    assert RECORD not in (await tasks.resolve(draft, SIDE_CURRENT)).files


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


async def test_a_json_resource_that_only_the_render_changed_is_upgraded(tasks):
    text = '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "j"}, "data": {"a": "one"}}\n'
    v1 = add("j.json", text)(V1)
    done = await tasks.upgrade(v1, edited(v1, "j.json", "one", "two"), await site(tasks, dict, v1))
    assert (done.conflicts, done.yaml("j.json")["data"]) == ([], {"a": "two"})


async def test_a_decision_in_advance_mends_a_render_that_the_clash_broke(tasks):
    v1 = package({"app.yaml": SIZED, "values.yaml": config_map("values", size="large")}, INLINE_SETTERS)
    inline = "configMap:\n      size: small # for most sites"
    local = await site(tasks, change("Kptfile", inline, "configPath: values.yaml"), v1)
    v2 = edited(v1, "Kptfile", "size: small", "size: tiny")
    assert "in advance" in (await refusal(tasks.upgrade(v1, v2, local))).hint
    done = await tasks.upgrade(v1, v2, local, on_conflict=ON_CONFLICT_LOCAL)
    assert done.yaml("app.yaml")["data"]["size"] == "large"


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


async def test_the_nephio_workload_cluster_has_one_conflict(tasks, tmp_path):
    bundle = needs.shared("conformance/nephio-catalog.bundle")
    subprocess.run([needs.program("git"), "clone", "-q", "--mirror", bundle, tmp_path], check=True)

    def version(tag):
        path = "infra/capi/nephio-workload-cluster"

        def git(*arguments):
            return subprocess.run(["git", "-C", tmp_path, *arguments], check=True, capture_output=True).stdout

        names = git("ls-tree", "--name-only", f"{path}/{tag}:{path}").decode().split()
        return {name: File(git("show", f"{path}/{tag}:{path}/{name}")) for name in names}

    def edit(files):
        files = edited(files, "pv-cluster.yaml", "revision: v2.0.0", "revision: v2.0.1")
        return edited(files, "pv-multus.yaml", "repo: mgmt-staging", "repo: mine # ours")

    v2, v3 = version("v2.0.0"), version("v3.0.0")
    draft = await tasks.upgrade(v2, v3, await site(tasks, edit, v2))
    (conflict,) = draft.result.conflicts
    assert (conflict.file, conflict.resource.name, conflict.field_path) == (
        "pv-cluster.yaml",
        "edge-cluster",
        "spec.upstream.revision",
    )
    assert (conflict.original, conflict.local, conflict.upstream) == ("v2.0.0", "v2.0.1", "main")
    done = await tasks.resolve(draft.files, SIDE_LOCAL)
    expected = edited(await site(tasks, dict, v3), "pv-cluster.yaml", "revision: main", "revision: v2.0.1")
    expected = edited(expected, "pv-multus.yaml", "repo: mgmt-staging", "repo: mine # ours")
    assert without(done.files, "Kptfile") == without(expected, "Kptfile")


async def test_a_clash_at_the_deepest_level_allowed(tasks):
    levels = limits.YAML_DEPTH - 2
    nested = "".join(f"{' ' * depth}k:\n" for depth in range(levels)) + " " * levels + "a: one\n"
    v1 = package({"deep.yaml": config_map(b="c") + nested})
    local = await site(tasks, change("deep.yaml", "a: one", "a: mine"), v1)
    draft = await tasks.upgrade(v1, edited(v1, "deep.yaml", "a: one", "a: up"), local)
    assert (await tasks.resolve(draft.files, SIDE_LOCAL)).files["deep.yaml"] == local["deep.yaml"]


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


@pytest.mark.parametrize(
    ("path", "upstream", "commented", "field"),
    [
        ("app.yaml", ("  a: one\n", ""), ("  a: one\n", "  # mine\n  a: one\n"), "data.a"),
        ("web.yaml", (PROXY, ""), ("proxy:1", "proxy:1 # mine"), CONTAINER.replace("web", "proxy")),
        ("web.yaml", ("[a]", "[b, c]"), (" [a]", "\n        - a # mine"), f"{CONTAINER}.args"),
    ],
)
async def test_a_local_comment_on_what_upstream_removes_is_a_conflict(
    tasks, path, upstream, commented, field
):
    local = await site(tasks, change(path, *commented))
    done = await tasks.upgrade(V1, edited(V1, path, *upstream), local)
    assert done.conflicts == [(path, field)]
    assert done.result.conflicts[0].local.startswith("# mine\n")
    assert (await tasks.resolve(done.files, SIDE_LOCAL)).files[path] == local[path]
    assert b"mine" not in (await tasks.resolve(done.files, SIDE_UPSTREAM)).files[path].data


@pytest.mark.parametrize("moved", [{}, {"moved.yaml": V1["app.yaml"]}], ids=["deleted", "moved"])
async def test_what_was_commented_out_locally_outlives_its_files_resources(tasks, moved):
    local = await site(tasks, change("app.yaml", "b: one\n", "b: one\n---\n# kind: Secret\n"))
    done = await tasks.upgrade(V1, without(V1, "app.yaml") | moved, local)
    assert (done.conflicts, done.files["app.yaml"].data) == ([], b"---\n# kind: Secret\n")
