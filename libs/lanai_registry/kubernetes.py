"""The registry in Secrets, so that no pod has anything to lose."""

from __future__ import annotations

import base64
import contextlib
import hashlib
from collections.abc import Iterator

from lanai_core.errors import LanaiError, Reason
from lanai_kube.client import Kube, KubeError
from lanai_kube.kinds import SECRET, Object, Selector
from lanai_registry import Registry

_TYPE = "lanai.dev/registry-v1"
_KIND = "lanai.dev/kind"
_NAME = "lanai.dev/name"
_KEY = "document"


class SecretRegistry(Registry):
    """A Secret for each document. Call `start` before anything else."""

    def __init__(self, namespace: str) -> None:
        self._namespace = namespace

    async def start(self) -> None:
        self._kube = await Kube.connect()

    async def close(self) -> None:
        if hasattr(self, "_kube"):
            await self._kube.close()

    async def load(self, kind: str) -> dict[str, bytes]:
        with self._translated():
            found, _ = await self._kube.list(SECRET, self._namespace, Selector(f"{_KIND}={kind}"))
        return {_name_of(secret): _document_of(secret) for secret in found}

    async def add(self, kind: str, name: str, document: bytes) -> bytes:
        with self._translated():
            return _document_of(
                await self._kube.ensure(SECRET, self._namespace, _secret(kind, name, document))
            )

    async def put(self, kind: str, name: str, document: bytes) -> None:
        with self._translated():
            await self._kube.apply(SECRET, self._namespace, _secret(kind, name, document))

    async def delete(self, kind: str, name: str) -> None:
        with self._translated():
            if found := await self._kube.find(SECRET, self._namespace, _secret_name(kind, name)):
                await self._kube.delete(SECRET, found)

    @contextlib.contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except KubeError as error:
            reasons = {
                **dict.fromkeys((403, 404), Reason.INVALID_SETTINGS),
                **dict.fromkeys((413, 422), Reason.LIMIT_EXCEEDED),
            }
            message = f"cannot use the Secrets of namespace {self._namespace!r}: {error}"
            raise LanaiError(reasons.get(error.status, Reason.SERVICE_UNAVAILABLE), message) from None


def _secret_name(kind: str, name: str) -> str:
    return f"{kind}-{hashlib.sha256(name.encode()).hexdigest()[:32]}"


def _secret(kind: str, name: str, document: bytes) -> Object:
    return {
        "metadata": {"name": _secret_name(kind, name), "labels": {_KIND: kind}, "annotations": {_NAME: name}},
        "type": _TYPE,
        "data": {_KEY: base64.b64encode(document).decode()},
    }


# A Secret that was damaged by hand reads as an empty document, which its owner reports and leaves out.
def _name_of(secret: Object) -> str:
    metadata = secret["metadata"]
    return str(metadata.get("annotations", {}).get(_NAME, metadata["name"]))


def _document_of(secret: Object) -> bytes:
    return base64.b64decode(secret.get("data", {}).get(_KEY, ""))
