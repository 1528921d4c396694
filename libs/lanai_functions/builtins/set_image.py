"""set-image: changes the name, tag or digest of a container image."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lanai_functions import Call, FunctionFailed, Resource
from lanai_functions.builtins import _config, _field_spec, _kinds, _regex
from lanai_functions.builtins._field_spec import FieldSpec, FieldSpecs
from lanai_functions.builtins._reports import reporting_failure
from lanai_yaml import Scalar

VERSIONS = ("v0.1.0", "v0.1.1", "v0.1.2", "v0.1.3", "v0.1.4", "v0.2.0", "v0.2.1", "v0.2.2")

# From this release on one result sums up the changes. Until v0.2 only some kinds are searched.
_REWRITTEN = (0, 1, 2)
_KEYS = ("name", "newName", "newTag", "digest")
_WORKLOADS = ("Deployment", "StatefulSet", "ReplicaSet", "DaemonSet")
_SUFFIX = r"(:[a-zA-Z0-9_.{}-]*)?(@sha256:[a-zA-Z0-9_.{}-]*)?$"


class _Image(NamedTuple):
    name: str
    new_name: str
    new_tag: str
    digest: str

    def applied_to(self, image: str) -> str:
        # A colon before the first slash belongs to the registry's port.
        registry, slash, rest = image.partition("/") if "/" in image else ("", "", image)
        name = registry + slash + rest.partition("@")[0].partition(":")[0]
        suffix = (
            f"@{self.digest}" if self.digest else f":{self.new_tag}" if self.new_tag else image[len(name) :]
        )
        return (self.new_name or name) + suffix


def run(call: Call) -> None:
    rewritten = call.version >= _REWRITTEN
    narrow = rewritten and call.version < (0, 2)
    with reporting_failure(call):
        image = _configured(call, narrow)
        # The name is a regular expression, as in kustomize.
        matches = _regex.matcher(f"^{image.name}{_SUFFIX}")
        added = _field_spec.configured(_config.Section.of(call), "additionalImageFields")
        specs = FieldSpecs(spec._replace(create=False) for spec in (*added, *_specs(narrow)))
        fields: dict[Scalar, Resource] = {
            field: resource
            for resource in call.resources
            if resource.kind != "CustomResourceDefinition"
            for field in specs.scalars(resource)
            if matches(field.text)
        }
    changes = [
        (resource, field, field.text, image.applied_to(field.text)) for field, resource in fields.items()
    ]
    for resource, field, old, new in changes:
        field.set(new)
        if not rewritten:
            message, path = f"set image from {old} to {new}", _field_spec.keys_to(field)
            call.report(
                message, "info", resource, node=field, field=path, current_value=old, proposed_value=new
            )
    call.results.sort(key=lambda result: (result.file, result.index, result.field, result.message))
    if rewritten:
        call.report(
            f"summary: updated a total of {sum(old != new for *_, old, new in changes)} image(s)", "info"
        )
    elif not changes:
        call.report("no images changed", "info")
    _kinds.sort(call.resources)


def _specs(narrow: bool) -> Iterator[FieldSpec]:
    for pod, kinds in (("spec", ("Pod",)), ("spec/template/spec", _WORKLOADS)):
        for containers in ("containers", "initContainers"):
            for kind in kinds if narrow else ("",):
                yield FieldSpec(f"{pod}/{containers}/image", kind)


def _configured(call: Call, narrow: bool) -> _Image:
    _config.require_kind(call, "SetImage")
    config = _config.Section.of(call).section("data" if _config.is_config_map(call) else "image")
    for key in _config.data(call) if call.version >= _REWRITTEN else ():
        if key not in _KEYS:
            raise config.failed(f"ConfigMap has wrong field name {key}")
    image = _Image(*map(config.text, _KEYS))
    if not image.name:
        raise FunctionFailed("must specify `name`")
    if not any(image[1:]):
        raise FunctionFailed("must specify one of `newName`, `newTag`, or `digest`")
    if image.new_tag and image.digest and not narrow:
        raise FunctionFailed("image newTag and digest both set")
    return image
