"""The one writer of a remote: it gathers waiting changes into a push, and sees that push through."""

from __future__ import annotations

import asyncio
import contextlib
import copy
import random
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lanai.git.v1.change_pb2 import Change, Outcome
from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_git.format import layout, times
from lanai_git.registration import Registration
from lanai_git.remote import Remote
from lanai_git.storage import refs
from lanai_git.storage.mirror import DamagedError
from lanai_git.storage.objects import Objects
from lanai_git.wire.protocol import NOT_LOCKED, Report
from lanai_git.wire.transport import CutOffError
from lanai_git.write import local
from lanai_git.write.batch import Batch, Push

_BATCH_CHANGES = 500
_BATCH_BYTES = 32 * limits.MIB
_LOST_LEASES = 100
_FAULT_PAUSES = (0.0, 0.1, 0.5)
_LOCK_PAUSES = (0.05, 0.2, 0.5, 1.0)
_RETRY = "Send the request again with the same request id."

Result = Outcome | LanaiError


@dataclass(eq=False)
class _Item:
    registration: Registration
    change: Change
    answer: asyncio.Future[Result]
    # Pushes that got no answer: their witnesses, and what the change came to if one of them landed.
    doubts: list[tuple[list[str], Result]] = field(default_factory=list)
    # As it was last built, it has a part in the push.
    pushes: bool = False
    arrived: float = field(default_factory=time.monotonic)


class _Refusal(NamedTuple):
    error: LanaiError
    # If a fetch finds any of these refs elsewhere, that was the cause, and the changes are built again.
    expected: dict[str, str]
    in_part: bool = False
    # Another push may have held a ref's lock, and not moved it yet.
    contended: bool = False


class _LookAgainError(Exception):
    """A lease on the notes vouches for other refs only if those were listed after the notes had moved."""


