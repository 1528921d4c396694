"""The fields that hold a namespace, beside `metadata.namespace`."""

from __future__ import annotations

from lanai_kpt.resource import Resource
from lanai_yaml import Map, Scalar

BINDINGS = ("RoleBinding", "ClusterRoleBinding")
_PATHS = {
    ("v1", "Namespace"): ("metadata", "name"),
    ("apiregistration.k8s.io/v1", "APIService"): ("spec", "service", "namespace"),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition"): (
        *("spec", "conversion", "webhook", "clientConfig", "service", "namespace"),
    ),
}


def subjects(resource: Resource) -> list[Map]:
    return [subject for subject in resource.node.seq_at("subjects") or () if isinstance(subject, Map)]


def references(resource: Resource, api_version: str, kind: str) -> list[Scalar]:
    if kind in BINDINGS:
        fields = (subject.scalar_at("namespace") for subject in subjects(resource))
        return [field for field in fields if field and not field.is_null]
    path = _PATHS.get((api_version, kind))
    holder = resource.node.map_at(*path[:-1]) if path else None
    return [field_of(holder, path[-1])] if path and holder else []


def field_of(holder: Map, key: str) -> Scalar:
    """Adds the field as null if it is missing."""
    field = holder.scalar_at(key)
    if field is None:
        field = Scalar()
        holder.set(key, field)
    return field


def own(resource: Resource) -> Scalar:
    return field_of(resource.node.ensure_map("metadata"), "namespace")
