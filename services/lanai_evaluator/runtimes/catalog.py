"""What is known of images at this moment: their FunctionConfigs, and what their registries say."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from lanai_evaluator.runtimes import configs
from lanai_evaluator.runtimes.configs import FunctionConfig, PodExecutor
from lanai_evaluator.runtimes.settings import Settings
from lanai_images.cache import Images
from lanai_images.reference import Reference

_DEFAULTS = PodExecutor()


class Catalog:
    def __init__(self, settings: Callable[[], Settings]) -> None:
        self.settings = settings
        self.from_cluster: tuple[FunctionConfig, ...] = ()
        self._images = Images(settings().registries)
        self._sources: object = None
        self._configs: Mapping[str, FunctionConfig] = {}

    @property
    def configs(self) -> Mapping[str, FunctionConfig]:
        """By image name. The settings file wins over the cluster."""
        settings = self.settings()
        if self._sources != (settings, self.from_cluster):
            self._configs = configs.by_name((*settings.configs, *self.from_cluster), settings.default_prefix)
        self._sources = settings, self.from_cluster
        return self._configs

    @property
    def images(self) -> Images:
        if self._images.access != (access := self.settings().registries):
            self._images = Images(access)
        return self._images

    def pod_executor(self, reference: Reference, constraint: str = "") -> PodExecutor:
        """One without tags applies to every tag and digest of its image."""
        config = self.configs.get(reference.name)
        executor = config and config.pod_executor
        if executor and (set(executor.tags) <= {"*"} or executor.choose(reference, constraint)):
            return executor
        return _DEFAULTS

    async def resolve(self, reference: Reference, constraint: str) -> Reference:
        """A configured tag that fits spares asking the registry, and its pod may be warm."""
        if not constraint:
            return reference
        if tag := self.pod_executor(reference, constraint).choose(reference, constraint):
            return replace(reference, tag=tag)
        return await self.images.highest(reference, constraint)
