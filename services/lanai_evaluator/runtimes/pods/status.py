"""What a pod's object says of it."""

from __future__ import annotations

from datetime import datetime

from lanai_kube.kinds import Object

# The other reasons for which a container waits are failures that waiting will not mend.
_ON_THE_WAY = ("", "ContainerCreating", "PodInitializing")


def is_leaving(pod: Object) -> bool:
    return "deletionTimestamp" in pod["metadata"]


def is_live(pod: Object) -> bool:
    return not is_leaving(pod) and not failure(pod)


def is_ready(pod: Object) -> bool:
    return any(
        one["type"] == "Ready" and one["status"] == "True" for one in pod["status"].get("conditions", ())
    )


def failure(pod: Object) -> str:
    """Why the pod will never serve, or nothing."""
    status = pod["status"]
    for key in ("initContainerStatuses", "containerStatuses"):
        for container in status.get(key, ()):
            waiting, ended = container["state"].get("waiting", {}), container["state"].get("terminated")
            if waiting.get("reason", "") not in _ON_THE_WAY:
                return _sentence(waiting)
            if ended and (ended["exitCode"] or container["name"] == "function"):
                return (
                    f"container {container['name']} exited with code {ended['exitCode']}: {_sentence(ended)}"
                )
    return (_sentence(status) or "it ended") if status["phase"] in ("Failed", "Succeeded") else ""


def delay(pod: Object) -> str:
    """What a pod that has not failed is waiting for."""
    unmet = [one for one in pod["status"].get("conditions", ()) if one["status"] != "True"]
    return "; ".join(filter(None, map(_sentence, unmet))) or "it cannot be reached from the evaluator"


def moment(pod: Object, field: str) -> float:
    return datetime.fromisoformat(pod["metadata"][field]).timestamp()


def _sentence(state: Object) -> str:
    return ": ".join(filter(None, (state.get("reason"), state.get("message", "").strip())))
