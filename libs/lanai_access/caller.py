"""Who is calling, and what they may do."""

from __future__ import annotations

from contextvars import ContextVar
from dataclasses import dataclass

from lanai.engine.v1.access_pb2 import Identity, Role
from lanai_core.errors import LanaiError, Reason


@dataclass(frozen=True)
class Caller:
    identity: Identity

    @property
    def user(self) -> str:
        return self.identity.user

    def may(self, role: Role, namespace: str = "", repository: str = "") -> bool:
        """An empty namespace or repository asks for all of them."""
        return any(
            grant.role >= role and grant.namespace in ("", namespace) and grant.repository in ("", repository)
            for grant in self.identity.grants
        )

    def require(self, role: Role, namespace: str = "", repository: str = "") -> None:
        if self.may(role, namespace, repository):
            return
        place = f"namespace {namespace!r}" if namespace else "all namespaces"
        place = f"repository {repository!r} of {place}" if repository else place
        message = f"{self.user} is not {_title(role)} in {place}"
        raise LanaiError(
            Reason.PERMISSION_DENIED, message, object=repository, hint="Ask an administrator for the role."
        )


def _title(role: Role) -> str:
    name = Role.Name(role).removeprefix("ROLE_").lower()
    return f"an {name}" if name.startswith("a") else f"a {name}"


# Set for the length of each call, once its token has been verified.
current: ContextVar[Caller] = ContextVar("caller")
