"""What the status of a PackageRevision says, and how conditions are kept."""

from __future__ import annotations

from datetime import UTC, datetime

from google.protobuf.timestamp_pb2 import Timestamp

from lanai.engine.v1.revision_pb2 import GitLock
from lanai_controller import tasks
from lanai_controller.resources import at
from lanai_core.errors import Code, LanaiError, Reason
from lanai_kube.kinds import Object
from lanai_sdk.types import PackageRevision

# What the controller has done, as opposed to what Git holds.
PROGRESS = (
    "agreed",
    "settledGeneration",
    "observedPrrResourceVersion",
    "lastSubpackageOperationHash",
    "subpackageOperations",
)

_MESSAGE_CHARACTERS = 8000
_VERDICTS = (Code.INVALID_ARGUMENT, Code.ALREADY_EXISTS, Code.FAILED_PRECONDITION, Code.PERMISSION_DENIED)
_PASSING = (Reason.REMOTE_AUTH_FAILED, Reason.FUNCTION_UNAVAILABLE)


def is_refusal(error: LanaiError) -> bool:
    """Somebody must change something. Any other failure may pass by itself."""
    return error.code in _VERDICTS and error.reason not in _PASSING


def explain(error: LanaiError) -> str:
    return f"{error.reason.name}: {error}. {error.hint}".strip()[:_MESSAGE_CHARACTERS]


def condition(resource: Object, kind: str, status: object, reason: str, message: str = "") -> Object:
    old = find_condition(resource, kind)
    since = old.get("status") == str(status) and old.get("lastTransitionTime")
    return {
        "type": kind,
        "status": str(status),
        "reason": reason,
        "message": message[:_MESSAGE_CHARACTERS],
        "observedGeneration": resource["metadata"]["generation"],
        "lastTransitionTime": since or now(),
    }


def find_condition(resource: Object, kind: str) -> Object:
    return next((one for one in at(resource, "status", "conditions") or () if one["type"] == kind), {})


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def time_of(time: Timestamp) -> str:
    return Timestamp(seconds=time.seconds).ToJsonString() if time.seconds else ""


def filled(values: Object) -> Object:
    return {key: value for key, value in values.items() if value not in ("", None, [], {})}


def of_revision(
    resource: Object,
    revision: PackageRevision | None,
    progress: Object,
    failure: LanaiError | None = None,
    void: str = "",
) -> Object:
    """`void` says why an approval has just been taken back. Without a revision, the old facts stay."""
    facts = _facts(resource, revision) if revision else resource.get("status", {})
    conditions = _conditions(resource, revision, failure, void)
    generation = resource["metadata"]["generation"]
    return filled({**facts, **progress, "observedGeneration": generation, "conditions": conditions})


def _facts(resource: Object, revision: PackageRevision) -> Object:
    status = revision.status
    keys = ("type", "status", "reason", "message")
    return {
        "revision": revision.spec.revision,
        "treeId": status.tree_id,
        "upstreamLock": _lock(status.upstream_lock),
        "selfLock": _lock(status.self_lock),
        "publishedBy": status.published_by,
        "publishedAt": time_of(status.published_at),
        "deployment": status.deployment,
        "creationSource": tasks.creation_source(resource["spec"]),
        "openConflicts": status.open_conflicts or None,
        "packageConditions": [filled({key: getattr(one, key) for key in keys}) for one in status.conditions],
    }


def _lock(lock: GitLock) -> Object:
    git = filled({key: getattr(lock, key) for key in ("repo", "directory", "ref", "commit")})
    return git and {"type": "git", "git": git}


def _conditions(
    resource: Object, revision: PackageRevision | None, failure: LanaiError | None, void: str
) -> list[Object]:
    in_kptfile = revision.status.conditions if revision else ()
    broken = next((one for one in in_kptfile if (one.type, one.status) == ("Rendered", "False")), None)
    approved = find_condition(resource, "Approved")
    # The refusal stands until the spec next changes, or a wait for Ready would take it for success.
    if not void and approved.get("observedGeneration") == resource["metadata"]["generation"]:
        void = approved["message"]

    ready: tuple[object, str, str] = (True, "Ready", "")
    rendered = (True, "Rendered", "") if revision else ("Unknown", "Pending", "")
    if failure and failure.reason is Reason.RENDER_FAILED:
        ready = rendered = (False, "RenderFailed", explain(failure))
    elif broken:
        ready = rendered = (False, "RenderFailed", broken.message)
    elif failure:
        ready = (False, "Failed" if is_refusal(failure) else "Pending", explain(failure))
    elif void:
        ready = (False, "Failed", f"The approval was refused: {void}")
    elif revision and (count := revision.status.open_conflicts):
        ready = (False, "Conflicts", f"Open conflicts: {count}. See `lanai rpkg conflicts` and `resolve`.")
    refusal = [condition(resource, "Approved", False, "Refused", void)] if void else []
    return [condition(resource, "Ready", *ready), condition(resource, "Rendered", *rendered), *refusal]
