"""Verifies JSON Web Tokens from OIDC issuers, a Kubernetes cluster among them."""

from __future__ import annotations

import asyncio
import json
import logging
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import jwt
import urllib3
from cachetools import LRUCache

from lanai_access import rules
from lanai_access.access import unauthenticated
from lanai_core.errors import LanaiError, Reason
from lanai_settings.checks import is_trusted_url
from lanai_settings.schema import Issuer

log = logging.getLogger(__name__)

# Asymmetric only: the keys are public.
ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
KEYS_SECONDS = 600
# Tokens with unknown keys make us ask the issuer no more often than this.
RETRY_SECONDS = 10
SKEW_SECONDS = 30
_DOCUMENT_BYTES = 1024 * 1024


class _Verified(NamedTuple):
    user: str
    groups: tuple[str, ...]
    until: float


class Issuers:
    def __init__(self, issuers: Sequence[Issuer], clock: Callable[[], float] = time.time) -> None:
        self._keys = {issuer.issuer: _Keys(issuer, clock) for issuer in issuers}
        self._clock = clock
        self._verified: LRUCache[str, _Verified] = LRUCache(1024)

    async def verify(self, token: str) -> tuple[str, tuple[str, ...]]:
        """The user and their groups."""
        found = self._verified.get(token)
        if found is None or found.until <= self._clock():
            found = self._verified[token] = await self._verify(token)
        return found.user, found.groups

    async def _verify(self, token: str) -> _Verified:
        try:
            unverified = jwt.decode_complete(token, options={"verify_signature": False})
        except (jwt.PyJWTError, ValueError, RecursionError):
            raise unauthenticated("the token is not valid") from None
        if (keys := self._keys.get(str(unverified["payload"].get("iss")))) is None:
            raise unauthenticated("the token's issuer is not one that this server trusts")
        for key in await keys.find(unverified["header"].get("kid")):
            try:
                claims = jwt.decode(
                    token,
                    key.key,
                    ALGORITHMS,
                    {"require": ["exp"]},
                    audience=keys.issuer.audience,
                    leeway=SKEW_SECONDS,
                )
            except (jwt.InvalidSignatureError, jwt.InvalidKeyError, TypeError):
                continue
            except jwt.PyJWTError as error:
                raise unauthenticated(f"the token is not valid: {error}") from None
            if (expiry := float(claims["exp"])) <= self._clock():
                raise unauthenticated("the token has expired")
            return _Verified(*_identify(keys.issuer, claims), min(expiry, self._clock() + 60))
        raise unauthenticated("the token is not signed by its issuer")


def _identify(issuer: Issuer, claims: dict[str, Any]) -> tuple[str, tuple[str, ...]]:
    user = claims.get(issuer.user_claim)
    if not (isinstance(user, str) and user and rules.is_user(issuer.prefix + user)):
        raise unauthenticated(f"the token has no usable {issuer.user_claim!r} claim")
    if issuer.user_claim == "email" and claims.get("email_verified", True) not in (True, "true"):
        raise unauthenticated("the token's email address is not verified")
    listed = claims.get(issuer.groups_claim)
    groups = [group for group in (listed if isinstance(listed, list) else [listed]) if isinstance(group, str)]
    # A service account's token lists no groups; Kubernetes derives these two.
    if "kubernetes.io" in claims and user.startswith("system:serviceaccount:"):
        groups += ["system:serviceaccounts", f"system:serviceaccounts:{user.split(':')[2]}"]
    return issuer.prefix + user, tuple(issuer.prefix + group for group in groups if rules.is_user(group))


class _Keys:
    """An issuer's signing keys. While it cannot be reached, the last ones stay good."""

    def __init__(self, issuer: Issuer, clock: Callable[[], float]) -> None:
        self.issuer = issuer
        self._clock = clock
        self._keys: list[jwt.PyJWK] = []
        self._tried = float("-inf")
        self._fetching = asyncio.Lock()

    async def find(self, key_id: str | None) -> list[jwt.PyJWK]:
        if self._is_due(key_id) or not self._matching(key_id):
            async with self._fetching:
                if self._is_due(key_id):
                    self._tried = self._clock()
                    await self._refresh()
        if not self._keys:
            message = f"cannot get the signing keys of {self.issuer.issuer}"
            raise LanaiError(Reason.SERVICE_UNAVAILABLE, message, hint="The server's log has the cause.")
        return self._matching(key_id)

    def _matching(self, key_id: str | None) -> list[jwt.PyJWK]:
        return [key for key in self._keys if key_id in (None, key.key_id)]

    def _is_due(self, key_id: str | None) -> bool:
        return self._clock() - self._tried >= (KEYS_SECONDS if self._matching(key_id) else RETRY_SECONDS)

    async def _refresh(self) -> None:
        try:
            self._keys = await asyncio.to_thread(self._fetch)
        except (OSError, ValueError, urllib3.exceptions.HTTPError, jwt.PyJWTError) as error:
            log.warning("cannot get the signing keys of %s: %s", self.issuer.issuer, error)

    def _fetch(self) -> list[jwt.PyJWK]:
        url = self.issuer.jwks_url
        if not url:
            discovered = self._get(self.issuer.issuer.rstrip("/") + "/.well-known/openid-configuration")
            url = str(discovered.get("jwks_uri"))
            if discovered.get("issuer") != self.issuer.issuer or not is_trusted_url(url):
                raise ValueError("its discovery document names another issuer, or no https:// jwks_uri")
        keys = jwt.PyJWKSet.from_dict(self._get(url)).keys
        return [key for key in keys if key.public_key_use in (None, "sig") and key.key_type != "oct"]

    def _get(self, url: str) -> dict[str, Any]:
        issuer, headers = self.issuer, {}
        # The server's own token goes only to a host that the settings name.
        if issuer.token_file and urlsplit(url)[:2] == urlsplit(issuer.jwks_url or issuer.issuer)[:2]:
            headers["authorization"] = f"Bearer {issuer.token_file.read_text().strip()}"
        with urllib3.PoolManager(ca_certs=issuer.ca_file, timeout=5, retries=False) as pool:
            reply = pool.request("GET", url, headers=headers, preload_content=False)
            if reply.status != 200:
                raise ValueError(f"{url} answered with status {reply.status}")
            document = json.loads(reply.read(_DOCUMENT_BYTES))
        if not isinstance(document, dict):
            raise ValueError(f"{url} did not answer with a JSON object")
        return document
