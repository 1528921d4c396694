"""The index's keys. NUL parts their segments, since no name, path or ref holds one."""

from __future__ import annotations

from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai_core.locks import locked_package

SEPARATOR = "\0"

# namespace, name: a Repository
REPOSITORY = "R"
# namespace, name: nothing. The repositories whose last sync failed.
UNREACHABLE = "X"
# remote, namespace, name: nothing
REMOTE = "M"
# namespace, repository, path: a Package
PACKAGE = "P"
# namespace, the package's name: its path
PACKAGE_PATH = "N"
# namespace, name: a PackageRevision
REVISION = "V"
# namespace, repository, package path, name: nothing
MEMBER = "W"
# namespace, the upstream's name, name: nothing. Revisions whose task names that upstream.
TASK_UPSTREAM = "T"
# namespace, remote, the upstream's path in it, name: nothing. Revisions whose Kptfile is locked to it.
LOCK_UPSTREAM = "L"


def key(*segments: str) -> str:
    return SEPARATOR.join(segments)


def prefix(*segments: str) -> str:
    return key(*segments, "")


def last(found: str) -> str:
    return found.rpartition(SEPARATOR)[2]


def task_upstream(revision: PackageRevision) -> str:
    """The registered revision that this one was cloned from or upgraded to."""
    return next((task.clone.upstream or task.upgrade.new_upstream for task in revision.spec.tasks), "")


def secondary(revision: PackageRevision) -> list[str]:
    """The keys that point to a revision."""
    namespace, name, spec = revision.metadata.namespace, revision.metadata.name, revision.spec
    found = [key(MEMBER, namespace, spec.repository, spec.package_name, name)]
    if spec.revision >= 0 and (upstream := task_upstream(revision)):
        found.append(key(TASK_UPSTREAM, namespace, upstream, name))
    if revision.status.upstream_lock.repo:
        found.append(key(LOCK_UPSTREAM, namespace, *locked_package(revision.status.upstream_lock), name))
    return found
