"""What comes after the builtins in the chain."""

from __future__ import annotations

import abc
from typing import NamedTuple

from lanai_functions.images import DEFAULT_PREFIX

ADVICE = "Install docker or podman, map the image to a binary with a FunctionConfig, or use function pods."


class Output(NamedTuple):
    """What a function wrote, whether it succeeded or not."""

    stdout: bytes
    stderr: bytes = b""
    exit_code: int = 0
    # The image that ran, if a constraint chose its tag.
    image: str = ""


class Runtime(abc.ABC):
    """Runs function images. `image` and `constraint` are as `images.resolve` returns them."""

    # Put before image names that have no slash.
    prefix = DEFAULT_PREFIX

    @abc.abstractmethod
    async def run(self, image: str, constraint: str, resource_list: bytes) -> Output | None:
        """None means "not here". A non-zero exit is an Output; a LanaiError is a final failure to run it."""

    @property
    def advice(self) -> str:
        """How to make an image runnable, after `run` found nothing for it."""
        return ADVICE

    @property
    def has_policy(self) -> bool:
        """Whether `admit` has anything to say at present. Asking costs each step a trip from its worker."""
        return False

    def admit(self, image: str, constraint: str) -> str | None:
        """The image to look for among the builtins, or None to skip them. May raise FUNCTION_NOT_ALLOWED."""
        return image

    async def close(self) -> None:  # noqa: B027 - most runtimes hold nothing
        """Releases what the runtime holds."""
