"""The two kinds of resource, and what the controller puts on them."""

from __future__ import annotations

from typing import Any

from lanai_kube.kinds import Kind, Object

REVISION = Kind("porch.kpt.dev/v1alpha2", "PackageRevision", "packagerevisions")
REPOSITORY = Kind("config.porch.kpt.dev/v1alpha1", "Repository", "repositories")

REVISION_FINALIZER = "porch.kpt.dev/packagerevisions"
REPOSITORY_FINALIZER = "config.porch.kpt.dev/repository"
LATEST_LABEL = "porch.kpt.dev/latest-revision"
REPOSITORY_LABEL = "porch.kpt.dev/repository"
RENDER_REQUEST = "porch.kpt.dev/render-request"


def at(found: Object | None, *path: str) -> Any:
    """None where the path ends early."""
    value: Any = found
    for key in path:
        value = value.get(key) if value else None
    return value


def annotation(resource: Object, key: str) -> str:
    return at(resource, "metadata", "annotations", key) or ""


def finalizers(resource: Object) -> list[str]:
    return at(resource, "metadata", "finalizers") or []


def is_deleting(resource: Object) -> bool:
    return "deletionTimestamp" in resource["metadata"]


def is_usable(repository: Object | None) -> bool:
    return bool(repository and at(repository, "status", "registered") and not is_deleting(repository))


def owner_of(resource: Object) -> str:
    """The uid of the Repository that owns it, if one does."""
    owners = at(resource, "metadata", "ownerReferences") or []
    return next((owner["uid"] for owner in owners if _is_repository(owner)), "")


def claim(resource: Object, repository: Object, latest: bool) -> Object:
    """The metadata that ties a PackageRevision to its Repository and to Git, as a patch."""
    metadata, name = resource["metadata"], repository["metadata"]["name"]
    labels = {REPOSITORY_LABEL: name, LATEST_LABEL: str(latest).lower()}
    change: Object = {}
    if not labels.items() <= metadata.get("labels", {}).items():
        change["labels"] = labels
    if REVISION_FINALIZER not in finalizers(resource):
        change["finalizers"] = [*finalizers(resource), REVISION_FINALIZER]
    if not owner_of(resource):
        owner = {"apiVersion": REPOSITORY.api_version, "kind": REPOSITORY.name, "name": name}
        owner["uid"] = repository["metadata"]["uid"]
        change["ownerReferences"] = [*metadata.get("ownerReferences", []), owner]
    return change


def _is_repository(owner: Object) -> bool:
    return (owner["apiVersion"], owner["kind"]) == (REPOSITORY.api_version, REPOSITORY.name)


def difference(old: Object, new: Object) -> Object:
    """The JSON merge patch from one to the other."""
    patch: Object = dict.fromkeys(old.keys() - new.keys())
    for key, value in new.items():
        if (before := old.get(key)) != value:
            both = isinstance(before, dict) and isinstance(value, dict)
            patch[key] = difference(old[key], value) if both else value
    return patch
