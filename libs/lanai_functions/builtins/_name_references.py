"""Keeps the fields by which Kubernetes resources name each other pointing at those that were renamed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from lanai_functions.builtins import _kinds
from lanai_functions.builtins._field_spec import FieldSpec, FieldSpecs
from lanai_functions.builtins._namespace_fields import subjects
from lanai_kpt.resource import Resource
from lanai_yaml import Map, Node, Scalar, Seq

_RBAC = "rbac.authorization.k8s.io"
_PODS = {"Pod": "spec", "CronJob": "spec/jobTemplate/spec/template/spec"} | dict.fromkeys(
    ("Deployment", "ReplicaSet", "DaemonSet", "StatefulSet", "Job", "ReplicationController"),
    "spec/template/spec",
)
_ENVIRONMENT = [
    f"{containers}/{place}/name"
    for containers in ("containers", "initContainers")
    for place in ("env/valueFrom/{}KeyRef", "envFrom/{}Ref")
]
_NGINX = r"metadata/annotations/nginx.ingress.kubernetes.io\/"


def _in_pods(*paths: str, but: str) -> list[FieldSpec]:
    return [FieldSpec(f"{pod}/{path}", kind) for kind, pod in _PODS.items() if kind != but for path in paths]


def _in(kind: str, *paths: str, group: str = "") -> list[FieldSpec]:
    return [FieldSpec(path, kind, group) for path in paths]


def _data(source: str, *paths: str) -> list[FieldSpec]:
    """Where a ConfigMap and a Secret can both be named."""
    common = [f"volumes/projected/sources/{source}/name", *(path.format(source) for path in _ENVIRONMENT)]
    return [
        *_in_pods(*common, *paths, but="ReplicationController"),
        *_in("Role", "rules/resourceNames"),
        *_in("ClusterRole", "rules/resourceNames"),
    ]


def _referrers() -> dict[FieldSpec, list[FieldSpec]]:
    """For each kind, as a spec with no path, the fields that can name it. The list is kustomize's."""
    scaled = _in("HorizontalPodAutoscaler", "spec/scaleTargetRef/name")
    backends = ("backend/serviceName", "defaultBackend/service/name")
    rule_backends = ("rules/http/paths/backend/serviceName", "rules/http/paths/backend/service/name")
    webhook, admission = "webhooks/clientConfig/service", "admissionregistration.k8s.io"
    storage_secrets = ("secretName", "adminSecretName", "userSecretName", "secretRef")
    return {
        **{
            FieldSpec("", kind): scaled
            for kind in ("Deployment", "ReplicationController", "ReplicaSet", "StatefulSet")
        },
        FieldSpec("", "ConfigMap", version="v1"): [
            *_data("configMap", "volumes/configMap/name"),
            *_in("PodTemplate", "template/spec/volumes/configMap/name"),
            *_in("Node", "spec/configSource/configMap"),
            *_in("Ingress", _NGINX + "fastcgi-params-configmap"),
        ],
        FieldSpec("", "Secret", version="v1"): [
            *_data("secret", "volumes/secret/secretName", "imagePullSecrets/name"),
            *_in("Ingress", "spec/tls/secretName", _NGINX + "auth-secret", _NGINX + "auth-tls-secret"),
            *_in("Ingress", r"metadata/annotations/ingress.kubernetes.io\/auth-secret"),
            *_in("ServiceAccount", "imagePullSecrets/name"),
            *_in("StorageClass", *(f"parameters/{key}" for key in storage_secrets)),
            *_in(
                "Service",
                "spec/template/spec/" + _ENVIRONMENT[0].format("secret"),
                group="serving.knative.dev",
            ),
            *_in("PersistentVolume", "spec/azureFile/secretName"),
        ],
        FieldSpec("", "Service", version="v1"): [
            *_in("StatefulSet", "spec/serviceName", group="apps"),
            *_in("Ingress", *(f"spec/{path}" for path in backends + rule_backends)),
            *_in("APIService", "spec/service/name", group="apiregistration.k8s.io"),
            *_in("ValidatingWebhookConfiguration", webhook, group=admission),
            *_in("MutatingWebhookConfiguration", webhook, group=admission),
        ],
        FieldSpec("", "Role", _RBAC): _in("RoleBinding", "roleRef/name", group=_RBAC),
        FieldSpec("", "ClusterRole", _RBAC): [
            *_in("RoleBinding", "roleRef/name", group=_RBAC),
            *_in("ClusterRoleBinding", "roleRef/name", group=_RBAC),
        ],
        FieldSpec("", "ServiceAccount", version="v1"): [
            *_in("RoleBinding", "subjects", group=_RBAC),
            *_in("ClusterRoleBinding", "subjects", group=_RBAC),
            *_in_pods("serviceAccountName", but="ReplicaSet"),
        ],
        FieldSpec("", "PersistentVolumeClaim", version="v1"): _in_pods(
            "volumes/persistentVolumeClaim/claimName", but="ReplicaSet"
        ),
        FieldSpec("", "PersistentVolume", version="v1"): [
            *_in("PersistentVolumeClaim", "spec/volumeName"),
            *_in("ClusterRole", "rules/resourceNames"),
        ],
        FieldSpec("", "StorageClass", "storage.k8s.io", "v1"): [
            *_in("PersistentVolume", "spec/storageClassName"),
            *_in("PersistentVolumeClaim", "spec/storageClassName"),
            *_in("StatefulSet", "spec/volumeClaimTemplates/spec/storageClassName"),
        ],
        FieldSpec("", "PriorityClass", "scheduling.k8s.io", "v1"): _in_pods(
            "priorityClassName", but="ReplicaSet"
        ),
    }


