import pytest

from lanai_core.files import EXECUTABLE, SYMLINK, File
from lanai_merge import identity, losses
from lanai_merge.strategies import Strategy, Upgrade, merge, upgrade
from lanai_merge.trees import Sides
from lanai_yaml import load
from tests.unit.task.driver import config_map, edited, package, without

A, B = config_map("a", x="one", y="one"), config_map("b", x="one")
CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nets.example.com}
spec:
  group: example.com
  names: {kind: Net}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
          routes: {x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [to]}
          tags: {x-kubernetes-list-type: set}
"""


def merged(original, upstream, local):
    """The files and the conflicts' places, with no markers in the way."""
    result = merge(Sides(*map(package, (original, upstream, local))), Strategy.RESOURCE_MERGE, {})
    return result.files, [str(loss.conflict) for loss in losses.find(result, result.files)]


def document(original, upstream, local, head="apiVersion: v1\nkind: Service\nmetadata:\n  name: s\n"):
    files, found = merged(*({"a.yaml": head + text} for text in (original, upstream, local)))
    return files["a.yaml"].data.decode().removeprefix(head), found


@pytest.mark.parametrize(
    ("original", "upstream", "local", "expected"),
    [
        # Only the changed value is written.
        ("a: 1\nb: 1\n", "a: 2\nb: 1\n", "a:   1  # mine\n\nb: '1'\n", "a:   2  # mine\n\nb: '1'\n"),
        (
            "a: 1\nb: 1\n",
            "# why\na: 1\nb: 1 # kpt-set: ${b}\n",
            "a: 1\nb: 2\n",
            "# why\na: 1\nb: 2 # kpt-set: ${b}\n",
        ),
        ("a: 1 # old\n", "a: 2\n", "a: 1 # old\nb: 1\n", "a: 2\nb: 1\n"),
        ("a: 1\nc: 1\n", "a: 1\nb: 1\nc: 1\n", "a: 1\nc: 2\n", "a: 1\nb: 1\nc: 2\n"),
        ("l:\n- a\n- b\n", "l:\n- c\n- a\n", "l:\n- a # mine\n- b\n", "l:\n- c\n- a # mine\n"),
        ("a: 1\n", 'a: "1"\n', "a: 1\nb: 1\n", 'a: "1"\nb: 1\n'),
        ("a: 1\n", "a: {b: 1}\n", "a: 1\nc: 1\n", "a: {b: 1}\nc: 1\n"),
        # No empty maps are left, and none come back.
        ("a: 1\nm: {n: {o: 1}}\ne: {}\n", "a: 1\n", "a: 2\nm: {n: {o: 1}}\ne: {}\n", "a: 2\n"),
        ("a: 1\nm: {n: 1}\n", "a: 2\nm: {n: 1}\n", "a: 1\n", "a: 2\n"),
        ("a: 1\nb: 1\n", "a: 2\nb: 1\n", "a: 1\nb: null\n", "a: 2\nb: null\n"),
        # An alias follows its anchor only where upstream's does.
        ("a: &x 1\nb: *x\n", "a: &x 2\nb: *x\n", "a: &x 1\nb: *x\nc: 1\n", "a: &x 2\nb: *x\nc: 1\n"),
        ("a: 1\nb: 1\n", "a: 2\nb: 1\n", "a: &x 1\nb: *x\n", "a: &x 2\nb: 1\n"),
        # A port is TCP unless it says otherwise.
        (
            "spec:\n  ports:\n  - port: 80\n",
            "spec:\n  ports:\n  - port: 80\n    protocol: TCP\n",
            "spec:\n  ports:\n  - name: web\n    port: 80\n",
            "spec:\n  ports:\n  - name: web\n    port: 80\n    protocol: TCP\n",
        ),
    ],
)
def test_document(original, upstream, local, expected):
    assert document(original, upstream, local) == (expected, [])


def test_a_list_with_a_repeated_key_is_one_value():
    ports = "spec:\n  ports: [{port: 80, name: a}, {port: 80, name: %s}]\n"
    text, found = document(ports % "b", ports % "up", ports % "mine")
    assert (load(text), found) == (load(ports % "up"), ["a.yaml, Service s, spec.ports"])


