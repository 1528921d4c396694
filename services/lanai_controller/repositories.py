"""Keeps the server's registrations as the Repository resources say."""

from __future__ import annotations

import base64
import contextlib
from collections.abc import Callable
from datetime import UTC, datetime

from lanai.engine.v1.repository_calls_pb2 import RegisterRepositoryRequest
from lanai_controller import resources, status
from lanai_controller.resources import REPOSITORY, REPOSITORY_FINALIZER, at
from lanai_controller.world import World
from lanai_core import fields
from lanai_core.errors import LanaiError, Reason
from lanai_kube import kinds
from lanai_kube.kinds import Object
from lanai_kube.mirror import Key
from lanai_sdk import AsyncClient
from lanai_sdk.errors import NotFoundError
from lanai_sdk.types import Credentials, Repository, Role

_PLACE = ("spec.git.repo", "spec.git.branch", "spec.git.directory")
_SETTINGS = (
    *(f"spec.{field}" for field in ("description", "deployment", "sync_schedule", "require_second_approver")),
    *(f"spec.git.{field}" for field in ("create_branch", "author", "email")),
)
_SECRET_KEYS = {
    "username": "username",
    "password": "password",
    "bearerToken": "bearer_token",
    "ca.crt": "ca_bundle",
    "ssh-privatekey": "ssh_private_key",
    "known_hosts": "ssh_known_hosts",
    "webhookSecret": "webhook_secret",
}
_FILES = ("ca.crt", "ssh-privatekey", "known_hosts")
_WARNINGS = 20


class Repositories:
    """Secrets and the server's view are polled: it may not watch the first, and cannot watch the second."""

    def __init__(self, world: World, poll_seconds: float, has_revisions: Callable[[Key], bool]) -> None:
        self._world, self._poll_seconds, self._has_revisions = world, poll_seconds, has_revisions

    async def reconcile(self, key: Key) -> float | None:
        """Returns when to look again."""
        if (resource := await self._world.kube.find(REPOSITORY, *key)) is None:
            return None
        client = self._world.client(key[0], role=Role.ROLE_ADMINISTRATOR)
        if resources.is_deleting(resource):
            await self._finalize(client, resource, key)
            return None
        if REPOSITORY_FINALIZER not in (held := resources.finalizers(resource)):
            change = {"metadata": {"finalizers": [*held, REPOSITORY_FINALIZER]}}
            resource = await self._world.patch(REPOSITORY, resource, change)

        report = {**resource.get("status", {}), "observedGeneration": resource["metadata"]["generation"]}
        try:
            found = await self._register(client, resource, report)
            wait = _seconds_to_sync(resource)
            if wait is not None and wait <= 0:
                found = await client.sync_repository(key[1])
                report["observedRunOnceAt"], wait = resource["spec"]["sync"]["runOnceAt"], None
        except LanaiError as error:
            report["conditions"] = [
                status.condition(resource, "Ready", False, "Error", status.explain(error))
            ]
            await self._world.set_status(REPOSITORY, resource, status.filled(report))
            raise
        await self._world.set_status(REPOSITORY, resource, _status(resource, report, found))
        return min(self._poll_seconds, wait or self._poll_seconds)

    async def _register(self, client: AsyncClient, resource: Object, report: Object) -> Repository:
        name = resource["metadata"]["name"]
        found = await _find(client, name)
        wanted = _wanted(resource, found)
        if found and fields.changed(found, wanted, _PLACE):
            report["registered"] = False
            message = f"the server already has a repository {name!r} here, at another address or directory"
            raise LanaiError(Reason.REPOSITORY_EXISTS, message, hint="Unregister it, or choose another name.")
        version, credentials = await self._credentials(resource)
        rotated = version != report.get("observedSecret", "")
        if found is None:
            request = RegisterRepositoryRequest(repository=wanted, credentials=credentials)
            found = await client.call("RegisterRepository", request, Repository)
            await self._world.event(REPOSITORY, resource, "Registered", f"Registered {wanted.spec.git.repo}")
        elif rotated or fields.changed(found, wanted, _SETTINGS):
            found = await client.update_repository(
                name, wanted, _SETTINGS, credentials=credentials if rotated else None
            )
            await self._world.event(REPOSITORY, resource, "Updated", "Updated the settings or credentials")
        report |= {"registered": True, "observedSecret": version}
        return found

    async def _credentials(self, resource: Object) -> tuple[str, Credentials]:
        """With the Secret's version, which tells when to send them again."""
        if not (name := at(resource, "spec", "git", "secretRef", "name")):
            return "", Credentials()
        secret = await self._world.kube.find(kinds.SECRET, resource["metadata"]["namespace"], name)
        if secret is None:
            raise LanaiError(Reason.INVALID_REQUEST, f"the Secret {name!r} does not exist in this namespace")
        return "{uid}/{resourceVersion}".format_map(secret["metadata"]), credentials_of(secret)

    async def _finalize(self, client: AsyncClient, resource: Object, key: Key) -> None:
        """Unregistering never touches the remote."""
        if REPOSITORY_FINALIZER not in resources.finalizers(resource):
            return
        found = await _find(client, key[1])
        if found and not fields.changed(found, _wanted(resource, found), _PLACE):
            with contextlib.suppress(NotFoundError):
                await client.unregister_repository(key[1])
        if not self._has_revisions(key):
            await self._world.release(REPOSITORY, resource, REPOSITORY_FINALIZER)


