"""Renders a package: files in, changes out. It runs in a worker, and does no I/O but through its Host."""

from __future__ import annotations

import time
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress

from lanai_core import paths
from lanai_core.errors import LanaiError, Reason
from lanai_core.files import File, Files, overlay
from lanai_evaluator import placement, status
from lanai_evaluator.chain import Chain
from lanai_evaluator.host import Host
from lanai_evaluator.inert import inert_paths
from lanai_evaluator.outcome import Outcome, Run
from lanai_functions import Resource, images
from lanai_kpt import KPTFILE, pipeline
from lanai_kpt.kptfile import Kptfile
from lanai_kpt.package import Package
from lanai_kpt.pipeline import Step
from lanai_yaml import parse

BREADTH_FIRST = "kpt.dev/bfs-rendering"
SAVE_ON_FAILURE = "kpt.dev/save-on-render-failure"
_BLUEPRINT = "cnrm.cloud.google.com/blueprint"


def render(host: Host, files: Files) -> Outcome:
    """Runs the pipelines of a package and its subpackages, and records the render in the root Kptfile."""
    try:
        job = _Render(host, Package(files))
    except LanaiError as error:
        return Outcome({}, [], [], error)
    return job.outcome()


def render_without_steps(host: Host, files: Files) -> Outcome:
    """As `render`, but leaves `status.renderStatus` in no Kptfile: older kpt and Porch refuse it."""
    outcome = render(host, files)
    for path, file in overlay(files, outcome.put, outcome.deleted).items():
        if path.rpartition("/")[2] == KPTFILE and b"renderStatus" in file.data:
            # A broken Kptfile is the render's to report.
            with suppress(LanaiError):
                kptfile = Kptfile.parse(file.data)
                kptfile.put("status", "renderStatus", None)
                outcome.put[path] = File(kptfile.dump(), file.mode)
                if outcome.put[path] == files.get(path):
                    del outcome.put[path]
    return outcome


def evaluate(host: Host, files: Files, step: Step, config: bytes) -> Outcome:
    """Runs one function over all the resources, as if they were one package. No Kptfile is needed."""
    runs: list[Run] = []
    try:
        if config and step.config_map:
            raise LanaiError(
                Reason.INVALID_REQUEST, "give a function config or key=value arguments, not both"
            )
        package = Package(files)
        resources = [Resource(r.node, r.file, r.index, "") for r in package.read_all()]
        given = step.config(package, resources)
        if config:
            given = Resource(pipeline.single_config(parse(config, "functionConfig")))
        for resource in resources:
            resource.check()
        with _recorded(Run(step.image), runs) as run:
            selected = step.select(resources)
            output = Chain(host, run, step.tag).apply(selected, given)
            placement.settle(output, "", None)
        return Outcome(*_write(package, placement.merge(resources, selected, output)), runs)
    except LanaiError as error:
        return Outcome({}, [], runs, error)


