"""Reads one repository of a registry, with ORAS. Every call blocks."""

from __future__ import annotations

import functools
import hashlib
import os
import platform
import re
import ssl
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urljoin

import msgspec
import requests
from oras.auth import get_auth_backend
from oras.provider import Registry
from requests.adapters import HTTPAdapter
from requests.utils import get_environ_proxies

from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_images import credentials
from lanai_images.access import RegistryAccess
from lanai_images.reference import DOCKER_HUB, Reference

T = TypeVar("T")

_DOCUMENT_BYTES = 8 * limits.MIB
_TAG_PAGES = 1000
_DIGEST = re.compile(r"sha(?:256|384|512):[0-9a-f]+")
_MANIFESTS = ", ".join(
    [
        "application/vnd.oci.image.index.v1+json",
        "application/vnd.oci.image.manifest.v1+json",
        "application/vnd.docker.distribution.manifest.list.v2+json",
        "application/vnd.docker.distribution.manifest.v2+json",
    ]
)
_ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())


@dataclass(frozen=True)
class Image:
    # Of the index, if there is one, so that each node takes its own platform.
    digest: str
    command: tuple[str, ...]


class _Platform(msgspec.Struct, frozen=True):
    os: str = "linux"
    architecture: str = ""


class _Descriptor(msgspec.Struct):
    digest: str
    platform: _Platform = _Platform()


class _Manifest(msgspec.Struct):
    manifests: list[_Descriptor] = []
    config: _Descriptor | None = None


class _Process(msgspec.Struct, rename="pascal", frozen=True):
    entrypoint: tuple[str, ...] | None = None
    cmd: tuple[str, ...] | None = None


class _Config(msgspec.Struct):
    config: _Process = _Process()


class _Tags(msgspec.Struct):
    tags: list[str] | None = None


