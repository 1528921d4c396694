"""The filter that refuses unknown fields in a JSON call: `fields.lua`, with the API's names as its tables."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from envoy_data_plane.envoy.config.core import v3 as core
from envoy_data_plane.envoy.extensions.filters.http.lua import v3 as lua
from google.api import annotations_pb2
from google.protobuf.descriptor import FieldDescriptor

from lanai.engine.v1.engine_api import CaDEngine

# Of the dynamic metadata in which the script leaves its `fault`.
NAMESPACE = "lanai"


def known_fields_only() -> lua.Lua:
    types: dict[str, dict[str, Any]] = {}

    def message(descriptor: Any) -> str:
        name: str = descriptor.full_name
        # Well-known types have JSON forms of their own.
        if name in types or name.startswith("google."):
            return name
        types[name] = {}
        if descriptor.GetOptions().map_entry:
            types[name]["entries"] = held(descriptor.fields_by_name["value"])
        else:
            types[name]["fields"] = {key: held(f) for f in descriptor.fields for key in (f.name, f.json_name)}
        return name

    def held(field: FieldDescriptor) -> str:
        return message(field.message_type) if field.message_type else ""

    requests = {
        f"/{CaDEngine.DESCRIPTOR.full_name}/{method.name}": message(method.input_type)
        for method in CaDEngine.DESCRIPTOR.methods
        # A webhook's body is the Git host's.
        if method.GetOptions().Extensions[annotations_pb2.http].body in ("", "*")
    }
    tables: dict[str, Any] = {"REQUESTS": requests, "TYPES": types, "NAMESPACE": NAMESPACE}
    head = "".join(f"local {name} = {_lua(value)}\n" for name, value in tables.items())
    script = head + Path(__file__).with_suffix(".lua").read_text()
    return lua.Lua(default_source_code=core.DataSource(inline_string=script))


def _lua(value: str | dict[str, Any]) -> str:
    if isinstance(value, str):
        return f'"{value}"'
    return "{" + ",".join(f"[{_lua(key)}]={_lua(inner)}" for key, inner in value.items()) + "}"
