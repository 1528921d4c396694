"""Upgrades in which both sides changed something."""

import subprocess

import pytest

from lanai.engine.v1.review_pb2 import (
    ON_CONFLICT_LOCAL,
    ON_CONFLICT_UPSTREAM,
    SIDE_LOCAL,
    SIDE_UPSTREAM,
)
from lanai_core import limits
from lanai_core.files import File
from lanai_merge import conflict_file
from tests.support import needs
from tests.unit.task.driver import config_map, edited, package, without
from tests.unit.task.sites import (
    CONTAINER,
    PROBE,
    PROXY,
    RECORD,
    V1,
    add,
    change,
    delete,
    site,
    values,
)

pytestmark = pytest.mark.asyncio(loop_scope="module")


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
