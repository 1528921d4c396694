"""Where a task's work is done: renders in the evaluator, and YAML here or in a worker."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar, TypeVarTuple

from lanai.engine.v1.render_pb2 import Function, RenderStatus
from lanai.render.v1.render_api import Renderer
from lanai.render.v1.render_pb2 import EvalRequest, RenderRequest, RenderResponse
from lanai_core.errors import LanaiError, Reason
from lanai_core.files import File, Files, from_wire, overlay, to_wire
from lanai_core.limits import MIB
from lanai_kpt.package import KRMIGNORE, is_resource_path
from lanai_merge import conflict_file
from lanai_workers.pool import Pool
from lanai_workers.worker import WorkerLost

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
        self, reads: Sequence[Mapping[str, File]], function: Callable[[*Args], T], *args: *Args
    ) -> T:
        """Calls a function that may parse `reads`, without stalling other requests."""
        # While other calls are under way, this process is what limits them.
        return await (self._run_far if self._renders else self.run_near)(reads, function, *args)

    async def run_near(
        self, reads: Sequence[Mapping[str, File]], function: Callable[[*Args], T], *args: *Args
    ) -> T:
        """The same, but in this process whenever it is small."""
        return function(*args) if _is_tiny(reads) else await self._run_far(reads, function, *args)

    async def _run_far(
        self, reads: Sequence[Mapping[str, File]], function: Callable[[*Args], T], *args: *Args
    ) -> T:
        try:
            return await self._workers.run(function, *args)
        except WorkerLost as lost:
            raise _explained(lost, "the work on", reads) from None

    async def render(self, files: Files) -> Rendered:
        request = RenderRequest()
        to_wire(readable(files), request.files)
        self._renders += 1
        try:
            response = await self._renderer.Render(request)
        except LanaiError as error:
            # A fault in the package or its functions comes as a response.
            raise _explained(error, "the render of", [files]) from None
        finally:
            self._renders -= 1
        return _rendered(files, response)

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


def _explained(error: LanaiError, work: str, versions: Iterable[Mapping[str, File]]) -> LanaiError:
    """Says how much YAML took a worker past its limit of time or memory."""
    sizes = [[len(file.data) for path, file in files.items() if is_resource_path(path)] for files in versions]
    if error.reason is not Reason.LIMIT_EXCEEDED or (total := max(map(sum, sizes), default=0)) < MIB:
        return error
    largest = max(max(version, default=0) for version in sizes)
    amount = f"{total / MIB:.1f} MiB of YAML ({largest / MIB:.1f} MiB in the largest file)"
    hint = (
        "Parsed YAML takes 25 to 70 times its size in memory, and a merge holds four versions of a file. "
        "Split the package or its largest files, or list in .krmignore the files that no function needs."
    )
    return LanaiError(error.reason, f"{work} {amount} failed: {error.message}", hint=hint)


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
