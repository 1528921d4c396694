"""Decides which way a change flows.

What both sides hold is flattened to one map, such as `{"lifecycle": "Draft", "labels/tier": "edge"}`. The
status keeps the entries on which they last agreed, so the side that differs from those is the one that
changed. Where both did, Git stands.
"""

from __future__ import annotations

from collections.abc import Mapping, MutableMapping

from lanai_controller import resources, stamps
from lanai_controller.resources import at
from lanai_core import names, states
from lanai_kube.kinds import Object
from lanai_sdk.types import PackageRevision

Fields = dict[str, str]

LIFECYCLE = "lifecycle"
ORDER = tuple(states.TITLES.values())
_GATES = "readinessGates"
_MAPS = {
    "labels": ("metadata", "labels"),
    "annotations": ("metadata", "annotations"),
    "packageLabels": ("spec", "packageMetadata", "labels"),
    "packageAnnotations": ("spec", "packageMetadata", "annotations"),
}
_OWN = {
    resources.LATEST_LABEL,
    resources.REPOSITORY_LABEL,
    resources.RENDER_REQUEST,
    names.LATEST_LABEL,
    *stamps.ALL,
}
# Tools mark what they applied. In another cluster, such a mark would get a discovered resource pruned.
_TOOLS = (
    "kubectl.kubernetes.io/",
    "applyset.kubernetes.io/",
    "config.k8s.io/",
    "argocd.argoproj.io/",
    "kustomize.toolkit.fluxcd.io/",
    "helm.toolkit.fluxcd.io/",
    "meta.helm.sh/",
)


def in_kptfile(key: str) -> bool:
    return key.startswith(("package", _GATES))


def of_resource(resource: Object) -> Fields:
    maps = {part: at(resource, *path) or {} for part, path in _MAPS.items()}
    gates = [gate.get("conditionType", "") for gate in resource["spec"].get(_GATES, [])]
    return _flat(resource["spec"]["lifecycle"], maps, gates)


def of_revision(revision: PackageRevision) -> Fields:
    gates = [gate.condition_type for gate in revision.spec.readiness_gates]
    return _flat(states.title(revision.spec.lifecycle), _maps_of(revision), gates)


def differing(one: Fields, other: Fields) -> list[str]:
    return [key for key in one | other if one.get(key) != other.get(key)]


def copy_keys(target: Fields, source: Fields, keys: list[str]) -> None:
    for key in keys:
        if key in source:
            target[key] = source[key]
        else:
            target.pop(key, None)


def owed(agreed: Fields, resource: Fields, git: Fields) -> list[str]:
    """The keys in which Git has yet to follow the resource."""
    keys = [
        key
        for key in differing(resource, git)
        if key != LIFECYCLE
        and git.get(key) == agreed.get(key)
        and (git[LIFECYCLE] == "Draft" or not in_kptfile(key))
    ]
    return [*keys, LIFECYCLE] if next_state(agreed, resource, git) else keys


def next_state(agreed: Fields, resource: Fields, git: Fields) -> str | None:
    """The next move to the resource's lifecycle, as long as Git is on the way there."""
    start, goal, now = (ORDER.index(side[LIFECYCLE]) for side in (agreed, resource, git))
    if start <= now < goal:
        return ORDER[now + 1]
    # Nothing leads back from Published.
    return ORDER[now - 1] if goal < now <= start and ORDER[now] != "Published" else None


def is_published(fields: Fields) -> bool:
    return fields[LIFECYCLE] in ("Published", "DeletionProposed")


def write_revision(revision: PackageRevision, wanted: Fields) -> None:
    """Leaves the lifecycle alone, and whatever is not shared."""
    maps = _maps_of(revision)
    for key in differing(of_revision(revision), wanted):
        part, _, name = key.partition("/")
        if part in maps and key in wanted:
            maps[part][name] = wanted[key]
        elif part in maps:
            del maps[part][name]
    if set(gates := _gates(wanted)) != {gate.condition_type for gate in revision.spec.readiness_gates}:
        del revision.spec.readiness_gates[:]
        for name in gates:
            revision.spec.readiness_gates.add(condition_type=name)


def resource_patch(current: Fields, wanted: Fields) -> Object:
    patch: Object = {}
    for key in differing(current, wanted):
        part, _, name = key.partition("/")
        if part == _GATES:
            put(patch, ("spec", _GATES), [{"conditionType": gate} for gate in _gates(wanted)] or None)
        else:
            put(patch, ("spec", LIFECYCLE) if key == LIFECYCLE else (*_MAPS[part], name), wanted.get(key))
    return patch


def put(target: Object, path: tuple[str, ...], value: object) -> None:
    for key in path[:-1]:
        target = target.setdefault(key, {})
    target[path[-1]] = value


def _maps_of(revision: PackageRevision) -> dict[str, MutableMapping[str, str]]:
    own, package = revision.metadata, revision.spec.package_metadata
    return dict(zip(_MAPS, (own.labels, own.annotations, package.labels, package.annotations), strict=True))


def _flat(lifecycle: str, maps: Mapping[str, Mapping[str, str]], gates: list[str]) -> Fields:
    fields = {
        f"{part}/{name}": value
        for part, entries in maps.items()
        for name, value in entries.items()
        if in_kptfile(part) or not (name in _OWN or name.startswith(_TOOLS))
    }
    return {LIFECYCLE: lifecycle, **fields, **{f"{_GATES}/{gate}": "" for gate in gates}}


def _gates(fields: Fields) -> list[str]:
    return [key.partition("/")[2] for key in fields if key.startswith(_GATES)]
