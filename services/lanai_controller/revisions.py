"""Follows revisions on both sides, and decides what each name needs."""

from __future__ import annotations

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable
from contextlib import aclosing

from lanai_controller import agreement, deletion, resources, status, tasks
from lanai_controller.queue import WorkQueue
from lanai_controller.resources import REPOSITORY, REVISION, at
from lanai_controller.revision import Pass, is_at_rest, is_latest
from lanai_controller.world import World
from lanai_core import names
from lanai_core.errors import LanaiError, Reason
from lanai_kube.client import KubeError
from lanai_kube.kinds import Object
from lanai_kube.mirror import Key, Mirror
from lanai_sdk.types import ChangeType, PackageRevision

log = logging.getLogger(__name__)

# Calls that are in flight together share a push.
_WORKERS = 64
_RECONNECT_SECONDS = 2


class Revisions:
    """The caches only tell when there is nothing to do. Whatever is done rests on fresh reads."""

    def __init__(
        self,
        world: World,
        repositories: Mirror,
        on_git_change: Callable[[Key], object],
        on_resource_change: Callable[[Key], object],
    ) -> None:
        """The callbacks get the key of the revision's repository."""
        self._world, self._repositories = world, repositories
        self._on_git_change, self._on_resource_change = on_git_change, on_resource_change
        self.queue = WorkQueue("packagerevisions", self._reconcile, _WORKERS)
        self.resources = Mirror(world.kube, REVISION, on_change=self._resource_changed)
        self._in_git: dict[Key, PackageRevision] = {}
        self._listed = False
        self._by_repository: defaultdict[Key, set[Key]] = defaultdict(set)
        # Who has failed for want of a revision, by that revision.
        self._waiting: defaultdict[Key, set[Key]] = defaultdict(set)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._follow_git())
            await self.queue.run()

    def wake(self, repository: Key) -> None:
        for key in self._by_repository.get(repository, ()):
            self.queue.add(key)

    def are_held(self, repository: Key) -> bool:
        found = (self.resources.get(name, space) for space, name in self._by_repository.get(repository, ()))
        return any(resources.REVISION_FINALIZER in resources.finalizers(one) for one in found if one)

    def _resource_changed(self, key: Key) -> None:
        self._by_repository[_repository_of(key)].add(key)
        self._on_resource_change(_repository_of(key))
        self.queue.add_changed(key, self.resources.get(key[1], key[0]))

    def _git_changed(self, key: Key) -> None:
        self._by_repository[_repository_of(key)].add(key)
        self._on_git_change(_repository_of(key))
        for affected in (key, *self._waiting.pop(key, ())):
            self.queue.add(affected)

    async def _follow_git(self) -> None:
        while True:
            unconfirmed = set(self._in_git)
            try:
                async with aclosing(self._world.engine.watch(all_namespaces=True, bookmarks=True)) as events:
                    async for event in events:
                        metadata = event.package_revision.metadata
                        key = (metadata.namespace, metadata.name)
                        unconfirmed.discard(key)
                        if event.type == ChangeType.CHANGE_TYPE_DELETED:
                            self._in_git.pop(key, None)
                        elif event.type:
                            self._in_git[key] = event.package_revision
                        if event.type:
                            self._git_changed(key)
                        if event.initial_events_end:
                            self._end_listing(unconfirmed)
            except LanaiError as error:
                log.warning("watching the server: %s", error)
            await asyncio.sleep(_RECONNECT_SECONDS)

    def _end_listing(self, unconfirmed: set[Key]) -> None:
        while unconfirmed:
            del self._in_git[unconfirmed.pop()]
        self._listed = True
        for keys in self._by_repository.values():
            for key in keys.difference(self._in_git):
                self.queue.add(key)

    async def _reconcile(self, key: Key) -> None:
        namespace, name = key
        kube, repository_name = self._world.kube, names.repository_of(name)
        resource, revision = self.resources.get(name, namespace), self._in_git.get(key)
        repository = self._repositories.get(repository_name, namespace)
        usable = resources.is_usable(repository)
        if resource is None and revision is None:
            self._forget(key)
            return
        if resource is None and not usable:
            return
        # Its turn comes with the listing. A server that is down must not mark every resource as not Ready.
        if resource and usable and not (revision or self._listed) and _is_observed(resource):
            return
        if resource and revision and repository and usable and is_at_rest(resource, revision, repository):
            return

        resource = await kube.find(REVISION, namespace, name)
        if resource is None:
            if repository and usable and (revision := await self._world.revision(namespace, name)):
                await self._discover(revision, repository)
            return
        if resources.is_deleting(resource):
            await deletion.finalize(self._world, resource)
            return
        if not usable or resources.owner_of(resource) not in ("", at(repository, "metadata", "uid")):
            repository = await kube.find(REPOSITORY, namespace, repository_name)
        if _is_orphan(resource, repository):
            await self._world.drop(resource)
        elif repository and resources.is_usable(repository):
            await self._bring_together(resource, repository)
        else:
            fault = "is not Ready" if repository else "does not exist in this namespace"
            error = LanaiError(Reason.REPOSITORY_NOT_FOUND, f"the Repository {repository_name!r} {fault}")
            await self._world.set_status(REVISION, resource, status.of_revision(resource, None, {}, error))

    async def _bring_together(self, resource: Object, repository: Object) -> None:
        namespace, name = resource["metadata"]["namespace"], resource["metadata"]["name"]
        sources = [(namespace, source) for source in tasks.references(resource["spec"])]
        # Before the pass, so that a source which arrives during it is not missed.
        for source in sources:
            self._waiting[source].add((namespace, name))
        await Pass(self._world, resource, repository, self._repositories).run()
        for source in sources:
            self._waiting[source].discard((namespace, name))
            if not self._waiting[source]:
                del self._waiting[source]

    async def _discover(self, revision: PackageRevision, repository: Object) -> None:
        spec, shared = revision.spec, agreement.of_revision(revision)
        new = agreement.resource_patch({}, shared)
        new["spec"] |= {
            "repository": spec.repository,
            "packageName": spec.package_name,
            "workspaceName": spec.workspace_name,
        }
        metadata = new.setdefault("metadata", {})
        claim = resources.claim(new, repository, is_latest(revision))
        metadata |= claim | {"labels": metadata.get("labels", {}) | claim["labels"]}
        metadata["name"] = revision.metadata.name
        try:
            resource = await self._world.kube.create(REVISION, revision.metadata.namespace, new)
        except KubeError as error:
            if error.status != 422:
                raise
            message = f"The revision {revision.metadata.name} cannot be a resource: {error}"
            await self._world.event(REPOSITORY, repository, "NotDiscovered", message, warning=True)
            return
        progress = {"agreed": shared, "settledGeneration": 1}
        await self._world.set_status(REVISION, resource, status.of_revision(resource, revision, progress))

    def _forget(self, key: Key) -> None:
        siblings = self._by_repository[_repository_of(key)]
        siblings.discard(key)
        if not siblings:
            del self._by_repository[_repository_of(key)]


def _repository_of(key: Key) -> Key:
    return key[0], names.repository_of(key[1])


def _is_observed(resource: Object) -> bool:
    observed: bool = at(resource, "status", "observedGeneration") == resource["metadata"]["generation"]
    return observed and not resources.is_deleting(resource)


def _is_orphan(resource: Object, repository: Object | None) -> bool:
    """It stood for a revision of a Repository that has gone, or is going."""
    owner = resources.owner_of(resource)
    if repository is None or resources.is_deleting(repository):
        return bool(owner or resources.REVISION_FINALIZER in resources.finalizers(resource))
    return owner not in ("", repository["metadata"]["uid"])
