"""Verifies callers, and keeps the tokens and role bindings that it verifies them by."""

from __future__ import annotations

import hmac
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from lanai.engine.v1.access_pb2 import Grant, Identity, Role, RoleBinding, Token
from lanai_access import SECRET_PREFIX, delegation, new_secret, rules
from lanai_access.caller import Caller
from lanai_access.records import BINDINGS, TOKENS, Records, digest
from lanai_core.errors import LanaiError, Reason, raise_all
from lanai_registry import Registry

if TYPE_CHECKING:
    from lanai_access.oidc import Issuers

ADMINISTRATOR = Caller(Identity(user="admin", grants=[Grant(role=Role.ROLE_ADMINISTRATOR)]))


def unauthenticated(message: str) -> LanaiError:
    hint = "Send 'authorization: Bearer TOKEN'; the lanai command reads LANAI_TOKEN."
    return LanaiError(Reason.UNAUTHENTICATED, message, hint=hint)


class Access:
    """An empty `administrator_token` admits nobody. Nothing here checks roles: the engine does."""

    def __init__(
        self,
        registry: Registry,
        administrator_token: str,
        issuers: Issuers | None = None,
        clock: Callable[[], float] = time.time,
        controller_token: str = "",
    ) -> None:
        self._controller_token = controller_token
        self._records = Records(registry)
        self._administrator = digest(administrator_token.encode())
        self._issuers = issuers
        self._clock = clock

    async def authenticate(self, metadata: Mapping[str, str]) -> Caller:
        """Trusts only `authorization`. Cheap enough to repeat during a stream."""
        scheme, _, secret = metadata.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not (secret := secret.strip()):
            raise unauthenticated("the call has no bearer token")
        key = digest(secret.encode(errors="replace"))
        if hmac.compare_digest(key, self._administrator):
            return ADMINISTRATOR
        if identity := delegation.identity_of(secret, self._controller_token):
            return Caller(identity)
        if secret.startswith(SECRET_PREFIX):
            return await self._holder(key)
        if self._issuers is None:
            raise unauthenticated("the token is not valid")
        return await self._bound(*await self._issuers.verify(secret))

    async def _holder(self, key: str) -> Caller:
        # Another replica may have made the token a moment ago.
        token = (await self._records.read()).tokens.get(key) or (await self._records.read(0)).tokens.get(key)
        if token is None:
            raise unauthenticated("the token is not valid, or has been revoked")
        if token.HasField("expire_time") and token.expire_time.seconds <= self._clock():
            raise unauthenticated(f"the token expired at {token.expire_time.ToJsonString()}")
        return Caller(Identity(user=token.user, grants=token.grants))

    async def _bound(self, user: str, groups: tuple[str, ...]) -> Caller:
        by_subject = (await self._records.read()).grants
        subjects = (f"user:{user}", *(f"group:{group}" for group in groups))
        grants = [grant for subject in subjects for grant in by_subject.get(subject, ())]
        return Caller(Identity(user=user, groups=groups, grants=grants))

    async def create_token(self, wanted: Token, validate_only: bool = False) -> Token:
        raise_all(list(rules.token_faults(wanted, self._clock())))
        token = Token(name=wanted.name, user=wanted.user or wanted.name, grants=wanted.grants)
        token.create_time.seconds = int(self._clock())
        if wanted.HasField("expire_time"):
            token.expire_time.seconds = wanted.expire_time.seconds
        taken = LanaiError(
            Reason.TOKEN_EXISTS,
            f"token {token.name!r} exists already",
            object=token.name,
            hint="Revoke it first, or choose another name.",
        )
        if await self._keys_of(token.name):
            raise taken
        if validate_only:
            return token
        secret = new_secret()
        key = digest(secret.encode())
        await self._records.put(TOKENS, key, token)
        # Of racing creates, whoever sees another's token withdraws its own, so at most one succeeds.
        if await self._keys_of(token.name) != [key]:
            await self._records.delete(TOKENS, key)
            raise taken
        token.secret = secret
        return token

    async def list_tokens(self) -> list[Token]:
        return sorted((await self._records.read(0)).tokens.values(), key=lambda token: token.name)

    async def revoke_token(self, name: str, validate_only: bool = False) -> None:
        if not (keys := await self._keys_of(name)):
            raise LanaiError(Reason.TOKEN_NOT_FOUND, f"token {name[:80]!r} does not exist", object=name[:80])
        for key in () if validate_only else keys:
            await self._records.delete(TOKENS, key)

    async def _keys_of(self, name: str) -> list[str]:
        return [key for key, token in (await self._records.read(0)).tokens.items() if token.name == name]

    async def grant_role(self, binding: RoleBinding, validate_only: bool = False) -> None:
        raise_all(list(rules.binding_faults(binding)))
        if not validate_only:
            await self._records.put(BINDINGS, digest(repr(_parts(binding)).encode()), binding)

    async def list_bindings(self) -> list[RoleBinding]:
        return sorted((await self._records.read(0)).bindings.values(), key=_parts)

    async def revoke_role(self, binding: RoleBinding, validate_only: bool = False) -> None:
        raise_all(list(rules.binding_faults(binding)))
        stored = (await self._records.read(0)).bindings
        keys = [key for key, found in stored.items() if _parts(found) == _parts(binding)]
        # Success here would let a mistyped name pass for a revocation.
        if not keys:
            message = f"{binding.subject} does not have that role in that place"
            raise LanaiError(Reason.BINDING_NOT_FOUND, message, hint="List the role bindings.")
        for key in () if validate_only else keys:
            await self._records.delete(BINDINGS, key)


def _parts(binding: RoleBinding) -> tuple[str, str, str, int]:
    return binding.subject, binding.grant.namespace, binding.grant.repository, binding.grant.role
