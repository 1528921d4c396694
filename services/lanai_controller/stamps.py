"""The annotations that say who did what. The admission policy checks each, so they can be believed."""

from __future__ import annotations

from lanai_controller.resources import annotation, at
from lanai_kube.kinds import Object

CREATED_BY = "lanai.dev/created-by"
# These two hold `<generation>:<user>`, so that a change that no webhook saw is not blamed on the user before.
EDITED_BY = "lanai.dev/edited-by"
MOVED_BY = "lanai.dev/moved-by"
# Who changed what, while the edits of several users wait. See `editors`.
EDITED_ENTRIES = "lanai.dev/edited-entries"
APPROVED_BY = "lanai.dev/approved-by"
APPROVED_TREE = "lanai.dev/approved-tree"
# By the field of the spec: its author may create Repositories, and so may make the server reach any host.
ALLOWED_BY = {
    "source": "lanai.dev/source-allowed-by",
    "subpackageOperation": "lanai.dev/subpackage-allowed-by",
}
ALL = (CREATED_BY, EDITED_BY, MOVED_BY, EDITED_ENTRIES, APPROVED_BY, APPROVED_TREE, *ALLOWED_BY.values())

NOBODY = "kubernetes"

_EDITABLE = ("readinessGates", "packageMetadata", "subpackageOperation")


def creator(resource: Object) -> str:
    return annotation(resource, CREATED_BY) or NOBODY


def author(resource: Object, stamp: str) -> str:
    return waiting(resource, stamp) or NOBODY


def waiting(resource: Object, stamp: str) -> str:
    """Who made the edit, or the move, that is yet to be done. Empty if nobody is known to have."""
    generation, _, user = annotation(resource, stamp).partition(":")
    settled = at(resource, "status", "settledGeneration") or 0
    return user if generation.isdecimal() and int(generation) > settled else ""


def is_edit(new: Object, old: Object) -> bool:
    return any(at(new, "spec", field) != at(old, "spec", field) for field in _EDITABLE)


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
        return result | {CREATED_BY: user, EDITED_BY: f"1:{user}", MOVED_BY: f"1:{user}"}
    signature = f"{old['metadata']['generation'] + 1}:{user}"
    move = (old["spec"]["lifecycle"], at(new, "spec", "lifecycle"))
    if is_edit(new, old):
        result[EDITED_BY] = signature
        result.pop(EDITED_ENTRIES, None)
    if move == ("Proposed", "Published"):
        # An approver may name the tree that was reviewed. The policy refuses any but the current one.
        tree = given.get(APPROVED_TREE) or at(old, "status", "treeId") or ""
        result |= {APPROVED_BY: user, APPROVED_TREE: tree}
    elif move[0] != move[1]:
        result[MOVED_BY] = signature
    return result


def _changed(new: Object, old: Object | None) -> list[str]:
    return [field for field in ALLOWED_BY if at(new, "spec", field) != at(old, "spec", field)]
