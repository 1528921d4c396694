"""The frame of every write: open a draft, fill it, close it, and start over if the facts have changed."""

from __future__ import annotations

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from lanai.cache.v1.cache_pb2 import Content
from lanai.draft.v1.draft_pb2 import OpenDraftRequest
from lanai.engine.v1.access_pb2 import Role
from lanai.engine.v1.meta_pb2 import ObjectMeta
from lanai.engine.v1.review_pb2 import ACTION_CREATE, Action
from lanai.engine.v1.revision_calls_pb2 import WriteResponse
from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai.git.v1.change_pb2 import Change, Edit, Outcome, RequestRef
from lanai.lifecycle.v1.lifecycle_pb2 import Plan, PlanActionRequest
from lanai.task.v1.task_pb2 import CompareRequest, TaskResult
from lanai.validation.v1.validation_pb2 import ValidateUpdateRequest, Verdict
from lanai_access import caller
from lanai_cache.reader import content_of
from lanai_core import names, states
from lanai_core.errors import Code, LanaiError, Reason, raise_all
from lanai_engine import permissions
from lanai_engine.backends import Backends

T = TypeVar("T")

_ATTEMPTS = 8
# How a request fails once it has been done.
_SIGNS_OF_A_REPEAT = (Code.ABORTED, Code.ALREADY_EXISTS, Code.NOT_FOUND, Code.FAILED_PRECONDITION)


class WriteRequest(Protocol):
    namespace: str
    request_id: str
    validate_only: bool

    def SerializeToString(self, *, deterministic: bool = ...) -> bytes: ...


@dataclass
class Draft:
    """A write in the making. Dropping it rolls it back."""

    backends: Backends
    name: str
    change: Change
    response: WriteResponse = field(default_factory=WriteResponse)
    # What a dry run's diff compares.
    compared: CompareRequest = field(default_factory=CompareRequest)
    outcome: Outcome = field(default_factory=Outcome)

    async def current(self) -> PackageRevision:
        return await self.backends.cache.get_revision(self.change.namespace, self.name)

    async def check(self, action: Action, update: ValidateUpdateRequest) -> Plan:
        """Asks validation and the lifecycle about a write to an existing revision."""
        planned = PlanActionRequest(action=action, revision=update.current, desired=update.desired)
        self.response.package_revision.CopyFrom(update.current)
        return await self.admit(self.backends.validator.ValidateUpdate(update), planned)

    async def admit(self, validation: Awaitable[Verdict], *planned: PlanActionRequest) -> Plan:
        """Fails with the violations of both services at once. Returns the first plan."""

        async def plan_each() -> list[Plan | LanaiError]:
            return [await _or_refusal(self.backends.lifecycle.PlanAction(asked)) for asked in planned]

        # As separate processes, the two work at the same time.
        verdict, answers = await asyncio.gather(_or_refusal(validation), plan_each())
        plans = [answer for answer in answers if isinstance(answer, Plan)]
        for role in {plan.role for plan in plans}:
            permissions.require(role, self.change.namespace, self.name)
        raise_all([answer for answer in (verdict, *answers) if isinstance(answer, LanaiError)])
        assert isinstance(verdict, Verdict)
        self.rely_on(verdict)
        self.change.audit.action = planned[0].action
        self.change.audit.time.CopyFrom(plans[0].time)
        return plans[0]

    def rely_on(self, verdict: Verdict) -> None:
        self.change.preconditions.extend(verdict.preconditions)

    def edit(self, revision: PackageRevision) -> Edit:
        spec = revision.spec
        return self.change.edits.add(
            name=revision.metadata.name, package_name=spec.package_name, workspace_name=spec.workspace_name
        )

    async def take(self, revision: PackageRevision, plan: Plan, result: TaskResult, before: Content) -> Edit:
        """Adds rendered files, and the move that goes with them."""
        if plan.lifecycle == states.PROPOSED:
            await self._check_readiness(revision, result)
        edit = self.edit(revision)
        edit.content.CopyFrom(result.content)
        if plan.lifecycle != revision.spec.lifecycle or self.change.audit.action == ACTION_CREATE:
            edit.lifecycle = plan.lifecycle
        self.response.render_status.CopyFrom(result.render_status)
        self.response.conflicts.extend(result.conflicts)
        self.compare(before, result.content)
        return edit

    def delete(self, revision: PackageRevision) -> None:
        self.edit(revision).delete = True
        self.compare(content_of(revision), Content())

    def compare(self, old: Content, new: Content) -> None:
        if self.change.validate_only:
            self.compared = CompareRequest(old=old, new=new)

    async def _check_readiness(self, revision: PackageRevision, result: TaskResult) -> None:
        planned = PlanActionRequest(action=self.change.audit.action, revision=result.summary, rendered=True)
        planned.revision.metadata.name = revision.metadata.name
        planned.revision.spec.lifecycle = revision.spec.lifecycle
        planned.revision.status.open_conflicts = len(result.conflicts)
        await self.backends.lifecycle.PlanAction(planned)


