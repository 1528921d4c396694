from lanai.cache.v1 import cache_pb2 as _cache_pb2
from lanai.engine.v1 import render_pb2 as _render_pb2
from lanai.engine.v1 import review_pb2 as _review_pb2
from lanai.engine.v1 import revision_pb2 as _revision_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ResolvedTask(_message.Message):
    __slots__ = ("task", "upstream", "upstream_lock", "original", "local", "on_conflict")
    TASK_FIELD_NUMBER: _ClassVar[int]
    UPSTREAM_FIELD_NUMBER: _ClassVar[int]
    UPSTREAM_LOCK_FIELD_NUMBER: _ClassVar[int]
    ORIGINAL_FIELD_NUMBER: _ClassVar[int]
    LOCAL_FIELD_NUMBER: _ClassVar[int]
    ON_CONFLICT_FIELD_NUMBER: _ClassVar[int]
    task: _revision_pb2.Task
    upstream: _cache_pb2.Content
    upstream_lock: _revision_pb2.GitLock
    original: _cache_pb2.Content
    local: _cache_pb2.Content
    on_conflict: _review_pb2.OnConflict
    def __init__(self, task: _Optional[_Union[_revision_pb2.Task, _Mapping]] = ..., upstream: _Optional[_Union[_cache_pb2.Content, _Mapping]] = ..., upstream_lock: _Optional[_Union[_revision_pb2.GitLock, _Mapping]] = ..., original: _Optional[_Union[_cache_pb2.Content, _Mapping]] = ..., local: _Optional[_Union[_cache_pb2.Content, _Mapping]] = ..., on_conflict: _Optional[_Union[_review_pb2.OnConflict, str]] = ...) -> None: ...

class ApplyTaskRequest(_message.Message):
    __slots__ = ("revision", "task", "values")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    revision: _revision_pb2.PackageRevision
    task: ResolvedTask
    values: _revision_pb2.Values
    def __init__(self, revision: _Optional[_Union[_revision_pb2.PackageRevision, _Mapping]] = ..., task: _Optional[_Union[ResolvedTask, _Mapping]] = ..., values: _Optional[_Union[_revision_pb2.Values, _Mapping]] = ...) -> None: ...

class DoPRMutationsRequest(_message.Message):
    __slots__ = ("content", "revision", "fields", "keep_failed_render")
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    KEEP_FAILED_RENDER_FIELD_NUMBER: _ClassVar[int]
    content: _cache_pb2.Content
    revision: _revision_pb2.PackageRevision
    fields: _containers.RepeatedScalarFieldContainer[str]
    keep_failed_render: bool
    def __init__(self, content: _Optional[_Union[_cache_pb2.Content, _Mapping]] = ..., revision: _Optional[_Union[_revision_pb2.PackageRevision, _Mapping]] = ..., fields: _Optional[_Iterable[str]] = ..., keep_failed_render: _Optional[bool] = ...) -> None: ...

class DoPRResourceMutationsRequest(_message.Message):
    __slots__ = ("revision", "content", "keep_failed_render", "files", "eval", "subpackage", "rebase", "resolve")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    KEEP_FAILED_RENDER_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    EVAL_FIELD_NUMBER: _ClassVar[int]
    SUBPACKAGE_FIELD_NUMBER: _ClassVar[int]
    REBASE_FIELD_NUMBER: _ClassVar[int]
    RESOLVE_FIELD_NUMBER: _ClassVar[int]
    revision: _revision_pb2.PackageRevision
    content: _cache_pb2.Content
    keep_failed_render: bool
    files: _cache_pb2.Content
    eval: _render_pb2.Function
    subpackage: Subpackage
    rebase: Rebase
    resolve: Resolve
    def __init__(self, revision: _Optional[_Union[_revision_pb2.PackageRevision, _Mapping]] = ..., content: _Optional[_Union[_cache_pb2.Content, _Mapping]] = ..., keep_failed_render: _Optional[bool] = ..., files: _Optional[_Union[_cache_pb2.Content, _Mapping]] = ..., eval: _Optional[_Union[_render_pb2.Function, _Mapping]] = ..., subpackage: _Optional[_Union[Subpackage, _Mapping]] = ..., rebase: _Optional[_Union[Rebase, _Mapping]] = ..., resolve: _Optional[_Union[Resolve, _Mapping]] = ...) -> None: ...

class Subpackage(_message.Message):
    __slots__ = ("directory", "task")
    DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    directory: str
    task: ResolvedTask
    def __init__(self, directory: _Optional[str] = ..., task: _Optional[_Union[ResolvedTask, _Mapping]] = ...) -> None: ...

class Rebase(_message.Message):
    __slots__ = ("base", "branch", "on_conflict")
    BASE_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    ON_CONFLICT_FIELD_NUMBER: _ClassVar[int]
    base: _cache_pb2.Content
    branch: _cache_pb2.Content
    on_conflict: _review_pb2.OnConflict
    def __init__(self, base: _Optional[_Union[_cache_pb2.Content, _Mapping]] = ..., branch: _Optional[_Union[_cache_pb2.Content, _Mapping]] = ..., on_conflict: _Optional[_Union[_review_pb2.OnConflict, str]] = ...) -> None: ...

class Resolve(_message.Message):
    __slots__ = ("keep", "ids")
    KEEP_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    keep: _review_pb2.Side
    ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, keep: _Optional[_Union[_review_pb2.Side, str]] = ..., ids: _Optional[_Iterable[str]] = ...) -> None: ...

class TaskResult(_message.Message):
    __slots__ = ("content", "render_status", "conflicts", "summary")
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    RENDER_STATUS_FIELD_NUMBER: _ClassVar[int]
    CONFLICTS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    content: _cache_pb2.Content
    render_status: _render_pb2.RenderStatus
    conflicts: _containers.RepeatedCompositeFieldContainer[_review_pb2.Conflict]
    summary: _revision_pb2.PackageRevision
    def __init__(self, content: _Optional[_Union[_cache_pb2.Content, _Mapping]] = ..., render_status: _Optional[_Union[_render_pb2.RenderStatus, _Mapping]] = ..., conflicts: _Optional[_Iterable[_Union[_review_pb2.Conflict, _Mapping]]] = ..., summary: _Optional[_Union[_revision_pb2.PackageRevision, _Mapping]] = ...) -> None: ...

class CompareRequest(_message.Message):
    __slots__ = ("old", "new")
    OLD_FIELD_NUMBER: _ClassVar[int]
    NEW_FIELD_NUMBER: _ClassVar[int]
    old: _cache_pb2.Content
    new: _cache_pb2.Content
    def __init__(self, old: _Optional[_Union[_cache_pb2.Content, _Mapping]] = ..., new: _Optional[_Union[_cache_pb2.Content, _Mapping]] = ...) -> None: ...

class TryValuesRequest(_message.Message):
    __slots__ = ("content", "values")
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    content: _cache_pb2.Content
    values: _revision_pb2.Values
    def __init__(self, content: _Optional[_Union[_cache_pb2.Content, _Mapping]] = ..., values: _Optional[_Union[_revision_pb2.Values, _Mapping]] = ...) -> None: ...

class TryValuesResponse(_message.Message):
    __slots__ = ("changed",)
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    changed: bool
    def __init__(self, changed: _Optional[bool] = ...) -> None: ...

class ReadUpstreamLockRequest(_message.Message):
    __slots__ = ("content", "directory")
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    content: _cache_pb2.Content
    directory: str
    def __init__(self, content: _Optional[_Union[_cache_pb2.Content, _Mapping]] = ..., directory: _Optional[str] = ...) -> None: ...
