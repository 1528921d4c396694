"""Generates the OpenAPI document from protos/. With --check, fails if it is out of date."""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from generate import PUBLIC, ROOT, copy_googleapis, run_protoc
from google.api import annotations_pb2
from google.api.http_pb2 import HttpRule
from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
    MethodDescriptorProto,
)

TARGET = ROOT / "services" / "lanai_gateway" / "openapi.json"
ERRORS = "lanai/engine/v1/errors.proto"
PACKAGE = ".lanai.engine.v1."
RAW_BODY = ".google.api.HttpBody"

Json = dict[str, Any]
Field = FieldDescriptorProto

SCALARS: dict[int, Json] = {
    Field.TYPE_STRING: {"type": "string"},
    Field.TYPE_BYTES: {"type": "string", "format": "byte"},
    Field.TYPE_BOOL: {"type": "boolean"},
    Field.TYPE_INT32: {"type": "integer", "format": "int32"},
    Field.TYPE_INT64: {"type": "string", "format": "int64"},
    Field.TYPE_DOUBLE: {"type": "number", "format": "double"},
}
WELL_KNOWN: dict[str, Json] = {
    ".google.protobuf.Timestamp": {"type": "string", "format": "date-time"},
    ".google.protobuf.FieldMask": {"type": "string", "format": "field-mask"},
    ".google.protobuf.Empty": {"type": "object"},
}


