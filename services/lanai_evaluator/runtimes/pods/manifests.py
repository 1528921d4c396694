"""The Kubernetes objects of a function: safe defaults, then the templates, then the overrides."""

from __future__ import annotations

import base64
import copy
import hashlib
import json
import re
from dataclasses import dataclass

from lanai_core import limits
from lanai_evaluator.runtimes.configs import ContainerOverrides, TemplateOverrides
from lanai_exec.guard import DIGEST_VARIABLE
from lanai_images.reference import Reference
from lanai_kube.kinds import Object

PORT = 9446
# Labels: a hash of the image as it was asked for, a hash of all that defines its pods, and the pod's name.
FUNCTION = "lanai.dev/function"
PLAN = "lanai.dev/plan"
NAME = "fn.kpt.dev/image"
# Annotations.
IMAGE = "lanai.dev/image"
LAST_USED = "lanai.dev/last-used"

_TOOLS = "/wrapper-server-tools"
_INIT, _MAIN = "copy-wrapper-server", "function"
_NAMED_LISTS = ("initContainers", "containers", "volumes", "volumeMounts")
_MERGED_MAPS = (
    "metadata",
    "labels",
    "annotations",
    "spec",
    "securityContext",
    "resources",
    "limits",
    "requests",
)

NO_EGRESS: Object = {
    "metadata": {"name": "lanai-functions-no-egress"},
    "spec": {
        "podSelector": {"matchExpressions": [{"key": FUNCTION, "operator": "Exists"}]},
        "policyTypes": ["Egress"],
    },
}


@dataclass(frozen=True)
class Plan:
    """What all pods of one function share. Replicas that agree on it agree on the pods' names."""

    reference: Reference
    function: str
    version: str
    pod: Object
    service: Object

    def name(self, slot: int) -> str:
        base = re.sub("[^a-z0-9]+", "-", self.reference.base)[:32].strip("-")
        return f"fn-{base}-{self.version}-{slot + 1}"


def short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def plan(
    reference: Reference,
    digest: str,
    command: tuple[str, ...],
    wrapper_image: str,
    pod_template: Object,
    service_template: Object,
    overrides: TemplateOverrides | None,
    salt: str,
) -> Plan:
    pod = _merge(_default_pod(wrapper_image), pod_template)
    pod = copy.deepcopy(_merge(pod, _as_template(overrides or TemplateOverrides())))
    main = container(pod["spec"]["containers"])
    main["image"] = f"{reference.name}@{digest}"
    # Kubernetes would expand `$(NAME)`.
    words = [word.replace("$", "$$") for word in command]
    flags = ["--port", str(PORT), "--max-request-body-size", str(limits.MESSAGE_BYTES)]
    main["args"] = [*main.get("args", ()), *flags, "--", *words]
    ports = [{"name": "grpc", "port": PORT, "appProtocol": "grpc"}]
    service = _merge({"metadata": {}, "spec": {"ports": ports}}, service_template)
    version = short_hash([str(reference), pod, service, salt])
    return Plan(reference, short_hash(str(reference)), version, pod, service)


def pod(plan: Plan, name: str, token_digest: str, pull_secrets: list[str]) -> Object:
    metadata = {
        "name": name,
        "labels": {FUNCTION: plan.function, PLAN: plan.version, NAME: name},
        "annotations": {IMAGE: str(plan.reference)},
    }
    made = copy.deepcopy(_merge(plan.pod, {"metadata": metadata}))
    made["metadata"].pop("namespace", None)
    token = {"name": DIGEST_VARIABLE, "value": token_digest}
    container(made["spec"]["containers"]).setdefault("env", []).append(token)
    made["spec"].setdefault("imagePullSecrets", []).extend({"name": one} for one in pull_secrets)
    return made


def service(plan: Plan, owner: Object) -> Object:
    """It belongs to its pod, so Kubernetes removes it with the pod, whatever becomes of Lanai."""
    name, uid = owner["metadata"]["name"], owner["metadata"]["uid"]
    metadata = {
        # A successor of the pod must not inherit a service that is about to be collected.
        "name": f"{name}-{uid[:5]}",
        "labels": {FUNCTION: plan.function},
        "ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "name": name, "uid": uid}],
    }
    return _merge(plan.service, {"metadata": metadata, "spec": {"selector": {NAME: name}}})


