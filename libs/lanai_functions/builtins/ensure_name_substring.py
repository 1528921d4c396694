"""ensure-name-substring: adds a prefix or suffix to the names that lack it, and to references to them."""

from __future__ import annotations

from lanai_functions import Call, FunctionFailed, Resource
from lanai_functions.builtins import _config, _depends_on, _field_spec, _name_references
from lanai_functions.builtins._field_spec import FieldSpec, FieldSpecs

VERSIONS = ("v0.1.1", "v0.2.0", "v0.2.1")

_MODES = ("prepend", "append")
# Kinds whose names are not free to choose.
_FIXED = (
    FieldSpec("", "CustomResourceDefinition"),
    FieldSpec("", "APIService", "apiregistration.k8s.io"),
    FieldSpec("", "Namespace"),
    FieldSpec("", "Kptfile", "kpt.dev"),
)


def run(call: Call) -> None:
    mode, substring = _configured(call)
    added = _field_spec.configured(_config.Section.of(call), "additionalNameFields")
    specs = FieldSpecs([FieldSpec("metadata/name"), *added])
    old_names: dict[Resource, str] = {}
    for resource in call.resources:
        api_version, kind, name, _ = resource.ref
        if any(fixed.selects(api_version, kind) for fixed in _FIXED):
            continue
        for field in specs.scalars(resource):
            if substring not in (text := field.text_at()):
                field.set(substring + text if mode == "prepend" else text + substring)
        if resource.name != name:
            old_names[resource] = name
    _name_references.follow(call.resources, old_names)
    if call.version >= (0, 2):
        new_names = {
            (resource.group, resource.kind, old): resource.name for resource, old in old_names.items()
        }
        for field, target in _depends_on.references(call.resources):
            if new := new_names.get((target.group, target.kind, target.name)):
                field.set(str(target._replace(name=new)))


def _configured(call: Call) -> tuple[str, str]:
    _config.require_kind(call, "EnsureNameSubstring")
    if _config.is_config_map(call):
        data = _config.data(call)
        if len(data) != 1:
            raise FunctionFailed(f"only 1 entry is allowed in the ConfigMap, but got: {len(data)}")
        mode, substring = data.popitem()
    else:
        config = _config.Section.of(call)
        mode, substring = config.text("editMode") or "prepend", config.text("substring")
    if mode not in _MODES:
        raise FunctionFailed(f"unknown editMode: {mode}, only prepend and append are allowed")
    if not substring:
        raise FunctionFailed("substring must not be empty")
    return mode, substring
