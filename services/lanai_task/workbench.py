"""Where a task's work is done: renders in the evaluator, and YAML here or in a worker."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeVar, TypeVarTuple

from lanai.engine.v1.render_pb2 import Function, RenderStatus
from lanai.render.v1.render_api import Renderer
from lanai.render.v1.render_pb2 import EvalRequest, RenderRequest, RenderResponse
from lanai_core.errors import LanaiError, Reason
from lanai_core.files import File, Files, from_wire, overlay, to_wire
from lanai_kpt.package import KRMIGNORE, is_resource_path
from lanai_merge import conflict_file
from lanai_workers.pool import Pool

T = TypeVar("T")
Args = TypeVarTuple("Args")

# YAML up to this size takes a few milliseconds, and a trip to a worker would add a good part of that.
_INLINE_BYTES = 32 * 1024
_BYTES_PER_FILE = 32


class Rendered(NamedTuple):
    files: Files
    status: RenderStatus
    failure: LanaiError | None

    def checked(self) -> Rendered:
        if self.failure:
            raise self.failure
        return self


class Workbench:
    def __init__(self, renderer: Renderer, workers: Pool) -> None:
        self._renderer = renderer
        self._workers = workers
        self._renders = 0

    async def run(
        self, reads: Iterable[Mapping[str, File]], function: Callable[[*Args], T], *args: *Args
    ) -> T:
        """Calls a function that may parse `reads`, without stalling other requests."""
        # While other calls are under way, this process is what limits them.
        return await (
            self._workers.run(function, *args) if self._renders else self.run_near(reads, function, *args)
        )

    async def run_near(
        self, reads: Iterable[Mapping[str, File]], function: Callable[[*Args], T], *args: *Args
    ) -> T:
        """The same, but in this process whenever it is small."""
        return function(*args) if _is_tiny(reads) else await self._workers.run(function, *args)

    async def render(self, files: Files) -> Rendered:
        request = RenderRequest()
        to_wire(readable(files), request.files)
        self._renders += 1
        try:
            return _rendered(files, await self._renderer.Render(request))
        finally:
            self._renders -= 1

    async def eval(self, files: Files, function: Function) -> Rendered:
        request = EvalRequest(function=function)
        to_wire(readable(files), request.files)
        return _rendered(files, await self._renderer.Eval(request))


def readable(files: Mapping[str, File]) -> Files:
    """The files that a pipeline may read."""
    return {path: file for path, file in files.items() if is_resource_path(path) or path.endswith(KRMIGNORE)}


def _is_tiny(reads: Iterable[Mapping[str, File]]) -> bool:
    files = [entry for version in reads for entry in version.items()]
    texts = [file.data for path, file in files if is_resource_path(path) or path == conflict_file.PATH]
    size = sum(map(len, texts)) + _BYTES_PER_FILE * len(files)
    # Aliases can make a small file as costly as a large one.
    return size <= _INLINE_BYTES and not any(b"&" in text and b"*" in text for text in texts)


def _rendered(files: Files, response: RenderResponse) -> Rendered:
    if conflict_file.PATH in response.put:
        message = "a function wrote to the record of open conflicts, which is Lanai's own"
        raise LanaiError(Reason.INVALID_PATH, message, file=conflict_file.PATH)
    failure = None
    if response.reason or response.status.error:
        fault = response.status.fault
        failure = LanaiError(
            Reason.__members__.get(response.reason, Reason.RENDER_FAILED),
            response.status.error,
            file=fault.path,
            line=fault.line,
            details=[response.status],
        )
    return Rendered(overlay(files, from_wire(response.put), response.deleted), response.status, failure)