@pytest.mark.parametrize("with_crd", ["upstream", "local", None])
def test_a_crd_on_either_side_gives_list_keys(with_crd):
    net = "apiVersion: example.com/v1\nkind: Net\nmetadata: {name: n}\nroutes: [%s]\ntags: [%s]\n"
    sides = {
        "original": {"n.yaml": net % ("{to: a}", "a")},
        "upstream": {"n.yaml": net % ("{to: a}, {to: up}", "up")},
        "local": {"n.yaml": net % ("{to: a, via: mine}", "a, mine")},
    }
    sides.get(with_crd, {})["crd.yaml"] = CRD
    files, found = merged(**sides)
    result = load(files["n.yaml"].data)[0]
    if with_crd:
        assert (result["routes"], result["tags"]) == (
            [{"to": "a", "via": "mine"}, {"to": "up"}],
            ["mine", "up"],
        )
    assert len(found) == (0 if with_crd else 2)


def test_a_resource_that_upstream_moved_takes_local_edits_along():
    mine = A.replace("y: one", "y: mine # why")
    files, found = merged({"a.yaml": A}, {"new/a.yaml": A.replace("x: one", "x: up")}, {"a.yaml": mine})
    assert (files, found) == (package({"new/a.yaml": mine.replace("x: one", "x: up")}), [])


def test_a_resource_that_was_moved_locally_is_still_upgraded():
    both = f"{B}---\n{A}"
    files, found = merged(
        {"a.yaml": A, "b.yaml": B}, {"a.yaml": A.replace("x: one", "x: up"), "b.yaml": B}, {"b.yaml": both}
    )
    assert (files, found) == (package({"b.yaml": f"{B}---\n{A.replace('x: one', 'x: up')}"}), [])


def test_namesakes_in_other_files_and_subpackages_stay_apart():
    original = {"base/a.yaml": A, "overlay/a.yaml": A}
    files, _ = merged(original, original | {"base/a.yaml": A.replace("one", "up")}, original)
    assert files["overlay/a.yaml"].data == A.encode()
    kptfile = package({})["Kptfile"]
    files, found = merged(
        {"a.yaml": A}, {"sub/Kptfile": kptfile, "sub/a.yaml": A}, {"a.yaml": A.replace("one", "mine")}
    )
    assert (files["sub/a.yaml"].data, found) == (A.encode(), ["a.yaml, ConfigMap a"])


def test_documents_keep_upstreams_order_and_a_comment_keeps_a_deleted_resource():
    c = config_map("c", x="one")
    files, found = merged(
        {"a.yaml": f"{A}---\n{B}"}, {"a.yaml": f"{c}---\n{A}"}, {"a.yaml": f"{A}---\n{B}  # mine\n  z: 1\n"}
    )
    assert [d["metadata"]["name"] for d in load(files["a.yaml"].data)] == ["c", "a", "b"]
    files, found = merged({"a.yaml": A}, {}, {"a.yaml": A.replace("x: one", "x: one # mine")})
    assert ("a.yaml" in files, found) == (True, ["a.yaml, ConfigMap a"])


@pytest.mark.parametrize("lost", ["", " # kpt-merge: /a"], ids=["renamed", "renamed, comments stripped"])
def test_a_renamed_resource_and_a_copy_of_it_are_told_apart(lost):
    v1 = package({"a.yaml": A})
    local = edited(identity.mark_upstream(v1), "a.yaml", "name: a", "name: edge")
    local = edited(local, "a.yaml", lost, "")
    how = Upgrade(Strategy.RESOURCE_MERGE, {})
    files = upgrade(Sides(v1, edited(v1, "a.yaml", "x: one", "x: up"), local), how).files
    assert [(d["metadata"]["name"], d["data"]["x"]) for d in load(files["a.yaml"].data)] == [("edge", "up")]
    twice = {"a.yaml": File(local["a.yaml"].data + b"---\n" + identity.mark_upstream(v1)["a.yaml"].data)}
    files = upgrade(Sides(v1, edited(v1, "a.yaml", "x: one", "x: up"), local | twice), how).files
    assert [d["data"]["x"] for d in load(files["a.yaml"].data)] == ["one", "up"]