def credentials_of(secret: Object) -> Credentials:
    name, credentials = secret["metadata"]["name"], Credentials()
    for key in _SECRET_KEYS.keys() & secret.get("data", {}).keys():
        try:
            text = base64.b64decode(secret["data"][key]).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise LanaiError(Reason.INVALID_REQUEST, f"{key} in the Secret {name!r} is not UTF-8") from None
        # `--from-file` keeps the line end that an editor adds.
        setattr(credentials, _SECRET_KEYS[key], text if key in _FILES else text.rstrip("\r\n"))
    if not credentials.ByteSize():
        message = f"the Secret {name!r} has none of the keys {', '.join(_SECRET_KEYS)}"
        raise LanaiError(Reason.INVALID_REQUEST, message)
    return credentials


async def _find(client: AsyncClient, name: str) -> Repository | None:
    try:
        return await client.get_repository(name)
    except NotFoundError:
        return None


def _wanted(resource: Object, found: Repository | None) -> Repository:
    spec, git = resource["spec"], resource["spec"]["git"]
    return Repository(
        metadata={"name": resource["metadata"]["name"]},
        spec={
            "description": spec.get("description"),
            "deployment": spec.get("deployment"),
            "sync_schedule": at(spec, "sync", "schedule") or "",
            "require_second_approver": spec.get(
                "requireSecondApprover", found and found.spec.require_second_approver
            ),
            "git": {
                **{key: git.get(key) for key in ("repo", "branch", "author", "email")},
                "directory": git.get("directory", "").strip("/"),
                "create_branch": git.get("createBranch"),
            },
        },
    )


def _seconds_to_sync(resource: Object) -> float | None:
    asked = at(resource, "spec", "sync", "runOnceAt")
    if not asked or asked == at(resource, "status", "observedRunOnceAt"):
        return None
    return (datetime.fromisoformat(asked.upper()) - datetime.now(UTC)).total_seconds()


def _status(resource: Object, report: Object, found: Repository) -> Object:
    report = report | {
        "conditions": [
            status.condition(resource, one.type, one.status, one.reason, one.message)
            for one in found.status.conditions
        ],
        "gitCommitHash": found.status.commit,
        "packageCount": found.status.revision_count,
        "warnings": found.status.warnings[:_WARNINGS],
    }
    # A sync that finds nothing is not worth a write.
    if status.filled(report) != resource.get("status"):
        report["lastFullSyncTime"] = status.time_of(found.status.last_sync_time)
    return status.filled(report)
