"""Smart HTTP(S)."""

from __future__ import annotations

import asyncio
import contextlib
import io
import ssl
import urllib.request
from collections.abc import AsyncIterator
from http import HTTPStatus
from urllib.parse import urljoin, urlsplit

import aiohttp

from lanai.engine.v1.repository_pb2 import Credentials
from lanai_core import remotes
from lanai_core.errors import LanaiError, Reason
from lanai_git.wire.transport import CONNECT_SECONDS, SILENCE_SECONDS, CutOffError, Transport, basic_login

_REDIRECTS = 5
_WORDS_BYTES = 2000
_TIMEOUT = aiohttp.ClientTimeout(connect=CONNECT_SECONDS, sock_read=SILENCE_SECONDS)
# An upload has no read to time out, so it gets a deadline at this rate.
_SLOWEST_BYTES_PER_SECOND = 100_000


def open_session() -> aiohttp.ClientSession:
    # A cookie could carry one registration's login into another's calls.
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=_TIMEOUT,
        # Some hosts speak the smart protocol only to agents named like this.
        headers={"User-Agent": "git/lanai"},
    )


class HttpTransport(Transport):
    def __init__(self, session: aiohttp.ClientSession, url: str, credentials: Credentials) -> None:
        self.url = url
        self._session = session
        self._base = url.rstrip("/")
        self._headers = _authorization(credentials)
        self._tls = _tls(credentials.ca_bundle)
        parts = urlsplit(url)
        bypass = urllib.request.proxy_bypass(parts.netloc) or parts.hostname in (
            "localhost",
            "127.0.0.1",
            "::1",
        )
        self._proxy = None if bypass else urllib.request.getproxies().get(parts.scheme)

    async def advertise(self, service: str) -> bytes:
        base = self.url.rstrip("/")
        for _ in range(_REDIRECTS):
            async with self._request(f"{base}/info/refs?service=git-{service}") as response:
                if response.status // 100 == 3 and "Location" in response.headers:
                    base = self._redirected(urljoin(str(response.url), response.headers["Location"]))
                    continue
                await self._check(response, f"application/x-git-{service}-advertisement")
                self._base = base
                return await response.read()
        raise LanaiError(Reason.NOT_A_REPOSITORY, f"{self.url} redirects more than {_REDIRECTS} times")

    async def exchange(self, service: str, request: bytes) -> AsyncIterator[bytes]:
        kind = f"application/x-git-{service}"
        headers = {"Content-Type": f"{kind}-request", "Accept": f"{kind}-result"}
        async with self._request(f"{self._base}/git-{service}", request, headers) as response:
            if response.status // 100 == 3:
                raise CutOffError(f"{self.url} has moved")
            await self._check(response, f"{kind}-result")
            async for chunk in response.content.iter_any():
                yield chunk

    @contextlib.asynccontextmanager
    async def _request(
        self, url: str, body: bytes | None = None, headers: dict[str, str] | None = None
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        try:
            async with asyncio.timeout(SILENCE_SECONDS + len(body or b"") / _SLOWEST_BYTES_PER_SECOND):
                response = await self._session.request(
                    "GET" if body is None else "POST",
                    url,
                    data=None if body is None else io.BytesIO(body),
                    headers=self._headers | (headers or {}),
                    allow_redirects=False,
                    ssl=self._tls,
                    proxy=self._proxy,
                )
            async with response:
                yield response
        except aiohttp.ClientConnectorCertificateError as error:
            cause = getattr(error.certificate_error, "verify_message", "")
            message = f"the certificate of {self.url} is not trusted: {cause}"
            raise LanaiError(Reason.REMOTE_AUTH_FAILED, message, hint="Give its CA's certificate.") from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            cause = error.strerror or f"no answer in {CONNECT_SECONDS} seconds"
            raise LanaiError(Reason.REMOTE_UNREACHABLE, f"cannot reach {self.url}: {cause}") from None
        except (aiohttp.ClientError, OSError) as error:
            # The error's own text can hold the request's headers.
            cause = "it did not answer in time" if isinstance(error, TimeoutError) else type(error).__name__
            raise CutOffError(f"lost the connection to {self.url}: {cause}") from None

    def _redirected(self, location: str) -> str:
        base = location.partition("?")[0].removesuffix("/info/refs")
        if (origin := remotes.parse(base).origin) != remotes.parse(self.url).origin:
            message = f"{self.url} redirects to another host, {origin}"
            raise LanaiError(Reason.NOT_A_REPOSITORY, message, hint="Use that address, if you trust it.")
        return base

    async def _check(self, response: aiohttp.ClientResponse, content_type: str) -> None:
        status = response.status
        if status == HTTPStatus.OK and response.content_type == content_type:
            return
        words = await response.content.read(_WORDS_BYTES) if response.content_type == "text/plain" else b""
        answer = f"HTTP {status} {words.decode(errors='replace')}".strip()
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            fault = "refused the credentials" if self._headers else "needs credentials"
            raise LanaiError(Reason.REMOTE_AUTH_FAILED, f"{self.url} {fault}: {answer}")
        if status >= 500 or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS):
            raise CutOffError(f"{self.url} is unavailable: {answer}")
        if status == HTTPStatus.OK and response.method == "POST":
            raise CutOffError(f"{self.url} did not answer as Git does")
        if status in (HTTPStatus.OK, HTTPStatus.NOT_FOUND):
            message = f"{self.url} is not a Git repository that is served over smart HTTP (HTTP {status})"
            raise LanaiError(Reason.NOT_A_REPOSITORY, message, hint="Check the address and the credentials.")
        raise LanaiError(Reason.REMOTE_REFUSED, f"{self.url} refused the request: {answer}")


def _authorization(credentials: Credentials) -> dict[str, str]:
    if token := credentials.bearer_token.strip():
        if not (token.isascii() and token.isprintable()):
            message = "a bearer token is one line of ASCII"
            raise LanaiError(Reason.INVALID_REQUEST, message, field="credentials.bearer_token")
        return {"Authorization": f"Bearer {token}"}
    if credentials.username or credentials.password:
        return {"Authorization": f"Basic {basic_login(credentials)}"}
    return {}


def _tls(ca_bundle: str) -> ssl.SSLContext | bool:
    if not ca_bundle:
        return True
    try:
        # Only the certificates matter, and OpenSSL takes no other script in the comments around them.
        return ssl.create_default_context(cadata=ca_bundle.encode("ascii", "ignore").decode() or "-")
    except ssl.SSLError:
        message = "the CA bundle holds no PEM certificate"
        raise LanaiError(Reason.INVALID_REQUEST, message, field="credentials.ca_bundle") from None
