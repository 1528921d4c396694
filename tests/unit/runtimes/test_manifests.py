import re

import msgspec

from lanai_evaluator.runtimes.configs import TemplateOverrides
from lanai_evaluator.runtimes.pods import manifests
from lanai_images.reference import parse

DIGEST = "sha256:" + "0" * 64


def plan(image="registry.example/fn:v1", digest=DIGEST, template=None, overrides=None):
    overrides = msgspec.convert(overrides or {}, TemplateOverrides)
    return manifests.plan(parse(image), digest, ("/fn",), "wrapper", template or {}, {}, overrides, "salt")


def test_any_image_gives_legal_names():
    made = plan(f"registry.example/{'long__name.' * 15}x:{'T' * 128}@{DIGEST}")
    pod = manifests.pod(made, made.name(999), "digest", [])
    service = manifests.service(made, {"metadata": {**pod["metadata"], "uid": "0123456789"}})
    for name in (*pod["metadata"]["labels"].values(), service["metadata"]["name"]):
        assert re.fullmatch("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", name)


def test_whatever_changes_a_pod_changes_its_name():
    plans = [
        plan(),
        plan(image="registry.example/other/fn:v1"),
        plan(digest="sha256:" + "1" * 64),
        plan(template={"spec": {"priorityClassName": "low"}}),
        plan(overrides={"serviceAccountName": "own"}),
    ]
    assert len({one.name(0) for one in plans}) == len(plans) and plan() == plans[0]


def test_safe_defaults_stand_until_contradicted():
    container = {"name": "function", "securityContext": {}, "resources": {}, "readinessProbe": {"exec": {}}}
    template = {"spec": {"securityContext": {}, "containers": [container, {"name": "sidecar"}]}}
    overrides = {
        "securityContext": {"runAsUser": 7},
        "container": {"resources": {"limits": {"memory": "4Gi"}}},
    }
    spec = plan(template=template, overrides=overrides).pod["spec"]
    function, sidecar = spec["containers"]
    assert spec["securityContext"]["runAsNonRoot"] and spec["securityContext"]["runAsUser"] == 7
    assert (
        spec["automountServiceAccountToken"] is False
        and function["securityContext"]["readOnlyRootFilesystem"]
    )
    assert function["resources"]["limits"].items() >= {"memory": "4Gi", "cpu": "2"}.items()
    assert function["readinessProbe"] == {"exec": {}} and sidecar == {"name": "sidecar"}
    assert "args" not in container