def test_modes_links_and_ignored_files_are_merged_as_files():
    original = {
        "run": "1",
        "a.yaml": A,
        "link": File(b"a", SYMLINK),
        ".krmignore": "t.yaml",
        "t.yaml": "a: 1",
    }
    upstream = original | {
        "run": "2",
        "a.yaml": File(A.encode(), EXECUTABLE),
        "link": File(b"b", SYMLINK),
        "t.yaml": "b: 1",
    }
    local = original | {"run": File(b"1", EXECUTABLE), "a.yaml": A + "  z: 1\n"}
    changed = {"run": File(b"2", EXECUTABLE), "a.yaml": File(local["a.yaml"].encode(), EXECUTABLE)}
    assert merged(original, upstream, local) == (package(upstream | changed), [])


def test_pipeline_steps_pair_by_name_or_by_image_with_its_port():
    steps = "- image: host:5000/a:v1\n- image: host:5000/b:v1\n"
    local = package({}, "- name: mine\n  image: host:5000/a:v9\n" + steps)
    files, found = merged(package({}, steps), package({}, steps.replace("b:v1", "b:v2")), local)
    assert (files, found) == (edited(local, "Kptfile", "b:v1", "b:v2"), [])


def test_an_upstream_without_a_kptfile_leaves_the_local_one():
    sides = Sides(package({"a.yaml": A}), without(package({"a.yaml": A}), "Kptfile"), package({"a.yaml": A}))
    for strategy in Strategy:
        assert merge(sides, strategy, {}).files == sides.local


@pytest.mark.parametrize(
    ("strategy", "lost"), [(Strategy.RESOURCE_MERGE, []), (Strategy.COPY_MERGE, ["spec.ports"])]
)
def test_a_local_order_of_a_keyed_list_stays_or_is_reported(strategy, lost):
    service = "apiVersion: v1\nkind: Service\nspec: {ports: [{port: %d}, {port: %d}], type: %s}\n"
    sides = Sides(
        *(package({"s.yaml": service % values}) for values in ((1, 2, "a"), (1, 2, "b"), (2, 1, "a")))
    )
    result = merge(sides, strategy, {})
    assert [loss.conflict.field_path for loss in losses.find(result, result.files)] == lost


@pytest.mark.parametrize(
    ("old", "new"),
    [("1.10", '"1.10"'), ("on", '"on"'), ("'on'", "on"), ("1.10", "1.1"), ("0644", "420"), ("a b", "'a b'")],
)
@pytest.mark.parametrize(
    "shape",
    ["a: {}\n", "a:\n  b: [x, {}]\n", "spec:\n  ports:\n  - {{port: 80, name: {}}}\n", "a: &a {}\nb: *a\n"],
)
def test_upstreams_change_of_spelling_alone_is_taken(old, new, shape):
    before, after = shape.format(old), shape.format(new)
    assert document(before, after, before + "mine: 1\n") == (after + "mine: 1\n", [])


@pytest.mark.parametrize(
    ("original", "upstream", "local", "expected"),
    [
        ("a: on\n", 'a: "on"\n', "a: off\n", 'a: "off"\n'),
        ("a: x\n", 'a: "one\n  \\x41"\n', "a: x\nb: 1\n", 'a: "one\n  \\x41"\nb: 1\n'),
        ("a: [x, x]\n", "a: ['x', x]\n", "a:\n- x\n- x # mine\n", "a:\n- 'x'\n- x # mine\n"),
        ("a: on\n", 'a: "on"\n', "a: 3\n", "a: 3\n"),
        ("a: 'on'\n", "a: on\n", "a: 'off'\n", "a: 'off'\n"),
        ("a: on\n", 'a: "on"\n', "a: 'on'\n", "a: 'on'\n"),
        ("a: on\nb: 1\n", "a: on\nb: 2\n", 'a: "on"\nb: 1\n', 'a: "on"\nb: 2\n'),
        ("a: on\n", 'a: "on"\n', "a: on # mine\n", 'a: "on" # mine\n'),
        ("a: [on]\n", 'a: ["on"]\n', "a: [mine, on]\n", 'a: [mine, "on"]\n'),
    ],
)
def test_a_change_of_spelling_leaves_local_edits(original, upstream, local, expected):
    assert document(original, upstream, local) == (expected, [])
