"""Calls the API server. The `kubernetes` client connects and authenticates; its slow models are not used."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from typing import Any

import aiohttp
from kubernetes.aio import client, config

from lanai_core.errors import LanaiError, Reason
from lanai_kube.kinds import ALL, Kind, Object, Selector

_CALL_SECONDS = 30
_WATCH_SECONDS = 300
_PAGE = 500


class KubeError(Exception):
    """`status` is the HTTP status, or 0 if there was no answer."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Kube:
    def __init__(self, api: Any) -> None:
        self._api = api

    @classmethod
    async def connect(cls, kubeconfig: str = "", context: str = "", connections: int = 100) -> Kube:
        """With no kubeconfig named, a pod uses its service account, and anything else kubectl's file."""
        loaders: Any = config
        configuration = client.Configuration(connection_pool_maxsize=connections)
        try:
            if not kubeconfig and "KUBERNETES_SERVICE_HOST" in os.environ:
                loaders.load_incluster_config(configuration)
            else:
                await loaders.load_kube_config(kubeconfig or None, context or None, configuration, False)
        except config.ConfigException as error:
            raise LanaiError(Reason.INVALID_SETTINGS, f"cannot configure Kubernetes: {error}") from None
        return cls(client.ApiClient(configuration))

    async def close(self) -> None:
        await self._api.close()

    async def get(self, kind: Kind, namespace: str, name: str) -> Object:
        return await self._call("GET", kind.path(namespace, name))

    async def find(self, kind: Kind, namespace: str, name: str) -> Object | None:
        try:
            return await self.get(kind, namespace, name)
        except KubeError as error:
            if error.status != 404:
                raise
        return None

    async def list(
        self, kind: Kind, namespace: str = "", selector: Selector = ALL
    ) -> tuple[list[Object], str]:
        """The objects, and the version to watch from. No namespace means all."""
        items, token = [], ""
        while True:
            query = {**selector.query, "limit": _PAGE, "continue": token}
            page = await self._call("GET", kind.path(namespace), query=query)
            items += page["items"]
            if not (token := page["metadata"].get("continue")):
                return items, page["metadata"]["resourceVersion"]

    async def create(self, kind: Kind, namespace: str, body: Object) -> Object:
        return await self._call("POST", kind.path(namespace), _typed(kind, body))

    async def ensure(self, kind: Kind, namespace: str, body: Object) -> Object:
        """Creates the object, or returns the one that has its name."""
        try:
            return await self.create(kind, namespace, body)
        except KubeError as error:
            if error.status != 409:
                raise
        return await self.get(kind, namespace, body["metadata"]["name"])

    async def apply(self, kind: Kind, namespace: str, body: Object) -> Object:
        path, query = kind.path(namespace, body["metadata"]["name"]), {"fieldManager": "lanai", "force": True}
        return await self._call("PATCH", path, _typed(kind, body), query, "application/apply-patch+yaml")

    async def patch(self, kind: Kind, target: Object, change: Object, subresource: str = "") -> Object:
        """A JSON merge patch."""
        path = _path(kind, target) + (subresource and f"/{subresource}")
        return await self._call("PATCH", path, change, content_type="application/merge-patch+json")

    async def delete(self, kind: Kind, target: Object, *, unchanged: bool = False, now: bool = False) -> None:
        """Deletes this very object, never a successor of its name; with `unchanged`, only at this version."""
        keys = ("uid", "resourceVersion") if unchanged else ("uid",)
        options: Object = {"preconditions": {key: target["metadata"][key] for key in keys}}
        if now:
            options["gracePeriodSeconds"] = 0
        try:
            await self._call("DELETE", _path(kind, target), options)
        except KubeError as error:
            if error.status not in (404, 409):
                raise

    async def watch(
        self, kind: Kind, namespace: str, selector: Selector, version: str
    ) -> AsyncGenerator[tuple[str, Object]]:
        """Each event's type and object, for some minutes. A version that is too old raises status 410."""
        query = {
            "watch": True,
            **selector.query,
            "resourceVersion": version,
            "allowWatchBookmarks": True,
            "timeoutSeconds": _WATCH_SECONDS,
        }
        seconds = _WATCH_SECONDS + _CALL_SECONDS
        async with self._open("GET", kind.path(namespace), None, query, seconds=seconds) as response:
            async for line in response.content:
                event = json.loads(line)
                if event["type"] == "ERROR":
                    raise KubeError(event["object"]["code"], event["object"]["message"])
                yield event["type"], event["object"]

    async def _call(
        self,
        method: str,
        path: str,
        body: Object | None = None,
        query: Mapping[str, object] | None = None,
        content_type: str = "application/json",
    ) -> Object:
        async with self._open(method, path, body, query or {}, content_type) as response:
            found: Object = await response.json()
            return found

    @contextlib.asynccontextmanager
    async def _open(
        self,
        method: str,
        path: str,
        body: Object | None,
        query: Mapping[str, object],
        content_type: str = "application/json",
        seconds: float = _CALL_SECONDS,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        try:
            request = await self._api.param_serialize(
                method,
                path,
                query_params=[(key, value) for key, value in query.items() if value],
                header_params={"Accept": "application/json", "Content-Type": content_type},
                body=body,
                auth_settings=["BearerToken"],
            )
            reply = await self._api.call_api(*request, _request_timeout=aiohttp.ClientTimeout(seconds))
            async with reply.response as response:
                if not response.ok:
                    is_status = response.content_type == "application/json"
                    said = (await response.json()).get("message") if is_status else await response.text()
                    raise KubeError(response.status, f"{said}".strip())
                yield response
        except (aiohttp.ClientError, OSError, json.JSONDecodeError) as error:
            raise KubeError(0, f"the Kubernetes API did not answer: {str(error) or 'timed out'}") from None


def _typed(kind: Kind, body: Object) -> Object:
    return {"apiVersion": kind.api_version, "kind": kind.name, **body}


def _path(kind: Kind, target: Object) -> str:
    return kind.path(target["metadata"].get("namespace", ""), target["metadata"]["name"])
