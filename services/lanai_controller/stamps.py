"""The annotations that say who did what. The admission policy checks each, so they can be believed."""

from __future__ import annotations

from lanai_controller.resources import annotation, at
from lanai_kube.kinds import Object

CREATED_BY = "lanai.dev/created-by"
# `<generation>:<user>`. A change that no webhook saw has another generation, so it is blamed on nobody.
CHANGED_BY = "lanai.dev/changed-by"
APPROVED_BY = "lanai.dev/approved-by"
APPROVED_TREE = "lanai.dev/approved-tree"
# By the field of the spec: its author may create Repositories, and so may make the server reach any host.
ALLOWED_BY = {
    "source": "lanai.dev/source-allowed-by",
    "subpackageOperation": "lanai.dev/subpackage-allowed-by",
}
ALL = (CREATED_BY, CHANGED_BY, APPROVED_BY, APPROVED_TREE, *ALLOWED_BY.values())

NOBODY = "kubernetes"


def creator(resource: Object) -> str:
    return annotation(resource, CREATED_BY) or NOBODY


def last_editor(resource: Object) -> str:
    generation, _, user = annotation(resource, CHANGED_BY).partition(":")
    return user if generation == str(resource["metadata"]["generation"]) else NOBODY


def reaching(new: Object, old: Object | None) -> list[str]:
    """The fields that this write sets, and that may make the server fetch from a Git address."""
    return [
        field
        for field in _changed(new, old)
        if at(new, "spec", field, "cloneFrom", "git") or at(new, "spec", field, "upgrade") is not None
    ]


def stamped(new: Object, old: Object | None, user: str, allowed: list[str]) -> dict[str, str]:
    """The annotations that `new` must have. A write that changes nothing gets no new ones."""
    given, before = (at(one, "metadata", "annotations") or {} for one in (new, old))
    result = {key: value for key, value in given.items() if key not in ALL}
    result |= {key: before[key] for key in ALL if key in before}
    for field in _changed(new, old):
        result.pop(ALLOWED_BY[field], None)
    result |= {ALLOWED_BY[field]: user for field in allowed}
    if old is None:
        return result | {CREATED_BY: user, CHANGED_BY: f"1:{user}"}
    if new.get("spec") != old["spec"]:
        result[CHANGED_BY] = f"{old['metadata']['generation'] + 1}:{user}"
    if (old["spec"]["lifecycle"], at(new, "spec", "lifecycle")) == ("Proposed", "Published"):
        # An approver may name the tree that was reviewed. The policy refuses any but the current one.
        tree = given.get(APPROVED_TREE) or at(old, "status", "treeId") or ""
        result |= {APPROVED_BY: user, APPROVED_TREE: tree}
    return result


def _changed(new: Object, old: Object | None) -> list[str]:
    return [field for field in ALLOWED_BY if at(new, "spec", field) != at(old, "spec", field)]
