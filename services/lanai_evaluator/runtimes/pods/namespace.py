"""The namespace of the function pods, as one evaluator sees it."""

from __future__ import annotations

import hmac
import logging
import secrets
from collections.abc import Callable

from lanai_evaluator.runtimes.catalog import Catalog
from lanai_evaluator.runtimes.pods import manifests
from lanai_evaluator.runtimes.settings import PodSettings
from lanai_kube import kinds
from lanai_kube.client import Kube, KubeError
from lanai_kube.kinds import Object, Selector
from lanai_kube.mirror import Key, Mirror

log = logging.getLogger(__name__)

_KEY_SECRET = "lanai-function-key"


class Namespace:
    def __init__(
        self, kube: Kube, first: PodSettings, catalog: Catalog, on_config: Callable[[Key], object]
    ) -> None:
        self.kube, self.catalog, self.name = kube, catalog, first.namespace
        self._first = first
        self._key = b""
        self.pods = Mirror(kube, kinds.POD, self.name, Selector(labels=manifests.FUNCTION))
        self._failures = Mirror(kube, kinds.EVENT, self.name, Selector(fields="reason=Failed"))
        self.configs = Mirror(kube, kinds.FUNCTION_CONFIG, self.name, on_change=on_config)
        self.pod_templates = Mirror(kube, kinds.POD_TEMPLATE, self.name)
        self.service_templates = Mirror(kube, kinds.SERVICE_TEMPLATE, self.name)
        self._mirrors = (self.pods, self._failures, self.configs, self.pod_templates, self.service_templates)

    @property
    def settings(self) -> PodSettings:
        return self.catalog.settings().pods or self._first

    async def start(self) -> None:
        secret = {"metadata": {"name": _KEY_SECRET}, "stringData": {"key": secrets.token_hex(32)}}
        self._key = (await self.kube.ensure(kinds.SECRET, self.name, secret))["data"]["key"].encode()
        await self.kube.ensure(kinds.NETWORK_POLICY, self.name, manifests.NO_EGRESS)
        for mirror in self._mirrors:
            await mirror.start()

    async def close(self) -> None:
        for mirror in self._mirrors:
            await mirror.close()
        await self.kube.close()

    def token(self, pod_name: str) -> str:
        """Every replica can work it out, and a function that learns its own pod's token gains nothing."""
        return hmac.new(self._key, pod_name.encode(), "sha256").hexdigest()

    def current(self, pod: Object) -> Object | None:
        """The latest version of this very pod."""
        found = self.pods.get(pod["metadata"]["name"])
        return found if found and found["metadata"]["uid"] == pod["metadata"]["uid"] else None

    def early_failure(self, pod: Object) -> str:
        """A failed pull is an event at once, but reaches the pod's status some 15 seconds later."""
        events = self._failures if pod["status"]["phase"] == "Pending" else ()
        own = [one for one in events if one["involvedObject"].get("uid") == pod["metadata"]["uid"]]
        return max((str(one.get("message", "")) for one in own), key=len, default="")

    async def remove(self, pod: Object, why: str, *, unchanged: bool = False, now: bool = False) -> None:
        """A failure is only logged: the collector tries again."""
        log.info("deleting function pod %s: %s", pod["metadata"]["name"], why)
        try:
            await self.kube.delete(kinds.POD, pod, unchanged=unchanged, now=now)
        except KubeError as error:
            log.warning("cannot delete function pod %s: %s", pod["metadata"]["name"], error)
