"""Runs one function on a ResourceList that a caller wrote, for Porch's evaluator contract."""

from __future__ import annotations

from lanai_core.errors import LanaiError, Reason
from lanai_evaluator.chain import Chain
from lanai_evaluator.host import Host
from lanai_evaluator.outcome import Run
from lanai_functions import Resource, exchange, resource_list
from lanai_yaml import Map, Node


def evaluate(host: Host, image: str, tag: str, data: bytes) -> tuple[bytes, Run, LanaiError | None]:
    """The function's output, its record, and the error if it ran and failed."""
    run = Run(image)
    chain = Chain(host, run, tag)
    document = resource_list.read(data, "resource_list")
    marks = dict(map(_unpack, document.ensure_seq("items")))
    config = document.map_at("functionConfig")
    try:
        resources = chain.builtin(list(marks), _unpack(config)[0] if config and len(config) else None)
    except LanaiError as error:
        if not run.exit_code:
            raise
        return resource_list.write([], config, run.results), run, error
    if resources is not None:
        # The caller's own marks, such as its ids, go back as they came.
        items = [
            exchange.marked_node(r.node, marks.get(r, {}) | _moved(r, marks.get(r, {}))) for r in resources
        ]
        return resource_list.write(items, config, run.results), run, None
    output = chain.external(data)
    if not output.exit_code:
        return output.stdout, run, None
    try:
        chain.read_output(output)
    except LanaiError as error:
        return output.stdout, run, error
    return output.stdout, run, chain.failure()


def _unpack(node: Node) -> tuple[Resource, exchange.Marks]:
    if not isinstance(node, Map):
        raise LanaiError(
            Reason.INVALID_RESOURCE, "an item is not a resource", file="resource_list", line=node.line
        )
    annotations = node.map_at("metadata", "annotations") or Map()
    marks = {key: annotations.text_at(key) for key in exchange.MARKS if key in annotations}
    return exchange.place(Resource(exchange.unmarked_node(node)), marks), marks


def _moved(resource: Resource, marks: exchange.Marks) -> exchange.Marks:
    """The marks of the resource's place, if that is no longer where `marks` put it."""
    now = exchange.marks_of(resource)
    return {} if now == exchange.marks_of(exchange.place(Resource(resource.node), marks)) else now
