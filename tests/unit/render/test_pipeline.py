import pytest

from lanai_core.errors import Reason
from lanai_core.files import EXECUTABLE, SYMLINK, File
from tests.unit.render.support import KPTFILE, LABELS, SCRIPT, Rendered, kptfile, resource, run_script, script

THREE = {
    "a.yaml": resource("a", rest="  labels: {team: x}\n"),
    "b.yaml": resource("b", "Secret"),
    "sub/Kptfile": KPTFILE,
    "sub/c.yaml": resource("c"),
}


@pytest.mark.parametrize(
    ("criteria", "chosen"),
    [
        ("selectors: [{kind: ConfigMap}, {name: a}]", ["a.yaml", "sub/c.yaml"]),
        ("selectors: [{kind: ConfigMap, labels: {team: x}}]", ["a.yaml"]),
        ("selectors: [{labels: {team: ''}}]", []),
        ("selectors: [{apiVersion: v1}], exclude: [{}, {name: c}]", ["a.yaml", "b.yaml"]),
        ("resourceFileRegexp: '^sub/.*yaml'", ["sub/c.yaml"]),
        ("selectors: [{name: b}], when: 'resources.size() == 1'", ["b.yaml"]),
        ("selectors: [{apiVersion: v1}], when: \"resources.exists(r, r.kind == 'Pod')\"", []),
        ("selectors: [{name: b}, {name: a}], when: \"resources.all(r, r.metadata.labels.team == 'y')\"", []),
    ],
)
def test_a_step_touches_what_it_selects(criteria, chosen):
    rendered = Rendered({"Kptfile": kptfile(f"{LABELS}, {criteria}"), **THREE})
    assert rendered.error is None
    assert rendered.labelled() == chosen


def test_a_skipped_step_is_recorded():
    rendered = Rendered({"Kptfile": kptfile("image: nowhere, when: 'false'")})
    (step,) = rendered.data("Kptfile")["status"]["renderStatus"]["mutationSteps"]
    assert (step["when"], step["skipped"], step["exitCode"]) == ("false", True, 0)


@pytest.mark.parametrize(
    ("step", "reason", "cause"),
    [
        (f"{LABELS}, when: '1 +'", Reason.INVALID_KPTFILE, "Syntax error"),
        (f"{LABELS}, when: '1'", Reason.INVALID_KPTFILE, "true or false"),
        (f"{LABELS}, when: 'resources[0].nope'", Reason.INVALID_KPTFILE, "nope"),
        (f"{LABELS}, resourceFileRegexp: '('", Reason.INVALID_KPTFILE, "resourceFileRegexp"),
        ("exec: ./x", Reason.FUNCTION_NOT_ALLOWED, "never run"),
        ("name: x", Reason.INVALID_KPTFILE, "exactly one"),
        ("image: 'Bad Name'", Reason.INVALID_IMAGE, "Bad Name"),
        ("image: x, tag: 'a b'", Reason.INVALID_IMAGE, "a b"),
        ("image: x, configPath: empty.yaml", Reason.INVALID_RESOURCE, "must contain a resource"),
        ("image: x, configPath: link.yaml", Reason.INVALID_KPTFILE, "not a regular file"),
        ("image: x, configRef: {kind: Secret}", Reason.INVALID_KPTFILE, "a `kind` and a `name`"),
        ("image: x, configRef: {kind: ConfigMap, name: c}", Reason.INVALID_KPTFILE, "0 match"),
        ("image: example.com/set-labels:v0.1.5", Reason.FUNCTION_UNAVAILABLE, "no builtin"),
        ("image: set-labels, tag: '>=9'", Reason.FUNCTION_UNAVAILABLE, ">=9"),
    ],
)
def test_a_faulty_step_is_named_and_changes_no_resource(step, reason, cause):
    odd = {"empty.yaml": "# nothing\n", "link.yaml": File(b"a.yaml", SYMLINK)}
    rendered = Rendered({"Kptfile": kptfile(LABELS, step), **THREE, **odd})
    assert (rendered.error.reason, set(rendered.put) - {"Kptfile"}) == (reason, set())
    assert cause in rendered.error.message


def test_config_ref_gets_the_config_as_earlier_steps_left_it():
    edit = "for r in ctx.resource_list['items']:\n  if 'data' in r: r['data']['tier'] = 'edited'"
    use = "image: set-labels, tag: '~0.1', configRef: {kind: ConfigMap, name: labels}"
    config = resource("labels", rest="data: {tier: stored}\n")
    rendered = Rendered(
        {"Kptfile": kptfile(SCRIPT, use), "script.yaml": script(edit), "l.yaml": config, **THREE}
    )
    assert rendered.data("b.yaml")["metadata"]["labels"] == {"tier": "edited"}
    assert ":v0.1." in rendered.runs[1].image


def test_a_validator_changes_nothing():
    rendered = Rendered({"Kptfile": kptfile(validators=[LABELS]), **THREE})
    assert (rendered.error, list(rendered.put)) == (None, ["Kptfile"])


def test_the_status_keeps_comments_and_other_conditions_and_recovers():
    own = "status: # ours\n  conditions:\n    - {type: Ready, status: 'False'} # waits\n"
    files = {"Kptfile": "# head\n" + kptfile(SCRIPT) + own, "script.yaml": script("fail('x' * 99999)")}
    failed = Rendered(files)
    assert [c["status"] for c in failed.data("Kptfile")["status"]["conditions"]] == ["False", "False"]
    assert len(failed.text("Kptfile")) < 8000
    assert Rendered(failed.files).put == {}
    mended = Rendered(failed.files | {"script.yaml": script("pass")})
    assert mended.text("Kptfile").startswith(files["Kptfile"])
    assert mended.text("Kptfile") == Rendered(files | {"script.yaml": script("pass")}).text("Kptfile")


