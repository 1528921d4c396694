"""Chooses, for each image, what runs it. Only "not here" moves on: a failed run is final."""

from __future__ import annotations

import asyncio
import importlib
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from lanai_core.errors import LanaiError, Reason
from lanai_evaluator.runtimes.binaries import Binaries
from lanai_evaluator.runtimes.catalog import Catalog
from lanai_evaluator.runtimes.configs import GoExecutor
from lanai_evaluator.runtimes.containers import Containers
from lanai_evaluator.runtimes.settings import Settings
from lanai_functions import lookup
from lanai_functions.images import DEFAULT_PREFIX
from lanai_functions.runtime import Output, Runtime
from lanai_images.reference import Reference, parse

if TYPE_CHECKING:
    from lanai.porch.evaluator_api import FunctionEvaluator
    from lanai_evaluator.runtimes.pods.runtime import Pods


class Chain(Runtime):
    def __init__(self, settings: Callable[[], Settings], runner: FunctionEvaluator | None) -> None:
        self._settings = settings
        self._catalog = Catalog(settings)
        self._binaries = Binaries(runner)
        self._containers = Containers()
        self._pods: Pods | None = None

    async def start(self) -> None:
        """Connects to the cluster, if the settings ask for pods."""
        if settings := self._settings().pods:
            # The Kubernetes client takes most of a second to import.
            module = await asyncio.to_thread(importlib.import_module, f"{__package__}.pods.runtime")
            self._pods = await module.Pods.start(settings, self._catalog)

    async def close(self) -> None:
        await self._binaries.close()
        await self._containers.close()
        if self._pods:
            await self._pods.close()

    @property
    def prefix(self) -> str:  # type: ignore[override]
        return self._settings().default_prefix

    @property
    def has_policy(self) -> bool:
        return self._settings().allowed_images is not None or bool(self._catalog.configs)

    def admit(self, image: str, constraint: str) -> str | None:
        reference = self._allowed(image)
        config = self._catalog.configs.get(reference.name)
        if not config:
            return image
        if config.go_executor and config.go_executor.choose(reference, constraint):
            return _builtin(config.go_executor, reference, constraint)
        chosen = (config.binary_executor, self._pods and config.pod_executor)
        return None if any(one and one.choose(reference, constraint) for one in chosen) else image

    async def run(self, image: str, constraint: str, resource_list: bytes) -> Output | None:
        reference = self._allowed(image)
        for step in (self._as_binary, self._in_pod if self._pods else self._in_container):
            if output := await step(reference, constraint, resource_list):
                return output if constraint else output._replace(image="")
        return None

    @property
    def advice(self) -> str:
        """How to make an image runnable, after `run` found nothing for it."""
        switched_off = self._settings().container_runtime == "none"
        absence = "the container runtime is set to none" if switched_off else self._containers.absence
        return (
            f"Run it with docker or podman ({absence}), or in the `functions` settings map it to a binary in "
            "`functions_dir` with a binaryExecutor, or set `pods` to run it in a Kubernetes cluster."
        )

    def _allowed(self, image: str) -> Reference:
        reference = parse(image)
        if not self._settings().allows(reference):
            raise LanaiError(
                Reason.FUNCTION_NOT_ALLOWED,
                f"function image {image} is not allowed on this server",
                hint="An administrator can add it to functions.allowed_images.",
            )
        return reference

    async def _as_binary(self, reference: Reference, constraint: str, stdin: bytes) -> Output | None:
        config = self._catalog.configs.get(reference.name)
        executor = config and config.binary_executor
        if not executor or not (tag := executor.choose(reference, constraint)):
            return None
        image = str(replace(reference, tag=tag))
        output = await self._binaries.run(self._settings(), image, executor.path, stdin)
        return output and output._replace(image=image)

    async def _in_pod(self, reference: Reference, constraint: str, stdin: bytes) -> Output | None:
        assert self._pods
        reference = await self._catalog.resolve(reference, constraint)
        return (await self._pods.run(reference, stdin))._replace(image=str(reference))

    async def _in_container(self, reference: Reference, constraint: str, stdin: bytes) -> Output | None:
        settings = self._settings()
        wanted = settings.container_runtime
        if wanted == "none" or not (engine := await self._containers.engine(wanted)):
            return None
        reference = await self._catalog.resolve(reference, constraint)
        output = await self._containers.run(engine, settings.registries, reference, stdin)
        return output._replace(image=str(reference))


def _builtin(executor: GoExecutor, reference: Reference, constraint: str) -> str:
    """The official image that the builtins know the executor's function by."""
    name = f"{DEFAULT_PREFIX}/{executor.id or reference.base}"
    if constraint:
        return name
    # A mirror may have tags of its own.
    return f"{name}:{reference.tag if lookup.find(f'{name}:{reference.tag}') else 'latest'}"
