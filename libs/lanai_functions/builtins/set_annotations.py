"""set-annotations: annotates resources and their pod templates."""

from __future__ import annotations

import json

from lanai_functions import Call, FunctionFailed, Result
from lanai_functions.builtins import _config, _field_spec, _kinds
from lanai_functions.builtins._field_spec import FieldSpec, FieldSpecs
from lanai_functions.builtins._reports import JSON_ESCAPES, reporting_failure

VERSIONS = ("v0.1.4", "v0.1.5", "v0.1.6", "v0.1.7")

_TEMPLATE = "spec/template/metadata/annotations"
_SPECS = (
    FieldSpec("metadata/annotations", create=True),
    FieldSpec(_TEMPLATE, "ReplicationController", version="v1", create=True),
    *(
        FieldSpec(_TEMPLATE, kind, create=True)
        for kind in ("Deployment", "ReplicaSet", "DaemonSet", "StatefulSet")
    ),
    FieldSpec(_TEMPLATE, "Job", "batch", create=True),
    FieldSpec("spec/jobTemplate/metadata/annotations", "CronJob", "batch", create=True),
    FieldSpec(f"spec/jobTemplate/{_TEMPLATE}", "CronJob", "batch", create=True),
)


def run(call: Call) -> None:
    with reporting_failure(call, "failed to configure function: "):
        _config.require_kind(call, "SetAnnotations", "SetAnnotationConfig")
        annotations = _config.entries(call, "annotations")
        if not annotations:
            raise FunctionFailed("input annotation list cannot be empty")
        added = _field_spec.configured(_config.Section.of(call), "additionalAnnotationFields")
    _kinds.refuse_place_annotations(annotations)
    specs = FieldSpecs([*added, *_SPECS])
    with reporting_failure(call, "failed to run function: "):
        places = {
            (resource.file, resource.index or 0, _field_spec.keys_to(mapping))
            for resource in call.resources
            for mapping in _field_spec.set_entries(specs, resource, annotations)
        }
    if call.version < (0, 1, 5):
        return
    written = json.dumps(annotations, ensure_ascii=False, separators=(",", ":")).translate(JSON_ESCAPES)
    message = f"set annotations: {written}"
    call.results += (
        Result(message, field=field, file=file, index=index) for file, index, field in sorted(places)
    )
    if not places:
        call.report("no annotations applied")
