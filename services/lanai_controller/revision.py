"""Brings one PackageRevision and its revision in Git together."""

from __future__ import annotations

import copy
from collections.abc import Iterable

from google.protobuf.message import Message

from lanai.engine.v1 import revision_calls_pb2 as calls
from lanai_controller import agreement, editors, resources, stamps, status, tasks
from lanai_controller.agreement import LIFECYCLE, Fields
from lanai_controller.resources import REVISION, annotation, at
from lanai_controller.world import World
from lanai_core import fields, names, states
from lanai_core.errors import LanaiError, Reason
from lanai_kube.client import KubeError
from lanai_kube.kinds import Object
from lanai_sdk import AsyncClient
from lanai_sdk.types import PackageRevision, Role, Task, WriteResponse

# The write was made: before a crash, or despite its render.
_DONE = (Reason.REQUEST_ID_REUSED, Reason.SAVED_UNRENDERED)


def is_at_rest(resource: Object, revision: PackageRevision, repository: Object) -> bool:
    progress = _progress(resource)
    return (
        agreement.of_resource(resource) == agreement.of_revision(revision) == progress["agreed"]
        and resources.owner_of(resource) == repository["metadata"]["uid"]
        and not resources.is_deleting(resource)
        and not resources.claim(resource, repository, is_latest(revision))
        and not (_owed_operation(resource, progress) or _owed_render(resource, progress))
        and status.of_revision(resource, revision, progress) == resource["status"]
    )


def is_latest(revision: PackageRevision | None) -> bool:
    return revision is not None and names.LATEST_LABEL in revision.metadata.labels


def _progress(resource: Object) -> Object:
    return {key: copy.copy(at(resource, "status", key)) for key in status.PROGRESS}


def _owed_operation(resource: Object, progress: Object) -> str:
    digest = tasks.digest(operation) if (operation := resource["spec"].get("subpackageOperation")) else ""
    return "" if digest == progress["lastSubpackageOperationHash"] else digest


def _owed_render(resource: Object, progress: Object) -> str:
    request = annotation(resource, resources.RENDER_REQUEST)
    return "" if request == progress["observedPrrResourceVersion"] else request