def stored_metadata(metadata: ObjectMeta) -> ObjectMeta:
    """The part of an object's metadata that is not computed."""
    stored = ObjectMeta(
        labels=metadata.labels, annotations=metadata.annotations, finalizers=metadata.finalizers
    )
    stored.labels.pop(names.LATEST_LABEL, None)
    if metadata.HasField("deletion_timestamp"):
        stored.deletion_timestamp.CopyFrom(metadata.deletion_timestamp)
    return stored


async def write(
    backends: Backends,
    request: WriteRequest,
    name: str,
    fill: Callable[[Draft], Awaitable[None]],
    *,
    verb: str = "",
    role: Role = permissions.AUTHOR,
) -> Draft:
    """`verb` tells apart the methods that share a type of request."""
    permissions.require(role, request.namespace, name)
    opening = _opening(request, name, verb)
    opened = await backends.drafts.OpenDraft(opening)
    if not opened.HasField("done"):
        try:
            return await _attempt(backends, name, opened.draft, fill)
        except LanaiError as error:
            # An earlier try of this very request may have landed since the draft was opened.
            if not request.request_id or error.code not in _SIGNS_OF_A_REPEAT:
                raise
            opened = await backends.drafts.OpenDraft(opening)
            if not opened.HasField("done"):
                raise
    draft = Draft(backends, name, Change())
    _conclude(draft, opened.done)
    if not opened.done.deleted:
        draft.response.conflicts.extend(await backends.open_conflicts(opened.done.revisions[0]))
    return draft


async def _attempt(
    backends: Backends, name: str, empty: Change, fill: Callable[[Draft], Awaitable[None]]
) -> Draft:
    for _ in range(_ATTEMPTS):
        draft = Draft(backends, name, Change())
        draft.change.CopyFrom(empty)
        await fill(draft)
        if not draft.change.edits:
            return draft
        try:
            _conclude(draft, await backends.drafts.CloseDraft(draft.change))
        except LanaiError as error:
            # Validating again either passes, or names the rule that is now broken.
            if error.reason is Reason.PRECONDITION_CHANGED:
                continue
            raise
        if draft.compared.ByteSize():
            draft.response.diff.CopyFrom(await backends.tasks.Compare(draft.compared))
        return draft
    message = f"{name} kept changing while this call worked on it"
    raise LanaiError(Reason.PRECONDITION_CHANGED, message, name, hint="Try again.")


def _conclude(draft: Draft, outcome: Outcome) -> None:
    draft.outcome = outcome
    draft.response.package_revision.CopyFrom(outcome.revisions[0])
    draft.response.changed, draft.response.deleted = outcome.changed, outcome.deleted


def _opening(request: WriteRequest, name: str, verb: str) -> OpenDraftRequest:
    user, dry = caller.current.get().user, request.validate_only
    asked = RequestRef(
        namespace=request.namespace,
        repository=names.repository_of(name),
        name=name,
        request_id=request.request_id,
    )
    digest = hashlib.blake2b(f"{type(request).__name__}\0{verb}\0{user}\0".encode(), digest_size=12)
    if request.request_id:
        # A dry run must predict the real call, so it has the same hash.
        request.validate_only = False
        digest.update(request.SerializeToString(deterministic=True))
        request.validate_only = dry
    asked.request_hash = digest.hexdigest()
    return OpenDraftRequest(
        request=asked, actor=user, comment=getattr(request, "comment", ""), validate_only=dry
    )


async def _or_refusal(call: Awaitable[T]) -> T | LanaiError:
    try:
        return await call
    except LanaiError as error:
        return error
