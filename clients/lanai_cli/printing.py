"""Tables, and the formats of `-o`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from lanai_cli import flags, parsing, report, session, terminal

if TYPE_CHECKING:
    from google.protobuf.message import Message

    from lanai_cli.objects import Kind
    from lanai_sdk import Client

_FORMATS = "json, yaml, name, wide, jsonpath=TEMPLATE, jsonpath-file=FILE or custom-columns=NAME:PATH,..."

options: parsing.Decorator[Any] = parsing.options(
    flags.all_namespaces_option,
    click.option("-o", "--output", default="", metavar="FORMAT", help=_FORMATS),
    click.option("--no-headers", is_flag=True, help="Leave out the table's first line."),
    click.option("--show-labels", is_flag=True, help="Add a column with all labels."),
    click.option(
        "-L", "--label-columns", multiple=True, metavar="KEY,...", help="Add a column for each label."
    ),
    click.option("--sort-by", default="", metavar="PATH", help="Such as .spec.revision"),
)
data_option = click.option(
    "-o", "--output", type=click.Choice(["json", "yaml"]), help="Print the API's reply."
)


class Table:
    """Columns spaced as kubectl's. They never narrow, so that a watch's later rows line up."""

    def __init__(self, headers: Sequence[str] | None) -> None:
        self._headers = [headers] if headers else []
        self._widths: list[int] = []

    def print(self, rows: Sequence[Sequence[str]]) -> None:
        rows, self._headers = [*self._headers, *rows], []
        if not rows:
            return
        rows = [row if "".join(row).isprintable() else [*map(terminal.one_line, row)] for row in rows]
        needed = [max(3, *map(len, column)) + 3 for column in zip(*rows, strict=True)]
        self._widths = list(map(max, needed, self._widths or needed))
        layout = "".join(f"%-{width}s" for width in self._widths[:-1]) + "%s"
        terminal.out("\n".join([(layout % tuple(row)).rstrip() for row in rows]))


def table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    Table(headers).print(rows)


def data(value: Any, output: str) -> None:
    if output == "json":
        text = json.dumps(value, indent=4, ensure_ascii=False)
        # JSON's own escapes keep the value exact and the terminal safe.
        terminal.out(terminal.UNSAFE.sub(lambda found: json.dumps(found[0])[1:-1], text))
    else:
        from lanai_yaml import dump

        terminal.data(dump(value))


def messages(output: str, reply: Message | Sequence[Message]) -> None:
    from google.protobuf.json_format import MessageToDict

    data([*map(MessageToDict, reply)] if isinstance(reply, Sequence) else MessageToDict(reply), output)


class Printer:
    """Prints objects of one kind, at once or in batches. Like porchctl, it wraps them in no List."""

    def __init__(self, kind: Kind, values: dict[str, Any], events: bool = False) -> None:
        """Takes what `options` declares out of a command's values."""
        self._kind = kind
        self._events = events
        self.all_namespaces: bool = values.pop("all_namespaces")
        self._format, _, argument = values.pop("output").partition("=")
        self._sort_by = values.pop("sort_by")
        self._printed = False
        headers = not values.pop("no_headers")
        labels = [key for keys in values.pop("label_columns") for key in keys.split(",")]
        show_labels = values.pop("show_labels")

        self._print: Callable[[Sequence[Any], Sequence[str]], None]
        if self._format in ("", "wide"):
            self._plan_table(headers, labels, show_labels)
        elif self._format == "custom-columns" and argument:
            self._plan_columns(headers, argument)
        elif self._format in ("jsonpath", "jsonpath-file") and argument:
            self._plan_template(argument)
        elif self._format in ("json", "yaml", "name") and not argument:
            self._print = self._print_objects
        else:
            raise click.UsageError(f"the output format must be {_FORMATS}")

    def print(self, items: Sequence[Any], events: Sequence[str] = ()) -> None:
        """`events` holds the type of each item's watch event."""
        if self._sort_by and not events:
            from lanai_cli import jsonpath

            find = jsonpath.field(self._sort_by)
            items = sorted(items, key=lambda item: _order(find(self._kind.to_object(item), None)))
        if items:
            self._print(items, events if self._events else ())

    def print_named(
        self, client: Client, names: Sequence[str], get: Callable[[str], Any] | None, listing: Iterable[Any]
    ) -> int:
        """Prints the objects with these names or, with none, the listing. Returns the exit code."""
        found: list[Any] = []
        code = 0
        if names and get and not self.all_namespaces:
            code = session.for_each(names, lambda name: found.append(get(name)), prefix=False)
        else:
            found = [item for item in listing if not names or item.metadata.name in names]
        self.print(found)
        if not found and not code:
            where = "" if self.all_namespaces else f" in namespace {client.options['namespace']}"
            terminal.err(f"Nothing found{where}.")
        for item in found if names else ():
            report.warnings(item.metadata.name, getattr(item.status, "warnings", ()))
        return code

    def _objects(self, items: Sequence[Any], events: Sequence[str]) -> list[Any]:
        objects = map(self._kind.to_object, items)
        return (
            [{"type": e, "object": o} for e, o in zip(events, objects, strict=True)] if events else [*objects]
        )

    def _print_objects(self, items: Sequence[Any], events: Sequence[str]) -> None:
        if self._format == "name":
            terminal.out("\n".join(f"{self._kind.prefix}/{item.metadata.name}" for item in items))
            return
        for one in self._objects(items, events):
            if self._printed and self._format == "yaml":
                terminal.out("---")
            data(one, self._format)
            self._printed = True

    def _plan_table(self, headers: bool, labels: list[str], show_labels: bool) -> None:
        kind = self._kind
        parts = [(kind.columns, kind.row)]
        if self.all_namespaces:
            parts.insert(0, (["NAMESPACE"], lambda item: [item.metadata.namespace]))
        if self._format == "wide":
            parts.append((kind.wide_columns, kind.wide_row))
        if labels:
            names = [key.rpartition("/")[2].upper() for key in labels]
            parts.append((names, lambda item: [item.metadata.labels.get(key, "") for key in labels]))
        if show_labels:
            parts.append((["LABELS"], _labels))

        def row(item: Any) -> list[str]:
            return [cell for _, cells in parts for cell in cells(item)]

        self._plan_rows([name for names, _ in parts for name in names] if headers else [], row)

    def _plan_columns(self, headers: bool, specification: str) -> None:
        from lanai_cli import jsonpath

        columns = [column.partition(":") for column in re.split(r",(?![^\[]*\])", specification)]
        if not all(path for _, _, path in columns):
            raise click.UsageError("each custom column must be NAME:PATH")
        paths = [jsonpath.field(path) for _, _, path in columns]

        def row(item: Any) -> list[str]:
            one = self._kind.to_object(item)
            return [",".join(map(jsonpath.show, find(one, one) or ["<none>"])) for find in paths]

        self._plan_rows([name for name, _, _ in columns] if headers else [], row)

    def _plan_rows(self, headers: list[str], row: Callable[[Any], list[str]]) -> None:
        rows = Table(["EVENT", *headers] if headers and self._events else headers)

        def print_rows(items: Sequence[Any], events: Sequence[str]) -> None:
            cells = map(row, items)
            rows.print([[e, *c] for e, c in zip(events, cells, strict=True)] if events else [*cells])

        self._print = print_rows

    def _plan_template(self, text: str) -> None:
        from lanai_cli import jsonpath

        if self._format == "jsonpath-file":
            with open(text, encoding="utf-8-sig") as file:
                text = file.read()
        fill = jsonpath.template(text)
        # A template written for kubectl's List would print nothing from single objects.
        as_list = re.search(r"\{\s*(range\s+)?\$?\.items\b", text)

        def print_template(items: Sequence[Any], events: Sequence[str]) -> None:
            objects = self._objects(items, events)
            roots = [{"apiVersion": "v1", "kind": "List", "items": objects}] if as_list else objects
            terminal.data("".join(map(fill, roots)).encode())

        self._print = print_template


def _labels(item: Any) -> list[str]:
    return [",".join(f"{key}={value}" for key, value in sorted(item.metadata.labels.items())) or "<none>"]


def _order(values: list[Any]) -> tuple[float, str]:
    # An absent number is 0, as in Go.
    first = values[0] if values else ""
    return (first, "") if isinstance(first, int | float) else (0, str(first))