def pull_secret(registry: str, user: str, password: str) -> Object:
    config = {"auths": {registry: {"auth": _base64(f"{user}:{password}")}}}
    return {
        "metadata": {"name": f"lanai-pull-{short_hash(registry)}"},
        "type": "kubernetes.io/dockerconfigjson",
        "data": {".dockerconfigjson": _base64(json.dumps(config))},
    }


def container(named: list[Object], name: str = _MAIN) -> Object:
    return next((one for one in named if one["name"] == name), {})


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _default_pod(wrapper_image: str) -> Object:
    """Meets the `restricted` Pod Security Standard."""

    def confined(name: str, **more: object) -> Object:
        return {
            "name": name,
            "imagePullPolicy": "IfNotPresent",
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "securityContext": {
                "allowPrivilegeEscalation": False,
                "readOnlyRootFilesystem": True,
                "capabilities": {"drop": ["ALL"]},
            },
            "resources": {
                "requests": {"cpu": "50m", "memory": "64Mi", "ephemeral-storage": "128Mi"},
                "limits": {
                    "cpu": "2",
                    "memory": str(limits.FUNCTION_MEMORY_BYTES),
                    "ephemeral-storage": "1Gi",
                },
            },
            **more,
        }

    tools = {"name": "wrapper-server-tools", "mountPath": _TOOLS}
    python = [f"{_TOOLS}/lib/ld.so", "--library-path", f"{_TOOLS}/lib", f"{_TOOLS}/bin/python3"]
    main = confined(
        _MAIN,
        command=[*python, "-I", "-S", "-X", "utf8", "-m", "lanai_wrapper"],
        ports=[{"name": "grpc", "containerPort": PORT}],
        readinessProbe={"grpc": {"port": PORT}, "periodSeconds": 5, "timeoutSeconds": 3},
        volumeMounts=[{**tools, "readOnly": True}, {"name": "tmp", "mountPath": "/tmp"}],
    )
    return {
        "metadata": {"annotations": {"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}},
        "spec": {
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
            "restartPolicy": "Never",
            # The wrapper finishes its calls first, so deleting a pod fails no other replica's call.
            "terminationGracePeriodSeconds": limits.FUNCTION_SECONDS,
            "securityContext": {
                "runAsNonRoot": True,
                "runAsUser": 65534,
                "runAsGroup": 65534,
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            "initContainers": [confined(_INIT, image=wrapper_image, volumeMounts=[tools])],
            "containers": [main],
            "volumes": [{"name": tools["name"], "emptyDir": {}}, {"name": "tmp", "emptyDir": {}}],
        },
    }


def _as_template(overrides: TemplateOverrides) -> Object:
    def given(fields: Object) -> Object:
        return {key: value for key, value in fields.items() if value}

    def changes(name: str, one: ContainerOverrides | None) -> list[Object]:
        fields = {"resources": one.resources, "env": one.env, "envFrom": one.env_from} if one else {}
        return [{"name": name, **given(fields)}]

    spec = {
        "serviceAccountName": overrides.service_account_name,
        "securityContext": overrides.security_context,
        "initContainers": changes(_INIT, overrides.init_container),
        "containers": changes(_MAIN, overrides.container),
    }
    return {"spec": given(spec)}


def _merge(base: Object, over: Object) -> Object:
    """Each value given replaces the one under it, so a default stands until it is contradicted."""
    merged = dict(base)
    for key, value in over.items():
        if value is None:
            continue
        if key in _MERGED_MAPS and isinstance(value, dict):
            merged[key] = _merge(base.get(key, {}), value)
        elif key in _NAMED_LISTS and isinstance(value, list):
            merged[key] = _merge_named(key, base.get(key, []), value)
        else:
            merged[key] = value
    return merged


def _merge_named(key: str, base: list[Object], over: list[Object]) -> list[Object]:
    identity = "mountPath" if key == "volumeMounts" else "name"
    merged = {one[identity]: one for one in base}
    for one in over:
        # A volume has exactly one source.
        merged[one[identity]] = one if key == "volumes" else _merge(merged.get(one[identity], {}), one)
    return list(merged.values())
