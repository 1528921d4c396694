import pytest

from lanai.engine.v1.render_pb2 import RenderStatus
from lanai.engine.v1.revision_pb2 import GitLock, PackageRevision
from lanai.task.v1 import task_pb2 as pb
from lanai_core.errors import LanaiError, Reason
from lanai_core.fields import IN_KPTFILE
from lanai_core.files import EXECUTABLE, SYMLINK, File
from lanai_task import kptfile
from tests.unit.task.driver import KPTFILE, config_map, edited, package, without

pytestmark = pytest.mark.asyncio(loop_scope="module")

SET_NAMESPACE = "- image: set-namespace:v0.4.1\n  configPath: package-context.yaml\n"
INLINE_SETTERS = "- image: apply-setters:v0.2.0\n  configMap:\n    size: small # for most sites\n"
SIZED = config_map(size="small # kpt-set: ${size}", zone="a # kpt-set: ${zone}")
ODD_FILES = {
    "logo.png": File(b"\x89PNG\0\xff"),
    "run.sh": File(b"#!/bin/sh\n", EXECUTABLE),
    "link.yaml": File(b"app.yaml", SYMLINK),
    "notes.yaml": File(b"# only a comment\r\n"),
    "empty.yaml": File(b""),
    ".krmignore": File(b"chart/\n"),
    "chart/template.yaml": File(b"metadata:\n  name: {{ .Values.name }\n"),
    "chart/plain.yaml": File(b"kind: A\nmetadata:\n  name: a\n"),
}


async def refusal(call):
    with pytest.raises(LanaiError) as raised:
        await call
    return raised.value


async def test_init_makes_three_files_and_keeps_text_as_text(tasks):
    task = pb.ResolvedTask(task={"init": {"description": "a: b\n# {c}", "keywords": ["no"]}})
    done = await tasks.create(task, name="team/app")
    assert sorted(done.files) == ["Kptfile", "README.md", "package-context.yaml"]
    assert done.yaml("Kptfile")["metadata"]["name"] == "team/app"
    assert done.yaml("Kptfile")["info"] == {"description": "a: b\n# {c}", "keywords": ["no"]}
    assert done.yaml("package-context.yaml")["data"] == {"name": "example"}
    assert [(c.type, c.status) for c in done.result.summary.status.conditions] == [("Rendered", "True")]


async def test_clone_names_locks_marks_and_renders(tasks):
    context = config_map("kptfile.kpt.dev", name="example", region="eu # ours")
    done = await tasks.clone(
        package({"app.yaml": config_map(a="b"), "package-context.yaml": context}, SET_NAMESPACE)
    )
    git = {"repo": "https://git.example/blueprints.git", "directory": "app", "ref": "v1"}
    assert done.yaml("Kptfile")["metadata"]["name"] == "edge"
    assert done.yaml("Kptfile")["upstream"] == {"type": "git", "git": git}
    assert done.result.summary.status.upstream_lock == GitLock(**git, commit="cv1")
    assert done.yaml("package-context.yaml")["data"] == {
        "name": "edge",
        "region": "eu",
        "package-path": "edge",
    }
    assert b"metadata: # kpt-merge: /app\n" in done.files["app.yaml"].data
    assert done.yaml("app.yaml")["metadata"]["namespace"] == "edge"
    assert done.yaml("app.yaml")["metadata"]["annotations"] == {
        "internal.kpt.dev/upstream-identifier": "|ConfigMap|default|app"
    }


@pytest.mark.parametrize("deployment", [False, True])
async def test_only_a_deployment_gets_a_context(tasks, deployment):
    done = await tasks.clone(package({}), deployment=deployment)
    assert ("package-context.yaml" in done.files) == deployment


async def test_clone_keeps_what_is_not_a_resource_and_a_comment_on_metadata(tasks):
    commented = config_map(a="b").replace("metadata:", "metadata: # mind the name")
    done = await tasks.clone(package({"app.yaml": commented, **ODD_FILES}))
    assert {path: done.files[path] for path in ODD_FILES} == ODD_FILES
    assert b"# mind the name\nmetadata: # kpt-merge: /app\n" in done.files["app.yaml"].data


async def test_a_directory_without_a_kptfile_gets_one(tasks):
    done = await tasks.clone(without(package({"app.yaml": config_map(a="b")}), "Kptfile"))
    assert done.result.summary.status.upstream_lock.commit == "cv1"


