"""`lanai fn`: runs functions on a directory, with no server."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from lanai_cli import parsing, terminal
from lanai_cli.parsing import Group

if TYPE_CHECKING:
    from lanai_core.files import Files
    from lanai_evaluator.outcome import Outcome
    from lanai_kpt.pipeline import Selector

_STREAMS = ("stdout", "unwrap")
_SELECTOR_FIELDS = {"api-version": "apiVersion", "kind": "kind", "name": "name", "namespace": "namespace"}
_SELECTOR_MAPS = ("labels", "annotations")


@click.group("fn", cls=Group)
def command() -> None:
    """Run functions on a local directory, with no server."""


_output_options: parsing.Decorator[Any] = parsing.options(
    click.option(
        "-o",
        "--output",
        metavar="WHERE",
        help="Leave DIR alone, and write to a new directory, `stdout` (a ResourceList) or `unwrap` (YAML).",
    ),
    click.option("--results-dir", metavar="DIR", help="Save the functions' results in DIR/results.yaml."),
    click.option("--dry-run", is_flag=True, help="List the files that would change, and change none."),
)


def _selector_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for flag, verb in (("exclude", "Leave out"), ("match", "Take only")):
        for key in reversed(_SELECTOR_MAPS):
            text = f"{verb} resources with these {key}."
            function = click.option(f"--{flag}-{key}", multiple=True, metavar="KEY=VALUE", help=text)(
                function
            )
        for key, field in reversed(_SELECTOR_FIELDS.items()):
            function = click.option(f"--{flag}-{key}", help=f"{verb} resources with this {field}.")(function)
    return function


@command.command(
    epilog="""
    lanai fn render
    lanai fn render my-package -o unwrap | kubectl apply -f -
    """
)
@click.argument("directory", metavar="[DIR]", default=".")
@_output_options
def render(directory: str, output: str | None, results_dir: str | None, dry_run: bool) -> None:
    """Run the pipelines of a package and its subpackages."""
    from lanai_evaluator import render

    runs = _run(directory, output, results_dir, dry_run, render.render)
    terminal.err(f"Successfully executed {runs} function(s).")


@command.command(
    "eval",
    epilog="""
    lanai fn eval my-package --image set-namespace:v0.4 -- namespace=staging
    lanai fn eval --image starlark:v0.5 --fn-config script.yaml --match-kind Deployment
    """,
)
@click.argument("words", metavar="[DIR] [-- KEY=VALUE...]", nargs=-1)
@click.option("-i", "--image", required=True, help="The function, such as set-labels:v0.2.")
@click.option("--tag", default="", help="A tag or version constraint, in place of the image's tag.")
@click.option("--fn-config", type=click.File("rb"), help="A file with the function's config.")
@_selector_options
@_output_options
def evaluate(
    words: tuple[str, ...],
    image: str,
    tag: str,
    fn_config: BinaryIO | None,
    output: str | None,
    results_dir: str | None,
    dry_run: bool,
    **criteria: Any,
) -> None:
    """Run one function over the resources in a directory."""
    from lanai_evaluator import render
    from lanai_kpt.pipeline import Step

    has_directory = bool(words) and ("=" not in words[0] or os.path.isdir(words[0]))
    step = Step(
        image,
        tag,
        config_map=parsing.pairs(words[has_directory:]),
        selectors=_selectors("match", criteria),
        exclusions=_selectors("exclude", criteria),
    )
    config = (fn_config.read() or b"\n") if fn_config else b""
    _run(words[0] if has_directory else ".", output, results_dir, dry_run, render.evaluate, step, config)


def _selectors(flag: str, criteria: dict[str, Any]) -> list[Selector]:
    from lanai_kpt.pipeline import selector_of
    from lanai_yaml import Map

    fields = {field: criteria[f"{flag}_{key.replace('-', '_')}"] for key, field in _SELECTOR_FIELDS.items()}
    selector = selector_of(
        Map(fields | {key: parsing.pairs(criteria[f"{flag}_{key}"]) for key in _SELECTOR_MAPS})
    )
    return [selector] if selector else []


def _run(
    folder: str,
    output: str | None,
    results_dir: str | None,
    dry_run: bool,
    job: Callable[..., Outcome],
    *args: Any,
) -> int:
    """Returns how many functions ran."""
    from lanai_core.files import overlay
    from lanai_evaluator import local
    from lanai_sdk import directory

    if output and output not in _STREAMS and os.path.lexists(output):
        raise click.UsageError(f"the output directory {output!r} already exists")
    files = directory.read(folder)
    outcome = local.run(job, files, *args)
    _report(outcome)
    result = overlay(files, outcome.put, outcome.deleted)
    if results_dir and not dry_run:
        _save_results(outcome, results_dir)
    if dry_run:
        for path in sorted([*outcome.put, *outcome.deleted]):
            change = "deleted" if path not in result else "changed" if path in files else "added"
            terminal.out(f"{path} would be {change}")
    elif not output:
        directory.write(folder, result, previous=files)
    elif not outcome.error:
        _write_elsewhere(result, output)
    if outcome.error:
        raise outcome.error
    return sum(not run.skipped for run in outcome.runs)


def _report(outcome: Outcome) -> None:
    if outcome.runs:
        from lanai.engine.v1.render_pb2 import RenderStatus
        from lanai_cli import report
        from lanai_evaluator.outcome import fill_status

        status = RenderStatus()
        fill_status(status, outcome.runs, outcome.error)
        report.render_status(status)


def _write_elsewhere(files: Files, output: str) -> None:
    from lanai_functions import resource_list
    from lanai_kpt.package import Package
    from lanai_kpt.resource import Resource
    from lanai_sdk import directory
    from lanai_yaml import dump

    if output not in _STREAMS:
        for path in directory.write(output, files):
            terminal.err(f"Left out {path}: a symlink that leads out of the package.", "yellow")
        return
    resources = [Resource(r.node, r.file, r.index) for r in Package(files).read_all()]
    wrapped = output == "stdout"
    terminal.data(resource_list.encode(resources, None) if wrapped else dump(*(r.node for r in resources)))


def _save_results(outcome: Outcome, folder: str) -> None:
    from lanai_functions.resource_list import result_data
    from lanai_yaml import dump

    items = [
        {
            "image": r.image,
            "stderr": r.stderr,
            "exitCode": r.exit_code,
            "results": [*map(result_data, r.results)],
        }
        for r in outcome.runs
    ]
    header = {"apiVersion": "kpt.dev/v1", "kind": "FunctionResultList", "metadata": {"name": "fnresults"}}
    os.makedirs(folder, exist_ok=True)
    with open(os.path.join(folder, "results.yaml"), "wb") as file:
        file.write(dump(header | {"exitCode": int(bool(outcome.error)), "items": items}))
