"""Gets and lists of packages, revisions and files. They end at the cache."""

from __future__ import annotations

from collections.abc import AsyncIterator, MutableSequence
from contextlib import asynccontextmanager

from lanai.engine.v1 import revision_calls_pb2 as pb
from lanai.engine.v1.revision_pb2 import Package, PackageRevision, Selector
from lanai_cache import keys
from lanai_cache.reader import content_of
from lanai_core.errors import LanaiError, Reason, raise_all
from lanai_engine import permissions
from lanai_engine.backends import Calls
from lanai_engine.paging import Page, cursor_of
from lanai_engine.permissions import VIEWER
from lanai_engine.query import Query

_STALE = "the remote did not answer the last sync, so this may be out of date"


class ReadCalls(Calls):
    async def GetPackage(self, request: pb.GetPackageRequest) -> Package:
        permissions.require(VIEWER, request.namespace, request.name)
        return await self.backends.cache.get_package(request.namespace, request.name)

    async def ListPackages(self, request: pb.ListPackagesRequest) -> pb.ListPackagesResponse:
        query = await Query.checked(
            self.backends.cache, request.namespace, Selector(repository=request.repository)
        )
        page = Page.of(request.page_size, request.page_token)
        response = pb.ListPackagesResponse()

        def take(value: bytes) -> bool:
            package = Package.FromString(value)
            if wanted := query.covers(package.metadata.namespace, package.spec.repository):
                response.packages.append(package)
            return wanted

        scope = filter(None, [query.namespace, query.namespace and query.repository])
        rows = self.backends.cache.rows(keys.prefix(keys.PACKAGE, *scope), page.after)
        async with self._noting_unreachable(query, response.unreachable):
            response.next_page_token = await page.fill(rows, take)
        return response

    async def GetPackageRevision(self, request: pb.GetPackageRevisionRequest) -> PackageRevision:
        permissions.require(VIEWER, request.namespace, request.name)
        revision, stale = await self.backends.cache.read_revision(request.namespace, request.name)
        if stale:
            revision.status.warnings.append(_STALE)
        return revision

    async def ListPackageRevisions(
        self, request: pb.ListPackageRevisionsRequest
    ) -> pb.ListPackageRevisionsResponse:
        cache = self.backends.cache
        query = await Query.checked(cache, request.namespace, request.selector)
        page = Page.of(request.page_size, request.page_token)
        page.cursor = page.cursor or cursor_of(await cache.head())
        response = pb.ListPackageRevisionsResponse(cursor=page.cursor)
        add = response.package_revisions.add

        def take_any(value: bytes) -> bool:
            add().MergeFromString(value)
            return True

        def take_match(value: bytes) -> bool:
            return query.matches(PackageRevision.FromString(value)) and take_any(value)

        take = take_any if query.is_exact() else take_match
        async with self._noting_unreachable(query, response.unreachable):
            response.next_page_token = await page.fill(query.rows(cache, page.after), take)
        return response

    async def ReadFiles(self, request: pb.ReadFilesRequest) -> pb.ReadFilesResponse:
        permissions.require(VIEWER, request.namespace, request.name)
        cache = self.backends.cache
        revision, stale = await cache.read_revision(request.namespace, request.name)
        response = pb.ReadFilesResponse(package_revision=revision, stale=stale)
        files = (await cache.read_tree(content_of(revision))).put
        raise_all([_no_file(request.name, path) for path in request.paths if path not in files])
        for path in request.paths or files:
            response.files[path].CopyFrom(files[path])
        return response

    async def ReadLatestFiles(self, request: pb.ReadFilesRequest) -> pb.ReadFilesResponse:
        package = await self.GetPackage(pb.GetPackageRequest(namespace=request.namespace, name=request.name))
        if not (latest := package.status.latest_revision_name):
            message = f"package {request.name!r} has no numbered, published revision"
            raise LanaiError(
                Reason.REVISION_NOT_FOUND, message, request.name, hint="Read a revision by its name."
            )
        return await self.ReadFiles(
            pb.ReadFilesRequest(namespace=request.namespace, name=latest, paths=request.paths)
        )

    @asynccontextmanager
    async def _noting_unreachable(self, query: Query, into: MutableSequence[str]) -> AsyncIterator[None]:
        """Looks before and after, since a repository's rows may be lost or fetched while they are read."""
        down = await self.backends.cache.unreachable(query.namespace)
        yield
        down += await self.backends.cache.unreachable(query.namespace)
        into.extend("/".join(place) for place in sorted(set(down)) if query.covers(*place))


def _no_file(name: str, path: str) -> LanaiError:
    return LanaiError(Reason.FILE_NOT_FOUND, f"{name} has no file {path!r}", name, "paths")
