"""What the replica that holds the lease does. It starts from nothing each time."""

from __future__ import annotations

import asyncio
import logging
from contextlib import AsyncExitStack

from lanai_controller import resources
from lanai_controller.queue import WorkQueue
from lanai_controller.repositories import Repositories
from lanai_controller.revisions import Revisions
from lanai_controller.webhook import Trust
from lanai_controller.world import World
from lanai_kube.client import KubeError
from lanai_kube.mirror import Key, Mirror

log = logging.getLogger(__name__)

_REPOSITORY_WORKERS = 16
# Changes to a repository's revisions reach its status together, after this long.
_GATHER_SECONDS = 5.0
_RETRY_SECONDS = 2


class Leader:
    def __init__(self, world: World, certificate: bytes, poll_seconds: float) -> None:
        self._world = world
        self._trust = Trust(world, certificate)
        self._repositories = Mirror(world.kube, resources.REPOSITORY, on_change=self._repository_changed)
        self._revisions = Revisions(world, self._repositories, self._git_changed, self._revision_changed)
        reconciler = Repositories(world, poll_seconds, self._revisions.are_held)
        self._queue = WorkQueue("repositories", reconciler.reconcile, _REPOSITORY_WORKERS, 4 * poll_seconds)
        self._standing: dict[Key, tuple[str, bool, bool]] = {}

    async def run(self) -> None:
        async with AsyncExitStack() as stack, asyncio.TaskGroup() as group:
            group.create_task(self._trust.queue.run())
            for mirror in (self._trust.configurations, self._repositories, self._revisions.resources):
                stack.push_async_callback(mirror.close)
                await _start(mirror)
            group.create_task(self._world.post_events())
            group.create_task(self._queue.run())
            group.create_task(self._revisions.run())

    def _repository_changed(self, key: Key) -> None:
        found = self._repositories.get(key[1], key[0])
        self._queue.add_changed(key, found)
        before = self._standing.pop(key, None)
        if found:
            uid = found["metadata"]["uid"]
            self._standing[key] = (uid, resources.is_usable(found), resources.is_deleting(found))
        if before != self._standing.get(key):
            self._revisions.wake(key)

    def _revision_changed(self, repository: Key) -> None:
        """A Repository that is being deleted waits for the last of its revisions."""
        found = self._repositories.get(repository[1], repository[0])
        if found and resources.is_deleting(found) and not self._revisions.are_held(repository):
            self._queue.add(repository)

    def _git_changed(self, repository: Key) -> None:
        if repository in self._standing:
            self._queue.add_after(repository, _GATHER_SECONDS)


async def _start(mirror: Mirror) -> None:
    while True:
        try:
            return await mirror.start()
        except KubeError as error:
            log.warning("cannot list resources: %s", error)
            await asyncio.sleep(_RETRY_SECONDS)
