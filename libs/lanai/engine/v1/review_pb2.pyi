import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from lanai.engine.v1 import files_pb2 as _files_pb2
from lanai.engine.v1 import render_pb2 as _render_pb2
from lanai.engine.v1 import revision_pb2 as _revision_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ChangeType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CHANGE_TYPE_UNSPECIFIED: _ClassVar[ChangeType]
    CHANGE_TYPE_ADDED: _ClassVar[ChangeType]
    CHANGE_TYPE_MODIFIED: _ClassVar[ChangeType]
    CHANGE_TYPE_DELETED: _ClassVar[ChangeType]

class Side(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SIDE_UNSPECIFIED: _ClassVar[Side]
    SIDE_LOCAL: _ClassVar[Side]
    SIDE_UPSTREAM: _ClassVar[Side]
    SIDE_CURRENT: _ClassVar[Side]

class OnConflict(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ON_CONFLICT_UNSPECIFIED: _ClassVar[OnConflict]
    ON_CONFLICT_LOCAL: _ClassVar[OnConflict]
    ON_CONFLICT_UPSTREAM: _ClassVar[OnConflict]
    ON_CONFLICT_FAIL: _ClassVar[OnConflict]

class Action(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ACTION_UNSPECIFIED: _ClassVar[Action]
    ACTION_CREATE: _ClassVar[Action]
    ACTION_UPDATE_FILES: _ClassVar[Action]
    ACTION_UPDATE_METADATA: _ClassVar[Action]
    ACTION_PROPOSE: _ClassVar[Action]
    ACTION_REJECT: _ClassVar[Action]
    ACTION_APPROVE: _ClassVar[Action]
    ACTION_PROPOSE_DELETION: _ClassVar[Action]
    ACTION_DELETE: _ClassVar[Action]
    ACTION_REBASE: _ClassVar[Action]
    ACTION_RESOLVE: _ClassVar[Action]
CHANGE_TYPE_UNSPECIFIED: ChangeType
CHANGE_TYPE_ADDED: ChangeType
CHANGE_TYPE_MODIFIED: ChangeType
CHANGE_TYPE_DELETED: ChangeType
SIDE_UNSPECIFIED: Side
SIDE_LOCAL: Side
SIDE_UPSTREAM: Side
SIDE_CURRENT: Side
ON_CONFLICT_UNSPECIFIED: OnConflict
ON_CONFLICT_LOCAL: OnConflict
ON_CONFLICT_UPSTREAM: OnConflict
ON_CONFLICT_FAIL: OnConflict
ACTION_UNSPECIFIED: Action
ACTION_CREATE: Action
ACTION_UPDATE_FILES: Action
ACTION_UPDATE_METADATA: Action
ACTION_PROPOSE: Action
ACTION_REJECT: Action
ACTION_APPROVE: Action
ACTION_PROPOSE_DELETION: Action
ACTION_DELETE: Action
ACTION_REBASE: Action
ACTION_RESOLVE: Action

class Diff(_message.Message):
    __slots__ = ("files", "resources")
    FILES_FIELD_NUMBER: _ClassVar[int]
    RESOURCES_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedCompositeFieldContainer[FileDiff]
    resources: _containers.RepeatedCompositeFieldContainer[ResourceDiff]
    def __init__(self, files: _Optional[_Iterable[_Union[FileDiff, _Mapping]]] = ..., resources: _Optional[_Iterable[_Union[ResourceDiff, _Mapping]]] = ...) -> None: ...

class FileDiff(_message.Message):
    __slots__ = ("path", "type", "old_mode", "new_mode", "binary", "unified", "added_lines", "deleted_lines", "structured")
    PATH_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    OLD_MODE_FIELD_NUMBER: _ClassVar[int]
    NEW_MODE_FIELD_NUMBER: _ClassVar[int]
    BINARY_FIELD_NUMBER: _ClassVar[int]
    UNIFIED_FIELD_NUMBER: _ClassVar[int]
    ADDED_LINES_FIELD_NUMBER: _ClassVar[int]
    DELETED_LINES_FIELD_NUMBER: _ClassVar[int]
    STRUCTURED_FIELD_NUMBER: _ClassVar[int]
    path: str
    type: ChangeType
    old_mode: _files_pb2.FileMode
    new_mode: _files_pb2.FileMode
    binary: bool
    unified: str
    added_lines: int
    deleted_lines: int
    structured: bool
    def __init__(self, path: _Optional[str] = ..., type: _Optional[_Union[ChangeType, str]] = ..., old_mode: _Optional[_Union[_files_pb2.FileMode, str]] = ..., new_mode: _Optional[_Union[_files_pb2.FileMode, str]] = ..., binary: _Optional[bool] = ..., unified: _Optional[str] = ..., added_lines: _Optional[int] = ..., deleted_lines: _Optional[int] = ..., structured: _Optional[bool] = ...) -> None: ...

class ResourceDiff(_message.Message):
    __slots__ = ("resource", "type", "file", "old_file", "fields")
    RESOURCE_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    OLD_FILE_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    resource: _render_pb2.ResourceRef
    type: ChangeType
    file: str
    old_file: str
    fields: _containers.RepeatedCompositeFieldContainer[FieldDiff]
    def __init__(self, resource: _Optional[_Union[_render_pb2.ResourceRef, _Mapping]] = ..., type: _Optional[_Union[ChangeType, str]] = ..., file: _Optional[str] = ..., old_file: _Optional[str] = ..., fields: _Optional[_Iterable[_Union[FieldDiff, _Mapping]]] = ...) -> None: ...

class FieldDiff(_message.Message):
    __slots__ = ("path", "old_value", "new_value")
    PATH_FIELD_NUMBER: _ClassVar[int]
    OLD_VALUE_FIELD_NUMBER: _ClassVar[int]
    NEW_VALUE_FIELD_NUMBER: _ClassVar[int]
    path: str
    old_value: str
    new_value: str
    def __init__(self, path: _Optional[str] = ..., old_value: _Optional[str] = ..., new_value: _Optional[str] = ...) -> None: ...

class Conflict(_message.Message):
    __slots__ = ("id", "file", "resource", "field_path", "original", "local", "upstream")
    ID_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_FIELD_NUMBER: _ClassVar[int]
    FIELD_PATH_FIELD_NUMBER: _ClassVar[int]
    ORIGINAL_FIELD_NUMBER: _ClassVar[int]
    LOCAL_FIELD_NUMBER: _ClassVar[int]
    UPSTREAM_FIELD_NUMBER: _ClassVar[int]
    id: str
    file: str
    resource: _render_pb2.ResourceRef
    field_path: str
    original: str
    local: str
    upstream: str
    def __init__(self, id: _Optional[str] = ..., file: _Optional[str] = ..., resource: _Optional[_Union[_render_pb2.ResourceRef, _Mapping]] = ..., field_path: _Optional[str] = ..., original: _Optional[str] = ..., local: _Optional[str] = ..., upstream: _Optional[str] = ...) -> None: ...

class HistoryEntry(_message.Message):
    __slots__ = ("name", "action", "actor", "time", "comment", "commit", "summary", "revision")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    name: str
    action: Action
    actor: str
    time: _timestamp_pb2.Timestamp
    comment: str
    commit: str
    summary: str
    revision: int
    def __init__(self, name: _Optional[str] = ..., action: _Optional[_Union[Action, str]] = ..., actor: _Optional[str] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., comment: _Optional[str] = ..., commit: _Optional[str] = ..., summary: _Optional[str] = ..., revision: _Optional[int] = ...) -> None: ...

class Lineage(_message.Message):
    __slots__ = ("revision", "upstreams")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    UPSTREAMS_FIELD_NUMBER: _ClassVar[int]
    revision: LineageNode
    upstreams: _containers.RepeatedCompositeFieldContainer[LineageNode]
    def __init__(self, revision: _Optional[_Union[LineageNode, _Mapping]] = ..., upstreams: _Optional[_Iterable[_Union[LineageNode, _Mapping]]] = ...) -> None: ...

class LineageNode(_message.Message):
    __slots__ = ("name", "repository", "package_name", "revision", "lifecycle", "lock", "upstream", "upstream_updates", "dependents")
    NAME_FIELD_NUMBER: _ClassVar[int]
    REPOSITORY_FIELD_NUMBER: _ClassVar[int]
    PACKAGE_NAME_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    LIFECYCLE_FIELD_NUMBER: _ClassVar[int]
    LOCK_FIELD_NUMBER: _ClassVar[int]
    UPSTREAM_FIELD_NUMBER: _ClassVar[int]
    UPSTREAM_UPDATES_FIELD_NUMBER: _ClassVar[int]
    DEPENDENTS_FIELD_NUMBER: _ClassVar[int]
    name: str
    repository: str
    package_name: str
    revision: int
    lifecycle: _revision_pb2.Lifecycle
    lock: _revision_pb2.GitLock
    upstream: Release
    upstream_updates: _containers.RepeatedCompositeFieldContainer[Release]
    dependents: _containers.RepeatedCompositeFieldContainer[LineageNode]
    def __init__(self, name: _Optional[str] = ..., repository: _Optional[str] = ..., package_name: _Optional[str] = ..., revision: _Optional[int] = ..., lifecycle: _Optional[_Union[_revision_pb2.Lifecycle, str]] = ..., lock: _Optional[_Union[_revision_pb2.GitLock, _Mapping]] = ..., upstream: _Optional[_Union[Release, _Mapping]] = ..., upstream_updates: _Optional[_Iterable[_Union[Release, _Mapping]]] = ..., dependents: _Optional[_Iterable[_Union[LineageNode, _Mapping]]] = ...) -> None: ...

class Release(_message.Message):
    __slots__ = ("name", "version")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: str
    def __init__(self, name: _Optional[str] = ..., version: _Optional[str] = ...) -> None: ...
