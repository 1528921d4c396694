"""What makes a token, a role binding or a user's name acceptable."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lanai.engine.v1.access_pb2 import Grant, Role, RoleBinding, Token
from lanai_core import syntax
from lanai_core.errors import LanaiError, Reason

USER_CHARACTERS = 253
GRANTS = 1000

_TOKEN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@-]{0,62}")
_USER_RULE = f"1 to {USER_CHARACTERS} printable characters, without '<', '>' or a space at either end"


def is_user(name: str) -> bool:
    """A user's name goes into Git's author line, into logs and onto terminals."""
    fits = 0 < len(name) <= USER_CHARACTERS
    return fits and name.isprintable() and name == name.strip() and not {"<", ">"} & set(name)


def token_faults(token: Token, now: float) -> Iterator[LanaiError]:
    if not _TOKEN_NAME.fullmatch(token.name):
        message = f"{token.name[:80]!r} is not a token name: use up to 63 letters, digits and '._@-'"
        yield LanaiError(Reason.INVALID_NAME, message, field="token.name")
    if token.user and not is_user(token.user):
        yield LanaiError(Reason.INVALID_NAME, f"a user's name is {_USER_RULE}", field="token.user")
    if token.HasField("expire_time") and not now < token.expire_time.seconds < 253_402_300_800:
        message = "the token must expire in the future, and before the year 10000"
        yield LanaiError(Reason.INVALID_REQUEST, message, field="token.expire_time")
    if not 0 < len(token.grants) <= GRANTS:
        yield LanaiError(Reason.INVALID_REQUEST, f"a token needs 1 to {GRANTS} roles", field="token.grants")
    for index, grant in enumerate(token.grants[:GRANTS]):
        yield from _grant_faults(grant, f"token.grants[{index}]")


def binding_faults(binding: RoleBinding) -> Iterator[LanaiError]:
    kind, _, name = binding.subject.partition(":")
    if kind not in ("user", "group") or not is_user(name):
        message = f"a subject is 'user:NAME' or 'group:NAME', where NAME is {_USER_RULE}"
        yield LanaiError(Reason.INVALID_NAME, message, field="binding.subject")
    yield from _grant_faults(binding.grant, "binding.grant")


def _grant_faults(grant: Grant, field: str) -> Iterator[LanaiError]:
    if not Role.ROLE_VIEWER <= grant.role <= Role.ROLE_ADMINISTRATOR:
        message = "the role must be viewer, author, approver or administrator"
        yield LanaiError(Reason.INVALID_REQUEST, message, field=f"{field}.role")
    for part, name in (("namespace", grant.namespace), ("repository", grant.repository)):
        if name and not syntax.is_dns_label(name):
            message = f"{name[:80]!r} is not a {part}'s name: use {syntax.DNS_LABEL}"
            yield LanaiError(Reason.INVALID_NAME, message, field=f"{field}.{part}")
    if grant.repository and not grant.namespace:
        message = f"a role in repository {grant.repository[:80]!r} must name its namespace too"
        yield LanaiError(Reason.INVALID_REQUEST, message, field=f"{field}.namespace")
