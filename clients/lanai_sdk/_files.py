"""A revision's files, and the calls that read and change them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from lanai.engine.v1 import revision_calls_pb2 as calls
from lanai.engine.v1.render_pb2 import Function
from lanai.engine.v1.review_pb2 import OnConflict
from lanai.engine.v1.revision_calls_pb2 import WriteResponse
from lanai.engine.v1.revision_pb2 import PackageRevision, Task
from lanai_core.files import File, Files, changes, from_wire, to_wire
from lanai_sdk._core import texts
from lanai_sdk._revisions import RevisionCalls

# Text is stored as UTF-8.
NewFiles = Mapping[str, File | bytes | str]


class Contents(NamedTuple):
    revision: PackageRevision
    files: Files
    # The remote did not answer the last sync, so there may be something newer.
    stale: bool


class FileCalls(RevisionCalls):
    async def read_files(self, name: str, paths: Iterable[str] = ()) -> Contents:
        """A revision's files: all, or those at `paths`."""
        return await self._read("ReadFiles", name, paths)

    async def read_latest_files(self, package: str, paths: Iterable[str] = ()) -> Contents:
        """The files of a package's latest published revision."""
        return await self._read("ReadLatestFiles", package, paths)

    async def replace_files(
        self, name: str, resource_version: str, files: NewFiles, *, comment: str = ""
    ) -> WriteResponse:
        """Makes these all of a draft's files, and renders."""
        request = calls.UpdateFilesRequest(name=name, resource_version=resource_version, comment=comment)
        return await self._update(request, files)

    async def put_files(
        self,
        name: str,
        files: NewFiles,
        delete: Iterable[str] = (),
        *,
        resource_version: str | None = None,
        comment: str = "",
    ) -> WriteResponse:
        """Writes and deletes some of a draft's files, and renders. With no version, on the current one."""
        deleted = texts(delete)

        async def attempt() -> WriteResponse:
            version = resource_version
            if version is None:
                version = (await self.get_revision(name)).metadata.resource_version
            request = calls.UpdateFilesRequest(
                name=name, resource_version=version, partial=True, delete_paths=deleted, comment=comment
            )
            return await self._update(request, files)

        return await (self._on_conflict(attempt) if resource_version is None else attempt())

    async def edit_files(
        self, name: str, change: Callable[[Files], object], *, comment: str = ""
    ) -> WriteResponse:
        """Lets `change` edit a draft's files in place, then saves and renders them.

        If the draft changes meanwhile, `change` is called again on the new files.
        """

        async def attempt() -> WriteResponse:
            revision, old, _ = await self.read_files(name)
            new = dict(old)
            change(new)
            version = revision.metadata.resource_version
            return await self.put_files(name, *changes(old, new), resource_version=version, comment=comment)

        return await self._on_conflict(attempt)

    async def eval_function(
        self, name: str, image: str, config: Mapping[str, str] | bytes = b"", *, resource_version: str = ""
    ) -> WriteResponse:
        """Runs one function over a draft, and renders. `config` is a ConfigMap's data, or YAML."""
        function = (
            Function(image=image, config=config)
            if isinstance(config, bytes)
            else Function(image=image, config_map=config)
        )
        request = calls.EvalFunctionRequest(name=name, resource_version=resource_version, function=function)
        return await self._call("EvalFunction", request, WriteResponse)

    async def update_subpackage(
        self,
        name: str,
        directory: str,
        task: Task,
        *,
        on_conflict: OnConflict | None = None,
        resource_version: str = "",
    ) -> WriteResponse:
        """Runs a clone or upgrade task on one directory of a draft."""
        request = calls.UpdateSubpackageRequest(
            name=name,
            resource_version=resource_version,
            directory=directory,
            task=task,
            on_conflict=on_conflict,
        )
        return await self._call("UpdateSubpackage", request, WriteResponse)

    async def _read(self, method: str, name: str, paths: Iterable[str]) -> Contents:
        reply = await self._call(
            method, calls.ReadFilesRequest(name=name, paths=texts(paths)), calls.ReadFilesResponse
        )
        return Contents(reply.package_revision, from_wire(reply.files), reply.stale)

    async def _update(self, request: calls.UpdateFilesRequest, files: NewFiles) -> WriteResponse:
        to_wire({path: _file(content) for path, content in files.items()}, request.files)
        return await self._call("UpdateFiles", request, WriteResponse)


def _file(content: File | bytes | str) -> File:
    if isinstance(content, File):
        return content
    return File(content.encode() if isinstance(content, str) else content)
