"""Porch's FunctionConfig: how one function is run, by its tags."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import msgspec

from lanai_core import durations
from lanai_core.errors import LanaiError
from lanai_functions import versions
from lanai_images.reference import Reference, parse

Text = Annotated[str, msgspec.Meta(min_length=1)]
Count = Annotated[int, msgspec.Meta(ge=0)]


def seconds(duration: str) -> float:
    if (length := durations.nanoseconds(duration)) < 0:
        raise ValueError(f"the duration {duration!r} is negative")
    return length / durations.SECOND


class _Fields(msgspec.Struct, rename="camel", forbid_unknown_fields=True, frozen=True, kw_only=True):
    pass


class Executor(_Fields, frozen=True):
    # Tags, or constraints on them.
    tags: tuple[str, ...] = ()

    def choose(self, reference: Reference, constraint: str = "") -> str | None:
        """The tag to run, if this executor takes the image. A digest pins bytes that no tag vouches for."""
        if constraint:
            return versions.highest(constraint, self.tags)
        tag = reference.tag
        fits = any(one in (tag, "*") or versions.satisfies(one, tag) for one in self.tags)
        return tag if fits and not reference.digest else None


class GoExecutor(Executor, frozen=True):
    id: str = ""


class BinaryExecutor(Executor, frozen=True, kw_only=True):
    path: Text


class ContainerOverrides(_Fields, frozen=True):
    resources: dict[str, Any] = {}
    env: list[dict[str, Any]] = []
    env_from: list[dict[str, Any]] = []


class TemplateOverrides(_Fields, frozen=True):
    service_account_name: str = ""
    security_context: dict[str, Any] = {}
    init_container: ContainerOverrides | None = None
    container: ContainerOverrides | None = None


class PodExecutor(Executor, frozen=True):
    time_to_live: str = ""
    # The most pods, and the calls per pod beyond which another starts. 0 means the settings' value.
    max_parallel_executions: Count = 0
    preferred_max_queue_length: Count = 0
    template_overrides: TemplateOverrides | None = None

    def __post_init__(self) -> None:
        seconds(self.time_to_live or "0s")


class FunctionConfig(_Fields, frozen=True, kw_only=True):
    """The resource's `spec`."""

    image: Annotated[str, msgspec.Meta(pattern=r"^[a-z0-9][a-z0-9._-]*\Z")]
    prefixes: tuple[str, ...] = ()
    go_executor: GoExecutor | None = None
    binary_executor: BinaryExecutor | None = None
    pod_executor: PodExecutor | None = None

    def __post_init__(self) -> None:
        if not (self.go_executor or self.binary_executor or self.pod_executor):
            raise ValueError(f"{self.image} needs a goExecutor, a binaryExecutor or a podExecutor")
        try:
            self.names("default.invalid")
        except LanaiError as error:
            raise ValueError(f"a prefix of {self.image} is wrong: {error}") from None

    def names(self, default_prefix: str) -> Sequence[str]:
        prefixes = [(prefix or default_prefix).rstrip("/") for prefix in self.prefixes or [""]]
        return [parse(f"{prefix}/{self.image}").name for prefix in prefixes]


def by_name(configs: Iterable[FunctionConfig], default_prefix: str) -> dict[str, FunctionConfig]:
    """The first to claim an image's name has it."""
    claimed: dict[str, FunctionConfig] = {}
    for config in configs:
        for name in config.names(default_prefix):
            claimed.setdefault(name, config)
    return claimed
