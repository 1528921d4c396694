"""Deletes a revision from Git, if that is what the deletion of its resource means."""

from __future__ import annotations

import asyncio

from lanai.engine.v1.revision_calls_pb2 import DeletePackageRevisionRequest
from lanai_controller import agreement, resources, stamps, status, tasks
from lanai_controller.resources import REPOSITORY, REVISION, REVISION_FINALIZER, at
from lanai_controller.world import World
from lanai_core import states
from lanai_core.errors import LanaiError, Reason
from lanai_kube.kinds import Kind, Object
from lanai_sdk.types import PackageRevision, Role, WriteResponse

_NAMESPACE = Kind("v1", "Namespace", "namespaces")
_DEFINITION = Kind("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions")


async def finalize(world: World, resource: Object) -> None:
    if REVISION_FINALIZER not in (held := resources.finalizers(resource)):
        return
    if await _was_asked_for(world, resource):
        # Whoever else holds it may still need the files.
        if len(held) > 1:
            return
        namespace, name = resource["metadata"]["namespace"], resource["metadata"]["name"]
        revision = None
        try:
            if revision := await world.revision(namespace, name):
                await _delete(world, resource, revision)
            elif not await world.is_gone(namespace, name):
                raise LanaiError(Reason.STALE_VERSION, "the revision has just come back")
        except LanaiError as error:
            progress = {key: at(resource, "status", key) for key in status.PROGRESS}
            await world.set_status(
                REVISION, resource, status.of_revision(resource, revision, progress, error)
            )
            raise
    await world.release(REVISION, resource, REVISION_FINALIZER)


async def _was_asked_for(world: World, resource: Object) -> bool:
    """False if it goes with its Repository, its namespace or its kind.

    Each of those is marked before its contents are deleted, so they are read afresh, and not from a cache.
    """
    kube, namespace = world.kube, resource["metadata"]["namespace"]
    repository, *holders = await asyncio.gather(
        kube.find(REPOSITORY, namespace, resource["spec"]["repository"]),
        kube.find(_NAMESPACE, "", namespace),
        kube.find(_DEFINITION, "", "packagerevisions.porch.kpt.dev"),
    )
    return (
        resources.is_usable(repository)
        and at(repository, "metadata", "uid") == resources.owner_of(resource)
        and all(holder and not resources.is_deleting(holder) for holder in holders)
    )


async def _delete(world: World, resource: Object, revision: PackageRevision) -> None:
    namespace, name = revision.metadata.namespace, revision.metadata.name
    # A resource that never made its revision has no say over one that was made otherwise.
    if tasks.is_foreign(resource, revision):
        return
    if not revision.metadata.HasField("deletion_timestamp"):
        if not _is_meant(resource, revision):
            message = f"It is {states.title(revision.spec.lifecycle)} in Git, so it stays, and will reappear"
            await world.event(REVISION, resource, "NotDeleted", message, warning=True)
            return
        if revision.spec.lifecycle == states.PUBLISHED:
            proposer = world.client(namespace, stamps.author(resource, stamps.MOVED_BY))
            revision = (
                await proposer.propose_deletion(name, revision.metadata.resource_version)
            ).package_revision
        request = DeletePackageRevisionRequest(
            name=name,
            resource_version=revision.metadata.resource_version,
            request_id=f"{resource['metadata']['uid']}-delete",
        )
        try:
            client = world.client(namespace, role=Role.ROLE_APPROVER)
            if (await client.call("DeletePackageRevision", request, WriteResponse)).deleted:
                await world.event(REVISION, resource, "Deleted", "Deleted from Git")
                return
        except LanaiError as error:
            # It was deleted before a crash, and this is a later revision of the same name.
            if error.reason is Reason.REQUEST_ID_REUSED:
                return
            raise
    message = f"in Git it waits for the finalizers {', '.join(revision.metadata.finalizers)}"
    raise LanaiError(Reason.HAS_FINALIZERS, message)


def _is_meant(resource: Object, revision: PackageRevision) -> bool:
    """Admission has checked the right to delete what is published only if the spec says DeletionProposed."""
    if not states.is_published(revision):
        return True
    if resource["spec"]["lifecycle"] != "DeletionProposed":
        return False
    agreed = at(resource, "status", "agreed", agreement.LIFECYCLE)
    # Published after DeletionProposed was agreed means that somebody has rejected the deletion.
    return revision.spec.lifecycle == states.DELETION_PROPOSED or agreed not in (None, "DeletionProposed")
