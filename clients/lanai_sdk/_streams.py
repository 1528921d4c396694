"""The streaming calls, which carry on after a lost connection."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Iterable, Iterator
from contextlib import aclosing
from typing import Unpack

from google.protobuf.message import Message

from lanai.engine.v1 import bulk_calls_pb2 as bulk
from lanai.engine.v1.bulk_calls_pb2 import ItemResult, Target
from lanai.engine.v1.review_pb2 import Action, ChangeType, OnConflict
from lanai.engine.v1.revision_calls_pb2 import WatchEvent, WatchPackageRevisionsRequest
from lanai.engine.v1.revision_pb2 import Lifecycle, PackageRevision, Selector, UpgradeStrategy
from lanai_sdk._core import Core, pause
from lanai_sdk._revisions import Match, Source, clone_task
from lanai_sdk.errors import CursorExpiredError, UnavailableError


class StreamCalls(Core):
    async def watch(
        self,
        *,
        cursor: str = "",
        all_namespaces: bool = False,
        bookmarks: bool = False,
        **match: Unpack[Match],
    ) -> AsyncGenerator[WatchEvent, None]:
        """Adds every current match, then follows changes. Once connected, it reconnects for ever.

        If the server has lost its place, the watch reads everything again and reports the net differences.
        One that began from your `cursor` cannot know those, and raises `CursorExpiredError`.
        """
        request = WatchPackageRevisionsRequest(selector=Selector(**match), cursor=cursor)
        self._complete(request, all_namespaces)
        view = None if cursor else _View()
        connected, failures = False, 0
        while True:
            if view and not request.cursor:
                view.start_over()
            try:
                async with aclosing(
                    self._transport.stream("WatchPackageRevisions", request, WatchEvent)
                ) as events:
                    async for received in events:
                        connected, failures = True, 0
                        request.cursor = received.cursor
                        for event in view.follow(received) if view else [received]:
                            if event.type or bookmarks:
                                yield event
            except CursorExpiredError:
                if view is None:
                    raise
                request.cursor = ""
            except UnavailableError:
                if not connected and failures >= self.options["retries"]:
                    raise
            await self._transport.sleep(pause(failures))
            failures += 1

    def roll_out(
        self,
        source: Source,
        targets: Iterable[Target],
        *,
        workspace: str = "",
        lifecycle: Lifecycle | None = None,
    ) -> AsyncGenerator[ItemResult, None]:
        """Clones a blueprint to many targets. Nothing is sent until the results are read."""
        request = bulk.RollOutRequest(
            source=clone_task(source), targets=targets, workspace_name=workspace, lifecycle=lifecycle
        )
        return self._items("RollOut", request)

    def upgrade_many(
        self,
        workspace: str,
        upstream: str = "",
        *,
        strategy: UpgradeStrategy | None = None,
        on_conflict: OnConflict | None = None,
        **match: Unpack[Match],
    ) -> AsyncGenerator[ItemResult, None]:
        """Upgrades `upstream`'s matching dependents to it; with none, each match to its own latest."""
        request = bulk.UpgradePackagesRequest(
            upstream=upstream,
            selector=Selector(**match),
            workspace_name=workspace,
            strategy=strategy,
            on_conflict=on_conflict,
        )
        return self._items("UpgradePackages", request)

    def move_many(
        self,
        action: Action,
        revisions: Iterable[PackageRevision],
        *,
        comment: str = "",
        supersede: bool = False,
    ) -> AsyncGenerator[ItemResult, None]:
        """Proposes, approves, rejects or deletes exactly these revisions, each at the version that it has."""
        request = bulk.MovePackageRevisionsRequest(action=action, comment=comment, supersede=supersede)
        for revision in revisions:
            request.items.add(
                name=revision.metadata.name, resource_version=revision.metadata.resource_version
            )
        return self._items("MovePackageRevisions", request)

    async def _items(self, method: str, request: Message) -> AsyncGenerator[ItemResult, None]:
        # Sent again, a bulk call does only what is left, but reports every item again.
        self._complete(request)
        reported: set[str] = set()
        failures = 0
        while True:
            earlier = frozenset(reported)
            try:
                async with aclosing(self._transport.stream(method, request, ItemResult)) as items:
                    async for item in items:
                        if item.name not in earlier:
                            reported.add(item.name)
                            failures = 0
                            yield item
                return
            except UnavailableError:
                if failures >= self.options["retries"]:
                    raise
            await self._transport.sleep(pause(failures))
            failures += 1


class _View:
    """What a watch has reported so far, so that starting over reports only what differs."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], PackageRevision] = {}
        self._unconfirmed: set[tuple[str, str]] = set()

    def start_over(self) -> None:
        self._unconfirmed = set(self._known)

    def follow(self, event: WatchEvent) -> Iterator[WatchEvent]:
        if event.initial_events_end:
            while self._unconfirmed:
                gone = self._known.pop(self._unconfirmed.pop())
                yield WatchEvent(type=ChangeType.CHANGE_TYPE_DELETED, package_revision=gone)
        revision = event.package_revision
        key = (revision.metadata.namespace, revision.metadata.name)
        if key in self._unconfirmed:
            self._unconfirmed.remove(key)
            if event.type == ChangeType.CHANGE_TYPE_ADDED:
                if self._known[key] == revision:
                    return
                event.type = ChangeType.CHANGE_TYPE_MODIFIED
        if event.type == ChangeType.CHANGE_TYPE_DELETED:
            self._known.pop(key, None)
        elif event.type:
            self._known[key] = revision
        yield event