class Writer:
    def __init__(self, remote: Remote) -> None:
        self.remote = remote
        self._queue: deque[_Item] = deque()
        self._running = False
        # When the remote was asked for its refs, and its answer. Dry runs that wait together share one.
        self._listed: tuple[float, dict[str, str]] | None = None

    async def apply(self, registration: Registration, change: Change) -> Outcome:
        """The work goes on in the writer's own task, so a caller that leaves cannot interrupt it."""
        if not change.audit.HasField("time"):
            change = Change.FromString(change.SerializeToString())
            change.audit.time.FromMicroseconds(times.now())
        item = _Item(registration, change, asyncio.get_running_loop().create_future())
        self._queue.append(item)
        if not self._running:
            self._running = True
            self.remote.tasks.spawn(self._run())
        if isinstance(result := await item.answer, LanaiError):
            raise result
        return result

    async def _run(self) -> None:
        items: list[_Item] = []
        try:
            while self._queue:
                async with self.remote.turn():
                    items = self._take()
                    await self._settle(items, iter(_LOCK_PAUSES))
        except BaseException as error:
            fault = "is stopping" if isinstance(error, asyncio.CancelledError) else "failed unexpectedly"
            unknown = LanaiError(Reason.OUTCOME_UNKNOWN, f"the Git adapter {fault}", hint=_RETRY)
            self.remote.unsure = True
            _fail([*items, *self._queue], unknown)
            self._queue.clear()
            raise
        finally:
            self._running, self._listed = False, None

    def _take(self) -> list[_Item]:
        """The first change, and those that can share its push. A dry run shares nothing."""
        first = self._queue.popleft()
        items, others, size = [first], [], 0
        while (
            self._queue
            and not first.change.validate_only
            and len(items) < _BATCH_CHANGES
            and size < _BATCH_BYTES
        ):
            item = self._queue.popleft()
            if item.change.validate_only or not item.registration.can_push_with(first.registration):
                others.append(item)
            else:
                items.append(item)
                size += item.change.ByteSize()
        self._queue.extendleft(reversed(others))
        return [item for item in items if not item.answer.cancelled()]

    async def _settle(self, items: list[_Item], lock_pauses: Iterator[float]) -> None:
        """Answers each item."""
        refusal: _Refusal | None = None
        # A flaky remote must not use up the tries that a damaged mirror needs.
        pauses, rebuilds = iter(_FAULT_PAUSES), iter(_FAULT_PAUSES)
        for attempt in range(_LOST_LEASES):
            life = self.remote.mirror.life
            try:
                items = await self._catch_up(items, always=attempt > 0)
                if items and refusal and self._are_unmoved(refusal.expected):
                    if not (refusal.contended and (wait := next(lock_pauses, 0))):
                        return await self._split(items, refusal, lock_pauses)
                    await asyncio.sleep(wait)
                if not items or (refusal := await self._attempt(items)) is None:
                    return None
                if refusal.in_part:
                    return await self._report_in_part(items, refusal.error)
                # Two installations that retry in step would keep beating each other.
                await asyncio.sleep(random.uniform(0, min(attempt, 10) * 0.005))
            except _LookAgainError:
                refusal = None
            except DamagedError as error:
                refusal, failure = None, self.remote.discard(life, error)
                if (pause := next(rebuilds, None)) is None:
                    return self._give_up(items, failure)
                await asyncio.sleep(pause)
            except LanaiError as error:
                refusal = None
                passing = isinstance(error, CutOffError) or any(item.doubts for item in items)
                if not passing or (pause := next(pauses, None)) is None:
                    return self._give_up(items, error)
                await asyncio.sleep(pause)
        message = f"others changed the repository {_LOST_LEASES} times while this change was being pushed"
        return self._give_up(items, LanaiError(Reason.OVERLOADED, message, hint="Try again."))

    async def _catch_up(self, items: list[_Item], always: bool) -> list[_Item]:
        """Fetches if need be, and answers the items whose push turns out to have landed. Returns the rest."""
        for registration in dict.fromkeys(item.registration for item in items):
            if not registration.listed:
                gone = LanaiError(
                    Reason.REPOSITORY_NOT_FOUND, f"repository {registration.name!r} was unregistered"
                )
                _fail([item for item in items if item.registration is registration], gone)
            elif (
                always
                or registration.error
                or registration.summary is None
                or self.remote.has_doubtful_drafts
            ):
                await self.remote.sync_locked(registration)
                always = False
        if doubtful := [item for item in items if item.doubts]:
            with self.remote.mirror.reading() as db:
                has = Objects(self.remote.mirror, db).header
                # Some of a push's commits can arrive without it, in one half of its batch.
                landed = {
                    item: result
                    for item in doubtful
                    for ids, result in item.doubts
                    if ids and all(map(has, ids))
                }
            await self._answer(landed)
        return [item for item in items if not item.answer.done() or (item.doubts and item.answer.cancelled())]

    async def _attempt(self, items: list[_Item]) -> _Refusal | None:
        remote, link = self.remote, items[0].registration.link
        with remote.writing() as db:
            objects, tips = Objects(remote.mirror, db), {}
            if remote.drafts and not local.is_shown(objects, remote.drafts):
                remote.forget(items[0].registration)
                raise CutOffError("the mirror lacks some of the local drafts")
            for registration in {item.registration for item in items}:
                tips[registration.branch_ref] = refs.get(db, registration.branch_ref)
                if not tips[registration.branch_ref]:
                    remote.forget(registration)
                    raise CutOffError(f"the branch {registration.branch!r} is gone")
            batch = Batch(objects, remote.drafts)
            results = {item: await _build(batch, item) for item in items}
            if remote.may_be_torn and layout.NOTES in batch.expected:
                raise _LookAgainError
            capabilities = frozenset() if batch.is_empty else await link.check_writable()
            if items[0].change.validate_only:
                if not batch.is_empty and (refusal := await self._rehearse(items[0], batch.expected)):
                    return refusal
            elif not batch.is_empty or batch.has_kept:
                # A push that lands unanswered does not take the batch's local changes with it.
                sent = {item: result for item, result in results.items() if item.pushes or not remote.drafts}
                if not batch.is_empty and (
                    refusal := await self._push(await batch.seal(capabilities), tips, sent)
                ):
                    return refusal
                if remote.drafts:
                    await local.commit(objects, remote.drafts)
                    # Should the mirror fail now, they are saved all the same.
                    for item in results.keys() - sent.keys():
                        item.doubts.append(([], results[item]))
                await remote.commit(batch.indexing)
        await self._answer(results)
        return None

    async def _rehearse(self, item: _Item, expected: dict[str, str]) -> _Refusal | None:
        """A dry run loses the leases that its push would lose, and so learns of the same outside changes."""
        if self._listed is None or self._listed[0] <= item.arrived or _moved(expected, self._listed[1]):
            self._listed = time.monotonic(), (await item.registration.link.list_refs()).refs
        if not (moved := _moved(expected, self._listed[1])):
            return None
        return _Refusal(LanaiError(Reason.REMOTE_REFUSED, f"the remote has moved {moved}"), expected)

    async def _push(self, push: Push, tips: dict[str, str], results: dict[_Item, Result]) -> _Refusal | None:
        expected = {ref: lease.old for ref, lease in push.leases.items()}
        for item, result in results.items():
            item.doubts.append((push.witnesses, result))
        try:
            report = await next(iter(results)).registration.link.push(push.leases, push.pack)
        except CutOffError:
            raise
        except LanaiError as error:
            _clear_doubt(results)
            if error.reason is Reason.REMOTE_REFUSED:
                return _Refusal(error, expected)
            raise
        if not report.refused:
            # The doubt stays until the mirror has taken the change too.
            return None
        _clear_doubt(results)
        if report.accepted:
            return _Refusal(_taken_in_part(report), {}, in_part=True)
        expected = expected if report.unpacked else tips | expected
        refused = LanaiError(Reason.REMOTE_REFUSED, f"the remote refused the push{_why(report)}")
        return _Refusal(refused, expected, contended=NOT_LOCKED in report.refused.values())

    async def _report_in_part(self, items: list[_Item], error: LanaiError) -> None:
        """Whatever follows, the changes are not built again: one might then be found done."""
        self.remote.unsure = True
        with contextlib.suppress(LanaiError):
            await self.remote.sync_locked(items[0].registration)
        _fail(items, error)

    def _are_unmoved(self, expected: dict[str, str]) -> bool:
        with self.remote.mirror.reading() as db:
            return all(refs.get(db, ref) == id for ref, id in expected.items())

    async def _split(self, items: list[_Item], refusal: _Refusal, lock_pauses: Iterator[float]) -> None:
        if len(items) == 1:
            # An earlier push that got no answer may still be on its way.
            is_doubtful = any(item.doubts for item in items)
            return (self._give_up if is_doubtful else _fail)(items, refusal.error)
        await self._settle(items[: len(items) // 2], lock_pauses)
        return await self._settle(items[len(items) // 2 :], lock_pauses)

    async def _answer(self, results: dict[_Item, Result]) -> None:
        """Nothing is acknowledged before the cache shows it."""
        behind = {}
        for registration in dict.fromkeys(
            item.registration for item in results if not item.change.validate_only
        ):
            try:
                await self.remote.publisher.flush(registration)
            except LanaiError as error:
                message = f"the change is saved in Git, but reads do not show it yet: {error}"
                behind[registration] = LanaiError(Reason.OUTCOME_UNKNOWN, message, hint=_RETRY)
        for item, result in results.items():
            item.doubts.clear()
            if not item.answer.done():
                item.answer.set_result(
                    behind.get(item.registration, result) if isinstance(result, Outcome) else result
                )

    def _give_up(self, items: list[_Item], error: LanaiError) -> None:
        if doubtful := [item for item in items if item.doubts]:
            self.remote.unsure = True
            message = f"the change may or may not have been saved: {error}"
            _fail(doubtful, LanaiError(Reason.OUTCOME_UNKNOWN, message, hint=_RETRY))
        _fail(items, error)
        for registration in dict.fromkeys(
            item.registration for item in items if not item.change.validate_only
        ):
            self.remote.sync_soon(registration)


async def _build(batch: Batch, item: _Item) -> Result:
    item.pushes = False
    try:
        staged = await batch.stage(item.registration, item.change)
    except LanaiError as error:
        return error
    if isinstance(staged, Outcome):
        return staged
    item.pushes = bool(staged.done)
    return await batch.add(item.change, staged)


def _moved(expected: dict[str, str], listed: dict[str, str]) -> str:
    return next((ref for ref, id in expected.items() if listed.get(ref, "") != id), "")


def _taken_in_part(report: Report) -> LanaiError:
    """Git drops hidden refs from an atomic push, and ignores `atomic` once it has stopped offering it."""
    message = f"the remote took {', '.join(report.accepted)} but refused the rest of the push{_why(report)}"
    hint = "Check its receive.hideRefs and receive.advertiseAtomic, and then what the revision lacks."
    return LanaiError(Reason.PARTLY_WRITTEN, message, hint=hint)


def _why(report: Report) -> str:
    """The server's reasons, each with the first ref that it was given for, unless one goes for all."""
    reasons = {why: ref for ref, why in reversed(report.refused.items())}
    is_common = len(reasons) == 1 and len(report.refused) > 1
    listed = "; ".join(why if is_common else f"{ref}: {why}" for why, ref in reversed(reasons.items()))
    words = f": {report.words}" if report.words else ""
    return f"{words} ({listed})"


def _clear_doubt(results: dict[_Item, Result]) -> None:
    for item in results:
        item.doubts.pop()


def _fail(items: list[_Item], error: LanaiError) -> None:
    for item in items:
        if not item.answer.done():
            item.answer.set_result(copy.copy(error))
