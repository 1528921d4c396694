import pytest

from lanai_functions import Unsupported
from tests.unit.builtins.harness import config_map, custom, failure, resource, run, thing

OLD, NEW = "apply-replacements:v0.1.1", "apply-replacements:v0.1.5"


def copy(source, target, cut=None, **options):
    source = {"kind": "Thing", "fieldPath": f"spec.{source}", "options": cut}
    target = {"select": {"kind": "Thing"}, "fieldPaths": [f"spec.{target}"], "options": options}
    return custom("ApplyReplacements", replacements=[{"source": source, "targets": [target]}])


def to(**target):
    """Copies the source's name into `hit`."""
    target |= {"fieldPaths": ["hit"], "options": {"create": True}}
    return custom("ApplyReplacements", replacements=[{"source": {"name": "source"}, "targets": [target]}])


@pytest.mark.parametrize("image", [OLD, NEW])
@pytest.mark.parametrize(
    ("config", "before", "after"),
    [
        (copy("a", "b"), "b: old # mine", "b: x:1 # mine"),
        (copy("a", r"b\.c"), "b.c: old", "b.c: x:1"),
        (copy("a", "[b.c]"), "b.c: old", "b.c: x:1"),
        (copy("a", "b.1"), "b: [p, q]", "b: [p, x:1]"),
        (copy("a", "b.[=q]"), "b:\n- p\n- q", "b:\n- p\n- x:1"),
        (copy("a", "b.[k=q.r].v"), "b:\n- k: q.r\n  v: old", "b:\n- k: q.r\n  v: x:1"),
        (copy("a", "b.[k=q].v", create=True), "c: 1", "c: 1\nb:\n- k: q\n  v: x:1"),
        (copy("a", "b.c", create=True), "b:", "b:\n  c: x:1"),
        (copy("a", "b", delimiter="/", index=1), "b: p/q/r", "b: p/x:1/r"),
        (copy("a", "b", delimiter="/", index=-1), "b: p", "b: x:1/p"),
        (copy("a", "b", delimiter="/", index=9), "b: p", "b: p/x:1"),
        (copy("a", "b", {"delimiter": ":", "index": 1}), "b: old", 'b: "1"'),
        (copy("m", "b"), "m: {k: 1}\nb:\n  k: 2 # mine\n  j: 3", "m: {k: 1}\nb:\n  k: 1 # mine"),
    ],
)
def test_paths_and_options(image, config, before, after):
    before, after = (thing(f"a: x:1 # source\n{text}") for text in (before, after))
    assert run(image, config, before).text == after


@pytest.mark.parametrize(
    ("spec", "old", "new"),
    [("a: '3'\nb: 1", "3", 3), ("a: 3\nb: x", 3, "3"), ("a: true\nb: 'false'", True, "true")],
)
def test_the_type_is_the_sources_in_old_releases_and_the_targets_in_new(spec, old, new):
    found = [run(image, copy("a", "b"), thing(spec)).documents[0]["spec"]["b"] for image in (OLD, NEW)]
    assert found == [old, new]


def test_a_yaml_1_1_boolean_stays_one():
    assert run(OLD, copy("a", "b"), thing("a: yes\nb: no")).text == thing("a: yes\nb: yes")


def test_a_missing_target_is_skipped_in_old_releases_and_an_error_in_new():
    arguments = copy("a", "absent"), thing("a: x")
    assert run(OLD, *arguments).text == thing("a: x")
    assert failure(NEW, *arguments).stderr == 'unable to find field "spec.absent" in replacement target'


def test_new_releases_match_many_items():
    spec = thing("a: x\nl: [{k: app, v: 1a}, {k: app-2, v: 2a}, {k: db, v: 3a}]")

    def values(image, step):
        return [item["v"] for item in run(image, copy("a", f"l.{step}.v"), spec).documents[0]["spec"]["l"]]

    assert values(OLD, "[k=app]") == ["x", "2a", "3a"]
    assert values(OLD, "-") == ["1a", "2a", "x"]
    assert values(NEW, "[k=app]") == ["x", "x", "3a"]
    assert values(NEW, "[k=^app$]") == ["x", "2a", "3a"]
    assert values(NEW, "*") == ["x", "x", "x"]
    assert "wildcard is not supported" in failure(OLD, copy("a", "l.*.v"), spec).stderr


