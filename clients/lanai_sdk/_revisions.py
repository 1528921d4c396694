"""Packages and their revisions: reading, creating and the lifecycle."""

from __future__ import annotations

import copy
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping, MutableMapping
from typing import TypedDict, Unpack

from lanai.engine.v1 import revision_calls_pb2 as calls
from lanai.engine.v1.meta_pb2 import ObjectMeta
from lanai.engine.v1.review_pb2 import OnConflict
from lanai.engine.v1.revision_calls_pb2 import ListPackageRevisionsResponse, WriteResponse
from lanai.engine.v1.revision_pb2 import (
    CloneTask,
    EditTask,
    GitSource,
    InitTask,
    Lifecycle,
    Package,
    PackageRevision,
    PackageRevisionSpec,
    Selector,
    Task,
    UpgradeStrategy,
    UpgradeTask,
    Values,
)
from lanai_core import fields
from lanai_sdk._core import Core, texts

Source = str | GitSource


class Match(TypedDict, total=False):
    """The fields of a `Selector`."""

    repository: str
    package_name: str
    workspace_name: str
    lifecycle: Lifecycle
    labels: str
    fields: str


class Extras(TypedDict, total=False):
    """What any new revision may be given."""

    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    # Values for the pipeline's `apply-setters`, and for `package-context.yaml`.
    setters: Mapping[str, str]
    context: Mapping[str, str]
    # Draft or Proposed.
    lifecycle: Lifecycle
    on_conflict: OnConflict
    comment: str


def clone_task(source: Source) -> CloneTask:
    return CloneTask(upstream=source) if isinstance(source, str) else CloneTask(git=source)


