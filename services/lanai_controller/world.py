"""The two sides that the reconcilers work between: Kubernetes, and the gateway."""

from __future__ import annotations

import asyncio
import logging
import secrets
from dataclasses import dataclass, field

from lanai_access import delegation
from lanai_controller import resources, stamps, status
from lanai_controller.resources import REVISION, REVISION_FINALIZER
from lanai_core import names
from lanai_core.errors import LanaiError, Reason
from lanai_kube import kinds
from lanai_kube.client import Kube, KubeError
from lanai_kube.kinds import Kind, Object
from lanai_sdk import AsyncClient
from lanai_sdk.errors import NotFoundError
from lanai_sdk.types import PackageRevision, Role

log = logging.getLogger(__name__)

_EVENT_CHARACTERS = 1024
# Past this backlog, a pass waits with its event.
_EVENTS_WAITING = 64
_EVENT_WORKERS = 4


@dataclass(frozen=True)
class World:
    kube: Kube
    # By itself, it can only read.
    engine: AsyncClient
    token: str
    _events: asyncio.Queue[Object] = field(default_factory=lambda: asyncio.Queue(_EVENTS_WAITING))

    def client(self, namespace: str, user: str = stamps.NOBODY, role: Role = Role.ROLE_AUTHOR) -> AsyncClient:
        token = delegation.acting_for(self.token, user, role, namespace)
        return self.engine.with_token(token).with_options(namespace=namespace)

    async def revision(self, namespace: str, name: str) -> PackageRevision | None:
        try:
            return await self.client(namespace).get_revision(name)
        except NotFoundError:
            return None

    async def is_gone(self, namespace: str, name: str) -> bool:
        """A repository that is unregistered, or not yet fetched, lacks revisions that Git still has."""
        repository = await self.client(namespace).get_repository(names.repository_of(name))
        for unmet in (one for one in repository.status.conditions if one.status != "True"):
            raise LanaiError(Reason.REMOTE_UNREACHABLE, f"its repository is not ready: {unmet.message}")
        return await self.revision(namespace, name) is None

    async def patch(self, kind: Kind, resource: Object, change: Object) -> Object:
        """Fails with status 409 if the resource has changed since it was read."""
        if not any(change.values()):
            return resource
        metadata = {**change.get("metadata", {}), "resourceVersion": resource["metadata"]["resourceVersion"]}
        return await self.kube.patch(kind, resource, {**change, "metadata": metadata})

    async def set_status(self, kind: Kind, resource: Object, wanted: Object) -> None:
        """Whatever has happened to the spec meanwhile: what was done must be recorded."""
        if not (change := resources.difference(resource.get("status", {}), wanted)):
            return
        await self.kube.patch(
            kind, resource, {"metadata": {"uid": resource["metadata"]["uid"]}, "status": change}, "status"
        )
        old, new = (status.find_condition(one, "Ready") for one in (resource, {"status": wanted}))
        if new["reason"] not in ("Ready", "Pending", "Reconciling") and new["message"] != old.get("message"):
            await self.event(kind, resource, new["reason"], new["message"], warning=True)

    async def release(self, kind: Kind, resource: Object, finalizer: str) -> Object:
        if finalizer not in (held := resources.finalizers(resource)):
            return resource
        rest = [one for one in held if one != finalizer]
        return await self.patch(kind, resource, {"metadata": {"finalizers": rest}})

    async def drop(self, resource: Object) -> None:
        """Removes a PackageRevision from Kubernetes alone. In the other order, a crash would reach Git."""
        await self.kube.delete(REVISION, await self.release(REVISION, resource, REVISION_FINALIZER))

    async def event(
        self, kind: Kind, resource: Object, reason: str, message: str, warning: bool = False
    ) -> None:
        about = {key: resource["metadata"][key] for key in ("namespace", "name", "uid")}
        log.info("%s", message, extra={"fields": {"reason": reason, "kind": kind.name, **about}})
        event = {
            "metadata": {"name": f"{about['name'][:200].rstrip('.-')}.{secrets.token_hex(8)}"},
            "involvedObject": {"apiVersion": kind.api_version, "kind": kind.name, **about},
            "type": "Warning" if warning else "Normal",
            "reason": reason,
            "message": message[:_EVENT_CHARACTERS],
            "source": {"component": "lanai-controller"},
            "count": 1,
            **dict.fromkeys(("firstTimestamp", "lastTimestamp"), status.now()),
        }
        await self._events.put(event)

    async def post_events(self) -> None:
        """Apart from the passes, so that no status waits for an event."""

        async def post() -> None:
            while True:
                event = await self._events.get()
                try:
                    await self.kube.create(kinds.EVENT, event["involvedObject"]["namespace"], event)
                except KubeError as error:
                    log.debug("an event was lost: %s", error)

        await asyncio.gather(*(post() for _ in range(_EVENT_WORKERS)))
