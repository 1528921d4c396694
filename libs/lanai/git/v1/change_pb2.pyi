import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from lanai.cache.v1 import cache_pb2 as _cache_pb2
from lanai.engine.v1 import meta_pb2 as _meta_pb2
from lanai.engine.v1 import review_pb2 as _review_pb2
from lanai.engine.v1 import revision_pb2 as _revision_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Change(_message.Message):
    __slots__ = ("namespace", "repository", "edits", "preconditions", "audit", "validate_only")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REPOSITORY_FIELD_NUMBER: _ClassVar[int]
    EDITS_FIELD_NUMBER: _ClassVar[int]
    PRECONDITIONS_FIELD_NUMBER: _ClassVar[int]
    AUDIT_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    repository: str
    edits: _containers.RepeatedCompositeFieldContainer[Edit]
    preconditions: _containers.RepeatedCompositeFieldContainer[Precondition]
    audit: Audit
    validate_only: bool
    def __init__(self, namespace: _Optional[str] = ..., repository: _Optional[str] = ..., edits: _Optional[_Iterable[_Union[Edit, _Mapping]]] = ..., preconditions: _Optional[_Iterable[_Union[Precondition, _Mapping]]] = ..., audit: _Optional[_Union[Audit, _Mapping]] = ..., validate_only: _Optional[bool] = ...) -> None: ...

class Edit(_message.Message):
    __slots__ = ("name", "package_name", "workspace_name", "lifecycle", "content", "task", "metadata", "base_tree_id", "delete")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PACKAGE_NAME_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_NAME_FIELD_NUMBER: _ClassVar[int]
    LIFECYCLE_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    BASE_TREE_ID_FIELD_NUMBER: _ClassVar[int]
    DELETE_FIELD_NUMBER: _ClassVar[int]
    name: str
    package_name: str
    workspace_name: str
    lifecycle: _revision_pb2.Lifecycle
    content: _cache_pb2.Content
    task: _revision_pb2.Task
    metadata: _meta_pb2.ObjectMeta
    base_tree_id: str
    delete: bool
    def __init__(self, name: _Optional[str] = ..., package_name: _Optional[str] = ..., workspace_name: _Optional[str] = ..., lifecycle: _Optional[_Union[_revision_pb2.Lifecycle, str]] = ..., content: _Optional[_Union[_cache_pb2.Content, _Mapping]] = ..., task: _Optional[_Union[_revision_pb2.Task, _Mapping]] = ..., metadata: _Optional[_Union[_meta_pb2.ObjectMeta, _Mapping]] = ..., base_tree_id: _Optional[str] = ..., delete: _Optional[bool] = ...) -> None: ...

class Audit(_message.Message):
    __slots__ = ("action", "actor", "time", "comment", "request_id", "request_hash")
    ACTION_FIELD_NUMBER: _ClassVar[int]
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_HASH_FIELD_NUMBER: _ClassVar[int]
    action: _review_pb2.Action
    actor: str
    time: _timestamp_pb2.Timestamp
    comment: str
    request_id: str
    request_hash: str
    def __init__(self, action: _Optional[_Union[_review_pb2.Action, str]] = ..., actor: _Optional[str] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., comment: _Optional[str] = ..., request_id: _Optional[str] = ..., request_hash: _Optional[str] = ...) -> None: ...

class Precondition(_message.Message):
    __slots__ = ("revision_absent", "revision_at", "path_free", "revision_count", "branch_tree", "not_upstream")
    REVISION_ABSENT_FIELD_NUMBER: _ClassVar[int]
    REVISION_AT_FIELD_NUMBER: _ClassVar[int]
    PATH_FREE_FIELD_NUMBER: _ClassVar[int]
    REVISION_COUNT_FIELD_NUMBER: _ClassVar[int]
    BRANCH_TREE_FIELD_NUMBER: _ClassVar[int]
    NOT_UPSTREAM_FIELD_NUMBER: _ClassVar[int]
    revision_absent: str
    revision_at: RevisionAt
    path_free: str
    revision_count: RevisionCount
    branch_tree: BranchTree
    not_upstream: str
    def __init__(self, revision_absent: _Optional[str] = ..., revision_at: _Optional[_Union[RevisionAt, _Mapping]] = ..., path_free: _Optional[str] = ..., revision_count: _Optional[_Union[RevisionCount, _Mapping]] = ..., branch_tree: _Optional[_Union[BranchTree, _Mapping]] = ..., not_upstream: _Optional[str] = ...) -> None: ...

class RevisionAt(_message.Message):
    __slots__ = ("name", "resource_version")
    NAME_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_VERSION_FIELD_NUMBER: _ClassVar[int]
    name: str
    resource_version: str
    def __init__(self, name: _Optional[str] = ..., resource_version: _Optional[str] = ...) -> None: ...

class RevisionCount(_message.Message):
    __slots__ = ("package_name", "count")
    PACKAGE_NAME_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    package_name: str
    count: int
    def __init__(self, package_name: _Optional[str] = ..., count: _Optional[int] = ...) -> None: ...

class BranchTree(_message.Message):
    __slots__ = ("package_name", "tree_id")
    PACKAGE_NAME_FIELD_NUMBER: _ClassVar[int]
    TREE_ID_FIELD_NUMBER: _ClassVar[int]
    package_name: str
    tree_id: str
    def __init__(self, package_name: _Optional[str] = ..., tree_id: _Optional[str] = ...) -> None: ...

class Outcome(_message.Message):
    __slots__ = ("revisions", "changed", "deleted")
    REVISIONS_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    revisions: _containers.RepeatedCompositeFieldContainer[_revision_pb2.PackageRevision]
    changed: bool
    deleted: bool
    def __init__(self, revisions: _Optional[_Iterable[_Union[_revision_pb2.PackageRevision, _Mapping]]] = ..., changed: _Optional[bool] = ..., deleted: _Optional[bool] = ...) -> None: ...

class RequestRef(_message.Message):
    __slots__ = ("namespace", "repository", "name", "request_id", "request_hash")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REPOSITORY_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_HASH_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    repository: str
    name: str
    request_id: str
    request_hash: str
    def __init__(self, namespace: _Optional[str] = ..., repository: _Optional[str] = ..., name: _Optional[str] = ..., request_id: _Optional[str] = ..., request_hash: _Optional[str] = ...) -> None: ...