async def test_a_local_path_keeps_its_name():
    assert kptfile.origin(GitLock(repo="/srv/blueprints"))["upstream"]["git"]["repo"] == "/srv/blueprints"


async def test_a_large_package_gives_the_same_result_from_a_worker(tasks):
    small = package({"app.yaml": SIZED}, INLINE_SETTERS)
    large = small | package({"big.yaml": config_map("big", text="x" * 50_000)}, INLINE_SETTERS)
    values = {"setters": {"size": "large"}}
    one, other = [(await tasks.clone(files, values=values)).files for files in (small, large)]
    assert without(other, "big.yaml") == one


async def test_edit_of_a_rendered_package_changes_nothing(tasks):
    local = (await tasks.clone(package({"app.yaml": SIZED}, INLINE_SETTERS))).files
    content = (await tasks.create(pb.ResolvedTask(task={"edit": {}}), local)).result.content
    assert (bool(content.tree_id), dict(content.put), list(content.deleted)) == (True, {}, [])


@pytest.mark.parametrize(
    ("pipeline", "holder"),
    [
        (INLINE_SETTERS, "Kptfile"),
        ("- image: apply-setters:v0.2.0\n  configPath: ./values.yaml\n", "values.yaml"),
    ],
)
async def test_setters_go_into_the_pipeline(tasks, pipeline, holder):
    files = package(
        {"app.yaml": SIZED, "values.yaml": config_map("values", size="small # for most sites")}, pipeline
    )
    done = await tasks.clone(
        files, values={"setters": {"size": "large", "zone": "b"}, "context": {"site": "007"}}
    )
    assert done.yaml("app.yaml")["data"] == {"size": "large", "zone": "b"}
    assert b"size: large # for most sites\n" in done.files[holder].data
    assert done.yaml("package-context.yaml")["data"]["site"] == "007"


@pytest.mark.parametrize(
    ("pipeline", "values", "cause"),
    [
        (INLINE_SETTERS, {"setters": {"sise": "x"}}, "no setter 'sise'"),
        ("", {"setters": {"size": "x"}}, "no apply-setters"),
        ("", {"context": {"a b": "x"}}, "'a b'"),
    ],
)
async def test_values_that_fit_nowhere_are_refused(tasks, pipeline, values, cause):
    error = await refusal(tasks.clone(package({"app.yaml": SIZED}, pipeline), values=values))
    assert error.reason is Reason.INVALID_REQUEST and cause in error.message


async def test_metadata_is_merged_at_creation_and_replaced_later(tasks):
    upstream = package({"Kptfile": KPTFILE + "  labels:\n    tier: web # why\n    old: x\n"})
    gates = [{"condition_type": "B"}, {"condition_type": "A"}]
    done = await tasks.clone(upstream, package_metadata={"labels": {"n": "1"}}, readiness_gates=gates)
    assert dict(done.result.summary.spec.package_metadata.labels) == {"tier": "web", "old": "x", "n": "1"}
    wanted = PackageRevision(
        spec={
            "package_metadata": {"labels": {"tier": "web"}},
            "readiness_gates": [{"condition_type": t} for t in "CAB"],
        },
        status={"conditions": [{"type": "A", "status": "True"}]},
    )
    done = await tasks.sync(done.files, wanted, *set(IN_KPTFILE) - {kptfile.ANNOTATIONS})
    summary = done.result.summary
    assert (
        dict(summary.spec.package_metadata.labels) == {"tier": "web"}
        and summary.spec.package_metadata.annotations
    )
    assert [gate.condition_type for gate in summary.spec.readiness_gates] == ["B", "A", "C"]
    assert [(c.type, c.status) for c in summary.status.conditions] == [("A", "True"), ("Rendered", "True")]
    assert b"tier: web # why\n" in done.files["Kptfile"].data


async def test_an_update_keeps_the_bytes_that_were_sent(tasks):
    draft = (await tasks.clone(package({"app.yaml": config_map(a="b # stale"), "old.txt": "x"}))).files
    sent = (
        without(edited(edited(draft, "app.yaml", " # stale", ""), "app.yaml", "\n", "\r\n"), "old.txt")
        | ODD_FILES
    )
    done = await tasks.push(draft, sent)
    assert done.files == sent
    assert set(done.result.content.put) == {"app.yaml", *ODD_FILES}


