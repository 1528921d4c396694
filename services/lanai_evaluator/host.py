"""What a render in a worker needs from the process outside it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_functions import images
from lanai_functions.runtime import ADVICE, Output, Runtime
from lanai_workers import worker


class Host:
    """Goes to the worker with a job. Its questions come back to `answer`."""

    def __init__(self, runtime: Runtime | None = None) -> None:
        self.prefix = runtime.prefix if runtime else images.DEFAULT_PREFIX
        self._has_policy = bool(runtime and runtime.has_policy)
        self._scripts = 0
        self._stopped: tuple[int, str] | None = None

    def admit(self, image: str, constraint: str) -> str | None:
        return worker.ask(image, constraint) if self._has_policy else image

    def run(self, image: str, constraint: str, resource_list: bytes) -> Output | str:
        """If no runtime has the image, advice on how to make it runnable."""
        return worker.ask(image, constraint, resource_list)  # type: ignore[no-any-return]

    @contextmanager
    def script(self) -> Iterator[None]:
        """Surrounds the run of a package's own code."""
        self._scripts += 1
        if self._stopped and self._stopped[0] == self._scripts:
            raise LanaiError(Reason.LIMIT_EXCEEDED, self._stopped[1])
        with worker.guard(self._scripts, limits.SCRIPT_SECONDS):
            yield

    def blame(self, lost: worker.WorkerLost) -> None:
        """Notes the script that took its worker down, or raises `lost` if none did.

        The job is then run again and fails at that script, which gives the status that any failure gives.
        """
        if lost.label is None or self._stopped:
            raise lost
        self._stopped = lost.label, f"the script was ended: {lost.message}"


async def answer(runtime: Runtime | None, image: str, constraint: str, data: bytes | None = None) -> Any:
    if runtime is None:
        return ADVICE
    if data is None:
        return runtime.admit(image, constraint)
    return await runtime.run(image, constraint, data) or runtime.advice
