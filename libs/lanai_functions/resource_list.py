"""The ResourceList, as the bytes that a function reads and writes."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from lanai_core.errors import LanaiError, Reason
from lanai_functions import exchange
from lanai_functions.call import Result
from lanai_kpt.resource import Ref, Resource
from lanai_yaml import Map, Seq, dump, parse

HEADER = {"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList"}
_REF_KEYS = ("apiVersion", "kind", "name", "namespace")


def encode(resources: Sequence[Resource], config: Resource | None) -> bytes:
    items = [
        exchange.marked_node(r.node, exchange.marks_of(r, number)) for number, r in enumerate(resources, 1)
    ]
    return write(items, exchange.marked_node(config.node, exchange.marks_of(config)) if config else None)


def write(items: Sequence[Map], config: Map | None, results: Sequence[Result] = ()) -> bytes:
    document: dict[str, Any] = {**HEADER, "items": items}
    if config:
        document["functionConfig"] = config
    if results:
        document["results"] = [result_data(result) for result in results]
    return dump(document)


def read(data: bytes, name: str) -> Map:
    """The list's document, with a list at `items`. As in kpt, bare resources and an empty stream will do."""
    documents = parse(data, name).documents
    root = documents[0] if len(documents) == 1 else None
    if not isinstance(root, Map) or root.text_at("kind") not in ("ResourceList", "List"):
        return Map({"items": documents})
    if not isinstance(items := root.get("items"), Seq):
        if items and not items.is_null:
            raise LanaiError(Reason.INVALID_RESOURCE, f"`items` in {name} must be a list")
        root.set("items", [])
    return root


def results_from(data: Any) -> list[Result]:
    """Reads a list's `results`, in the present form or an older one."""
    entries = data.get("items") if isinstance(data, dict) else data
    return (
        [_result(entry) for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []
    )


def result_data(result: Result) -> dict[str, Any]:
    """A result in kpt's form."""
    field = {
        "path": result.field,
        "currentValue": result.current_value,
        "proposedValue": result.proposed_value,
    }
    return _filled(
        {
            "message": result.message,
            "severity": result.severity,
            "resourceRef": _filled(dict(zip(_REF_KEYS, result.ref or Ref(), strict=True))),
            "field": _filled(field),
            "file": _filled({"path": result.file, "index": result.index}),
            "tags": dict(result.tags or {}),
        }
    )


def _filled(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}


def _text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _result(entry: dict[str, Any]) -> Result:
    ref, field, file, tags = (
        exchange.as_dict(entry.get(key)) for key in ("resourceRef", "field", "file", "tags")
    )
    ref = ref | exchange.as_dict(ref.get("metadata"))
    index = file.get("index")
    return Result(
        message=_text(entry.get("message")),
        severity=_text(entry.get("severity")),
        ref=Ref(*(_text(ref.get(key)) for key in _REF_KEYS)) if ref else None,
        field=_text(field.get("path")),
        current_value=_text(field.get("currentValue")),
        proposed_value=_text(field.get("proposedValue", field.get("suggestedValue"))),
        file=_text(file.get("path")),
        index=index if isinstance(index, int) and 0 <= index < 2**31 else 0,
        tags={str(key): _text(value) for key, value in tags.items()},
    )