async def test_a_partial_update_leaves_the_rest(tasks):
    draft = (await tasks.clone(package({"a.txt": "a", "b.txt": "b"}))).files
    done = await tasks.push(draft, {"c.txt": File(b"c")}, partial=True, deleted=["a.txt"])
    assert done.files == without(draft, "a.txt") | {"c.txt": File(b"c")}


@pytest.mark.parametrize(
    ("put", "deleted", "reason"),
    [
        ({}, ["nope.txt"], Reason.FILE_NOT_FOUND),
        ({}, ["Kptfile"], Reason.INVALID_KPTFILE),
        ({"Kptfile": File(b"x", SYMLINK)}, [], Reason.INVALID_KPTFILE),
        ({"../x": File(b"")}, [], Reason.INVALID_PATH),
        ({".git/config": File(b"")}, [], Reason.INVALID_PATH),
        ({"Kptfile/x": File(b"")}, [], Reason.INVALID_PATH),
        ({".lanai-conflicts": File(b"")}, [], Reason.INVALID_PATH),
    ],
)
async def test_a_bad_update_is_refused(tasks, put, deleted, reason):
    assert (await refusal(tasks.push(package({}), put, partial=True, deleted=deleted))).reason is reason


async def test_a_failed_render_names_its_place_unless_it_is_kept(tasks):
    broken = package({"app.yaml": "a: b\nc: [\n"})
    error = await refusal(tasks.push(package({}), broken))
    assert (error.reason, error.file, error.line > 0) == (Reason.INVALID_YAML, "app.yaml", True)
    assert str(error).count("app.yaml") == 1 and isinstance(error.details[0], RenderStatus)
    done = await tasks.push(package({}), broken, keep_failed_render=True)
    assert done.result.render_status.error and done.files["app.yaml"] == broken["app.yaml"]
    assert [(c.type, c.status) for c in done.result.summary.status.conditions] == [("Rendered", "False")]


async def test_eval_runs_one_function_and_then_the_pipeline(tasks):
    draft = package({"app.yaml": SIZED}, INLINE_SETTERS)
    done = await tasks.mutate(
        draft, eval={"image": "apply-setters:v0.2.0", "config_map": {"size": "x", "zone": "z"}}
    )
    assert done.yaml("app.yaml")["data"] == {"size": "small", "zone": "z"}
    assert len(done.result.render_status.functions) == 2


async def test_a_subpackage_is_cloned_into_a_vacant_directory_only(tasks):
    task = await tasks.clone_task(package({"app.yaml": config_map(a="b")}))
    done = await tasks.mutate(package({"docs/a.txt": ""}), subpackage={"directory": "parts/db", "task": task})
    assert done.yaml("parts/db/Kptfile")["metadata"]["name"] == "parts.db"
    place = pb.ReadUpstreamLockRequest(content=await tasks.content(done.files), directory="parts/db")
    assert (await tasks.service.ReadUpstreamLock(place)).commit == "cv1"
    for directory in ("docs", "parts", "parts/db", "parts/db/inner"):
        error = await refusal(tasks.mutate(done.files, subpackage={"directory": directory, "task": task}))
        assert error.reason is Reason.PACKAGE_OVERLAP


async def test_a_setter_that_the_pipeline_overrides_is_refused(tasks):
    pipeline = (
        INLINE_SETTERS.replace("size: small", "other: fixed")
        + "- image: apply-setters:v0.2.0\n  configPath: v.yaml\n"
    )
    files = package(
        {"app.yaml": SIZED, "v.yaml": config_map("v", size="small # kpt-set: ${other}")}, pipeline
    )
    error = await refusal(tasks.clone(files, values={"setters": {"size": "large"}}))
    assert (error.file, error.message) == ("v.yaml", "the pipeline itself sets the setter 'size', to 'fixed'")


async def test_compare_leaves_out_the_record_of_conflicts(tasks):
    old, new = (
        package({"app.yaml": config_map(a="b")}),
        package({"app.yaml": config_map(a="c"), ".lanai-conflicts": ""}),
    )
    diff = await tasks.service.Compare(
        pb.CompareRequest(old=await tasks.content(old), new=await tasks.content(new))
    )
    assert ([file.path for file in diff.files], diff.resources[0].fields[0].path) == (["app.yaml"], "data.a")
