from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class RenderStatus(_message.Message):
    __slots__ = ("error", "exit_code", "functions", "fault")
    ERROR_FIELD_NUMBER: _ClassVar[int]
    EXIT_CODE_FIELD_NUMBER: _ClassVar[int]
    FUNCTIONS_FIELD_NUMBER: _ClassVar[int]
    FAULT_FIELD_NUMBER: _ClassVar[int]
    error: str
    exit_code: int
    functions: _containers.RepeatedCompositeFieldContainer[FunctionRun]
    fault: FileRef
    def __init__(self, error: _Optional[str] = ..., exit_code: _Optional[int] = ..., functions: _Optional[_Iterable[_Union[FunctionRun, _Mapping]]] = ..., fault: _Optional[_Union[FileRef, _Mapping]] = ...) -> None: ...

class FunctionRun(_message.Message):
    __slots__ = ("image", "name", "package_path", "exit_code", "stderr", "results", "skipped", "seconds")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PACKAGE_PATH_FIELD_NUMBER: _ClassVar[int]
    EXIT_CODE_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    image: str
    name: str
    package_path: str
    exit_code: int
    stderr: str
    results: _containers.RepeatedCompositeFieldContainer[FunctionResult]
    skipped: bool
    seconds: float
    def __init__(self, image: _Optional[str] = ..., name: _Optional[str] = ..., package_path: _Optional[str] = ..., exit_code: _Optional[int] = ..., stderr: _Optional[str] = ..., results: _Optional[_Iterable[_Union[FunctionResult, _Mapping]]] = ..., skipped: _Optional[bool] = ..., seconds: _Optional[float] = ...) -> None: ...

class FunctionResult(_message.Message):
    __slots__ = ("message", "severity", "resource_ref", "field", "file", "tags")
    class TagsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    SEVERITY_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_REF_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    message: str
    severity: str
    resource_ref: ResourceRef
    field: FieldRef
    file: FileRef
    tags: _containers.ScalarMap[str, str]
    def __init__(self, message: _Optional[str] = ..., severity: _Optional[str] = ..., resource_ref: _Optional[_Union[ResourceRef, _Mapping]] = ..., field: _Optional[_Union[FieldRef, _Mapping]] = ..., file: _Optional[_Union[FileRef, _Mapping]] = ..., tags: _Optional[_Mapping[str, str]] = ...) -> None: ...

class ResourceRef(_message.Message):
    __slots__ = ("api_version", "kind", "name", "namespace")
    API_VERSION_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    api_version: str
    kind: str
    name: str
    namespace: str
    def __init__(self, api_version: _Optional[str] = ..., kind: _Optional[str] = ..., name: _Optional[str] = ..., namespace: _Optional[str] = ...) -> None: ...

class FieldRef(_message.Message):
    __slots__ = ("path", "current_value", "proposed_value")
    PATH_FIELD_NUMBER: _ClassVar[int]
    CURRENT_VALUE_FIELD_NUMBER: _ClassVar[int]
    PROPOSED_VALUE_FIELD_NUMBER: _ClassVar[int]
    path: str
    current_value: str
    proposed_value: str
    def __init__(self, path: _Optional[str] = ..., current_value: _Optional[str] = ..., proposed_value: _Optional[str] = ...) -> None: ...

class FileRef(_message.Message):
    __slots__ = ("path", "index", "line")
    PATH_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    path: str
    index: int
    line: int
    def __init__(self, path: _Optional[str] = ..., index: _Optional[int] = ..., line: _Optional[int] = ...) -> None: ...

class Function(_message.Message):
    __slots__ = ("image", "config_map", "config")
    class ConfigMapEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    CONFIG_MAP_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    image: str
    config_map: _containers.ScalarMap[str, str]
    config: bytes
    def __init__(self, image: _Optional[str] = ..., config_map: _Optional[_Mapping[str, str]] = ..., config: _Optional[bytes] = ...) -> None: ...
