"""Runs a Starlark script, which reads and edits `ctx.resource_list`."""

from __future__ import annotations

from lanai_functions import Call, FunctionFailed, Resource, Result, exchange, resource_list
from lanai_functions.scripting import interpreter
from lanai_yaml import Scalar

VERSIONS = ("v0.3.0", *(f"v0.4.{patch}" for patch in range(4)), *(f"v0.5.{patch}" for patch in range(6)))
RUNS_SCRIPTS = True


def run(call: Call) -> None:
    config, source = _configured(call)
    inputs = call.resources
    before = [resource.node.plain() for resource in inputs]
    given = {
        **resource_list.HEADER,
        "items": [
            exchange.marked_data(data, exchange.marks_of(resource, number))
            for number, (resource, data) in enumerate(zip(inputs, before, strict=True), 1)
        ],
        "functionConfig": exchange.marked_data(config.node.plain(), exchange.marks_of(config)),
    }
    try:
        left = interpreter.run(config.name or "starlark-function-run", source.text, given, call.log)
    except interpreter.ScriptError as error:
        # Only a literal block keeps the script's lines as the file's.
        line = source.line + (error.line if source.style == "|" else 0) if config.path else 0
        call.results.append(Result(str(error), "error", file=config.file, index=config.index or 0, line=line))
        raise FunctionFailed("") from None
    items = left.get("items") or []
    if "items" not in left or not isinstance(items, list):
        raise _failure(call, 'the script must leave a list at ctx.resource_list["items"]')
    call.results += resource_list.results_from(left.get("results"))
    call.resources = exchange.fold(inputs, before, items)


def _configured(call: Call) -> tuple[Resource, Scalar]:
    config = call.config
    if config is None:
        raise _failure(call, "FunctionConfig is missing. Expect `ConfigMap` or `StarlarkRun`")
    path = {("", "ConfigMap"): ("data", "source"), ("fn.kpt.dev", "StarlarkRun"): ("source",)}.get(
        (config.group, config.kind)
    )
    if path is None:
        found = f"{config.api_version} {config.kind}"
        raise _failure(call, f"`functionConfig` must be a ConfigMap or a fn.kpt.dev StarlarkRun, not {found}")
    source = config.node.scalar_at(*path)
    if source is None or not config.node.text_at(*path):
        raise _failure(call, "`source` must not be empty")
    return config, source


def _failure(call: Call, message: str) -> FunctionFailed:
    call.report(message, "error", call.config if call.config and call.config.path else None)
    return FunctionFailed("")
