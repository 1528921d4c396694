"""Short forms of CaDEngine's calls in one namespace, over a raw gRPC client."""

from contextlib import contextmanager

import pytest

from lanai.engine.v1 import repository_calls_pb2, review_calls_pb2
from lanai.engine.v1 import revision_calls_pb2 as calls
from lanai_core.errors import LanaiError
from tests.support.needs import ROOT

WEB = {path.name: path.read_bytes() for path in (ROOT / "examples" / "blueprints" / "web").iterdir()}


def under(directory, files):
    return {f"{directory}/{path}": data for path, data in files.items()}


def config_map(name, value):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  key: {value}\n".encode()


@contextmanager
def refused(reason, *phrases):
    """The block must fail for this reason, with a message that has each phrase."""
    with pytest.raises(LanaiError) as caught:
        yield caught
    assert caught.value.reason is reason, caught.value
    for phrase in phrases:
        assert phrase in str(caught.value)


class Api:
    """Writes return the WriteResponse. `**options` are further fields of the request."""

    def __init__(self, engine, namespace):
        self.engine = engine
        self.namespace = namespace

    async def register(self, name, url, credentials=None, git=None, **spec):
        repository = {"metadata": {"name": name}, "spec": {"git": {"repo": str(url), **(git or {})}, **spec}}
        request = repository_calls_pb2.RegisterRepositoryRequest(
            namespace=self.namespace, repository=repository, credentials=credentials
        )
        return await self.engine.RegisterRepository(request)

    async def unregister(self, name):
        await self.engine.UnregisterRepository(
            self.request(repository_calls_pb2.UnregisterRepositoryRequest, name)
        )

    async def sync(self, name):
        return await self.engine.SyncRepository(
            self.request(repository_calls_pb2.SyncRepositoryRequest, name)
        )

    async def create(self, repository, package, workspace="v1", *tasks, metadata=None, spec=None, **options):
        place = {"repository": repository, "package_name": package, "workspace_name": workspace}
        revision = {"metadata": metadata, "spec": {**place, "tasks": tasks, **(spec or {})}}
        request = calls.CreatePackageRevisionRequest(
            namespace=self.namespace, package_revision=revision, **options
        )
        return await self.engine.CreatePackageRevision(request)

    async def clone(self, upstream, repository, package, workspace="v1", **options):
        return await self.create(repository, package, workspace, {"clone": {"upstream": upstream}}, **options)

    async def copy(self, source, workspace, **options):
        return await self._follow(source, workspace, {"edit": {"source": source}}, **options)

    async def upgrade(self, local, workspace, task=None, **options):
        return await self._follow(local, workspace, {"upgrade": {"local": local, **(task or {})}}, **options)

    async def get(self, name):
        return await self.engine.GetPackageRevision(self.request(calls.GetPackageRevisionRequest, name))

    async def version(self, name):
        return (await self.get(name)).metadata.resource_version

    async def list(self, **selector):
        request = calls.ListPackageRevisionsRequest(namespace=self.namespace, selector=selector)
        found = []
        while True:
            page = await self.engine.ListPackageRevisions(request)
            found += page.package_revisions
            if not page.next_page_token:
                return found
            request.page_token = page.next_page_token

    async def names(self, **selector):
        return [revision.metadata.name for revision in await self.list(**selector)]

    async def cursor(self):
        request = calls.ListPackageRevisionsRequest(namespace=self.namespace, page_size=1)
        return (await self.engine.ListPackageRevisions(request)).cursor

    def watch(self, cursor="", **selector):
        request = calls.WatchPackageRevisionsRequest(
            namespace=self.namespace, selector=selector, cursor=cursor
        )
        return self.engine.WatchPackageRevisions(request)

    async def read(self, name, *paths):
        reply = await self.engine.ReadFiles(self.request(calls.ReadFilesRequest, name, paths=paths))
        return {path: file.data for path, file in reply.files.items()}

    async def put(self, name, files, **options):
        """Changes only these files; None deletes one."""
        options = {"partial": True, **await self._versioned(name, options)}
        put = {path: {"data": data} for path, data in files.items() if data is not None}
        deleted = [path for path, data in files.items() if data is None]
        request = self.request(calls.UpdateFilesRequest, name, files=put, delete_paths=deleted, **options)
        return await self.engine.UpdateFiles(request)

    async def replace_text(self, name, path, old, new):
        data = (await self.read(name, path))[path]
        assert old.encode() in data
        return await self.put(name, {path: data.replace(old.encode(), new.encode())})

    async def update(self, name, *mask, metadata=None, spec=None, status=None, **options):
        revision = {"metadata": await self._versioned(name, metadata or {}), "spec": spec, "status": status}
        request = self.request(
            calls.UpdatePackageRevisionRequest,
            name,
            package_revision=revision,
            update_mask={"paths": mask},
            **options,
        )
        return await self.engine.UpdatePackageRevision(request)

    async def propose(self, name, **options):
        return await self.engine.ProposePackageRevision(self.request(calls.MoveRequest, name, **options))

    async def reject(self, name, **options):
        return await self.engine.RejectPackageRevision(self.request(calls.MoveRequest, name, **options))

    async def approve(self, name, **options):
        request = self.request(
            calls.ApprovePackageRevisionRequest, name, **await self._versioned(name, options)
        )
        return await self.engine.ApprovePackageRevision(request)

    async def publish(self, name):
        await self.propose(name)
        return await self.approve(name)

    async def propose_deletion(self, name, **options):
        return await self.engine.ProposePackageRevisionDeletion(
            self.request(calls.MoveRequest, name, **options)
        )

    async def delete(self, name, **options):
        return await self.engine.DeletePackageRevision(
            self.request(calls.DeletePackageRevisionRequest, name, **options)
        )

    async def rebase(self, name, **options):
        request = self.request(review_calls_pb2.RebasePackageRevisionRequest, name, **options)
        return await self.engine.RebasePackageRevision(request)

    async def resolve(self, name, keep, **options):
        request = self.request(review_calls_pb2.ResolveConflictsRequest, name, keep=keep, **options)
        return await self.engine.ResolveConflicts(request)

    async def diff(self, name, base=""):
        request = self.request(review_calls_pb2.DiffPackageRevisionsRequest, name, base=base)
        return await self.engine.DiffPackageRevisions(request)

    async def history(self, name="", **options):
        return (
            await self.engine.ListHistory(self.request(review_calls_pb2.ListHistoryRequest, name, **options))
        ).entries

    async def lineage(self, name, **options):
        return await self.engine.GetLineage(self.request(review_calls_pb2.GetLineageRequest, name, **options))

    def request(self, kind, name, **fields):
        return kind(namespace=self.namespace, name=name, **fields)

    async def _follow(self, source, workspace, task, **options):
        spec = (await self.get(source)).spec
        return await self.create(spec.repository, spec.package_name, workspace, task, **options)

    async def _versioned(self, name, fields):
        return (
            fields
            if "resource_version" in fields
            else {**fields, "resource_version": await self.version(name)}
        )
