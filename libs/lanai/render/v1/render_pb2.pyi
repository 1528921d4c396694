from lanai.engine.v1 import files_pb2 as _files_pb2
from lanai.engine.v1 import render_pb2 as _render_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class RenderRequest(_message.Message):
    __slots__ = ("files",)
    class FilesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _files_pb2.File
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_files_pb2.File, _Mapping]] = ...) -> None: ...
    FILES_FIELD_NUMBER: _ClassVar[int]
    files: _containers.MessageMap[str, _files_pb2.File]
    def __init__(self, files: _Optional[_Mapping[str, _files_pb2.File]] = ...) -> None: ...

class EvalRequest(_message.Message):
    __slots__ = ("files", "function")
    class FilesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _files_pb2.File
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_files_pb2.File, _Mapping]] = ...) -> None: ...
    FILES_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    files: _containers.MessageMap[str, _files_pb2.File]
    function: _render_pb2.Function
    def __init__(self, files: _Optional[_Mapping[str, _files_pb2.File]] = ..., function: _Optional[_Union[_render_pb2.Function, _Mapping]] = ...) -> None: ...

class RenderResponse(_message.Message):
    __slots__ = ("put", "deleted", "status", "reason")
    class PutEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _files_pb2.File
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_files_pb2.File, _Mapping]] = ...) -> None: ...
    PUT_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    put: _containers.MessageMap[str, _files_pb2.File]
    deleted: _containers.RepeatedScalarFieldContainer[str]
    status: _render_pb2.RenderStatus
    reason: str
    def __init__(self, put: _Optional[_Mapping[str, _files_pb2.File]] = ..., deleted: _Optional[_Iterable[str]] = ..., status: _Optional[_Union[_render_pb2.RenderStatus, _Mapping]] = ..., reason: _Optional[str] = ...) -> None: ...