class Document:
    def __init__(self, files: list[FileDescriptorProto]) -> None:
        self.types: dict[str, DescriptorProto | EnumDescriptorProto] = {}
        self.comments: dict[str, str] = {}
        self.schemas: Json = {}
        for file in files:
            if f".{file.package}." == PACKAGE:
                self.index(file)
        (self.service,) = (service for file in files for service in file.service)

    def index(self, file: FileDescriptorProto) -> None:
        found = {tuple(at.path): at.leading_comments for at in file.source_code_info.location}

        def note(name: str, *path: int) -> None:
            self.comments[name] = re.sub(r"(?m)^ ", "", found.get(path, "")).strip()

        # A comment's path is made of the descriptors' own field numbers; members are always number 2.
        for group, number, members in (
            ("message_type", 4, "field"),
            ("enum_type", 5, "value"),
            ("service", 6, "method"),
        ):
            for position, item in enumerate(getattr(file, group)):
                name = PACKAGE + item.name
                self.types[name] = item
                self.types.update(
                    {f"{name}.{entry.name}": entry for entry in getattr(item, "nested_type", ())}
                )
                note(name, number, position)
                for inner, member in enumerate(getattr(item, members)):
                    note(f"{name}.{member.name}", number, position, 2, inner)

    def described(self, name: str) -> Json:
        return {"description": self.comments[name]} if self.comments.get(name) else {}

    def message(self, name: str) -> DescriptorProto | None:
        found = self.types.get(name)
        return found if isinstance(found, DescriptorProto) else None

    def fields(self, name: str) -> list[Field]:
        message = self.message(name)
        return list(message.field) if message else []

    def reference(self, name: str) -> Json:
        if name in WELL_KNOWN:
            return WELL_KNOWN[name]
        short = name.removeprefix(PACKAGE)
        if short not in self.schemas:
            # Set first, for types that hold themselves.
            self.schemas[short] = {}
            self.schemas[short] = self.definition(name)
        return {"$ref": f"#/components/schemas/{short}"}

    def definition(self, name: str, without: tuple[str, ...] = ()) -> Json:
        if isinstance(enum := self.types[name], EnumDescriptorProto):
            values = {value.name: self.comments[f"{name}.{value.name}"] for value in enum.value}
            lines = [self.comments[name], *(f"- `{value}`: {text}" for value, text in values.items() if text)]
            return {"type": "string", "enum": list(values), "description": "\n".join(lines).strip()}
        properties = {
            field.json_name: {**self.schema(field), **self.described(f"{name}.{field.name}")}
            for field in self.fields(name)
            if field.name not in without
        }
        return {"type": "object", **self.described(name), "properties": properties}

    def schema(self, field: Field) -> Json:
        if (entry := self.message(field.type_name)) and entry.options.map_entry:
            return {"type": "object", "additionalProperties": self.schema(entry.field[1])}
        one = self.reference(field.type_name) if field.type_name else SCALARS[field.type]
        return {"type": "array", "items": one} if field.label == Field.LABEL_REPEATED else one

    def parameters(
        self, name: str, in_path: tuple[str, ...], query: bool, prefix: str = ""
    ) -> Iterator[Json]:
        for field in self.fields(name):
            if query and self.message(field.type_name):
                yield from self.parameters(field.type_name, (), True, f"{prefix}{field.json_name}.")
            elif query or field.name in in_path:
                place: Json = {"name": prefix + field.json_name, "in": "query"}
                if field.name in in_path:
                    place = {"name": field.name, "in": "path", "required": True}
                yield {**place, **self.described(f"{name}.{field.name}"), "schema": self.schema(field)}

    def operation(self, method: MethodDescriptorProto, rule: HttpRule, path: str, suffix: str) -> Json:
        in_path = tuple(re.findall(r"{(\w+)}", path))
        meaning = "One JSON object on each line, as they happen." if method.server_streaming else "Success."
        operation = {
            "operationId": method.name + suffix,
            **self.described(f"{PACKAGE}{self.service.name}.{method.name}"),
            "parameters": list(self.parameters(method.input_type, in_path, query=not rule.body)),
            "responses": {
                "200": {"description": meaning, **as_json(self.reference(method.output_type))},
                "default": {"$ref": "#/components/responses/Error"},
            },
        }
        if rule.body == "*":
            operation["requestBody"] = {
                "required": True,
                **as_json(self.definition(method.input_type, in_path)),
            }
        elif rule.body:
            (body,) = (field for field in self.fields(method.input_type) if field.name == rule.body)
            if body.type_name != RAW_BODY:
                sys.exit(f"{method.name}: a body is either the whole request or an HttpBody")
            # Only a webhook takes a raw body, and it is signed in place of a token.
            operation |= {"requestBody": {"content": {"*/*": {}}}, "security": []}
        return operation

    def error(self) -> Json:
        kind = {"type": "object", "properties": {"@type": {"type": "string"}}, "required": ["@type"]}
        info = {"type": "object", "properties": {"reason": {"type": "string"}, "domain": {"type": "string"}}}
        known = [info, self.reference(PACKAGE + "ErrorDetail"), self.reference(PACKAGE + "RenderStatus")]
        properties = {
            "code": {"type": "integer", "description": "The canonical gRPC code."},
            "message": {"type": "string"},
            "details": {"type": "array", "items": {**kind, "anyOf": known}},
        }
        return {
            "description": "A google.rpc.Status.",
            **as_json({"type": "object", "properties": properties}),
        }

    def build(self) -> Json:
        paths: Json = {}
        for method in self.service.method:
            rule = method.options.Extensions[annotations_pb2.http]
            for number, binding in enumerate([rule, *rule.additional_bindings], 1):
                verb = binding.WhichOneof("pattern")
                path = getattr(binding, verb)
                suffix = str(number) if number > 1 else ""
                paths.setdefault(path, {})[verb] = self.operation(method, binding, path, suffix)
        return {
            "openapi": "3.1.0",
            "info": {"title": "Lanai", "version": "v1", **self.described(PACKAGE + self.service.name)},
            "security": [{"token": []}],
            "paths": paths,
            "components": {
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
                "responses": {"Error": self.error()},
                "schemas": dict(sorted(self.schemas.items())),
            },
        }


def as_json(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def main() -> None:
    copy_googleapis()
    with tempfile.TemporaryDirectory() as temporary:
        descriptors = Path(temporary) / "descriptors"
        run_protoc(f"-o{descriptors}", "--include_imports", "--include_source_info", PUBLIC, ERRORS)
        files = FileDescriptorSet.FromString(descriptors.read_bytes()).file
    text = json.dumps(Document(list(files)).build(), indent=1) + "\n"
    if "--check" not in sys.argv:
        TARGET.write_text(text)
    elif TARGET.read_text() != text:
        sys.exit("The OpenAPI document is out of date; run `make generate`.")


if __name__ == "__main__":
    main()
