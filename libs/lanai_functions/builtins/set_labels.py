"""set-labels: labels resources, their pod templates and the selectors that must match those."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lanai_functions import Call, FunctionFailed, Resource
from lanai_functions.builtins import _config, _field_spec, _kinds, _set_labels_v0_1
from lanai_functions.builtins._reports import reporting_failure

VERSIONS = ("v0.1.4", "v0.1.5", "v0.2.0", "v0.2.1", "v0.2.2", "v0.2.3", "v0.2.4")


class _Place(NamedTuple):
    """Labels at `keys` below each `holder` that exists. Without `add`, only those already there change."""

    holder: list[str]
    keys: tuple[str, ...]
    add: bool


_METADATA = ("metadata", "labels")
_MATCH = ("selector", "matchLabels")
_POD_MATCH = ("podSelector", "matchLabels")


def _pod(*template: str) -> list[_Place]:
    spread = [*template, "spec", "topologySpreadConstraints"]
    return [_Place([*template], _METADATA, True), _Place(spread, ("labelSelector", "matchLabels"), False)]


_SERVICE = [_Place([], ("spec", "selector"), True)]
_WORKLOAD = [_Place([], ("spec", *_MATCH), True), *_pod("spec", "template")]
_GIVEN_SELECTOR = [_Place([], ("spec", *_MATCH), False)]
# By kind: the group and version that it must have, and its places beside its own metadata.
_PLACES: dict[str, tuple[str, str, list[_Place]]] = {
    "Service": ("", "v1", _SERVICE),
    "ReplicationController": ("", "v1", _SERVICE + _pod("spec", "template")),
    "Deployment": ("", "", _WORKLOAD),
    "ReplicaSet": ("", "", _WORKLOAD),
    "DaemonSet": ("", "", _WORKLOAD),
    "StatefulSet": (
        "apps",
        "",
        [
            *_WORKLOAD,
            _Place(["spec", "volumeClaimTemplates"], _METADATA, True),
            _Place(["spec", "volumeClaimTemplates"], _MATCH, False),
        ],
    ),
    "Job": ("batch", "", _GIVEN_SELECTOR + _pod("spec", "template")),
    "CronJob": (
        "batch",
        "",
        [
            _Place(["spec", "jobTemplate"], _METADATA, True),
            _Place(["spec", "jobTemplate", "spec"], _MATCH, False),
            *_pod("spec", "jobTemplate", "spec", "template"),
        ],
    ),
    "PodDisruptionBudget": ("policy", "", _GIVEN_SELECTOR),
    "NetworkPolicy": (
        "networking.k8s.io",
        "",
        [
            _Place([], ("spec", *_POD_MATCH), False),
            _Place(["spec", "ingress", "from"], _POD_MATCH, False),
            _Place(["spec", "egress", "to"], _POD_MATCH, False),
        ],
    ),
}


def run(call: Call) -> None:
    if call.version < (0, 2):
        _set_labels_v0_1.run(call)
        return
    with reporting_failure(call):
        labels = _configured(call)
    resources = _kinds.deployable(call.resources)
    if not resources:
        call.report("no input resources", "info")
    elif labels is None:
        raise FunctionFailed("`FunctionConfig` is not given: set-labels needs labels to set")
    elif not labels:
        call.report("no `labels` arguments are given in FunctionConfig", "warning")
    else:
        with reporting_failure(call):
            count = sum(
                _label(resource, place, labels) for resource in resources for place in _places(resource)
            )
        call.report(f"set {count * len(labels)} labels in total", "info")
    _kinds.sort(call.resources)


def _configured(call: Call) -> dict[str, str] | None:
    config = call.config
    # kpt stands an empty ConfigMap of this name in for a config that was not given.
    if not config or (
        config.name == "function-input" and _config.is_config_map(call) and not _config.data(call)
    ):
        call.report("`FunctionConfig` is not given", "info")
        return None
    if (config.group, config.kind) not in (("", "ConfigMap"), ("fn.kpt.dev", "SetLabels")):
        found = f"{config.kind}.{config.group}".removesuffix(".")
        raise FunctionFailed(
            f"unknown FunctionConfig `{found}`, expect `SetLabels.fn.kpt.dev` or `ConfigMap.v1`"
        )
    return _config.entries(call, "labels")


def _places(resource: Resource) -> Iterator[_Place]:
    yield _Place([], _METADATA, True)
    # To the real function a missing kind, group or version fits any, and kpt's tests rely on that.
    for kind in (resource.kind,) if resource.kind else _PLACES:
        if kind in _PLACES:
            group, version, places = _PLACES[kind]
            if group in ("", resource.group or group) and version in ("", resource.version or version):
                yield from places


def _label(resource: Resource, place: _Place, labels: dict[str, str]) -> int:
    """Returns how many holders there were: the real function counts those, changed or not."""
    holders = _field_spec.maps(resource, _field_spec.follow(resource, place.holder))
    for holder in holders:
        mapping = holder.ensure_map(*place.keys) if place.add else holder.map_at(*place.keys)
        for key, value in labels.items():
            if mapping and (place.add or key in mapping):
                mapping.set(key, value)
    return len(holders)
