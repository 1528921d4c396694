import pytest

from tests.unit.builtins.harness import config_map, failure, resource, run, thing

RBAC = "rbac.authorization.k8s.io/v1"


def pod(*images, type_="v1/Pod"):
    return resource(type_, "p", spec={"initContainers": [{"image": image} for image in images]})


@pytest.mark.parametrize("version", ["v0.1.1", "v0.1.4", "v0.2.2"])
@pytest.mark.parametrize(
    ("before", "config", "after"),
    [
        ("r:5000/a:1", {"name": "r:5000/a", "newTag": "2"}, "r:5000/a:2"),
        ("a:1", {"name": "a", "newName": "r/b"}, "r/b:1"),
        ("a@sha256:f", {"name": "a", "newName": "b"}, "b@sha256:f"),
        ("a:1@sha256:f", {"name": "a", "digest": "sha256:e"}, "a@sha256:e"),
        ("ab:1", {"name": "a", "newTag": "2"}, "ab:1"),
    ],
)
def test_set_image(version, before, config, after):
    assert run(f"set-image:{version}", config_map(config), pod(before)).documents == [pod(after)]


@pytest.mark.parametrize(("version", "image"), [("v0.1.1", "a:2"), ("v0.1.4", "a"), ("v0.2.2", "a:2")])
def test_set_image_releases_differ_on_other_kinds(version, image):
    ran = run(f"set-image:{version}", config_map({"name": "a"}, newTag="2"), pod("a", type_="x/v1/Other"))
    assert ran.documents == [pod(image, type_="x/v1/Other")]


def test_set_image_refuses_a_tag_with_a_digest():
    assert "both set" in failure("set-image", config_map({"name": "a"}, newTag="1", digest="d"), pod()).stderr


def test_references_follow_a_rename_within_their_namespace():
    def package(prefix):
        def user(namespace, name):
            volumes = [{"configMap": {"name": name}}, {"secret": {"secretName": "settings"}}]
            return resource("v1/Pod", "p-user", namespace, spec={"volumes": volumes})

        subjects = [{"kind": "ServiceAccount", "name": f"{prefix}robot"}, {"kind": "User", "name": "robot"}]
        depends = {"config.kubernetes.io/depends-on": f"/namespaces/a/ConfigMap/{prefix}settings"}
        return [
            resource("v1/Namespace", "a"),
            resource("v1/ConfigMap", f"{prefix}settings", "a"),
            user("a", f"{prefix}settings"),
            user("b", "settings"),
            resource("v1/ServiceAccount", f"{prefix}robot"),
            resource(f"{RBAC}/Role", f"{prefix}view", annotations=depends),
            resource(f"{RBAC}/RoleBinding", "p-1", roleRef={"kind": "Role", "name": f"{prefix}view"}),
            resource(f"{RBAC}/RoleBinding", "p-2", roleRef={"kind": "ClusterRole", "name": "view"}),
            resource(f"{RBAC}/ClusterRoleBinding", "p-3", subjects=subjects),
        ]

    ran = run("ensure-name-substring", config_map(prepend="p-"), *package(""))
    assert ran.documents == package("p-")
    assert run("ensure-name-substring", config_map(prepend="p-"), ran.text).text == ran.text


@pytest.mark.parametrize(
    ("data", "cause"),
    [({}, "only 1 entry"), ({"x": "y"}, "unknown editMode"), ({"append": ""}, "not be empty")],
)
def test_a_bad_substring_config_is_refused(data, cause):
    assert cause in failure("ensure-name-substring", config_map(data), pod()).stderr


def test_upsert_changes_only_what_differs_and_adds_the_rest():
    changed = resource("example.com/v1/Thing", "thing", spec={"a": 1, "b": 3})
    added = resource("v1/Pod", "p", annotations={"config.kubernetes.io/target-path": "pods/p.yaml"})
    config = resource("v1/List", "list", items=[changed, added])
    ran = run("upsert-resource", config, thing("a: 1 # why\nb: 2\nc: 3"))
    assert ran.text == thing("a: 1 # why\nb: 3")
    assert (ran.call.resources[1].path, ran.call.resources[1].node.plain()) == (
        "pods/p.yaml",
        resource("v1/Pod", "p"),
    )


def test_only_local_configs_are_removed():
    resources = [
        resource("v1/Pod", value, annotations={"config.kubernetes.io/local-config": value})
        for value in ("True", "false")
    ]
    ran = run("remove-local-config-resources", None, *resources)
    assert [kept.name for kept in ran.call.resources] == ["false"]
    assert ran.messages == ["Number of resources pruned: 1", "Resource name: [True]"]