class _Transport(HTTPAdapter):
    """Adds what ORAS lacks: a timeout, a bound on replies, and a private CA beside the usual ones."""

    def __init__(self, access: RegistryAccess) -> None:
        self._access = access
        super().__init__()

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*args, **kwargs)
        if host["scheme"] == "https":
            pool["ssl_context"] = self._trust
        return host, pool

    @functools.cached_property
    def _trust(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        if path := self._access.ca_file:
            try:
                context.load_verify_locations(os.path.expanduser(path))
            except OSError as error:
                raise OSError(f"cannot load the CA file {path}: {error}") from None
        return context

    def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> requests.Response:
        scheme, _, host, *_ = str(request.url).split("/")
        if scheme == "http:" and host not in self._access.plain_http:
            raise ValueError(f"it sent us to {host} without TLS")
        kwargs |= {"timeout": self._access.timeout_seconds, "proxies": get_environ_proxies(str(request.url))}
        response = super().send(request, *args, **kwargs)
        body = bytearray()
        for chunk in response.iter_content(64 * 1024):
            body += chunk
            if len(body) > _DOCUMENT_BYTES:
                response.close()
                raise ValueError(f"its reply is larger than {_DOCUMENT_BYTES // limits.MIB} MiB")
        response._content = bytes(body)
        return response


class Repository:
    def __init__(self, access: RegistryAccess, reference: Reference) -> None:
        self._access, self._reference = access, reference
        self._client = Registry(insecure=reference.registry in access.plain_http)
        # Else ~/.netrc's default login would go to whatever registry a package names.
        self._client.session.trust_env = False
        for scheme in ("http://", "https://"):
            self._client.session.mount(scheme, _Transport(access))
        host = "registry-1.docker.io" if reference.registry == DOCKER_HUB else reference.registry
        self._url = f"{self._client.prefix}://{host}/v2/{reference.repository}/"
        self._headers = {"Accept": _MANIFESTS}

    def close(self) -> None:
        self._client.session.close()

    def image(self, known: Image | None) -> Image:
        """Only asks for the digest if the image is still the `known` one: registries ration the rest."""
        wanted = self._reference.digest or self._reference.tag or "latest"
        if known:
            headers = self._get(f"{self._url}manifests/{wanted}", "HEAD").headers
            if headers.get("Docker-Content-Digest") == known.digest:
                return known
        data = self._fetch("manifests", wanted)
        digest = self._reference.digest or f"sha256:{hashlib.sha256(data).hexdigest()}"
        manifest = self._decode(data, _Manifest)
        if linux := [one for one in manifest.manifests if one.platform.os == "linux"]:
            chosen = max(linux, key=lambda one: one.platform.architecture == _ARCHITECTURE)
            manifest = self._decode(self._follow("manifests", chosen), _Manifest)
        if not manifest.config:
            raise self._error("it has no image for Linux")
        process = self._decode(self._follow("blobs", manifest.config), _Config).config
        command = (*(process.entrypoint or ()), *(process.cmd or ()))
        if not command:
            raise self._error("it has neither an entrypoint nor a command")
        return Image(digest, command)

    def tags(self) -> list[str]:
        found: list[str] = []
        url = self._url + "tags/list"
        for _ in range(_TAG_PAGES):
            response = self._get(url)
            found += self._decode(response.content, _Tags).tags or ()
            if "next" not in response.links:
                return found
            url = urljoin(url, response.links["next"]["url"])
            # The request carries this registry's credentials.
            if not url.startswith(self._url):
                raise self._error("its list of tags leads elsewhere")
        raise self._error(f"its list of tags has more than {_TAG_PAGES} pages")

    def _follow(self, kind: str, descriptor: _Descriptor) -> bytes:
        if not _DIGEST.fullmatch(descriptor.digest):
            raise self._error("its manifest holds a malformed digest")
        return self._fetch(kind, descriptor.digest)

    def _fetch(self, kind: str, key: str) -> bytes:
        data = self._get(f"{self._url}{kind}/{key}").content
        algorithm, _, expected = key.partition(":")
        if expected and hashlib.new(algorithm, data).hexdigest() != expected:
            raise self._error(f"what the registry sent does not match {key}")
        return data

    def _get(self, url: str, method: str = "GET") -> requests.Response:
        # Not Registry.do_request: it sleeps and retries for two minutes before it reports any failure.
        try:
            response: requests.Response = self._client.session.request(method, url, headers=self._headers)
            if response.status_code == 401 and not response.history and self._log_in(response):
                response = self._client.session.request(method, url, headers=self._headers)
        except requests.exceptions.SSLError as error:
            hint = "Name its CA in registries.ca_file, or the registry in registries.plain_http."
            raise self._error(f"TLS failed: {_root_cause(error)}", hint) from None
        except requests.RequestException as error:
            why = f"the registry is unreachable: {_root_cause(error)}"
            raise self._error(why, reason=Reason.REMOTE_UNREACHABLE) from None
        except (OSError, ValueError) as error:
            raise self._error(str(error)) from None
        status = response.status_code
        if status == 404:
            raise self._error("the registry does not have it", reason=Reason.FUNCTION_NOT_FOUND)
        if status in (401, 403):
            hint = f"Check the name, and the credentials for {self._reference.registry} in the Docker config."
            raise self._error(f"the registry denied access (HTTP {status})", hint)
        if status != 200:
            raise self._error(f"the registry answered HTTP {status}", reason=Reason.REMOTE_UNREACHABLE)
        return response

    def _log_in(self, refusal: requests.Response) -> bool:
        challenge = refusal.headers.get("WWW-Authenticate", "").lower()
        found = credentials.find(self._access, self._reference.registry)
        bearer = challenge.startswith("bearer ") and 'realm="' in challenge
        if not bearer and not found:
            return False
        kind = "token" if bearer else "basic"
        backend = get_auth_backend(kind, self._client.session, insecure=self._client.prefix == "http")
        if found:
            backend.set_basic_auth(*found)
        self._headers, answered = backend.authenticate_request(refusal, self._headers)
        return bool(answered)

    def _decode(self, data: bytes, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(data, type=shape)
        except (ValueError, RecursionError) as error:
            raise self._error(f"the registry's reply is malformed: {error}") from None

    def _error(self, why: str, hint: str = "", reason: Reason = Reason.FUNCTION_UNAVAILABLE) -> LanaiError:
        return LanaiError(reason, f"cannot read image {self._reference}: {why}", hint=hint)


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return str(error)