def _scope(resource: Resource) -> str | None:
    """Its namespace; None if it is cluster-scoped."""
    return None if resource.ref[:2] in _kinds.CLUSTER_SCOPED else resource.namespace or "default"


def follow(resources: list[Resource], old_names: dict[Resource, str]) -> None:
    by_kind = defaultdict(list)
    for resource in old_names:
        by_kind[resource.kind].append(resource)
    for target, specs in _referrers().items():
        # By old name, then by scope.
        renamed: dict[str, dict[str | None, Resource]] = defaultdict(dict)
        for resource in by_kind[target.kind]:
            if target.selects(resource.api_version, target.kind):
                renamed[old_names[resource]].setdefault(_scope(resource), resource)
        fields = FieldSpecs(specs)
        for referrer in resources if renamed else ():
            for spec, node in fields.find(referrer):
                if spec.path == "roleRef/name" and referrer.node.text_at("roleRef", "kind") != target.kind:
                    continue
                for item in node if isinstance(node, Seq) else (node,):
                    _repoint(referrer, item, renamed)


def _repoint(referrer: Resource, node: Node, renamed: dict[str, dict[str | None, Resource]]) -> None:
    """The node is a name, or a map with a name and perhaps a namespace."""
    name = node if isinstance(node, Scalar) else node.scalar_at("name")
    if not name or name.text not in renamed or node.text_at("kind") in ("User", "Group"):
        return
    target = next(_visible(referrer, node.text_at("namespace"), renamed[name.text]), None)
    if target:
        name.set(target.name)
        if isinstance(node, Map) and target.namespace:
            node.set("namespace", target.namespace)


def _visible(
    referrer: Resource, namespace: str, candidates: dict[str | None, Resource]
) -> Iterator[Resource]:
    own = _scope(referrer)
    scopes: list[str | None] = [namespace] if namespace else [own, None]
    if not namespace and referrer.kind == "RoleBinding":
        scopes += (subject.text_at("namespace") for subject in subjects(referrer))
    for scope in scopes:
        if scope in candidates and (
            scope in (own, None, namespace) or candidates[scope].kind == "ServiceAccount"
        ):
            yield candidates[scope]
    if own is None and not namespace:
        yield from candidates.values()
