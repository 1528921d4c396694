"""The protos that Envoy needs to turn JSON into gRPC and back."""

from __future__ import annotations

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.rpc import error_details_pb2, status_pb2

from lanai.engine.v1 import engine_pb2, errors_pb2


def descriptor_set() -> bytes:
    """Each file follows its imports. The types of errors' details are here so that they reach JSON."""
    files: dict[str, FileDescriptorProto] = {}

    def add(file: FileDescriptor) -> None:
        if file.name not in files:
            for imported in file.dependencies:
                add(imported)
            files[file.name] = FileDescriptorProto.FromString(file.serialized_pb)

    for module in (engine_pb2, errors_pb2, status_pb2, error_details_pb2):
        add(module.DESCRIPTOR)
    return FileDescriptorSet(file=files.values()).SerializeToString()
