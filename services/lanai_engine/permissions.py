"""What the current caller may do with the engine's objects."""

from __future__ import annotations

from lanai.engine.v1.access_pb2 import Role
from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai_access.caller import current
from lanai_core import names

VIEWER = Role.ROLE_VIEWER
AUTHOR = Role.ROLE_AUTHOR
APPROVER = Role.ROLE_APPROVER
ADMINISTRATOR = Role.ROLE_ADMINISTRATOR


def require(role: Role, namespace: str, name: str = "") -> None:
    """`name` is a repository's, or that of anything in one. It comes first, so refusals tell nothing."""
    current.get().require(role, namespace, names.repository_of(name))


def require_somewhere(role: Role, namespace: str) -> None:
    """For calls that span repositories, and then leave out those that the caller may not use."""
    caller = current.get()
    grants = (grant for grant in caller.identity.grants if grant.role >= role)
    if not any(not namespace or grant.namespace in ("", namespace) for grant in grants):
        caller.require(role, namespace)


def may_view(namespace: str, repository: str) -> bool:
    return current.get().may(VIEWER, namespace, repository)


def visible(revision: PackageRevision) -> bool:
    return may_view(revision.metadata.namespace, revision.spec.repository)
