"""Porch's objects and tables, made from Lanai's messages. Empty fields are left out, as in Go."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from lanai.engine.v1.meta_pb2 import Condition, ObjectMeta
from lanai.engine.v1.repository_pb2 import Repository
from lanai.engine.v1.revision_pb2 import CloneTask, GitLock, Package, PackageRevision, Task, UpgradeStrategy
from lanai_core import states
from lanai_core.names import LATEST_LABEL

Object = dict[str, Any]


class Kind(NamedTuple):
    # What `-o name` puts before a name.
    prefix: str
    to_object: Callable[[Any], Object]
    columns: Sequence[str]
    row: Callable[[Any], list[str]]
    wide_columns: Sequence[str]
    wide_row: Callable[[Any], list[str]]


def timestamp(message: Any, field: str) -> str:
    if not message.HasField(field):
        return ""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(getattr(message, field).seconds))


def _some(**fields: Any) -> Object:
    return {key: value for key, value in sorted(fields.items()) if value}


def _object(api_version: str, kind: str, meta: ObjectMeta, spec: Object, status: Object) -> Object:
    metadata = _some(
        name=meta.name,
        namespace=meta.namespace,
        uid=meta.uid,
        resourceVersion=meta.resource_version,
        labels=dict(sorted(meta.labels.items())),
        annotations=dict(sorted(meta.annotations.items())),
        finalizers=list(meta.finalizers),
        creationTimestamp=timestamp(meta, "creation_timestamp"),
        deletionTimestamp=timestamp(meta, "deletion_timestamp"),
    )
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec, "status": status}


def _conditions(conditions: Iterable[Condition]) -> list[Object]:
    return [
        _some(type=one.type, status=one.status, reason=one.reason, message=one.message) for one in conditions
    ]


def _lock(lock: GitLock) -> Object:
    git = _some(repo=lock.repo, directory=lock.directory, ref=lock.ref, commit=lock.commit)
    return git and {"git": git, "type": "git"}


def _upstream(clone: CloneTask) -> Object:
    if not clone.HasField("git"):
        return _some(upstreamRef=_some(name=clone.upstream))
    git = clone.git
    secret = _some(name=git.credentials_from)
    return _some(type="git", git=_some(repo=git.repo, ref=git.ref, directory=git.directory, secretRef=secret))


def _task(task: Task) -> Object:
    kind = task.WhichOneof("kind")
    if kind == "init":
        body = _some(
            description=task.init.description, keywords=list(task.init.keywords), site=task.init.site
        )
    elif kind == "clone":
        body = _some(upstreamRef=_upstream(task.clone))
    elif kind == "edit":
        body = _some(sourceRef=_some(name=task.edit.source))
    else:
        upgrade = task.upgrade
        strategy = UpgradeStrategy.Name(upgrade.strategy or UpgradeStrategy.UPGRADE_STRATEGY_RESOURCE_MERGE)
        body = _some(
            oldUpstreamRef=_some(name=upgrade.old_upstream),
            newUpstreamRef=_some(name=upgrade.new_upstream),
            localPackageRevisionRef=_some(name=upgrade.local),
            strategy=strategy.removeprefix("UPGRADE_STRATEGY_").lower().replace("_", "-"),
        )
    return {kind: body, "type": kind} if kind else {}


def _revision(revision: PackageRevision) -> Object:
    spec, status = revision.spec, revision.status
    own = spec.package_metadata
    return _object(
        "porch.kpt.dev/v1alpha1",
        "PackageRevision",
        revision.metadata,
        _some(
            packageName=spec.package_name,
            repository=spec.repository,
            workspaceName=spec.workspace_name,
            revision=spec.revision,
            lifecycle=states.title(spec.lifecycle),
            tasks=[_task(task) for task in spec.tasks],
            readinessGates=[{"conditionType": gate.condition_type} for gate in spec.readiness_gates],
            packageMetadata=_some(
                labels=dict(sorted(own.labels.items())), annotations=dict(sorted(own.annotations.items()))
            ),
        ),
        _some(
            upstreamLock=_lock(status.upstream_lock),
            selfLock=_lock(status.self_lock),
            publishedBy=status.published_by,
            publishTimestamp=timestamp(status, "published_at"),
            deployment=status.deployment,
            conditions=_conditions(status.conditions),
            openConflicts=status.open_conflicts,
            warnings=list(status.warnings),
        ),
    )


def _revision_row(revision: PackageRevision) -> list[str]:
    metadata, spec = revision.metadata, revision.spec
    latest = (
        "true" if LATEST_LABEL in metadata.labels and metadata.labels[LATEST_LABEL] == "true" else "false"
    )
    lifecycle = states.title(spec.lifecycle)
    return [
        metadata.name,
        spec.package_name,
        spec.workspace_name,
        str(spec.revision),
        latest,
        lifecycle,
        spec.repository,
    ]


def _revision_wide_row(revision: PackageRevision) -> list[str]:
    status = revision.status
    published = [status.published_by, timestamp(status, "published_at")]
    return [status.upstream_lock.ref, str(status.open_conflicts), *published]


def _repository(repository: Repository) -> Object:
    spec, git, status = repository.spec, repository.spec.git, repository.status
    address = _some(
        repo=git.repo,
        branch=git.branch or "main",
        directory=git.directory or "/",
        createBranch=git.create_branch,
        author=git.author,
        email=git.email,
    )
    return _object(
        "config.porch.kpt.dev/v1alpha1",
        "Repository",
        repository.metadata,
        _some(
            type="git",
            content="Package",
            description=spec.description,
            deployment=spec.deployment,
            git=address,
            sync=_some(schedule=spec.sync_schedule),
            requireSecondApprover=spec.require_second_approver,
            drafts=spec.drafts and "local",
        ),
        _some(
            conditions=_conditions(status.conditions),
            lastFullSyncTime=timestamp(status, "last_sync_time"),
            gitCommitHash=status.commit,
            packageCount=status.revision_count,
            credentials=status.credentials,
            warnings=list(status.warnings),
        ),
    )


def _ready(repository: Repository) -> Condition:
    return next((one for one in repository.status.conditions if one.type == "Ready"), Condition())


def _repository_row(repository: Repository) -> list[str]:
    spec, created = repository.spec, repository.metadata.creation_timestamp.seconds
    settings = [spec.sync_schedule, "true" if spec.deployment else "", _ready(repository).status]
    age = _age(int(time.time()) - created) if created else "<unknown>"
    return [
        repository.metadata.name,
        "git",
        "Package",
        *settings,
        spec.git.repo,
        spec.git.branch or "main",
        age,
    ]


def _repository_wide_row(repository: Repository) -> list[str]:
    status = repository.status
    directory = repository.spec.git.directory or "/"
    return [directory, str(status.revision_count), status.credentials, _ready(repository).message]


def _age(seconds: int) -> str:
    for unit, size, below in (("s", 1, 120), ("m", 60, 180), ("h", 3600, 48)):
        if seconds < size * below:
            return f"{max(seconds, 0) // size}{unit}"
    return f"{seconds // 86400}d"


def _package(package: Package) -> Object:
    spec = _some(packageName=package.spec.package_name, repository=package.spec.repository)
    status = _some(latestRevision=package.status.latest_revision)
    return _object("porch.kpt.dev/v1alpha1", "PorchPackage", package.metadata, spec, status)


REVISIONS = Kind(
    "packagerevision.porch.kpt.dev",
    _revision,
    ("NAME", "PACKAGE", "WORKSPACENAME", "REVISION", "LATEST", "LIFECYCLE", "REPOSITORY"),
    _revision_row,
    ("UPSTREAM", "CONFLICTS", "PUBLISHED BY", "PUBLISHED AT"),
    _revision_wide_row,
)
REPOSITORIES = Kind(
    "repository.config.porch.kpt.dev",
    _repository,
    ("NAME", "TYPE", "CONTENT", "SYNC SCHEDULE", "DEPLOYMENT", "READY", "ADDRESS", "BRANCH", "AGE"),
    _repository_row,
    ("DIRECTORY", "REVISIONS", "CREDENTIALS", "MESSAGE"),
    _repository_wide_row,
)
PACKAGES = Kind(
    "porchpackage.porch.kpt.dev",
    _package,
    ("NAME", "PACKAGE", "REPOSITORY", "LATEST REVISION"),
    lambda one: [
        one.metadata.name,
        one.spec.package_name,
        one.spec.repository,
        str(one.status.latest_revision),
    ],
    ("LATEST NAME",),
    lambda one: [one.status.latest_revision_name],
)
