"""A Git adapter with its cache, driven as the engine drives it."""

import uuid

from lanai.cache.v1.cache_pb2 import Content, LogEntry
from lanai.engine.v1 import review_pb2
from lanai.engine.v1.meta_pb2 import ObjectMeta
from lanai.engine.v1.repository_calls_pb2 import SyncRepositoryRequest
from lanai.engine.v1.repository_pb2 import GitRepository, Repository, RepositorySpec
from lanai.engine.v1.revision_pb2 import EditTask, InitTask, Package, PackageRevision, Task
from lanai.git.v1.change_pb2 import Audit, Change, Edit, Precondition, RequestRef, RevisionAt
from lanai.git.v1.git_pb2 import PutRepositoryRequest, ReadHistoryRequest
from lanai_cache import keys
from lanai_cache.memory import MemoryStore
from lanai_cache.reader import Cache, content_of
from lanai_core import files, names, states
from lanai_git.service import GitService
from lanai_registry.directory import DirectoryRegistry

NAMESPACE = "default"
ACTIONS = {
    states.DRAFT: review_pb2.ACTION_REJECT,
    states.PROPOSED: review_pb2.ACTION_PROPOSE,
    states.PUBLISHED: review_pb2.ACTION_APPROVE,
    states.DELETION_PROPOSED: review_pb2.ACTION_PROPOSE_DELETION,
}


def kptfile(name):
    return f"apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: {name.rpartition('/')[2]}\n"


def content(texts, base=None, deleted=()):
    made = content_of(base) if base else Content()
    files.to_wire(
        {path: it if isinstance(it, files.File) else files.File(it.encode()) for path, it in texts.items()},
        made.put,
    )
    made.deleted.extend(deleted)
    return made


def registration(url, name="repo", credentials=None, namespace=NAMESPACE, spec=None, **git):
    repository = Repository(
        metadata=ObjectMeta(name=name, namespace=namespace),
        spec=RepositorySpec(git=GitRepository(repo=str(url), **{"branch": "main"} | git), **spec or {}),
    )
    return PutRepositoryRequest(repository=repository, credentials=credentials)


def change(repository, edits, preconditions=(), action=0, validate_only=False, **audit):
    audit = {"actor": "ada", "request_id": uuid.uuid4().hex, "request_hash": "hash"} | audit
    return Change(
        namespace=NAMESPACE,
        repository=repository,
        edits=edits,
        preconditions=preconditions,
        audit=Audit(action=action, **audit),
        validate_only=validate_only,
    )


def creation(package, workspace="ws", texts=None, repository="repo", source=None, edit=None, **options):
    """A new package, or with `source` a copy of a revision."""
    name = names.revision_name(repository, package, workspace)
    task = (
        Task(edit=EditTask(source=source.metadata.name)) if source else Task(init=InitTask(description="new"))
    )
    made = content(texts or {}, source) if source else content({"Kptfile": kptfile(package)} | (texts or {}))
    fields = {"lifecycle": states.DRAFT, "task": task, "content": made} | (edit or {})
    facts = [Precondition(revision_absent=name), *([] if source else [Precondition(path_free=package)])]
    edits = [Edit(name=name, package_name=package, workspace_name=workspace, **fields)]
    return change(repository, edits, facts, review_pb2.ACTION_CREATE, **options)


def editing(revisions, fields, action, **options):
    revisions = revisions if isinstance(revisions, list) else [revisions]
    edits = [
        Edit(
            name=it.metadata.name,
            package_name=it.spec.package_name,
            workspace_name=it.spec.workspace_name,
            **fields,
        )
        for it in revisions
    ]
    versions = [
        RevisionAt(name=it.metadata.name, resource_version=it.metadata.resource_version) for it in revisions
    ]
    return change(
        revisions[0].spec.repository,
        edits,
        [Precondition(revision_at=at) for at in versions],
        action,
        **options,
    )


def updating(revision, texts, deleted=(), **options):
    return editing(
        revision, {"content": content(texts, revision, deleted)}, review_pb2.ACTION_UPDATE_FILES, **options
    )


def moving(revision, state, **options):
    return editing(revision, {"lifecycle": state}, ACTIONS[state], **options)


def labelling(revision, labels, **options):
    return editing(
        revision, {"metadata": ObjectMeta(labels=labels)}, review_pb2.ACTION_UPDATE_METADATA, **options
    )


def deleting(revisions, **options):
    return editing(revisions, {"delete": True}, review_pb2.ACTION_DELETE, **options)


class Adapter:
    def __init__(self, directory, store=None, sync_seconds=0, **sharding):
        self.directory = directory
        self.store = store or MemoryStore()
        self.git = GitService(
            self.store,
            DirectoryRegistry(directory),
            directory / "git",
            sync_seconds,
            drafts=directory / "drafts",
            **sharding,
        )
        self.cache = Cache(self.store, self.git)

    async def register(self, url, name="repo", **options):
        return await self.git.RegisterRepository(registration(url, name, **options))

    async def sync(self, name="repo"):
        return await self.git.SyncRepository(SyncRepositoryRequest(namespace=NAMESPACE, name=name))

    async def apply(self, change):
        return (await self.git.ApplyChange(change)).revisions[0]

    async def publish(self, package, workspace="ws", texts=None, **options):
        proposed = await self.apply(
            creation(package, workspace, texts, edit={"lifecycle": states.PROPOSED}, **options)
        )
        return await self.apply(moving(proposed, states.PUBLISHED))

    async def find_request(self, change, name=None):
        audit = change.audit
        asked = RequestRef(
            namespace=NAMESPACE, repository=change.repository, name=name or change.edits[0].name
        )
        asked.request_id, asked.request_hash = audit.request_id, audit.request_hash
        return await self.git.FindRequest(asked)

    async def history(self, package, workspace="", **paging):
        asked = {"package_name": package, "workspace_name": workspace} | paging
        return await self.git.ReadHistory(ReadHistoryRequest(namespace=NAMESPACE, repository="repo", **asked))

    async def get(self, name):
        return await self.cache.get_revision(NAMESPACE, name)

    async def repository(self, name="repo"):
        return await self.cache.get_repository(NAMESPACE, name)

    async def files(self, revision):
        return await self.cache.load(content_of(revision))

    async def revisions(self):
        return {it.metadata.name: it for it in await self._all(keys.REVISION, PackageRevision)}

    async def packages(self):
        return {it.metadata.name: it for it in await self._all(keys.PACKAGE, Package)}

    async def events(self, after, wait=0):
        entries = map(LogEntry.FromString, await self.store.read_log(after, 10_000, wait))
        return [
            (review_pb2.ChangeType.Name(it.type).rpartition("_")[2], it.revision.metadata.name)
            for it in entries
        ]

    async def _all(self, table, kind):
        return [
            kind.FromString(value) async for rows in self.cache.rows(keys.prefix(table)) for _, value in rows
        ]