SETTERS = "image: apply-setters:v0.2.0, configPath: setters.yaml"
HAND_WRITTEN = """\
# Größe 日本語 🚀
apiVersion: apps/v1
kind: Deployment
metadata:
    name:   web   # spaced
    namespace: prod
    annotations: &shared
        note: >-
          folded
          text

spec:
    replicas: 1 # kpt-set: ${replicas}
    template:
        metadata: {annotations: *shared}
        script: |
          echo "é"  # not a comment
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_one_setter_changes_only_its_line(bom, newline):
    def saved(text):
        return bom + text.replace("\n", newline)

    namespace = "image: set-namespace:v0.4.1, configMap: {namespace: prod}, selectors: [{name: web}]"
    texts = {
        "Kptfile": kptfile(SETTERS, namespace, SCRIPT),
        "setters.yaml": resource("s", rest="data:\n  replicas: '1'\n"),
        "script.yaml": script("for r in ctx.resource_list['items']:\n  r['kind'] = r['kind']"),
        "web.yaml": HAND_WRITTEN,
        "comment.yaml": "# only this\n",
    }
    first = Rendered({path: saved(text) for path, text in texts.items()})
    assert (first.error, list(first.put)) == (None, ["Kptfile"])
    assert "\n" not in first.text("Kptfile").replace(newline, "")
    assert Rendered(first.files).put == {}
    second = Rendered(first.files | {"setters.yaml": first.text("setters.yaml").replace("'1'", "'7'")})
    assert second.put == {
        "web.yaml": File(saved(HAND_WRITTEN.replace("replicas: 1", "replicas: 7")).encode())
    }


def test_modes_and_ignored_files_stay():
    files = {
        "Kptfile": kptfile(LABELS),
        ".krmignore": "\ufeffcharts/\r\n*.json\r\n",
        "charts/values.yaml": "{{ broken",
        "package.json": "[]",
        "run.yaml": File(resource("r").encode(), EXECUTABLE),
    }
    rendered = Rendered(files)
    assert (sorted(rendered.put), rendered.put["run.yaml"].mode) == (["Kptfile", "run.yaml"], EXECUTABLE)


def generating(annotations):
    return f"""
    metadata = {{"name": "new", "namespace": "ns", "annotations": {annotations}}}
    ctx.resource_list["items"].append({{"apiVersion": "v1", "kind": "Secret", "metadata": metadata}})
    """


def test_a_new_resource_gets_a_file():
    assert run_script(generating({})).text("ns/secret_new.yaml") == resource(
        "new", "Secret", "  namespace: ns\n"
    )
    joined = run_script(generating({"config.kubernetes.io/path": "a.yaml"}), a=resource("a"))
    assert joined.text("a.yaml").startswith(resource("a") + "---\n")


@pytest.mark.parametrize(
    "marks",
    [
        *(
            {"internal.config.kubernetes.io/path": p}
            for p in ("x/../../y", ".git/x", "link.yaml", "a.yaml/x", "/")
        ),
        {"internal.config.kubernetes.io/package-path": "/../up"},
    ],
)
def test_output_cannot_land_where_it_does_harm(marks):
    rendered = run_script(generating(marks), a=resource("a"), link=File(b"/etc/passwd", SYMLINK))
    assert rendered.error.reason in (Reason.RENDER_FAILED, Reason.INVALID_PATH)
    assert list(rendered.put) == ["Kptfile"]


@pytest.mark.parametrize(
    "source", ["ctx.resource_list['items'].pop(0)", "ctx.resource_list['items'][0]['x'] = 1"]
)
def test_a_pipeline_cannot_ruin_the_kptfile(source):
    rendered = run_script(source)
    assert (rendered.error.reason, rendered.deleted) == (Reason.RENDER_FAILED, [])
    assert rendered.text("Kptfile").startswith(kptfile(SCRIPT) + "status:")


def test_breadth_first_a_parent_may_write_into_a_subpackage():
    files = {
        "Kptfile": kptfile(SCRIPT, annotations="kpt.dev/bfs-rendering: 'True'"),
        "script.yaml": script(generating({"config.kubernetes.io/path": "sub/new.yaml"})),
    }
    rendered = Rendered(THREE | files | {"sub/Kptfile": kptfile(f"{LABELS}, exclude: [{{kind: Kptfile}}]")})
    assert (rendered.error, [run.package for run in rendered.runs]) == (None, ["", "sub"])
    assert (rendered.labelled(), "sub/new.yaml" in rendered.put) == (["sub/c.yaml"], True)


def test_saving_on_failure_keeps_whole_steps_only():
    # The second step labels `a` before it trips over `b`.
    files = {"a.yaml": resource("a"), "b.yaml": resource("b", rest="  labels: [x]\n")}
    first = "image: set-annotations:v0.1.4, configMap: {seen: it}"
    rendered = Rendered(
        {"Kptfile": kptfile(first, LABELS, annotations="kpt.dev/save-on-render-failure: 'true'"), **files}
    )
    assert rendered.error.reason is Reason.RENDER_FAILED
    assert rendered.text("a.yaml") == resource("a", rest="  annotations:\n    seen: it\n")


@pytest.mark.parametrize(("old", "new"), [("", "krm-fn"), ("mine", "mine,krm-fn"), ("krm-pkg", "krm-pkg-fn")])
def test_config_connector_resources_are_attributed(old, new):
    key = "cnrm.cloud.google.com/blueprint"
    text = resource("a", rest=f"  annotations:\n    {key}: '{old}'\n").replace("v1", "x.cnrm.example/v1")
    assert Rendered({"Kptfile": KPTFILE, "a.yaml": text}).data("a.yaml")["metadata"]["annotations"] == {
        key: new
    }
