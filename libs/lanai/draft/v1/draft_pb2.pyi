from lanai.git.v1 import change_pb2 as _change_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class OpenDraftRequest(_message.Message):
    __slots__ = ("request", "actor", "comment", "validate_only")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    request: _change_pb2.RequestRef
    actor: str
    comment: str
    validate_only: bool
    def __init__(self, request: _Optional[_Union[_change_pb2.RequestRef, _Mapping]] = ..., actor: _Optional[str] = ..., comment: _Optional[str] = ..., validate_only: _Optional[bool] = ...) -> None: ...

class OpenDraftResponse(_message.Message):
    __slots__ = ("draft", "done")
    DRAFT_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    draft: _change_pb2.Change
    done: _change_pb2.Outcome
    def __init__(self, draft: _Optional[_Union[_change_pb2.Change, _Mapping]] = ..., done: _Optional[_Union[_change_pb2.Outcome, _Mapping]] = ...) -> None: ...
