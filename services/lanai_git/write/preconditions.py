"""Checks again, where commits are serialised, the facts on which validation relied."""

from __future__ import annotations

from lanai.git.v1.change_pb2 import Change, Precondition
from lanai_core.errors import LanaiError, Reason
from lanai_git.index.view import View


def check(view: View, change: Change) -> None:
    for precondition in change.preconditions:
        if breach := _breach(view, change, precondition):
            raise changed(breach, change.edits[0].name if change.edits else "")


def changed(breach: str, name: str) -> LanaiError:
    return LanaiError(Reason.PRECONDITION_CHANGED, breach, name, hint="Read it again, and retry.")


def _breach(view: View, change: Change, fact: Precondition) -> str:
    match fact.WhichOneof("fact"):
        case "revision_absent" if view.revision(fact.revision_absent):
            return f"{fact.revision_absent} has been created meanwhile"
        case "revision_at":
            name, version = fact.revision_at.name, fact.revision_at.resource_version
            if (revision := view.revision(name)) is None:
                return f"{name} has been deleted meanwhile"
            if version and revision.metadata.resource_version != version:
                return f"{name} has been modified meanwhile"
        case "path_free" if view.has_overlap(fact.path_free):
            return f"a package at, above or below {fact.path_free!r} has been created meanwhile"
        case "revision_count" if (
            view.revision_count(fact.revision_count.package_name) != fact.revision_count.count
        ):
            return f"the revisions of {fact.revision_count.package_name!r} have changed meanwhile"
        case "branch_tree" if view.branch_tree(fact.branch_tree.package_name) != fact.branch_tree.tree_id:
            return f"{fact.branch_tree.package_name!r} has changed on the branch meanwhile"
        case "not_upstream":
            leaving = {edit.name for edit in change.edits if edit.delete}
            if not leaving.issuperset(view.dependents(fact.not_upstream)):
                return f"{fact.not_upstream} has become an upstream meanwhile"
    return ""
