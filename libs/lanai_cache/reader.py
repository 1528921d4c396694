"""Everyone's side of the cache. Reads end here; misses go on to the Git adapter."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from typing import TypeVar

from google.protobuf.empty_pb2 import Empty

from lanai.cache.v1.cache_pb2 import Content
from lanai.engine.v1.repository_pb2 import Repository
from lanai.engine.v1.revision_pb2 import GitLock, Package, PackageRevision
from lanai.git.v1.git_api import GitAdapter
from lanai_cache import keys
from lanai_cache.store import Position, Store, StoreLostError
from lanai_core import files, load, names
from lanai_core.errors import LanaiError, Reason
from lanai_core.locks import locked_package

T = TypeVar("T")

_SCAN = 1000
_RESTORES = 3


def content_of(revision: PackageRevision, tree_id: str | None = None) -> Content:
    """Points to a revision's files, or to another tree of its repository."""
    return Content(
        namespace=revision.metadata.namespace,
        repository=revision.spec.repository,
        tree_id=revision.status.tree_id if tree_id is None else tree_id,
    )


def missing_package(name: str) -> LanaiError:
    return LanaiError(Reason.PACKAGE_NOT_FOUND, f"package {name!r} does not exist", object=name)


class Cache:
    """`find_*` returns None where `get_*` raises NOT_FOUND."""

    def __init__(self, store: Store, git: GitAdapter) -> None:
        self.store = store
        self._git = git

    async def find_repository(self, namespace: str, name: str) -> Repository | None:
        (value,) = await self._get([keys.key(keys.REPOSITORY, namespace, name)])
        return None if value is None else Repository.FromString(value)

    async def get_repository(self, namespace: str, name: str) -> Repository:
        if (found := await self.find_repository(namespace, name)) is None:
            message = f"repository {name!r} is not registered in namespace {namespace!r}"
            hint = "List the repositories, or register it."
            raise LanaiError(Reason.REPOSITORY_NOT_FOUND, message, object=name, hint=hint)
        return found

    async def repositories_at(self, remote_prefix: str) -> list[Repository]:
        """The registrations, in any namespace, whose `Remote.key` starts like this."""
        found = await self._keys(keys.key(keys.REMOTE, remote_prefix))
        values = await self._get(
            [keys.key(keys.REPOSITORY, *key.split(keys.SEPARATOR)[-2:]) for key in found]
        )
        return [Repository.FromString(value) for value in values if value is not None]

    async def repositories_of(self, remote: str) -> list[Repository]:
        return await self.repositories_at(remote + keys.SEPARATOR)

    async def repository_names(self, namespace: str = "") -> list[tuple[str, str]]:
        """Namespaces and names."""
        return await self._places(keys.REPOSITORY, namespace)

    async def unreachable(self, namespace: str = "") -> list[tuple[str, str]]:
        """The namespaces and names of the repositories whose last sync failed."""
        return await self._places(keys.UNREACHABLE, namespace)

    async def find_package(self, namespace: str, repository: str, path: str) -> Package | None:
        (value,) = await self._get([keys.key(keys.PACKAGE, namespace, repository, path)])
        return None if value is None else Package.FromString(value)

    async def get_package(self, namespace: str, name: str) -> Package:
        (path,) = await self._get([keys.key(keys.PACKAGE_PATH, namespace, name)])
        repository = names.repository_of(name)
        found = None if path is None else await self.find_package(namespace, repository, path.decode())
        if found is None:
            await self.get_repository(namespace, repository)
            await self.confirm_absence(namespace, name)
            raise missing_package(name)
        return found

    async def branch_tree(self, revision: PackageRevision) -> str:
        """The tree of a revision's package on the branch; empty when it is not there."""
        spec = revision.spec
        package = await self.find_package(revision.metadata.namespace, spec.repository, spec.package_name)
        return package.status.branch_tree_id if package else ""

    async def overlapping_package(self, namespace: str, repository: str, path: str) -> str | None:
        """The path of a package above or below this path."""
        above = names.ancestors(path)
        found = await self._get([keys.key(keys.PACKAGE, namespace, repository, parent) for parent in above])
        for parent, value in zip(above, found, strict=True):
            if value is not None:
                return parent
        below = await self.scan(keys.key(keys.PACKAGE, namespace, repository, f"{path}/"), "", 1)
        return keys.last(below[0][0]) if below else None

    async def find_revisions(self, namespace: str, wanted: Iterable[str]) -> list[PackageRevision]:
        """Those that exist."""
        values = await self._get([keys.key(keys.REVISION, namespace, name) for name in wanted])
        return [PackageRevision.FromString(value) for value in values if value is not None]

    async def find_revision(self, namespace: str, name: str) -> PackageRevision | None:
        return next(iter(await self.find_revisions(namespace, [name])), None)

    async def get_revision(self, namespace: str, name: str) -> PackageRevision:
        return (await self.read_revision(namespace, name))[0]

    async def read_revision(self, namespace: str, name: str) -> tuple[PackageRevision, bool]:
        """A revision, and whether its repository's last sync failed, in one trip to the store."""
        down = keys.key(keys.UNREACHABLE, namespace, names.repository_of(name))
        found, mark = await self._get(wanted := [keys.key(keys.REVISION, namespace, name), down])
        if found is None:
            await self.confirm_absence(namespace, name)
            if mark is not None:
                # Its repository may have been fetched since.
                found, mark = await self._get(wanted)
        if found is None:
            message = f"package revision {name!r} does not exist in namespace {namespace!r}"
            hint = "List the revisions, or sync the repository if it was changed from outside."
            raise LanaiError(Reason.REVISION_NOT_FOUND, message, object=name, hint=hint)
        return PackageRevision.FromString(found), mark is not None

    async def confirm_absence(self, namespace: str, name: str) -> None:
        """Fails if a name is missing only because its repository's mirror is lost and not yet fetched."""
        repository = await self.find_repository(namespace, names.repository_of(name))
        if repository is not None and not repository.status.commit:
            cause = "; ".join(condition.message for condition in repository.status.conditions)
            message = f"cannot tell whether {name!r} exists until its repository has been fetched: {cause}"
            raise LanaiError(Reason.REMOTE_UNREACHABLE, message, name, hint="Try again shortly.")

    async def revisions_of(self, namespace: str, repository: str, path: str) -> list[PackageRevision]:
        return await self._pointed_to(keys.MEMBER, namespace, repository, path)

    async def task_dependents(self, namespace: str, upstream: str, limit: int) -> list[str]:
        """The names of revisions whose task names this upstream."""
        rows = await self.scan(keys.prefix(keys.TASK_UPSTREAM, namespace, upstream), "", limit)
        return [keys.last(key) for key, _ in rows]

    async def lock_dependents(self, namespace: str, package: GitLock) -> list[PackageRevision]:
        """The revisions that are locked to any revision of the package at this place."""
        return await self._pointed_to(keys.LOCK_UPSTREAM, namespace, *locked_package(package))

    async def scan(self, prefix: str, after: str, limit: int) -> list[tuple[str, bytes]]:
        return await self._restoring(lambda: self.store.scan(prefix, after, limit))

    async def rows(self, prefix: str, after: str = "") -> AsyncIterator[list[tuple[str, bytes]]]:
        """Every row under a prefix, some at a time."""
        while True:
            rows = await self.scan(prefix, after, _SCAN)
            yield rows
            if len(rows) < _SCAN:
                return
            after = rows[-1][0]

    async def head(self) -> Position:
        return await self._restoring(self.store.head)

    async def read_tree(self, tree: Content) -> Content:
        """The files of `tree.tree_id`, in `put`."""
        if not tree.tree_id:
            return Content()
        if (blob := await self.store.get_blob(tree.tree_id)) is not None:
            load.admit(len(blob))
            return Content.FromString(blob)
        wanted = Content(namespace=tree.namespace, repository=tree.repository, tree_id=tree.tree_id)
        content = await self._git.ReadTree(wanted)
        blob = content.SerializeToString()
        load.admit(len(blob))
        await self.store.put_blob(tree.tree_id, blob)
        return content

    async def load(self, content: Content) -> files.Files:
        """The files of the tree, with the changes on top."""
        base = files.from_wire((await self.read_tree(content)).put)
        return files.overlay(base, files.from_wire(content.put), content.deleted)

    async def _places(self, table: str, namespace: str) -> list[tuple[str, str]]:
        found = await self._keys(keys.prefix(table, *filter(None, [namespace])))
        return [(key.split(keys.SEPARATOR)[1], keys.last(key)) for key in found]

    async def _keys(self, prefix: str) -> list[str]:
        return [key async for rows in self.rows(prefix) for key, _ in rows]

    async def _pointed_to(self, table: str, namespace: str, *segments: str) -> list[PackageRevision]:
        found = await self._keys(keys.prefix(table, namespace, *segments))
        return await self.find_revisions(namespace, map(keys.last, found))

    async def _get(self, wanted: list[str]) -> list[bytes | None]:
        return await self._restoring(lambda: self.store.get(wanted))

    async def _restoring(self, read: Callable[[], Awaitable[T]]) -> T:
        for _ in range(_RESTORES):
            try:
                return await read()
            except StoreLostError:
                await self._git.RestoreIndex(Empty())
        raise LanaiError(Reason.CACHE_UNAVAILABLE, "the index is being rebuilt", hint="Try again shortly.")
