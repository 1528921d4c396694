"""Lets the Kubernetes controller, and nobody else, call in a user's name.

Its bearer token is its secret, followed by whom it acts for. By itself the secret only reads. A claim is
always confined to one namespace, so it cannot reach tokens, roles or the server's local paths.
"""

from __future__ import annotations

import hmac
from urllib.parse import quote, unquote

from lanai.engine.v1.access_pb2 import Grant, Identity, Role
from lanai_access import rules
from lanai_core import syntax
from lanai_core.errors import LanaiError, Reason

CONTROLLER = "controller"


def acting_for(secret: str, user: str, role: Role, namespace: str) -> str:
    return "/".join((secret, Role.Name(role), namespace, quote(user, safe="")))


def identity_of(bearer: str, secret: str) -> Identity | None:
    """None unless the bearer is the controller."""
    own, claim = bearer[: len(secret)], bearer[len(secret) :]
    if not (secret and hmac.compare_digest(own.encode(errors="replace"), secret.encode())):
        return None
    match claim.split("/"):
        case [""]:
            return Identity(user=CONTROLLER, grants=[Grant(role=Role.ROLE_VIEWER)])
        case ["", role, namespace, user] if (
            role in Role.keys() and syntax.is_dns_label(namespace) and rules.is_user(unquote(user))  # noqa: SIM118
        ):
            return Identity(user=unquote(user), grants=[Grant(role=role, namespace=namespace)])
    raise LanaiError(Reason.UNAUTHENTICATED, "the controller's token names no valid role, namespace and user")
