from google.api import annotations_pb2 as _annotations_pb2
from google.protobuf import empty_pb2 as _empty_pb2
from lanai.engine.v1 import access_pb2 as _access_pb2
from lanai.engine.v1 import access_calls_pb2 as _access_calls_pb2
from lanai.engine.v1 import bulk_calls_pb2 as _bulk_calls_pb2
from lanai.engine.v1 import repository_pb2 as _repository_pb2
from lanai.engine.v1 import repository_calls_pb2 as _repository_calls_pb2
from lanai.engine.v1 import review_pb2 as _review_pb2
from lanai.engine.v1 import review_calls_pb2 as _review_calls_pb2
from lanai.engine.v1 import revision_pb2 as _revision_pb2
from lanai.engine.v1 import revision_calls_pb2 as _revision_calls_pb2
from google.protobuf import descriptor as _descriptor
from typing import ClassVar as _ClassVar

DESCRIPTOR: _descriptor.FileDescriptor
