"""Server reflection, with the JSON names that Python's descriptors leave out."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable, Sequence
from typing import Any

import grpc
from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto
from grpc_reflection.v1alpha import reflection, reflection_pb2

# grpcio has only v1alpha, which is the same on the wire as v1.
SERVICES = ("grpc.reflection.v1.ServerReflection", "grpc.reflection.v1alpha.ServerReflection")


def handlers(services: Sequence[str]) -> dict[str, grpc.RpcMethodHandler[Any, Any]]:
    servicer: Any = reflection.aio.ReflectionServicer(services)

    async def answer(requests: AsyncIterator[Any], call: Any) -> AsyncIterator[Any]:
        async for reply in servicer.ServerReflectionInfo(requests, call):
            files = reply.file_descriptor_response.file_descriptor_proto
            for index, file in enumerate(files):
                files[index] = _with_json_names(file)
            yield reply

    handler = grpc.stream_stream_rpc_method_handler(
        answer,
        reflection_pb2.ServerReflectionRequest.FromString,
        reflection_pb2.ServerReflectionResponse.SerializeToString,
    )
    return {"ServerReflectionInfo": handler}


def _with_json_names(serialized: bytes) -> bytes:
    """Without them, grpcurl would spell fields otherwise than the JSON API does."""

    def fill(scope: str, messages: Iterable[DescriptorProto]) -> None:
        for message in messages:
            name = f"{scope}.{message.name}"
            known = descriptor_pool.Default().FindMessageTypeByName(name).fields_by_name
            for field in message.field:
                field.json_name = known[field.name].json_name
            fill(name, message.nested_type)

    file = FileDescriptorProto.FromString(serialized)
    fill(file.package, file.message_type)
    return file.SerializeToString()
