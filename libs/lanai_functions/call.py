"""What a builtin is given, and how it answers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from lanai_kpt.resource import Ref, Resource
from lanai_yaml import Map, Node


class Result(NamedTuple):
    """One finding of a function. Severity `error` alone does not fail the run."""

    message: str
    severity: str = ""
    ref: Ref | None = None
    field: str = ""
    current_value: str = ""
    proposed_value: str = ""
    # Relative to the root package.
    file: str = ""
    index: int = 0  # type: ignore[assignment]
    line: int = 0
    tags: Mapping[str, str] | None = None


class FunctionFailed(Exception):
    """The function exits with a failure. Results reported before it are kept."""

    def __init__(self, stderr: str, exit_code: int = 1, *, file: str = "", line: int = 0) -> None:
        super().__init__(stderr)
        self.stderr = stderr
        self.exit_code = exit_code
        self.file = file
        self.line = line


class Unsupported(Exception):
    """The builtin lacks what this call needs, so the real image must run. Raise it before any edit."""


class Call:
    """One run of a builtin. A LanaiError from the YAML layer counts as FunctionFailed."""

    __slots__ = ("config", "log", "resources", "results", "version")

    def __init__(self, resources: list[Resource], config: Resource | None, version: tuple[int, ...]) -> None:
        # The input and the output: edit the resources in place, and add to, filter or replace the list.
        self.resources = resources
        # The function config. It is a copy, so edits to resources do not show in it. Do not edit it.
        self.config = config
        # The entry of VERSIONS to behave as, such as (0, 4, 1).
        self.version = version
        self.results: list[Result] = []
        # Lines of standard error.
        self.log: list[str] = []

    @property
    def config_node(self) -> Map:
        """The config's document; an empty map when there is none."""
        return self.config.node if self.config else Map()

    def report(
        self,
        message: str,
        severity: str = "",
        resource: Resource | None = None,
        *,
        node: Node | None = None,
        field: str = "",
        current_value: str = "",
        proposed_value: str = "",
    ) -> None:
        """Adds a result. `resource` gives it a reference, file and line; `node` a closer line."""
        if resource is None:
            result = Result(message, severity, None, field, current_value, proposed_value)
        else:
            place = resource.file, resource.index or 0, (node and node.line) or resource.node.line
            result = Result(message, severity, resource.ref, field, current_value, proposed_value, *place)
        self.results.append(result)
