"""Applies the lifecycle table to one action."""

from __future__ import annotations

import time
from collections.abc import Callable

from lanai.engine.v1 import review_pb2 as actions
from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai.lifecycle.v1.lifecycle_api import LifecycleManager
from lanai.lifecycle.v1.lifecycle_pb2 import ListStatesRequest, ListStatesResponse, Plan, PlanActionRequest
from lanai_core import fields
from lanai_core.errors import raise_all
from lanai_lifecycle import refusals
from lanai_lifecycle.table import GONE, TABLE, WHILE_DELETING


class LifecycleService(LifecycleManager):
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock

    async def PlanAction(self, request: PlanActionRequest) -> Plan:
        revision, action = request.revision, request.action
        if (rule := TABLE.get((revision.spec.lifecycle, action))) is None:
            raise refusals.not_allowed(revision, action)
        if _deleting(revision) and action not in WHILE_DELETING:
            raise refusals.being_deleted(revision, "only its metadata can change")
        if rule.ready:
            # A render can set conditions, so they count only after it.
            settled = request.rendered or not rule.render
            raise_all(
                refusals.open_conflicts(revision) + (refusals.unmet_conditions(revision) if settled else [])
            )

        plan = Plan(lifecycle=rule.to, role=rule.role, render=rule.render, done=rule.done)
        plan.time.FromMicroseconds(int(self._clock() * 1_000_000))
        if rule.to == GONE:
            _plan_deletion(plan, revision)
        elif action == actions.ACTION_UPDATE_METADATA:
            _plan_update(plan, revision, request.desired)
        return plan

    async def ListStates(self, request: ListStatesRequest) -> ListStatesResponse:
        return ListStatesResponse(states=refusals.allowed_in(request.action))


def _deleting(revision: PackageRevision) -> bool:
    return revision.metadata.HasField("deletion_timestamp")


def _plan_deletion(plan: Plan, revision: PackageRevision) -> None:
    if not revision.metadata.finalizers:
        plan.delete = True
    elif _deleting(revision):
        plan.done = True
    else:
        plan.deletion_timestamp.seconds = plan.time.seconds


def _plan_update(plan: Plan, revision: PackageRevision, desired: PackageRevision) -> None:
    in_kptfile = fields.changed(revision, desired, fields.IN_KPTFILE)
    if in_kptfile and not plan.render:
        raise refusals.frozen(revision, " and ".join(in_kptfile))
    plan.render = bool(in_kptfile)
    plan.done = not in_kptfile and not fields.changed(revision, desired, fields.IN_METADATA)
    if _deleting(revision):
        if set(desired.metadata.finalizers) - set(revision.metadata.finalizers):
            raise refusals.being_deleted(revision, "no finalizer can be added")
        plan.delete = (
            not desired.metadata.finalizers and (revision.spec.lifecycle, actions.ACTION_DELETE) in TABLE
        )
