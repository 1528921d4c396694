"""set-namespace v0.3: renames one namespace, and reports an error if it cannot tell which."""

from __future__ import annotations

from lanai_functions.builtins import _depends_on, _kinds, _namespace_fields
from lanai_functions.builtins._reports import bracketed, quote
from lanai_functions.call import Call, FunctionFailed
from lanai_kpt.resource import Resource
from lanai_yaml import Scalar


def rename(call: Call, new: str, matcher: str) -> None:
    fields: dict[Resource, list[Scalar]] = {}
    for resource in _kinds.deployable(call.resources):
        found = _namespace_fields.references(resource, resource.api_version, resource.kind)
        if _kinds.has_namespace(resource):
            found.append(_namespace_fields.own(resource))
        if found:
            fields[resource] = found
    declared = [resource.name for resource in fields if resource.ref[:2] == ("v1", "Namespace")]
    used = {field.text_at() for found in fields.values() for field in found} - {""}
    try:
        old = _old_namespace(matcher, declared, used)
    except FunctionFailed as failure:
        call.report(failure.stderr, "error")
        return
    changing = [field for found in fields.values() for field in found if field.text_at() == old != new]
    for field in changing:
        field.set(new)
    follow_dependencies(list(fields), {old}, new)
    call.report(f"namespace {quote(old)} updated to {quote(new)}, {len(changing)} values changed", "info")


def follow_dependencies(resources: list[Resource], old: set[str], new: str) -> None:
    """Up to v0.4.1 a dependency is known by its kind and name, and the core group is spelled `v1`."""
    dependents = [pair for pair in _depends_on.references(resources) if pair[1].namespace in old]
    known = {(r.group or r.api_version, r.kind, r.name) for r in resources} if dependents else ()
    for field, target in dependents:
        if (target.group, target.kind, target.name) in known:
            field.set(str(target._replace(namespace=new)))


def _old_namespace(matcher: str, declared: list[str], used: set[str]) -> str:
    if matcher and declared:
        raise FunctionFailed(
            "found Namespace objects from the input resources, "
            "you cannot use `namespaceMatcher` in FunctionConfig together with Namespace objects"
        )
    if len(declared) > 1:
        raise FunctionFailed(
            "cannot accept more than one Namespace objects from the input resources, "
            f"found {bracketed(declared)}"
        )
    if matcher or declared:
        return matcher or declared[0]
    if len(used) > 1:
        raise FunctionFailed(
            "all input namespace-scoped resources should be under the same namespace "
            f"but found different namespaces: {quote(','.join(sorted(used)))}"
        )
    if not used:
        raise FunctionFailed(
            "could not find any namespace fields to update. This function requires at least one of Namespace "
            "objects or namespace-scoped resources to have their namespace field set."
        )
    return next(iter(used))
