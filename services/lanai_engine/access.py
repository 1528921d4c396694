"""The calls about identity, tokens and roles."""

from __future__ import annotations

from typing import TYPE_CHECKING

from google.protobuf.empty_pb2 import Empty

from lanai.engine.v1 import access_calls_pb2 as calls
from lanai.engine.v1.access_pb2 import Identity, Role, RoleBinding, Token
from lanai_access import caller
from lanai_access.access import Access

if TYPE_CHECKING:
    from lanai_engine.backends import Backends


class AccessCalls:
    backends: Backends

    async def GetIdentity(self, request: calls.GetIdentityRequest) -> Identity:
        return caller.current.get().identity

    async def CreateToken(self, request: calls.CreateTokenRequest) -> Token:
        return await self._administered().create_token(request.token, request.validate_only)

    async def ListTokens(self, request: calls.ListTokensRequest) -> calls.ListTokensResponse:
        return calls.ListTokensResponse(tokens=await self._administered().list_tokens())

    async def RevokeToken(self, request: calls.RevokeTokenRequest) -> Empty:
        await self._administered().revoke_token(request.name, request.validate_only)
        return Empty()

    async def GrantRole(self, request: calls.RoleBindingRequest) -> RoleBinding:
        await self._administered().grant_role(request.binding, request.validate_only)
        return request.binding

    async def ListRoleBindings(
        self, request: calls.ListRoleBindingsRequest
    ) -> calls.ListRoleBindingsResponse:
        return calls.ListRoleBindingsResponse(bindings=await self._administered().list_bindings())

    async def RevokeRole(self, request: calls.RoleBindingRequest) -> Empty:
        await self._administered().revoke_role(request.binding, request.validate_only)
        return Empty()

    def _administered(self) -> Access:
        caller.current.get().require(Role.ROLE_ADMINISTRATOR)
        return self.backends.access