class Pass:
    """Each step may be cut short by a crash. It is then found done, by Git's state or by its request id."""

    def __init__(self, world: World, resource: Object, repository: Object, others: Iterable[Object]) -> None:
        self._world, self._resource, self._repository = world, resource, repository
        self._namespace, self._name = resource["metadata"]["namespace"], resource["metadata"]["name"]
        self._repositories = others
        self._wanted = agreement.of_resource(resource)
        self._progress = _progress(resource)
        # Empty until the resource is known to stand for it.
        self._revision = PackageRevision()

    async def run(self) -> None:
        """Raises the failure that it has reported, so that it is tried again."""
        failure = None
        try:
            if not await self._find_or_create():
                await self._world.drop(self._resource)
                return
            await self._reopen()
            await self._move(forwards=False)
            await self._update()
            await self._operate()
            await self._render()
            await self._move(forwards=True)
        except LanaiError as error:
            failure = error
        await self._report(failure)
        if failure:
            raise failure

    @property
    def _agreed(self) -> Fields:
        agreed: Fields = self._progress["agreed"]
        return agreed

    @property
    def _git(self) -> Fields:
        return agreement.of_revision(self._revision)

    async def _find_or_create(self) -> bool:
        """False if the revision has been deleted elsewhere."""
        resource, source = self._resource, self._resource["spec"].get("source")
        found = await self._world.revision(self._namespace, self._name)
        if found is None and (self._agreed or (not source and resources.owner_of(resource))):
            if await self._world.is_gone(self._namespace, self._name):
                return False
            raise LanaiError(Reason.STALE_VERSION, "the revision has just come back")
        if found is None and not source:
            message = "there is no such revision, and no spec.source to make it from"
            raise LanaiError(Reason.INVALID_SOURCE, message)
        if found and tasks.is_foreign(resource, found):
            message = "the revision exists already, and was made from another source"
            raise LanaiError(Reason.WORKSPACE_EXISTS, message, hint="Choose another workspaceName.")
        claim = resources.claim(resource, self._repository, is_latest(found))
        if "finalizers" in claim or "ownerReferences" in claim:
            self._resource = await self._world.patch(REVISION, resource, {"metadata": claim})
        if found is None:
            return await self._create()
        self._revision = found
        if not self._agreed:
            self._adopt()
        return True

    async def _create(self) -> bool:
        spec = self._resource["spec"]
        request = calls.CreatePackageRevisionRequest(request_id=self._request_id("create"))
        new = request.package_revision
        new.spec.repository, new.spec.workspace_name = spec["repository"], spec["workspaceName"]
        new.spec.package_name = spec.get("packageName", "")
        new.spec.tasks.append(self._task("source"))
        creator = stamps.creator(self._resource)
        # What others have added while it waited follows, in their names.
        edits = self._edits(list(self._wanted))
        later = [key for user, keys in edits.items() if user != creator for key in keys]
        first = {key: value for key, value in self._wanted.items() if key not in later}
        agreement.write_revision(new, first)
        client = self._client_for("source", creator)
        try:
            reply = await client.call("CreatePackageRevision", request, WriteResponse)
        except LanaiError as error:
            if error.reason is not Reason.REQUEST_ID_REUSED:
                raise
            reply = WriteResponse(deleted=True)
        if reply.deleted:
            if await self._world.is_gone(self._namespace, self._name):
                return False
            raise LanaiError(Reason.STALE_VERSION, "an earlier try has just made the revision")
        self._revision = reply.package_revision
        self._progress["agreed"] = first | {LIFECYCLE: "Draft"}
        agreement.copy_keys(self._agreed, self._git, later)
        self._progress["observedPrrResourceVersion"] = _owed_render(self._resource, self._progress)
        await self._event("Created", f"Created by {tasks.creation_source(spec)}")
        return True

    def _adopt(self) -> None:
        """A resource that has not been edited asks no move of a revision that was there before it."""
        if "source" in self._resource["spec"]:
            start = "Draft"
        else:
            start = (self._wanted if self._resource["metadata"]["generation"] == 1 else self._git)[LIFECYCLE]
        self._progress["agreed"] = {LIFECYCLE: start}
        if self._revision.spec.lifecycle != states.DRAFT:
            self._progress["lastSubpackageOperationHash"] = _owed_operation(self._resource, self._progress)

    async def _reopen(self) -> None:
        """Admission allows these edits only in a Draft, so the resource has been one since the last pass."""
        if not self._agreed[LIFECYCLE] == self._git[LIFECYCLE] == "Proposed":
            return
        edits = agreement.owed(self._agreed, self._wanted, self._git | {LIFECYCLE: "Draft"})
        if any(map(agreement.in_kptfile, edits)) or _owed_operation(self._resource, self._progress):
            client = self._world.client(self._namespace, stamps.author(self._resource, stamps.EDITED_BY))
            self._revision = (await client.reject(self._name, self._version)).package_revision
            self._agreed[LIFECYCLE] = "Draft"

    async def _move(self, forwards: bool) -> None:
        while state := agreement.next_state(self._agreed, self._wanted, git := self._git):
            if forwards != (agreement.ORDER.index(state) > agreement.ORDER.index(git[LIFECYCLE])):
                return
            user = stamps.author(self._resource, stamps.MOVED_BY)
            client, version = self._world.client(self._namespace, user), self._version
            if not forwards:
                reply = await client.reject(self._name, version)
            elif state == "Proposed":
                reply = await client.propose(self._name, version)
            elif state == "Published":
                user = self._approver()
                client = self._world.client(self._namespace, user, Role.ROLE_APPROVER)
                reply = await client.approve(self._name, version)
            else:
                reply = await client.propose_deletion(self._name, version)
            self._revision = reply.package_revision
            await self._event(state if forwards else "Rejected", f"{user} moved it to {state}")

    def _approver(self) -> str:
        user, tree = (annotation(self._resource, key) for key in (stamps.APPROVED_BY, stamps.APPROVED_TREE))
        if not user:
            raise LanaiError(Reason.PERMISSION_DENIED, "admission has recorded no approver")
        if tree != self._revision.status.tree_id:
            message = f"the files have changed since {user} saw them as the tree {tree}"
            raise LanaiError(Reason.INVALID_TRANSITION, message, hint="Review them, and approve again.")
        return user

    async def _update(self) -> None:
        """A commit for each user, since the second-approver rule bars those whom the history names."""
        keys = [key for key in agreement.owed(self._agreed, self._wanted, self._git) if key != LIFECYCLE]
        edits = self._edits(keys)
        # Only a change to the spec has a known author. The rest saves a push by going along.
        if rest := [key for key in keys if not agreement.in_kptfile(key)]:
            edits.setdefault(next(iter(edits), stamps.NOBODY), []).extend(rest)
        for user, theirs in edits.items():
            await self._update_as(user, theirs)

    async def _update_as(self, user: str, keys: list[str]) -> None:
        git = self._git
        agreement.copy_keys(git, self._wanted, keys)
        request = calls.UpdatePackageRevisionRequest(name=self._name, package_revision=self._revision)
        agreement.write_revision(request.package_revision, git)
        paths = (*fields.IN_METADATA, *fields.IN_KPTFILE)
        request.update_mask.paths.extend(fields.changed(self._revision, request.package_revision, paths))
        # The render of an earlier user's edit may have made this one too.
        if request.update_mask.paths:
            await self._write(self._world.client(self._namespace, user), "UpdatePackageRevision", request)
        # If the pipeline overrode any of it, that is now a change in Git, and flows back.
        agreement.copy_keys(self._agreed, self._wanted, keys)

    async def _operate(self) -> None:
        if not (digest := _owed_operation(self._resource, self._progress)):
            return
        count = (self._progress["subpackageOperations"] or 0) + 1
        request = calls.UpdateSubpackageRequest(
            name=self._name,
            resource_version=self._version,
            directory=self._resource["spec"]["subpackageOperation"]["subpackageDir"],
            task=self._task("subpackageOperation"),
            request_id=self._request_id(f"subpackage-{count}-{digest}"),
        )
        (user,) = editors.of_entries(self._resource, [editors.OPERATION])
        await self._write(self._client_for(editors.OPERATION, user), "UpdateSubpackage", request)
        self._progress |= {"lastSubpackageOperationHash": digest, "subpackageOperations": count}
        await self._event("SubpackageUpdated", f"Updated the subpackage {request.directory}")

    async def _render(self) -> None:
        if not (asked := _owed_render(self._resource, self._progress)):
            return
        if self._revision.spec.lifecycle == states.DRAFT:
            change = tasks.digest([self._progress["observedPrrResourceVersion"], asked])
            request = calls.UpdateFilesRequest(
                name=self._name,
                resource_version=self._version,
                partial=True,
                request_id=self._request_id(f"render-{change}"),
            )
            await self._write(self._world.client(self._namespace), "UpdateFiles", request)
            await self._event("Rendered", "Rendered on request")
        self._progress["observedPrrResourceVersion"] = asked

    async def _report(self, failure: LanaiError | None) -> None:
        void = ""
        revision = self._revision if self._revision.metadata.name else None
        if revision:
            void = await self._follow_git(failure)
        # Settling forgets the editors, and a lost race can leave an edit neither made nor overruled.
        if failure is None and not self._edits(
            agreement.differing(self._agreed, agreement.of_resource(self._resource))
        ):
            self._progress["settledGeneration"] = self._resource["metadata"]["generation"]
        wanted = status.of_revision(self._resource, revision, self._progress, failure, void)
        await self._world.set_status(REVISION, self._resource, wanted)

    async def _follow_git(self, failure: LanaiError | None) -> str:
        """Copies Git's changes to the resource. Returns why an approval was taken back, if one was."""
        git, void = self._git, ""
        merged = dict(git)
        agreement.copy_keys(merged, self._wanted, agreement.owed(self._agreed, self._wanted, git))
        if agreement.is_published(self._wanted) and not any(map(agreement.is_published, (git, self._agreed))):
            if not agreement.is_published(merged):
                void = f"the revision is {git[LIFECYCLE]}, by a change made elsewhere"
            elif failure and status.is_refusal(failure):
                # No user may move back from Published, and a refused approval must not take effect later.
                merged[LIFECYCLE], void = "Proposed", status.explain(failure)

        change = agreement.resource_patch(self._wanted, merged)
        latest = str(is_latest(self._revision)).lower()
        repository = self._resource["spec"]["repository"]
        for label, value in ((resources.LATEST_LABEL, latest), (resources.REPOSITORY_LABEL, repository)):
            if at(self._resource, "metadata", "labels", label) != value:
                agreement.put(change, ("metadata", "labels", label), value)
        for key in (stamps.APPROVED_BY, stamps.APPROVED_TREE):
            if annotation(self._resource, key) and not agreement.is_published(merged):
                agreement.put(change, ("metadata", "annotations", key), None)
        try:
            self._resource = await self._world.patch(REVISION, self._resource, change)
        except KubeError as error:
            # An edit brings another pass, which needs to know what this one has done.
            if error.status != 409:
                raise
            merged, void = self._wanted, ""

        edited = agreement.differing(self._agreed, self._wanted)
        if lost := [key for key in edited if merged.get(key) != self._wanted.get(key)]:
            message = f"Git's value stands for {', '.join(lost)}"
            await self._world.event(REVISION, self._resource, "Overruled", message, warning=True)
        unsettled = agreement.differing(merged, git)
        agreement.copy_keys(git, self._agreed, unsettled)
        self._progress["agreed"] = git
        return void

    def _edits(self, keys: list[str]) -> dict[str, list[str]]:
        """Those of the keys that are in the spec, by user."""
        return editors.of_entries(self._resource, [key for key in keys if agreement.in_kptfile(key)])

    @property
    def _version(self) -> str:
        return self._revision.metadata.resource_version

    def _request_id(self, step: str) -> str:
        return f"{self._resource['metadata']['uid']}-{step}"

    def _task(self, field: str) -> Task:
        task = tasks.task_of(self._resource["spec"][field])
        git = at(self._resource, "spec", field, "cloneFrom", "git")
        if at(git, "secretRef", "name"):
            neighbours = (
                one for one in self._repositories if one["metadata"]["namespace"] == self._namespace
            )
            task.clone.git.credentials_from = tasks.lender(git, neighbours)
        return task

    def _client_for(self, field: str, user: str) -> AsyncClient:
        allowed = annotation(self._resource, stamps.ALLOWED_BY[field])
        return self._world.client(
            self._namespace, user, Role.ROLE_ADMINISTRATOR if allowed else Role.ROLE_AUTHOR
        )

    async def _write(self, client: AsyncClient, method: str, request: Message) -> None:
        try:
            self._revision = (await client.call(method, request, WriteResponse)).package_revision
        except LanaiError as error:
            if error.reason not in _DONE:
                raise
            self._revision = await client.get_revision(self._name)

    async def _event(self, reason: str, message: str) -> None:
        await self._world.event(REVISION, self._resource, reason, message)
