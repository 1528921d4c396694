"""The view by resource and field."""

import json

import pytest

from lanai.engine.v1 import review_pb2
from lanai_core.files import SYMLINK, File
from lanai_diff import diff
from lanai_merge import conflict_file
from lanai_yaml import load

POD = """\
apiVersion: v1
kind: Pod
metadata: # kpt-merge: /web
  name: web
  labels: {app.kubernetes.io/name: web}
spec:
  containers:
  - name: web
    image: web:1
    args: [a, b, c]
  - name: proxy
    image: proxy:1
"""
MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {}\n"
KPTFILE = "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: web\n"
RENDERED = "  - type: Rendered\n    status: 'True'\n  renderStatus:\n    mutationSteps: [{image: a}]\n"


def compare(old, new):
    sides = ({"a.yaml": side} if isinstance(side, str) else side for side in (old, new))
    return diff(*({path: File(text.encode()) for path, text in side.items()} for side in sides))


def fields(result):
    def value(field, name):
        return getattr(field, name) if field.HasField(name) else None

    return [
        (f.path, value(f, "old_value"), value(f, "new_value")) for r in result.resources for f in r.fields
    ]


def summary(result):
    kinds = {number: name.removeprefix("CHANGE_TYPE_") for name, number in review_pb2.ChangeType.items()}
    return [(kinds[r.type], r.resource.name, r.file, r.old_file) for r in result.resources]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("web:1", "web:2", [("spec.containers[name=web].image", "web:1", "web:2")]),
        ("name: web}", "name: 'no'}", [('metadata.labels["app.kubernetes.io/name"]', "web", '"no"')]),
        ("[a, b, c]", "[x, a, b, c]", [("spec.containers[name=web].args[0]", None, "x")]),
        ("[a, b, c]", "[a, c]", [("spec.containers[name=web].args[1]", "b", None)]),
        ("[a, b, c]", "[a, 1, c]", [("spec.containers[name=web].args[1]", "b", "1")]),
        ("[a, b, c]", "", [("spec.containers[name=web].args", "- a\n- b\n- c\n", "null")]),
        (
            "  - name: proxy\n    image: proxy:1\n",
            "",
            [("spec.containers[name=proxy]", "name: proxy\nimage: proxy:1\n", None)],
        ),
        ("\n  name: web", "\n  name: site", [("metadata.name", "web", "site")]),
        ("apiVersion: v1", "apiVersion: v2", [("apiVersion", "v1", "v2")]),
    ],
)
def test_a_changed_field_is_named(old, new, expected):
    assert fields(compare(POD, POD.replace(old, new))) == expected


def test_reordering_and_reformatting_are_not_changes():
    (pod,) = load(POD)
    pod["spec"]["containers"].reverse()
    result = compare(
        f"{POD}---\n{MAP.format('a')}", f"{MAP.format('a')}---\n{json.dumps(pod, sort_keys=True)}"
    )
    assert not result.resources
    assert result.files[0].structured


def test_the_order_of_a_plain_list_is_a_change():
    assert fields(compare(POD, POD.replace("a, b", "b, a")))


def test_added_deleted_and_moved_resources():
    old = {"a.yaml": MAP.format("gone") + "---\n" + MAP.format("moved")}
    new = {"b.yaml": MAP.format("moved"), "c.json": json.dumps(load(MAP.format("new"))[0])}
    assert summary(compare(old, new)) == [
        ("DELETED", "gone", "a.yaml", ""),
        ("MODIFIED", "moved", "b.yaml", "a.yaml"),
        ("ADDED", "new", "c.json", ""),
    ]


def test_a_crd_in_the_package_gives_list_keys():
    ports = {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"]}
    version = {"name": "v1", "schema": {"openAPIV3Schema": {"properties": {"ports": ports}}}}
    crd = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "sites.example.com"},
        "spec": {"group": "example.com", "names": {"kind": "Site"}, "versions": [version]},
    }
    site = "apiVersion: example.com/v1\nkind: Site\nmetadata: {name: s}\nports: "
    old = {"crd.yaml": json.dumps(crd), "s.yaml": site + "[{id: a, n: 1}, {id: b}]"}
    new = old | {"s.yaml": site + "[{id: b}, {id: a, n: 2}]"}
    assert fields(compare(old, new)) == [("ports[id=a].n", "1", "2")]


@pytest.mark.parametrize("text", ["a: [", "replicas: 1\n", POD + "---\n- a\n"])
def test_a_file_that_is_not_resources_has_only_a_text_diff(text):
    result = compare(POD, text)
    assert not result.resources
    assert not result.files[0].structured
    assert "@@" in result.files[0].unified


def test_a_symlink_is_not_read_as_yaml():
    assert not diff({}, {"a.yaml": File(POD.encode(), SYMLINK)}).resources


def test_render_status_and_open_conflicts_are_left_out():
    new = {"Kptfile": f"{KPTFILE}status:\n  conditions:\n{RENDERED}", conflict_file.PATH: "a"}
    assert compare({"Kptfile": KPTFILE}, new) == review_pb2.Diff()


def test_the_rest_of_a_kptfile_is_compared():
    ready = "status:\n  conditions:\n  - type: Ready\n"
    result = compare(
        {"Kptfile": KPTFILE + ready}, {"Kptfile": KPTFILE.replace("web", "site") + ready + RENDERED}
    )
    assert fields(result) == [("metadata.name", "web", "site")]
    assert (result.files[0].added_lines, result.files[0].deleted_lines) == (1, 1)


def test_a_broken_kptfile_is_compared_as_text():
    assert compare({"Kptfile": KPTFILE}, {"Kptfile": "- a"}).files[0].added_lines == 1
