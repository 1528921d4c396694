"""What the Go functions know of Kubernetes' own kinds, and what they all assume of a resource."""

from __future__ import annotations

import re
from collections.abc import Iterable

from lanai_functions.call import Unsupported
from lanai_kpt.resource import LOCAL_CONFIG, Resource

_PLACE_ANNOTATION = re.compile(r"config\.kubernetes\.io/(?:path|index)\]?$")


def _table(rows: dict[str, str]) -> frozenset[tuple[str, str]]:
    """A key is a group and then its versions."""
    return frozenset(
        (f"{key.split(' ')[0]}/{version}".removeprefix("/"), kind)
        for key, kinds in rows.items()
        for version in key.split(" ")[1:]
        for kind in kinds.split()
    )


# As of Kubernetes 1.21. The functions have learnt of no later version, and their results depend on that.
CLUSTER_SCOPED = _table(
    {
        " v1": "ComponentStatus Namespace Node PersistentVolume",
        "admissionregistration.k8s.io v1 v1beta1": "MutatingWebhookConfiguration "
        "ValidatingWebhookConfiguration",
        "apiextensions.k8s.io v1 v1beta1": "CustomResourceDefinition",
        "apiregistration.k8s.io v1 v1beta1": "APIService",
        "certificates.k8s.io v1 v1beta1": "CertificateSigningRequest",
        "flowcontrol.apiserver.k8s.io v1beta1": "FlowSchema PriorityLevelConfiguration",
        "networking.k8s.io v1 v1beta1": "IngressClass",
        "node.k8s.io v1 v1beta1": "RuntimeClass",
        "policy v1beta1": "PodSecurityPolicy",
        "rbac.authorization.k8s.io v1 v1beta1": "ClusterRole ClusterRoleBinding",
        "scheduling.k8s.io v1 v1beta1": "PriorityClass",
        "storage.k8s.io v1 v1beta1": "CSIDriver CSINode StorageClass VolumeAttachment",
    }
)
_NAMESPACED = _table(
    {
        " v1": "ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate "
        "ReplicationController ResourceQuota Secret Service ServiceAccount",
        "apps v1": "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet",
        "autoscaling v1": "Scale",
        "autoscaling v1 v2beta1 v2beta2": "HorizontalPodAutoscaler",
        "batch v1": "Job",
        "batch v1 v1beta1": "CronJob",
        "coordination.k8s.io v1 v1beta1": "Lease",
        "discovery.k8s.io v1 v1beta1": "EndpointSlice",
        "events.k8s.io v1 v1beta1": "Event",
        "extensions v1beta1": "Ingress",
        "networking.k8s.io v1": "NetworkPolicy",
        "networking.k8s.io v1 v1beta1": "Ingress",
        "policy v1 v1beta1": "PodDisruptionBudget",
        "rbac.authorization.k8s.io v1 v1beta1": "Role RoleBinding",
        "storage.k8s.io v1beta1": "CSIStorageCapacity",
    }
)


def refuse_place_annotations(texts: Iterable[str]) -> None:
    """Only a real image gets a resource's file and position as annotations, to read or to change."""
    for text in texts:
        if found := _PLACE_ANNOTATION.search(text.replace("\\", "")):
            raise Unsupported(f"the annotation {found[0]}")


def has_namespace(resource: Resource) -> bool:
    field = resource.node.scalar_at("metadata", "namespace")
    return field is not None and not field.is_null


def is_namespaced(resource: Resource, api_version: str, kind: str) -> bool:
    """A resource of an unknown kind is, if it names a namespace."""
    key = api_version, kind
    return key in _NAMESPACED or (key not in CLUSTER_SCOPED and has_namespace(resource))


def deployable(resources: list[Resource]) -> list[Resource]:
    return [resource for resource in resources if resource.annotation(LOCAL_CONFIG) in ("", "false")]


def sort(resources: list[Resource]) -> None:
    """Functions built on kpt's SDK hand their output on in this order, and a later script can tell."""
    resources.sort(key=lambda resource: "{0} {1} {3} {2}".format(*resource.ref))
