"""set-namespace: moves a package's resources to a namespace. Each minor version is another function."""

from __future__ import annotations

import re

from lanai_functions import Call, FunctionFailed, Ref, Resource
from lanai_functions.builtins import (
    _config,
    _depends_on,
    _kinds,
    _namespace_fields,
    _set_namespace_v0_2,
    _set_namespace_v0_3,
)
from lanai_functions.builtins._reports import bracketed, quote, reporting_failure
from lanai_yaml import Scalar

VERSIONS = ("v0.1.4", "v0.2.0", "v0.3.4", "v0.4.0", "v0.4.1", "v0.4.2", "v0.4.3", "v0.4.4", "v0.4.5")

_PACKAGE_CONTEXT = "kptfile.kpt.dev"
# The identifier that a clone leaves on a resource, and what it has for the namespace of one with none.
_ORIGIN = re.compile(r"\|(?P<namespace>[a-z0-9-]{1,63}|~C)\|(?P<name>[a-z0-9-]{1,63})")
_NO_NAMESPACE = "~C"


def run(call: Call) -> None:
    if call.version < (0, 3):
        _set_namespace_v0_2.run(call)
        return
    try:
        namespace, matcher = _configured(call)
    except FunctionFailed as failure:
        # Only this release fails on a bad config. The others report it and change nothing.
        if call.version == (0, 4, 1):
            with reporting_failure(call):
                raise
        call.report(failure.stderr, "error", call.config)
        return
    if call.version < (0, 4):
        _set_namespace_v0_3.rename(call, namespace, matcher if _config.is_config_map(call) else "")
    elif call.version < (0, 4, 2):
        _move_all(call, namespace)
    else:
        _Move(call, namespace, matcher).run()
    _kinds.sort(call.resources)


def _configured(call: Call) -> tuple[str, str]:
    expected = "`ConfigMap` or `SetNamespace`"
    if not call.config:
        raise FunctionFailed(f"FunctionConfig is missing. Expect {expected}")
    config, key, prefix = _config.Section.of(call), "namespace", ""
    if _config.is_config_map(call):
        config, prefix = config.section("data"), "data."
        if not config.text(key) and call.config.name == _PACKAGE_CONTEXT:
            key = "name"
    elif not _config.is_custom(call, "SetNamespace"):
        api_version, kind = call.config.ref[:2]
        raise FunctionFailed(
            f"unknown functionConfig Kind={kind} ApiVersion={api_version}, expect {expected}"
        )
    if not config.text(key):
        raise config.failed(f"`{prefix}{key}` should not be empty")
    return config.text(key), config.text("namespaceMatcher")


def _describe(ref: Ref, namespace: str = "namespace", name: str = "name") -> str:
    place = f"{namespace}={ref.namespace}, {name}={ref.name}"
    return f"Resource(apiVersion={ref.api_version}, kind={ref.kind}, {place})"


def _move_all(call: Call, new: str) -> None:
    """v0.4.0 and v0.4.1: every namespace field changes."""
    old: list[str] = []
    visited = []
    for resource in _kinds.deployable(call.resources):
        api_version, kind = resource.api_version, resource.kind
        fields = _namespace_fields.references(resource, api_version, kind)
        if _kinds.is_namespaced(resource, api_version, kind):
            fields.append(_namespace_fields.own(resource))
        for field in fields:
            if (text := field.text_at()) != new:
                old.append(text)
            field.set(new)
        if fields:
            visited.append(resource)
    _set_namespace_v0_3.follow_dependencies(visited, set(old), new)
    seen = set()
    for resource in call.resources:
        if (ref := resource.ref) in seen:
            call.report(f"duplicate {_describe(ref, 'Namespace', 'Name')}", "error")
            return
        seen.add(ref)
    if old:
        names = ",".join(f'"{name}"' for name in sorted(set(old)))
        call.report(f"namespace {names} updated to {quote(new)}, {len(old)} value(s) changed", "info")
    else:
        call.report(f"all namespaces are already {quote(new)}. no value changed", "info")


class _Move:
    """From v0.4.2: a matcher may pick one namespace, by its present name or by the one it had upstream."""

    def __init__(self, call: Call, new: str, matcher: str) -> None:
        self._call, self._new, self._matcher = call, new, matcher
        self._old: list[str] = []

    def run(self) -> None:
        resources = _kinds.deployable(self._call.resources)
        dependents = self._dependents(resources)
        namespaced = []
        for resource in resources:
            api_version, kind = resource.api_version, resource.kind
            if _kinds.is_namespaced(resource, api_version, kind):
                namespaced.append(resource)
                continue
            origin = _origin(resource, "name") or resource.name if kind == "Namespace" else ""
            for field in _namespace_fields.references(resource, api_version, kind):
                self._move(resource, field, origin)
        for resource in namespaced:
            origin = _origin(resource, "namespace") or resource.namespace
            if origin != _NO_NAMESPACE:
                self._move(resource, _namespace_fields.own(resource), origin or "default")
        nothing = f"all matching namespaces are already {quote(self._new)}. no value changed"
        self._summarise(self._old, "namespace", nothing)
        for field, target in dependents:
            field.set(str(target._replace(namespace=self._new)))
        nothing = "all `depends-on` annotations are up-to-date. no `namespace` changed"
        old = [target.namespace or "" for _, target in dependents]
        self._summarise(old, "`depends-on` annotation namespace", nothing)

    def _dependents(self, resources: list[Resource]) -> list[tuple[Scalar, _depends_on.Reference]]:
        found = [
            (field, target)
            for field, target in _depends_on.references(resources)
            if target.namespace not in (None, self._new) and self._matcher in ("", target.namespace)
        ]
        known = {
            _depends_on.Reference(
                resource.group, resource.namespace or "default", resource.kind, resource.name
            )
            for resource in (resources if found else ())
            if _kinds.has_namespace(resource) or _kinds.is_namespaced(resource, *resource.ref[:2])
        }
        return [(field, target) for field, target in found if target in known]

    def _move(self, resource: Resource, field: Scalar, origin: str) -> None:
        current = field.text_at() or "default"
        if current != self._new and self._matcher in ("", current, origin):
            if self._matcher and self._matcher == origin:
                self._call.report(f"[{_describe(resource.ref)}] has matching origin {origin}", "info")
            self._old.append(current)
            current = self._new
        field.set(current)

    def _summarise(self, old: list[str], what: str, nothing: str) -> None:
        changed = (
            f"{what} {bracketed(sorted(set(old)))} updated to {quote(self._new)}, {len(old)} value(s) changed"
        )
        self._call.report(changed if old else nothing, "info")


def _origin(resource: Resource, part: str) -> str:
    match = _ORIGIN.search(resource.annotation("internal.kpt.dev/upstream-identifier"))
    return match[part] if match else ""