class RevisionCalls(Core):
    async def get_package(self, name: str) -> Package:
        return await self._call("GetPackage", calls.GetPackageRequest(name=name), Package)

    async def list_packages(
        self, repository: str = "", *, all_namespaces: bool = False
    ) -> AsyncGenerator[Package, None]:
        request = calls.ListPackagesRequest(repository=repository)
        async for page in self._pages("ListPackages", request, calls.ListPackagesResponse, all_namespaces):
            for package in page.packages:
                yield package

    async def delete_package(self, name: str) -> list[str]:
        """Deletes all its revisions, if each may be deleted, and returns their names."""
        request = calls.DeletePackageRequest(name=name)
        return list((await self._call("DeletePackage", request, calls.DeletePackageResponse)).deleted)

    async def get_revision(self, name: str) -> PackageRevision:
        return await self._call(
            "GetPackageRevision", calls.GetPackageRevisionRequest(name=name), PackageRevision
        )

    def list_revision_pages(
        self, *, all_namespaces: bool = False, page_size: int = 0, **match: Unpack[Match]
    ) -> AsyncGenerator[ListPackageRevisionsResponse, None]:
        """Whole pages, which also hold a cursor for `watch` and the repositories that were unreachable."""
        request = calls.ListPackageRevisionsRequest(selector=Selector(**match), page_size=page_size)
        return self._pages("ListPackageRevisions", request, ListPackageRevisionsResponse, all_namespaces)

    async def list_revisions(
        self, *, all_namespaces: bool = False, page_size: int = 0, **match: Unpack[Match]
    ) -> AsyncGenerator[PackageRevision, None]:
        async for page in self.list_revision_pages(
            all_namespaces=all_namespaces, page_size=page_size, **match
        ):
            for revision in page.package_revisions:
                yield revision

    async def create(
        self, repository: str, package: str, workspace: str, task: Task, **extras: Unpack[Extras]
    ) -> WriteResponse:
        """Opens a revision with any task. `init`, `clone`, `copy` and `upgrade` are short for this."""
        if unknown := extras.keys() - Extras.__optional_keys__:
            raise TypeError(f"unknown arguments: {', '.join(sorted(unknown))}")
        spec = PackageRevisionSpec(
            repository=repository,
            package_name=package,
            workspace_name=workspace,
            lifecycle=extras.get("lifecycle"),
            tasks=[task],
        )
        metadata = ObjectMeta(labels=extras.get("labels"), annotations=extras.get("annotations"))
        request = calls.CreatePackageRevisionRequest(
            package_revision=PackageRevision(metadata=metadata, spec=spec),
            values=Values(setters=extras.get("setters"), context=extras.get("context")),
            on_conflict=extras.get("on_conflict"),
            comment=extras.get("comment"),
        )
        return await self._call("CreatePackageRevision", request, WriteResponse)

    async def init(
        self,
        repository: str,
        package: str,
        workspace: str = "v1",
        *,
        description: str = "",
        keywords: Iterable[str] = (),
        site: str = "",
        **extras: Unpack[Extras],
    ) -> WriteResponse:
        """Starts a new, empty package."""
        task = Task(init=InitTask(description=description, keywords=texts(keywords), site=site))
        return await self.create(repository, package, workspace, task, **extras)

    async def clone(
        self, source: Source, repository: str, package: str, workspace: str = "v1", **extras: Unpack[Extras]
    ) -> WriteResponse:
        """Starts a new package from a revision, by name, or from any Git repository."""
        return await self.create(repository, package, workspace, Task(clone=clone_task(source)), **extras)

    async def copy(self, name: str, workspace: str, **extras: Unpack[Extras]) -> WriteResponse:
        """Opens a draft from a published revision. From an older one, that restores it."""
        spec = (await self.get_revision(name)).spec
        task = Task(edit=EditTask(source=name))
        return await self.create(spec.repository, spec.package_name, workspace, task, **extras)

    async def upgrade(
        self,
        name: str,
        workspace: str,
        *,
        to: str = "",
        revision: int = 0,
        ref: str = "",
        strategy: UpgradeStrategy | None = None,
        force: bool = False,
        **extras: Unpack[Extras],
    ) -> WriteResponse:
        """Opens a draft that merges in the upstream at `to`, `revision` or `ref`; by default its latest."""
        spec = (await self.get_revision(name)).spec
        upgrade = UpgradeTask(
            local=name, new_upstream=to, new_revision=revision, new_ref=ref, strategy=strategy, force=force
        )
        return await self.create(
            spec.repository, spec.package_name, workspace, Task(upgrade=upgrade), **extras
        )

    async def edit(self, name: str, change: Callable[[PackageRevision], object]) -> WriteResponse:
        """Lets `change` edit the revision's metadata, gates and conditions in place, and saves them.

        If the revision changes meanwhile, `change` is called again on the new one.
        """

        async def attempt() -> WriteResponse:
            old = await self.get_revision(name)
            new = copy.deepcopy(old)
            change(new)
            paths = fields.changed(old, new, (*fields.IN_METADATA, *fields.IN_KPTFILE))
            if not paths:
                return WriteResponse(package_revision=old)
            request = calls.UpdatePackageRevisionRequest(name=name, package_revision=new)
            request.update_mask.paths.extend(paths)
            return await self._call("UpdatePackageRevision", request, WriteResponse)

        return await self._on_conflict(attempt)

    async def label(self, name: str, labels: Mapping[str, str | None]) -> WriteResponse:
        """Sets these labels and keeps the others. None removes one."""
        return await self.edit(name, lambda revision: merge(revision.metadata.labels, labels))

    async def annotate(self, name: str, annotations: Mapping[str, str | None]) -> WriteResponse:
        """Sets these annotations and keeps the others. None removes one."""
        return await self.edit(name, lambda revision: merge(revision.metadata.annotations, annotations))

    async def propose(self, name: str, resource_version: str = "", *, comment: str = "") -> WriteResponse:
        return await self._move("ProposePackageRevision", name, resource_version, comment)

    async def approve(
        self, name: str, resource_version: str, *, comment: str = "", supersede: bool = False
    ) -> WriteResponse:
        """Publishes the version that was reviewed, or raises `ConflictError`."""
        request = calls.ApprovePackageRevisionRequest(
            name=name, resource_version=resource_version, comment=comment, supersede=supersede
        )
        return await self._call("ApprovePackageRevision", request, WriteResponse)

    async def publish(self, name: str, resource_version: str = "", *, comment: str = "") -> WriteResponse:
        """Proposes a draft, and approves exactly what was proposed. A dry run stops after the proposal."""
        proposed = await self.propose(name, resource_version)
        if self.options["dry_run"] and proposed.changed:
            return proposed
        return await self.approve(name, proposed.package_revision.metadata.resource_version, comment=comment)

    async def reject(self, name: str, resource_version: str = "", *, comment: str = "") -> WriteResponse:
        """Takes back a proposal to publish or to delete."""
        return await self._move("RejectPackageRevision", name, resource_version, comment)

    async def propose_deletion(
        self, name: str, resource_version: str = "", *, comment: str = ""
    ) -> WriteResponse:
        return await self._move("ProposePackageRevisionDeletion", name, resource_version, comment)

    async def delete(self, name: str, resource_version: str = "") -> WriteResponse:
        request = calls.DeletePackageRevisionRequest(name=name, resource_version=resource_version)
        return await self._call("DeletePackageRevision", request, WriteResponse)

    async def _move(self, method: str, name: str, resource_version: str, comment: str) -> WriteResponse:
        request = calls.MoveRequest(name=name, resource_version=resource_version, comment=comment)
        return await self._call(method, request, WriteResponse)


def merge(entries: MutableMapping[str, str], changes: Mapping[str, str | None]) -> None:
    for key, value in changes.items():
        if value is not None:
            entries[key] = value
        elif key in entries:
            del entries[key]
