from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class EvaluateFunctionRequest(_message.Message):
    __slots__ = ("resource_list", "image", "Tag", "exec_path", "report_exit_code")
    RESOURCE_LIST_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    TAG_FIELD_NUMBER: _ClassVar[int]
    EXEC_PATH_FIELD_NUMBER: _ClassVar[int]
    REPORT_EXIT_CODE_FIELD_NUMBER: _ClassVar[int]
    resource_list: bytes
    image: str
    Tag: str
    exec_path: str
    report_exit_code: bool
    def __init__(self, resource_list: _Optional[bytes] = ..., image: _Optional[str] = ..., Tag: _Optional[str] = ..., exec_path: _Optional[str] = ..., report_exit_code: _Optional[bool] = ...) -> None: ...

class EvaluateFunctionResponse(_message.Message):
    __slots__ = ("resource_list", "log", "exit_code")
    RESOURCE_LIST_FIELD_NUMBER: _ClassVar[int]
    LOG_FIELD_NUMBER: _ClassVar[int]
    EXIT_CODE_FIELD_NUMBER: _ClassVar[int]
    resource_list: bytes
    log: bytes
    exit_code: int
    def __init__(self, resource_list: _Optional[bytes] = ..., log: _Optional[bytes] = ..., exit_code: _Optional[int] = ...) -> None: ...
