import pytest

from tests.unit.builtins.harness import config_map, custom, failure, resource, run

RBAC = "rbac.authorization.k8s.io/v1"
DEPENDS_ON = "config.kubernetes.io/depends-on"
LOCAL = {"config.kubernetes.io/local-config": "true"}
SUBJECTS = [{"kind": "ServiceAccount", "name": "robot", "namespace": "old"}]
PACKAGE = (
    resource("v1/Namespace", "old"),
    resource("v1/ServiceAccount", "robot", "old"),
    resource("v1/Secret", "bare"),
    resource("v1/Secret", "elsewhere", "other"),
    resource("v1/Secret", "local", "old", annotations=LOCAL),
    resource("example.com/v1/Thing", "unknown"),
    resource(f"{RBAC}/RoleBinding", "binding", "old", subjects=SUBJECTS),
    resource(f"{RBAC}/ClusterRoleBinding", "cluster", subjects=SUBJECTS),
)


def moved(version, **config):
    """The resources, and the bindings' subjects, that end up in the new namespace."""
    documents = run(f"set-namespace:{version}", config_map(config, namespace="new"), *PACKAGE).documents
    names = {d["metadata"]["name"] for d in documents if "new" in d["metadata"].values()}
    return names | {
        f"{d['metadata']['name']}.subject" for d in documents if "'new'" in str(d.get("subjects"))
    }


@pytest.mark.parametrize(
    ("version", "names"),
    [
        ("v0.1.4", "new robot bare elsewhere local unknown binding"),
        ("v0.2.0", "new robot bare elsewhere local unknown binding binding.subject cluster.subject"),
        ("v0.3.4", "new robot binding binding.subject cluster.subject"),
        ("v0.4.1", "new robot bare elsewhere binding binding.subject cluster.subject"),
        ("v0.4.5", "new robot bare elsewhere binding cluster.subject"),
    ],
)
def test_each_release_moves_its_own_set(version, names):
    assert moved(version) == set(names.split())


def test_a_matcher_picks_one_namespace():
    assert moved("latest", namespaceMatcher="other") == {"elsewhere"}


def test_a_matcher_also_knows_a_resource_by_its_upstream_namespace():
    origin = {"internal.kpt.dev/upstream-identifier": "|Secret|example|s"}
    config = custom("SetNamespace", namespace="new", namespaceMatcher="example")
    ran = run("set-namespace", config, resource("v1/Secret", "s", "edited", annotations=origin))
    assert ran.documents[0]["metadata"]["namespace"] == "new"


@pytest.mark.parametrize("version", ["v0.3.4", "v0.4.1", "v0.4.5"])
def test_dependencies_inside_the_package_follow(version):
    names = ("web", "outside")
    dependents = [
        resource("v1/Secret", name, "old", annotations={DEPENDS_ON: f"apps/namespaces/old/Deployment/{name}"})
        for name in names
    ]
    config = config_map({"name": "new"}, name="kptfile.kpt.dev")
    ran = run(f"set-namespace:{version}", config, *dependents, resource("apps/v1/Deployment", "web", "old"))
    assert [document["metadata"]["annotations"][DEPENDS_ON] for document in ran.documents[:2]] == [
        "apps/namespaces/new/Deployment/web",
        "apps/namespaces/old/Deployment/outside",
    ]


@pytest.mark.parametrize("version", ["v0.4.1", "v0.4.5"])
def test_a_definition_gains_no_conversion_webhook(version):
    hook = {"conversion": {"webhook": {"clientConfig": {"service": {"namespace": "old"}}}}}
    plain, hooked = (
        resource("apiextensions.k8s.io/v1/CustomResourceDefinition", name, spec=spec)
        for name, spec in (("plain", {}), ("hooked", hook))
    )
    ran = run(f"set-namespace:{version}", config_map(namespace="new"), plain, hooked)
    assert ran.documents[0] == plain
    assert ran.documents[1]["spec"]["conversion"]["webhook"]["clientConfig"]["service"] == {
        "namespace": "new"
    }


def test_a_bad_config_fails_v0_4_1_and_is_only_reported_later():
    assert (
        failure("set-namespace:v0.4.1", config_map(), *PACKAGE).stderr
        == "`data.namespace` should not be empty"
    )
    ran = run("set-namespace:v0.4.5", config_map(), *PACKAGE)
    assert [result.severity for result in ran.call.results] == ["error"]
    assert ran.documents == list(PACKAGE)


def test_v0_3_does_not_guess_between_namespaces():
    ran = run("set-namespace:v0.3.4", config_map(namespace="new"), *PACKAGE[1:])
    assert 'found different namespaces: "old,other"' in ran.messages[0]
    assert ran.documents == list(PACKAGE[1:])


def test_v0_4_1_reports_resources_that_it_made_equal():
    twins = resource("v1/Secret", "s", "a"), resource("v1/Secret", "s", "b")
    assert run("set-namespace:v0.4.1", config_map(namespace="n"), *twins).messages == [
        "duplicate Resource(apiVersion=v1, kind=Secret, Namespace=n, Name=s)"
    ]
