import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from lanai.engine.v1 import access_pb2 as _access_pb2
from lanai.engine.v1 import review_pb2 as _review_pb2
from lanai.engine.v1 import revision_pb2 as _revision_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PlanActionRequest(_message.Message):
    __slots__ = ("action", "revision", "desired", "rendered")
    ACTION_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    DESIRED_FIELD_NUMBER: _ClassVar[int]
    RENDERED_FIELD_NUMBER: _ClassVar[int]
    action: _review_pb2.Action
    revision: _revision_pb2.PackageRevision
    desired: _revision_pb2.PackageRevision
    rendered: bool
    def __init__(self, action: _Optional[_Union[_review_pb2.Action, str]] = ..., revision: _Optional[_Union[_revision_pb2.PackageRevision, _Mapping]] = ..., desired: _Optional[_Union[_revision_pb2.PackageRevision, _Mapping]] = ..., rendered: _Optional[bool] = ...) -> None: ...

class Plan(_message.Message):
    __slots__ = ("lifecycle", "done", "render", "delete", "deletion_timestamp", "time", "role")
    LIFECYCLE_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    RENDER_FIELD_NUMBER: _ClassVar[int]
    DELETE_FIELD_NUMBER: _ClassVar[int]
    DELETION_TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    lifecycle: _revision_pb2.Lifecycle
    done: bool
    render: bool
    delete: bool
    deletion_timestamp: _timestamp_pb2.Timestamp
    time: _timestamp_pb2.Timestamp
    role: _access_pb2.Role
    def __init__(self, lifecycle: _Optional[_Union[_revision_pb2.Lifecycle, str]] = ..., done: _Optional[bool] = ..., render: _Optional[bool] = ..., delete: _Optional[bool] = ..., deletion_timestamp: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., role: _Optional[_Union[_access_pb2.Role, str]] = ...) -> None: ...

class ListStatesRequest(_message.Message):
    __slots__ = ("action",)
    ACTION_FIELD_NUMBER: _ClassVar[int]
    action: _review_pb2.Action
    def __init__(self, action: _Optional[_Union[_review_pb2.Action, str]] = ...) -> None: ...

class ListStatesResponse(_message.Message):
    __slots__ = ("states",)
    STATES_FIELD_NUMBER: _ClassVar[int]
    states: _containers.RepeatedScalarFieldContainer[_revision_pb2.Lifecycle]
    def __init__(self, states: _Optional[_Iterable[_Union[_revision_pb2.Lifecycle, str]]] = ...) -> None: ...
