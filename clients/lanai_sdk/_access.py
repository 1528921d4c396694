"""Identity, tokens and roles."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from google.protobuf.empty_pb2 import Empty

from lanai.engine.v1 import access_calls_pb2 as access
from lanai.engine.v1.access_pb2 import Grant, Identity, RoleBinding, Token
from lanai_sdk._core import Core

if TYPE_CHECKING:
    from datetime import datetime


class AccessCalls(Core):
    async def whoami(self) -> Identity:
        return await self._call("GetIdentity", access.GetIdentityRequest(), Identity)

    async def create_token(
        self, name: str, grants: Iterable[Grant], *, user: str = "", expires: datetime | None = None
    ) -> Token:
        """The reply holds the secret, this once."""
        token = Token(name=name, user=user, grants=grants, expire_time=expires)
        return await self._call("CreateToken", access.CreateTokenRequest(token=token), Token)

    async def list_tokens(self) -> list[Token]:
        return list(
            (await self._call("ListTokens", access.ListTokensRequest(), access.ListTokensResponse)).tokens
        )

    async def revoke_token(self, name: str) -> None:
        await self._call("RevokeToken", access.RevokeTokenRequest(name=name), Empty)

    async def grant_role(self, subject: str, grant: Grant) -> RoleBinding:
        """The subject is `user:NAME` or `group:NAME`."""
        request = access.RoleBindingRequest(binding=RoleBinding(subject=subject, grant=grant))
        return await self._call("GrantRole", request, RoleBinding)

    async def list_roles(self) -> list[RoleBinding]:
        request = access.ListRoleBindingsRequest()
        return list((await self._call("ListRoleBindings", request, access.ListRoleBindingsResponse)).bindings)

    async def revoke_role(self, subject: str, grant: Grant) -> None:
        request = access.RoleBindingRequest(binding=RoleBinding(subject=subject, grant=grant))
        await self._call("RevokeRole", request, Empty)
