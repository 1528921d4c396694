"""What a method's HTTP binding says of it."""

import functools

from google.api import annotations_pb2
from google.protobuf.descriptor import MethodDescriptor


@functools.cache
def http_verb(method: MethodDescriptor) -> str | None:
    """None for a method that is not in the JSON API. Reads have "get"."""
    verb: str | None = method.GetOptions().Extensions[annotations_pb2.http].WhichOneof("pattern")
    return verb
