"""Reads the FunctionConfig resources of the function namespace, and reports on each in its status."""

from __future__ import annotations

import logging

import msgspec

from lanai_evaluator.runtimes.configs import FunctionConfig
from lanai_evaluator.runtimes.pods.namespace import Namespace
from lanai_kube import kinds
from lanai_kube.client import KubeError
from lanai_kube.kinds import Object

log = logging.getLogger(__name__)

# Porch has three renderers. Here the evaluator serves all three.
_OBSERVED = tuple(f"{reader}ObservedGeneration" for reader in ("apiServer", "functionRunner", "controller"))


class ClusterConfigs:
    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace
        self._errors: list[tuple[Object, str]] = []

    def load(self) -> None:
        """The oldest claim to an image stands. A faulty resource affects only itself."""
        prefix = self._namespace.catalog.settings().default_prefix
        configs, owners, self._errors = [], dict[str, str](), []
        for found in sorted(self._namespace.configs, key=_age):
            own = found["metadata"]["name"]
            try:
                config = msgspec.convert(found.get("spec"), FunctionConfig)
            except msgspec.ValidationError as error:
                self._errors.append((found, f"spec: {error}"))
                continue
            configs.append(config)
            taken = [name for name in config.names(prefix) if owners.setdefault(name, own) != own]
            self._errors.append((found, "; ".join(f"{owners[name]} already has {name}" for name in taken)))
        self._namespace.catalog.from_cluster = tuple(configs)

    async def report(self) -> None:
        """Every replica would write the same, so only a difference is written."""
        for found, error in self._errors:
            wanted = {**dict.fromkeys(_OBSERVED, found["metadata"]["generation"]), "error": error or None}
            if any(found.get("status", {}).get(key) != value for key, value in wanted.items()):
                change = {
                    "metadata": {"resourceVersion": found["metadata"]["resourceVersion"]},
                    "status": wanted,
                }
                try:
                    await self._namespace.kube.patch(kinds.FUNCTION_CONFIG, found, change, "status")
                except KubeError as failure:
                    if failure.status not in (404, 409):
                        log.warning("cannot report on %s: %s", found["metadata"]["name"], failure)


def _age(found: Object) -> tuple[str, str]:
    return found["metadata"]["creationTimestamp"], found["metadata"]["name"]
