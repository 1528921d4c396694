"""Runs many writes so that those to one repository reach the Git adapter together, and share a push."""

from __future__ import annotations

import asyncio
import dataclasses
from collections import defaultdict
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from typing import NamedTuple

from lanai.draft.v1.draft_api import DraftCommit
from lanai.draft.v1.draft_pb2 import OpenDraftRequest, OpenDraftResponse
from lanai.engine.v1.bulk_calls_pb2 import ItemResult
from lanai.engine.v1.revision_calls_pb2 import WriteResponse
from lanai.git.v1.change_pb2 import Change, Outcome
from lanai_core import limits, load, names
from lanai_core.errors import LanaiError, Reason
from lanai_engine.backends import Backends
from lanai_rpc.server import as_lanai_error
from lanai_rpc.status import to_detail

_GROUP = 100
# Groups that prepare their files at once. More would only delay every push.
_PREPARING = 2
# Before a group tries again when the server had room for none of it.
_PAUSE_SECONDS = 0.5


class Item(NamedTuple):
    name: str
    run: Callable[[Backends], Awaitable[WriteResponse]]


class _Gate:
    """Opens when every item of a group is ready to close its draft, or has ended."""

    def __init__(self, count: int) -> None:
        self._awaited = set(range(count))
        self.opened = asyncio.Event()

    def arrive(self, index: int) -> None:
        self._awaited.discard(index)
        if not self._awaited:
            self.opened.set()


class _GatedDrafts(DraftCommit):
    def __init__(self, drafts: DraftCommit, gate: _Gate, index: int) -> None:
        self._drafts = drafts
        self._gate = gate
        self._index = index

    async def OpenDraft(self, request: OpenDraftRequest) -> OpenDraftResponse:
        return await self._drafts.OpenDraft(request)

    async def CloseDraft(self, request: Change) -> Outcome:
        self._gate.arrive(self._index)
        await self._gate.opened.wait()
        return await self._drafts.CloseDraft(request)


async def run_all(backends: Backends, items: Sequence[Item]) -> AsyncGenerator[ItemResult]:
    """Each item is one commit or none, so stopping the stream leaves each whole or untouched."""
    if len(items) > limits.BATCH_ITEMS:
        message = f"this call would change {len(items)} revisions, and the most is {limits.BATCH_ITEMS}"
        raise LanaiError(Reason.LIMIT_EXCEEDED, message, hint="Choose fewer at a time.")
    results: asyncio.Queue[ItemResult] = asyncio.Queue()
    preparing = asyncio.Semaphore(_PREPARING)

    async def run_item(item: Item, gate: _Gate, index: int) -> bool:
        """False if it must wait for others to end, as large packages do."""
        result, weight = ItemResult(name=item.name, total=len(items)), load.Weight()
        try:
            gated = dataclasses.replace(backends, drafts=_GatedDrafts(backends.drafts, gate, index))
            result.result.CopyFrom(await item.run(gated))
        except Exception as error:
            failure = as_lanai_error(error, f"The write to {item.name}")
            if failure.reason is Reason.OVERLOADED and not gate.opened.is_set():
                return False
            result.error.CopyFrom(to_detail(failure))
        finally:
            weight.release()
            gate.arrive(index)
        results.put_nowait(result)
        return True

    async def run_group(group: list[Item], in_flight: asyncio.Semaphore) -> None:
        while group:
            gate = _Gate(len(group))
            async with in_flight, asyncio.TaskGroup() as running, preparing:
                runs = [running.create_task(run_item(item, gate, index)) for index, item in enumerate(group)]
                await gate.opened.wait()
            group = [item for item, run in zip(group, runs, strict=True) if not run.result()]
            if len(group) == len(runs):
                await asyncio.sleep(_PAUSE_SECONDS)

    by_repository: defaultdict[str, list[Item]] = defaultdict(list)
    for item in items:
        by_repository[names.repository_of(item.name)].append(item)
    # From here on each item has its own weight, and the call's must not stand in their way.
    load.release()
    groups = []
    for own in by_repository.values():
        # One group is prepared while another is pushed, and a slow remote holds up only its own.
        in_flight = asyncio.Semaphore(2)
        groups += [
            asyncio.create_task(run_group(own[at : at + _GROUP], in_flight))
            for at in range(0, len(own), _GROUP)
        ]
    try:
        for _ in items:
            yield await results.get()
    finally:
        for group in groups:
            group.cancel()
