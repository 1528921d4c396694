"""Turns the names in a task into files, for the caller who may read them."""

from __future__ import annotations

from lanai.cache.v1.cache_pb2 import Content
from lanai.engine.v1.review_pb2 import OnConflict
from lanai.engine.v1.revision_pb2 import GitLock, GitSource, PackageRevision, Task, UpgradeTask
from lanai.git.v1.git_pb2 import FetchUpstreamResponse
from lanai.task.v1.task_pb2 import ResolvedTask
from lanai_cache.reader import content_of
from lanai_core import names, remotes
from lanai_core.errors import LanaiError, Reason
from lanai_core.locks import locked_package
from lanai_engine import permissions, reach
from lanai_engine.backends import Backends
from lanai_engine.upstreams import Upstreams

DEFAULT_REF = "main"


def source_of(lock: GitLock, ref: str = "") -> GitSource:
    return GitSource(repo=lock.repo, directory=locked_package(lock)[1], ref=ref or lock.ref)


class Sources:
    def __init__(self, backends: Backends, namespace: str) -> None:
        self._backends = backends
        self._namespace = namespace
        self._upstreams = Upstreams(backends.cache, namespace)

    async def complete(self, task: Task, lock: GitLock | None = None) -> GitLock:
        """Fills in what a task leaves to the server, from the index alone. Returns an upgrade's lock."""
        upgrade = task.upgrade
        for name in names.sources_of(task):
            permissions.require(permissions.VIEWER, self._namespace, name)
        if task.clone.HasField("git"):
            task.clone.git.ref = task.clone.git.ref or DEFAULT_REF
        if upgrade.local:
            lock = (
                await self._backends.cache.get_revision(self._namespace, upgrade.local)
            ).status.upstream_lock
        if lock is not None and lock.commit and task.HasField("upgrade"):
            await self._name_upstreams(upgrade, lock)
        return lock or GitLock()

    async def resolve(
        self, task: Task, lock: GitLock, target: PackageRevision, on_conflict: OnConflict
    ) -> ResolvedTask:
        """For a task that has passed validation."""
        resolved = ResolvedTask(task=task, on_conflict=on_conflict)
        upgrade = task.upgrade
        if local := task.edit.source or upgrade.local:
            resolved.local.CopyFrom((await self._registered(local)).content)
        if name := task.clone.upstream or upgrade.new_upstream:
            upstream = await self._registered(name)
        elif task.HasField("clone"):
            upstream = await reach.fetch(self._backends, self._namespace, task.clone.git)
        elif task.HasField("upgrade"):
            upstream = await self._fetch_locked(source_of(lock, upgrade.new_ref), "", target)
        else:
            return resolved
        resolved.upstream.CopyFrom(upstream.content)
        resolved.upstream_lock.CopyFrom(upstream.lock)
        if task.HasField("upgrade"):
            resolved.original.CopyFrom(await self._merge_base(upgrade, lock, upstream.lock, target))
        return resolved

    async def _name_upstreams(self, upgrade: UpgradeTask, lock: GitLock) -> None:
        upstream = await self._upstreams.of(lock)
        locked = upstream.locked
        if not upgrade.old_upstream and locked and locked.status.self_lock.commit == lock.commit:
            upgrade.old_upstream = "" if locked.status.placeholder else locked.metadata.name
        if upgrade.new_upstream or upgrade.new_ref:
            return
        wanted = [one for one in upstream.releases() if upgrade.new_revision in (0, one.spec.revision)]
        if not wanted:
            lacks = (
                f"has no revision {upgrade.new_revision}" if upgrade.new_revision else "has no tagged release"
            )
            fault = lacks if upstream.revisions else "is not registered"
            message = f"the upstream {lock.directory!r} of {lock.repo} {fault}"
            hint = "Name the revision or the Git ref to upgrade to."
            raise LanaiError(Reason.REVISION_NOT_FOUND, message, upgrade.local, "spec.tasks", hint=hint)
        upgrade.new_upstream, upgrade.new_revision = wanted[-1].metadata.name, 0

    async def _merge_base(
        self, upgrade: UpgradeTask, lock: GitLock, new: GitLock, target: PackageRevision
    ) -> Content:
        if upgrade.old_upstream:
            old = await self._registered(upgrade.old_upstream)
            # A tag may have been moved since, and a draft has moved on: the lock's commit is the truth.
            if upgrade.force or lock.commit in ("", old.lock.commit):
                return old.content
        source = source_of(lock)
        if remotes.key(new.repo) != remotes.key(lock.repo):
            # The new upstream is often a mirror of the address in the lock, and then has its commit.
            try:
                mirror = GitSource(repo=new.repo, directory=source.directory, ref=source.ref)
                return (await reach.fetch(self._backends, self._namespace, mirror, lock.commit)).content
            except LanaiError as error:
                if error.reason is not Reason.REF_NOT_FOUND:
                    raise
        return (await self._fetch_locked(source, lock.commit, target)).content

    async def _fetch_locked(
        self, source: GitSource, commit: str, target: PackageRevision
    ) -> FetchUpstreamResponse:
        """A lock is a package's own word, so only a clone's task vouches for a path or for credentials."""
        backends, spec = self._backends, target.spec
        if not await reach.is_registered(backends, self._namespace, source):
            siblings = await backends.cache.revisions_of(self._namespace, spec.repository, spec.package_name)
            cloned = (task.clone.git for revision in siblings for task in revision.spec.tasks)
            origin = next(
                (git for git in cloned if git.repo and remotes.key(git.repo) == remotes.key(source.repo)),
                None,
            )
            if origin is not None:
                source.repo, source.credentials_from = origin.repo, origin.credentials_from
            elif remotes.parse(source.repo).scheme == "file":
                message = f"the Kptfile's upstream is the local path {source.repo}, which is not registered"
                raise LanaiError(
                    Reason.INVALID_SOURCE, message, target.metadata.name, hint="Register it first."
                )
        return await reach.fetch(backends, self._namespace, source, commit)

    async def _registered(self, name: str) -> FetchUpstreamResponse:
        revision = await self._backends.cache.get_revision(self._namespace, name)
        return FetchUpstreamResponse(content=content_of(revision), lock=revision.status.self_lock)
