"""set-namespace up to v0.2, which is kustomize's: any resource not known to be cluster-scoped moves."""

from __future__ import annotations

from lanai_functions.builtins import _config, _field_spec, _kinds, _namespace_fields
from lanai_functions.builtins._field_spec import FieldSpec, FieldSpecs
from lanai_functions.builtins._reports import reporting_failure
from lanai_functions.call import Call, FunctionFailed

_SPECS = (
    FieldSpec("metadata/name", "Namespace", create=True),
    FieldSpec("spec/service/namespace", "APIService", "apiregistration.k8s.io", create=True),
    FieldSpec(
        "spec/conversion/webhook/clientConfig/service/namespace",
        "CustomResourceDefinition",
        "apiextensions.k8s.io",
    ),
)


def run(call: Call) -> None:
    with reporting_failure(call, "failed to configure function: "):
        _config.require_kind(call, "SetNamespace", "SetNamespaceConfig")
        config = _config.Section.of(call)
        namespace = (config.section("data") if _config.is_config_map(call) else config).text("namespace")
        if not namespace:
            raise FunctionFailed("input namespace cannot be empty")
        added = [
            spec
            for spec in _field_spec.configured(config, "additionalNamespaceFields")
            if spec.path != "metadata/namespace"
            and not (spec.path == "subjects" and spec.kind in _namespace_fields.BINDINGS)
        ]
    specs = FieldSpecs([*added, *_SPECS])
    accounts = {r.name for r in call.resources if r.kind == "ServiceAccount" and call.version >= (0, 2)}
    with reporting_failure(call, "failed to run function: "):
        for resource in call.resources:
            kind = resource.kind
            if (resource.api_version, kind) not in _kinds.CLUSTER_SCOPED:
                _namespace_fields.own(resource).set(namespace)
            for field in specs.scalars(resource):
                field.set(namespace)
            for subject in _namespace_fields.subjects(resource) if kind in _namespace_fields.BINDINGS else ():
                name = subject.text_at("name")
                if name == "default" or (name in accounts and subject.text_at("kind") == "ServiceAccount"):
                    subject.set("namespace", namespace)