class _Render:
    def __init__(self, host: Host, package: Package) -> None:
        """Raises if the root Kptfile is not fit to record a render in."""
        if not package.is_file(KPTFILE):
            hint = "A package needs a Kptfile, as a regular file, in its top directory."
            raise LanaiError(Reason.INVALID_KPTFILE, "no Kptfile found", hint=hint)
        self._host = host
        self._package = package
        self._steps: dict[str, list[Step]] = {}
        self._load("")
        kptfile = Kptfile(package.yaml(KPTFILE))
        self._breadth_first = kptfile.annotation(BREADTH_FIRST).lower() == "true"
        self._save_on_failure = kptfile.annotation(SAVE_ON_FAILURE).lower() == "true"
        # The resources as they now stand, by the package that last had them.
        self._held: dict[str, list[Resource]] = {}
        self._runs: list[Run] = []

    def outcome(self) -> Outcome:
        try:
            self._read(() if self._has_steps() else inert_paths(self._package, _is_attributed))
            for directory in self._level_order() if self._breadth_first else self._children_first(""):
                self._run_pipeline(directory)
            put, deleted = self._changes()
            if KPTFILE in deleted:
                raise LanaiError(Reason.RENDER_FAILED, "the pipeline removed or moved the package's Kptfile")
            kptfile = Kptfile(self._package.yaml(KPTFILE))
            if KPTFILE in put:
                _check_edited(kptfile)
            if put or deleted or not status.says_success(kptfile):
                self._record(kptfile, put, None)
            return Outcome(put, deleted, self._runs)
        except LanaiError as error:
            return self._failed(error)

    def _changes(self) -> tuple[Files, list[str]]:
        resources = self._gather("")
        for resource in filter(_is_attributed, resources):
            _attribute(resource)
        return _write(self._package, resources)

    def _failed(self, error: LanaiError) -> Outcome:
        put: Files = {}
        if self._save_on_failure and self._runs:
            try:
                put = self._changes()[0]
            except LanaiError as other:
                error.others = [other] if other.message != error.message else []
        try:
            self._record(Kptfile.parse(put.get(KPTFILE, self._package.files[KPTFILE]).data), put, error)
        except LanaiError as other:
            error.others = [*error.others, other]
        return Outcome(put, [], self._runs, error)

    def _record(self, kptfile: Kptfile, put: Files, error: LanaiError | None) -> None:
        status.record(kptfile, self._runs, error)
        old = self._package.files[KPTFILE]
        put[KPTFILE] = File(kptfile.dump(), old.mode)
        if put[KPTFILE] == old:
            del put[KPTFILE]

    def _load(self, directory: str) -> list[Step]:
        if directory in self._steps:
            return self._steps[directory]
        steps = pipeline.load(self._package, directory)
        for step in steps:
            try:
                if step.image:
                    images.resolve(step.image, step.tag)
            except LanaiError as error:
                raise step.error(error.message, error.reason, error.hint) from None
        self._steps[directory] = steps
        return steps

    def _has_steps(self) -> bool:
        try:
            return any(map(self._load, self._package.directories))
        except LanaiError:
            # Reading reports it in its turn.
            return True

    def _read(self, skipped: Container[str]) -> None:
        """Reads everything first, so that no function runs for a package that cannot be rendered."""
        for directory in self._package.directories:
            steps = self._load(directory)
            pipeline.check_config_files(self._package, directory, steps)
            self._held[directory] = self._package.read(directory, skipped)
            for step in steps:
                if step.exec:
                    hint = "Package the function as an image, and name that in `image`."
                    raise step.error("`exec` functions are never run", Reason.FUNCTION_NOT_ALLOWED, hint)

    def _children_first(self, directory: str) -> Iterator[str]:
        for child in self._package.subpackages(directory):
            yield from self._children_first(child)
        yield directory

    def _level_order(self) -> list[str]:
        order = [""]
        for directory in order:
            order += self._package.subpackages(directory)
        return order

    def _gather(self, directory: str) -> list[Resource]:
        """Hands a package the resources of all those inside it, after its own."""
        resources = self._held.setdefault(directory, [])
        for child in self._package.subpackages(directory):
            resources += self._gather(child)
            del self._held[child]
        return resources

    def _scatter(self, directory: str) -> None:
        for resource in self._held.pop(directory):
            # A function may have named a package that does not exist.
            owner = self._package.owner(f"{resource.package}/")
            self._held.setdefault(owner, []).append(resource)

    def _run_pipeline(self, directory: str) -> None:
        steps = self._steps[directory]
        resources = self._gather(directory)
        if not steps:
            for resource in resources:
                resource.check()
        for position, step in enumerate(steps):
            with _recorded(Run(step.image, step.name, directory, step.is_validator), self._runs) as run:
                chain = Chain(self._host, run, step.tag)
                if not position:
                    for resource in resources:
                        resource.check()
                self._run_step(step, chain, run)
        if self._breadth_first:
            self._scatter(directory)

    def _run_step(self, step: Step, chain: Chain, run: Run) -> None:
        resources = self._held[step.package]
        selected = step.select(resources)
        if step.when:
            from lanai_evaluator import condition

            run.when = step.when
            with self._host.script():
                run.skipped = not condition.holds(step, selected)
            if run.skipped:
                return
        config = step.config(self._package, resources)
        if step.is_validator:
            chain.apply([resource.copy() for resource in selected], config)
            return
        if self._save_on_failure:
            # A function that fails may have edited some resources by then.
            self._held[step.package] = [resource.copy() for resource in resources]
        output = chain.apply(selected, config)
        placement.settle(output, step.package, config)
        self._held[step.package] = placement.merge(resources, selected, output)


@contextmanager
def _recorded(run: Run, runs: list[Run]) -> Iterator[Run]:
    runs.append(run)
    start = time.perf_counter()
    try:
        yield run
    except LanaiError as error:
        if not run.exit_code:
            run.exit_code, run.execution_error = 1, str(error)
        raise
    finally:
        run.seconds = time.perf_counter() - start


def _write(package: Package, resources: list[Resource]) -> tuple[Files, list[str]]:
    put, deleted = package.write(resources)
    for path in put:
        if path in package.files and not package.is_file(path):
            raise LanaiError(
                Reason.INVALID_PATH, "a function may not write to a symlink or submodule", file=path
            )
    if put:
        paths.check_files(overlay(package.files, put, deleted), known=package.files)
    return put, deleted


def _check_edited(kptfile: Kptfile) -> None:
    """A Kptfile that a function broke would fail every later render."""
    try:
        kptfile.validate()
    except LanaiError as error:
        message = f"the pipeline made the Kptfile invalid: {error.message}"
        hint = "Give the function that edits it `exclude: [{kind: Kptfile}]`."
        raise LanaiError(Reason.RENDER_FAILED, message, file=KPTFILE, hint=hint) from None


def _is_attributed(resource: Resource) -> bool:
    return ".cnrm." in resource.api_version


def _attribute(resource: Resource) -> None:
    """kpt notes on Config Connector's resources which of its commands they went through."""
    parts = resource.annotation(_BLUEPRINT).split(",") if resource.annotation(_BLUEPRINT) else []
    if not any("krm-" in part for part in parts):
        parts.append("krm-")
    for position, part in enumerate(parts):
        if "krm-" in part:
            commands = [command for command in ("pkg", "fn", "live") if command in part or command == "fn"]
            parts[position] = "-".join(["krm", *commands])
    resource.node.ensure_map("metadata", "annotations").set(_BLUEPRINT, ",".join(parts))
