"""Says why an action is refused, and what to do instead."""

from __future__ import annotations

from lanai.engine.v1 import review_pb2 as actions
from lanai.engine.v1.review_pb2 import Action
from lanai.engine.v1.revision_pb2 import Lifecycle, PackageRevision
from lanai_core import states
from lanai_core.errors import LanaiError, Reason
from lanai_lifecycle.table import TABLE

_MOVES = {
    actions.ACTION_PROPOSE: "proposed",
    actions.ACTION_APPROVE: "approved",
    actions.ACTION_REJECT: "rejected",
    actions.ACTION_PROPOSE_DELETION: "proposed for deletion",
    actions.ACTION_DELETE: "deleted",
}
_HINTS = {
    (states.DRAFT, actions.ACTION_APPROVE): "Propose it first.",
    (states.DRAFT, actions.ACTION_PROPOSE_DELETION): "Delete it directly.",
    (states.PROPOSED, actions.ACTION_PROPOSE_DELETION): "Delete it directly.",
    (states.PUBLISHED, actions.ACTION_DELETE): "It must be proposed for deletion first.",
    (states.DELETION_PROPOSED, actions.ACTION_APPROVE): "Delete it, or reject the deletion to keep it.",
}


def allowed_in(action: Action) -> list[Lifecycle]:
    return [state for (state, allowed), rule in TABLE.items() if allowed == action and not rule.done]


def not_allowed(revision: PackageRevision, action: Action) -> LanaiError:
    name, state = revision.metadata.name, revision.spec.lifecycle
    needed = " or ".join(map(states.title, allowed_in(action)))
    if action == actions.ACTION_CREATE:
        message = f"a revision can only be created as {needed}, not as {states.title(state)}"
        return LanaiError(Reason.INVALID_LIFECYCLE, message, object=name, field="spec.lifecycle")
    if action not in _MOVES:
        return frozen(revision, "its files")
    message = f"{name} is {states.title(state)}, and only a {needed} revision can be {_MOVES[action]}"
    return LanaiError(Reason.INVALID_TRANSITION, message, object=name, hint=_HINTS.get((state, action), ""))


def frozen(revision: PackageRevision, what: str) -> LanaiError:
    name, state = revision.metadata.name, revision.spec.lifecycle
    hint = "Reject it to make it a Draft again." if state == states.PROPOSED else "Copy it to a new draft."
    message = f"{name} is {states.title(state)}, and must be Draft for {what} to change"
    return LanaiError(Reason.WRONG_LIFECYCLE, message, object=name, hint=hint)


def being_deleted(revision: PackageRevision, refused: str) -> LanaiError:
    name, finalizers = revision.metadata.name, ", ".join(revision.metadata.finalizers)
    message = f"{name} is being deleted, so {refused}; it waits for the finalizers {finalizers}"
    return LanaiError(Reason.HAS_FINALIZERS, message, object=name)


def open_conflicts(revision: PackageRevision) -> list[LanaiError]:
    name, count = revision.metadata.name, revision.status.open_conflicts
    message = f"{name} has {count} open conflict{'s' * (count != 1)}"
    hint = "List the conflicts, and resolve each to local or upstream."
    return [LanaiError(Reason.OPEN_CONFLICTS, message, object=name, hint=hint)] if count else []


def unmet_conditions(revision: PackageRevision) -> list[LanaiError]:
    name = revision.metadata.name
    conditions = {condition.type: condition for condition in revision.status.conditions}
    # A Kptfile that cannot be read may hide gates.
    found = [
        LanaiError(Reason.INVALID_KPTFILE, f"{name} is broken: {fault}", name, hint="Reject it, and mend it.")
        for fault in revision.status.warnings
    ]
    if (rendered := conditions.get("Rendered")) and rendered.status == "False":
        message = f"the last render of {name} failed: {rendered.message}"
        found.append(LanaiError(Reason.RENDER_FAILED, message, object=name, hint="Push files that render."))
    met = {kind for kind, condition in conditions.items() if condition.status == "True"}
    if unmet := [
        gate.condition_type for gate in revision.spec.readiness_gates if gate.condition_type not in met
    ]:
        message = f"readiness conditions not met in {name}: {', '.join(unmet)}"
        hint = "Set each condition to True in the draft, or remove its gate."
        found.append(LanaiError(Reason.GATES_NOT_MET, message, object=name, hint=hint))
    return found