@pytest.mark.parametrize(
    ("target", "names"),
    [
        ({"select": {}}, "source a b"),
        ({"select": {"group": "apps", "version": "v1"}}, "a b"),
        ({"select": {"namespace": "default"}}, "source a"),
        ({"select": {"labelSelector": "tier in (web, db),!canary"}}, "a"),
        ({"select": {"annotationSelector": "config.kubernetes.io/index=2"}}, "b"),
        ({"select": {}, "reject": [{"kind": "ConfigMap"}, {"labelSelector": "canary"}, {}]}, "a"),
        ({"SELECT": {"Kind": "ConfigMap"}}, "source"),
    ],
)
def test_selectors(target, names):
    documents = run(
        OLD,
        to(**target),
        config_map(name="source"),
        resource("apps/v1/Deployment", "a", labels={"tier": "web"}),
        resource("apps/v1/Deployment", "b", "other", labels={"tier": "db", "canary": ""}),
    ).documents
    assert [document["metadata"]["name"] for document in documents if "hit" in document] == names.split()


def test_a_later_replacement_finds_a_resource_by_its_new_name():
    rename = {"source": {"name": "source", "fieldPath": "data.n"}, "targets": [{"select": {"name": "old"}}]}
    config = to(select={"name": "new"})
    config["replacements"].insert(0, rename)
    ran = run(OLD, config, config_map(name="source", n="new"), resource("v1/Pod", "old"))
    assert ran.documents[1] == resource("v1/Pod", "new", hit="source")


@pytest.mark.parametrize(
    ("config", "cause", "file"),
    [
        (None, "FunctionConfig is missing", ""),
        (config_map(), "only functionConfig of kind ApplyReplacements", ""),
        (
            custom("ApplyReplacements", replacements={}),
            "`replacements` in the function config",
            "config.yaml",
        ),
        (custom("ApplyReplacements", replacements=[{"targets": []}]), "must specify a source", "config.yaml"),
        (to(select={}), "nothing selected by [noKind].[noVer].[noGrp]/source.[noNs]", "config.yaml"),
        (copy("absent", "a"), "fieldPath `spec.absent` is missing", "config.yaml"),
        (copy("a", "a", {"delimiter": ":", "index": 1}), "out of bounds", "config.yaml"),
        (copy("a", "l", delimiter=":"), "only be used with scalar nodes", "all.yaml"),
        (copy("a", "l.k"), "`spec.l` is not a map", "all.yaml"),
        (copy("a", "l.5"), "index 5 specified but only 1 elements found", "all.yaml"),
        (copy("a", "x." * 200, create=True), "at most 100 steps", ""),
        (copy("a", "l.[=(]"), "error parsing regexp", ""),
    ],
)
def test_failures_name_their_cause(config, cause, file):
    failed = failure(NEW, config, thing("a: x\nl: [1]"))
    assert cause in failed.stderr
    assert failed.file == file


def test_a_path_to_the_annotations_that_kpt_adds_is_left_to_the_real_image():
    config = to(select={})
    config["replacements"][0]["source"]["fieldPath"] = "metadata.annotations.[config.kubernetes.io/path]"
    with pytest.raises(Unsupported):
        run(OLD, config, thing("a: x"))


def test_copying_a_map_into_itself_is_bounded():
    config = copy("m", "m" + ".k" * 90, create=True)
    config["replacements"] *= 3
    assert "too deeply" in failure(OLD, config, thing("m: {a: 1}")).stderr


def test_a_source_must_be_unique():
    assert "multiple matches" in failure(OLD, copy("a", "a"), thing("a: x") + "---\n" + thing("a: y")).stderr
