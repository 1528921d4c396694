"""Runs one function: a builtin if there is one, and else whatever the host's runtimes have."""

from __future__ import annotations

import contextlib
import re

from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_evaluator.host import Host
from lanai_evaluator.outcome import Run
from lanai_functions import Call, FunctionFailed, Resource, Result, Unsupported, images, lookup
from lanai_functions.runtime import Output
from lanai_yaml import Node

_CAUSE_CHARACTERS = 500
_STDERR_CHARACTERS = limits.MIB
_FIELD_STEP = re.compile(r"\[(\d{1,9})\]|([^.\[\]]+)")


class Chain:
    """The way of one image through the runtimes. What the function reports goes into `run`."""

    def __init__(self, host: Host, run: Run, tag: str = "") -> None:
        self._host = host
        self._run = run
        self._image, self._constraint = images.resolve(run.image, tag, host.prefix)
        run.image = self._image
        self._lack = ""

    def apply(self, resources: list[Resource], config: Resource | None) -> list[Resource]:
        """The function's output. It may edit the resources, even if it fails; then this raises."""
        output = self.builtin(resources, config)
        return self._exchange(resources, config) if output is None else output

    def builtin(self, resources: list[Resource], config: Resource | None) -> list[Resource] | None:
        """None if no builtin takes the call."""
        admitted = self._host.admit(self._image, self._constraint)
        builtin = lookup.find(admitted, self._constraint) if admitted else None
        if builtin is None:
            return None
        call = Call(list(resources), config, builtin.version)
        failure = None
        with self._host.script() if builtin.runs_scripts else contextlib.nullcontext():
            try:
                builtin.run(call)
            except Unsupported as lack:
                self._lack = str(lack)
                return None
            except FunctionFailed as failed:
                failure = failed
            except LanaiError as error:
                failure = FunctionFailed(error.message, file=error.file, line=error.line)
        if admitted == self._image:
            self._run.image = builtin.image
        self._run.results = call.results
        self._run.stderr = "\n".join(filter(None, [*call.log, failure.stderr if failure else ""]))[
            -_STDERR_CHARACTERS:
        ]
        if failure:
            self._run.exit_code = failure.exit_code
            raise self.failure(failure.file, failure.line)
        return call.resources

    def external(self, resource_list: bytes) -> Output:
        output = self._host.run(self._image, self._constraint, resource_list)
        if isinstance(output, str):
            raise self._unavailable(output)
        self._run.image = output.image or self._image
        self._run.exit_code = output.exit_code
        self._run.stderr = output.stderr[-_STDERR_CHARACTERS:].decode(errors="replace")
        return output

    def read_output(self, output: Output) -> Node:
        """The function's ResourceList. Its results go into the record, and a failure is raised."""
        from lanai_functions import resource_list

        try:
            document = resource_list.read(output.stdout, "the function's output")
        except LanaiError as error:
            if output.exit_code:
                raise self.failure() from None
            raise LanaiError(
                Reason.RENDER_FAILED, f"{self._run.image} wrote no ResourceList: {error}"
            ) from None
        results = document.get("results")
        self._run.results = resource_list.results_from(results and results.plain())
        return document

    def _exchange(self, resources: list[Resource], config: Resource | None) -> list[Resource]:
        from lanai_functions import exchange, resource_list

        output = self.external(resource_list.encode(resources, config))
        items = self.read_output(output).ensure_seq("items")
        self._run.results = _locate(self._run.results, resources)
        if output.exit_code:
            raise self.failure()
        if resources and not output.stdout.strip() and not self._run.is_validator:
            hint = "A function that means to delete every resource writes a ResourceList with no items."
            raise LanaiError(Reason.RENDER_FAILED, f"{self._run.image} wrote no output", hint=hint)
        return exchange.fold(resources, [r.node.plain() for r in resources], items.plain(), items)

    def failure(self, file: str = "", line: int = 0) -> LanaiError:
        run = self._run
        first = next((result for result in run.results if result.severity == "error"), None)
        if first and not file:
            file, line = first.file, first.line
        cause = first.message[:_CAUSE_CHARACTERS] if first else run.stderr.strip()[-_CAUSE_CHARACTERS:]
        message = f"{run.image} failed with exit code {run.exit_code}" + (f": {cause}" if cause else "")
        return LanaiError(Reason.RENDER_FAILED, message, file=file, line=line)

    def _unavailable(self, hint: str) -> LanaiError:
        wanted = f"{self._image} ({self._constraint})" if self._constraint else self._image
        known = lookup.versions_of(images.split(self._image)[0])
        why = f"the builtin lacks {self._lack}" if self._lack else "no builtin stands in for it"
        if known and not self._lack:
            hint += f" Or pin a version that is built in: {', '.join(known)}."
        message = f"cannot run {wanted}: {why}, and no other runtime has the image"
        return LanaiError(Reason.FUNCTION_UNAVAILABLE, message, hint=hint)


def _locate(results: list[Result], resources: list[Resource]) -> list[Result]:
    """Gives each result the file and line of the resource or field that it names."""
    if not results:
        return results
    by_ref = {resource.ref: resource for resource in reversed(resources)}
    by_place = {(resource.path, resource.index): resource for resource in reversed(resources)}
    located = []
    for result in results:
        resource = by_place.get((result.file, result.index))
        if result.ref and (resource is None or resource.ref != result.ref):
            resource = by_ref.get(result.ref, resource)
        if resource:
            node: Node = resource.node
            for index, key in _FIELD_STEP.findall(result.field):
                node = node.lookup(key or int(index)) or node
            result = result._replace(file=resource.file, index=resource.index or 0, line=node.line)
        located.append(result)
    return located
