"""set-labels v0.1, which is kustomize's: local configs are labelled too, and a selector gains new labels."""

from __future__ import annotations

from collections.abc import Iterator

from lanai_functions.builtins import _config, _field_spec
from lanai_functions.builtins._field_spec import FieldSpec, FieldSpecs
from lanai_functions.builtins._reports import reporting_failure
from lanai_functions.call import Call, FunctionFailed

_TEMPLATE = "spec/template/metadata/labels"
_SELECTOR = "spec/selector/matchLabels"


def _specs() -> Iterator[FieldSpec]:
    yield FieldSpec("metadata/labels", create=True)
    for kind in ("Service", "ReplicationController"):
        yield FieldSpec("spec/selector", kind, version="v1", create=True)
    yield FieldSpec(_TEMPLATE, "ReplicationController", version="v1", create=True)
    for kind, group in (("Deployment", ""), ("ReplicaSet", ""), ("DaemonSet", ""), ("StatefulSet", "apps")):
        yield FieldSpec(_SELECTOR, kind, group, create=True)
        yield FieldSpec(_TEMPLATE, kind, group, create=True)
    terms = ["topologySpreadConstraints"]
    for affinity in ("podAffinity", "podAntiAffinity"):
        terms.append(f"affinity/{affinity}/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm")
        terms.append(f"affinity/{affinity}/requiredDuringSchedulingIgnoredDuringExecution")
    for kind in ("Deployment", "StatefulSet"):
        for term in terms:
            yield FieldSpec(f"spec/template/spec/{term}/labelSelector/matchLabels", kind, "apps")
    yield FieldSpec("spec/volumeClaimTemplates[]/metadata/labels", "StatefulSet", "apps", create=True)
    for kind, job in (("Job", ""), ("CronJob", "spec/jobTemplate/")):
        yield FieldSpec(job + _SELECTOR, kind, "batch")
        yield FieldSpec(job + "metadata/labels", kind, "batch", create=True)
        yield FieldSpec(job + _TEMPLATE, kind, "batch", create=True)
    yield FieldSpec(_SELECTOR, "PodDisruptionBudget", "policy")
    for peer in ("spec", "spec/ingress/from", "spec/egress/to"):
        yield FieldSpec(f"{peer}/podSelector/matchLabels", "NetworkPolicy", "networking.k8s.io")


def run(call: Call) -> None:
    with reporting_failure(call, "failed to configure function: "):
        _config.require_kind(call, "SetLabels", "SetLabelConfig")
        labels = _config.entries(call, "labels")
        if not labels:
            raise FunctionFailed("input label list cannot be empty")
        added = _field_spec.configured(_config.Section.of(call), "additionalLabelFields")
    specs = FieldSpecs([*added, *_specs()])
    with reporting_failure(call, "failed to run function: "):
        for resource in call.resources:
            _field_spec.set_entries(specs, resource, labels)
