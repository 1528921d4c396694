"""Every lifecycle rule: what each state allows, who may do it, and where it leads."""

from __future__ import annotations

from typing import NamedTuple

from lanai.engine.v1 import access_pb2
from lanai.engine.v1 import review_pb2 as actions
from lanai.engine.v1.review_pb2 import Action
from lanai.engine.v1.revision_pb2 import LIFECYCLE_UNSPECIFIED, Lifecycle
from lanai_core.states import DELETION_PROPOSED, DRAFT, PROPOSED, PUBLISHED

GONE = LIFECYCLE_UNSPECIFIED
APPROVER = access_pb2.ROLE_APPROVER


class Rule(NamedTuple):
    to: Lifecycle
    role: access_pb2.Role = access_pb2.ROLE_AUTHOR
    # The files may change, and are rendered.
    render: bool = False
    # Gates must be met, the render must have passed and no conflict may be open.
    ready: bool = False
    # There is nothing left to do.
    done: bool = False


# For a creation, the state is the one asked for. Whatever is missing here is refused.
TABLE: dict[tuple[Lifecycle, Action], Rule] = {
    (DRAFT, actions.ACTION_CREATE): Rule(DRAFT, render=True),
    (DRAFT, actions.ACTION_UPDATE_FILES): Rule(DRAFT, render=True),
    (DRAFT, actions.ACTION_UPDATE_METADATA): Rule(DRAFT, render=True),
    (DRAFT, actions.ACTION_REBASE): Rule(DRAFT, render=True),
    (DRAFT, actions.ACTION_RESOLVE): Rule(DRAFT, render=True),
    (DRAFT, actions.ACTION_PROPOSE): Rule(PROPOSED, render=True, ready=True),
    (DRAFT, actions.ACTION_DELETE): Rule(GONE),
    (PROPOSED, actions.ACTION_CREATE): Rule(PROPOSED, render=True, ready=True),
    (PROPOSED, actions.ACTION_UPDATE_METADATA): Rule(PROPOSED),
    (PROPOSED, actions.ACTION_PROPOSE): Rule(PROPOSED, done=True),
    (PROPOSED, actions.ACTION_REJECT): Rule(DRAFT),
    (PROPOSED, actions.ACTION_APPROVE): Rule(PUBLISHED, APPROVER, ready=True),
    (PROPOSED, actions.ACTION_DELETE): Rule(GONE),
    (PUBLISHED, actions.ACTION_UPDATE_METADATA): Rule(PUBLISHED),
    (PUBLISHED, actions.ACTION_APPROVE): Rule(PUBLISHED, APPROVER, done=True),
    (PUBLISHED, actions.ACTION_PROPOSE_DELETION): Rule(DELETION_PROPOSED),
    (DELETION_PROPOSED, actions.ACTION_UPDATE_METADATA): Rule(DELETION_PROPOSED),
    (DELETION_PROPOSED, actions.ACTION_PROPOSE_DELETION): Rule(DELETION_PROPOSED, done=True),
    (DELETION_PROPOSED, actions.ACTION_REJECT): Rule(PUBLISHED),
    (DELETION_PROPOSED, actions.ACTION_DELETE): Rule(GONE, APPROVER),
}

# All that a revision allows while its deletion waits for finalizers.
WHILE_DELETING = (actions.ACTION_UPDATE_METADATA, actions.ACTION_DELETE)
