import pytest

from tests.unit.builtins.harness import config_map, custom, failure, resource, run, thing

POLICY = resource(
    "networking.k8s.io/v1/NetworkPolicy", "p", spec={"podSelector": {"matchLabels": {"a": "0"}}}
)
LOCAL = resource("v1/ConfigMap", "local", annotations={"config.kubernetes.io/local-config": "true"})


@pytest.mark.parametrize(
    ("version", "selector", "local"),
    [("v0.1.5", {"a": "1", "b": "2"}, {"a": "1", "b": "2"}), ("v0.2.0", {"a": "1"}, None)],
)
def test_label_releases_differ_on_selectors_and_local_configs(version, selector, local):
    policy, config = run(f"set-labels:{version}", config_map(a="1", b="2"), POLICY, LOCAL).documents
    assert policy["spec"]["podSelector"]["matchLabels"] == selector
    assert config["metadata"].get("labels") == local


@pytest.mark.parametrize("version", ["v0.1.5", "v0.2.0"])
def test_labels_shared_by_an_anchor_are_written_once(version):
    before = (
        "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: d\n  labels: &labels\n    a: x # why\n"
        "spec:\n  selector:\n    matchLabels: *labels\n  template:\n    metadata:\n      labels: *labels\n"
    )
    ran = run(f"set-labels:{version}", config_map(a="1", b="on"), before)
    assert ran.text == before.replace("a: x # why\n", 'a: "1" # why\n    b: "on"\n')


@pytest.mark.parametrize(("function", "key"), [("set-labels", "labels"), ("set-annotations", "annotations")])
def test_an_empty_key_takes_entries(function, key):
    before = f"apiVersion: v1\nkind: Pod\nmetadata:\n  name: p\n  {key}:\n"
    assert run(function, config_map(a="b"), before).text == before + "    a: b\n"


def test_additional_fields_enter_lists_and_are_created_on_request():
    fields = [
        {"kind": "Thing", "path": r"spec/items/a\/b", "create": True},
        {"kind": "Thing", "path": "spec/absent"},
        {"kind": "Other", "path": "spec/other", "create": True},
    ]
    config = custom("SetAnnotations", annotations={"k": "<v>"}, additionalAnnotationFields=fields)
    ran = run("set-annotations", config, thing("items: [{}, {}]"))
    assert ran.documents[0]["spec"] == {"items": [{"a/b": {"k": "<v>"}}] * 2}
    assert [result.field for result in ran.call.results] == ["metadata.annotations", "spec.items.a/b"]
    assert ran.messages[0] == r'set annotations: {"k":"\u003cv\u003e"}'


def test_a_field_spec_that_meets_a_scalar_names_it():
    config = custom("SetAnnotations", annotations={"k": "v"}, fieldSpecs=[{"path": "spec/a/b"}])
    failed = failure("set-annotations", config, thing("a: 1"))
    assert (failed.stderr, failed.line) == ("failed to run function: `spec.a` must be a map or a list", 6)
