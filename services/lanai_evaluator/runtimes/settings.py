"""The `functions` section of the settings."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

import msgspec

from lanai_core.errors import LanaiError, Reason
from lanai_evaluator.runtimes.configs import FunctionConfig, Text, seconds
from lanai_functions.images import DEFAULT_PREFIX
from lanai_images.access import RegistryAccess
from lanai_images.reference import Reference, is_registry, parse

log = logging.getLogger(__name__)

Positive = Annotated[int, msgspec.Meta(ge=1)]
Seconds = Annotated[float, msgspec.Meta(gt=0)]


class PodSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    wrapper_image: Text
    namespace: Text = "lanai-functions"
    kubeconfig: str = ""
    context: str = ""
    time_to_live: str = "30m"
    max_pods_per_function: Positive = 2
    queue_length: Positive = 2
    max_pods: Positive = 64
    warm_up: bool = True
    # Service meshes carry only traffic that goes to a service. The pod's own address answers sooner.
    through_service: bool = False
    pod_template: str = "base-pod-template"
    service_template: str = "base-service-template"
    start_seconds: Seconds = 90
    scan_seconds: Seconds = 15

    def __post_init__(self) -> None:
        seconds(self.time_to_live)


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    default_prefix: Text = DEFAULT_PREFIX
    # Registries, paths in them, or images. None allows every image.
    allowed_images: tuple[str, ...] | None = None
    configs: tuple[FunctionConfig, ...] = ()
    functions_dir: str = ""
    runner_address: str = ""
    container_runtime: Literal["auto", "docker", "podman", "none"] = "auto"
    registries: RegistryAccess = RegistryAccess()
    pods: PodSettings | None = None

    def __post_init__(self) -> None:
        for entry in self.allowed_images or ():
            if not is_registry(entry.partition("/")[0]) or "*" in entry.removesuffix("/*"):
                raise ValueError(f"allowed_images: {entry!r} must start with a registry and hold no pattern")
        try:
            parse(f"{self.default_prefix.rstrip('/')}/name")
        except LanaiError:
            raise ValueError(f"default_prefix: {self.default_prefix!r} is not a registry path") from None

    def allows(self, reference: Reference) -> bool:
        if self.allowed_images is None:
            return True
        # Beside a digest, a tag is only a remark.
        pinned = reference.name + (f"@{reference.digest}" if reference.digest else f":{reference.tag}")
        return any(
            entry in (pinned, str(reference))
            or f"{reference.name}/".startswith(entry.removesuffix("*").rstrip("/") + "/")
            for entry in self.allowed_images
        )


def read(section: Mapping[str, Any]) -> Settings:
    """Raises INVALID_SETTINGS."""
    data = dict(section)
    if engine := os.environ.get("LANAI_CONTAINER_RUNTIME"):
        data["container_runtime"] = engine
    # Tools that rewrite image names reach a variable, but not a file.
    if (wrapper := os.environ.get("LANAI_WRAPPER_IMAGE")) and isinstance(data.get("pods"), dict):
        data["pods"] = {"wrapper_image": wrapper, **data["pods"]}
    if isinstance(data.get("configs"), list):
        # Whole FunctionConfig resources may be pasted in.
        data["configs"] = [one.get("spec", one) if isinstance(one, dict) else one for one in data["configs"]]
    try:
        return msgspec.convert(data, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise LanaiError(Reason.INVALID_SETTINGS, f"functions: {error}") from None


class Reloading:
    """The current settings. A faulty change is logged, and leaves the last good ones in force."""

    def __init__(self, section: Callable[[], Mapping[str, Any]]) -> None:
        self._section = section
        self._seen = section()
        self._settings = read(self._seen)

    def __call__(self) -> Settings:
        section = self._section()
        if section is not self._seen and section != self._seen:
            try:
                self._settings = read(section)
            except LanaiError as error:
                log.error("%s; the earlier settings stay in force", error)
        self._seen = section
        return self._settings
