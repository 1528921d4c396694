from lanai.engine.v1 import files_pb2 as _files_pb2
from lanai.engine.v1 import review_pb2 as _review_pb2
from lanai.engine.v1 import revision_pb2 as _revision_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Content(_message.Message):
    __slots__ = ("namespace", "repository", "tree_id", "put", "deleted")
    class PutEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _files_pb2.File
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_files_pb2.File, _Mapping]] = ...) -> None: ...
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REPOSITORY_FIELD_NUMBER: _ClassVar[int]
    TREE_ID_FIELD_NUMBER: _ClassVar[int]
    PUT_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    repository: str
    tree_id: str
    put: _containers.MessageMap[str, _files_pb2.File]
    deleted: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, namespace: _Optional[str] = ..., repository: _Optional[str] = ..., tree_id: _Optional[str] = ..., put: _Optional[_Mapping[str, _files_pb2.File]] = ..., deleted: _Optional[_Iterable[str]] = ...) -> None: ...

class LogEntry(_message.Message):
    __slots__ = ("type", "revision", "previous")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_FIELD_NUMBER: _ClassVar[int]
    type: _review_pb2.ChangeType
    revision: _revision_pb2.PackageRevision
    previous: _revision_pb2.PackageRevision
    def __init__(self, type: _Optional[_Union[_review_pb2.ChangeType, str]] = ..., revision: _Optional[_Union[_revision_pb2.PackageRevision, _Mapping]] = ..., previous: _Optional[_Union[_revision_pb2.PackageRevision, _Mapping]] = ...) -> None: ...
