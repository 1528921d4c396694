from lanai.engine.v1 import errors_pb2 as _errors_pb2
from lanai.engine.v1 import review_pb2 as _review_pb2
from lanai.engine.v1 import revision_pb2 as _revision_pb2
from lanai.engine.v1 import revision_calls_pb2 as _revision_calls_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class RollOutRequest(_message.Message):
    __slots__ = ("namespace", "source", "targets", "workspace_name", "lifecycle", "validate_only", "request_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_NAME_FIELD_NUMBER: _ClassVar[int]
    LIFECYCLE_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    source: _revision_pb2.CloneTask
    targets: _containers.RepeatedCompositeFieldContainer[Target]
    workspace_name: str
    lifecycle: _revision_pb2.Lifecycle
    validate_only: bool
    request_id: str
    def __init__(self, namespace: _Optional[str] = ..., source: _Optional[_Union[_revision_pb2.CloneTask, _Mapping]] = ..., targets: _Optional[_Iterable[_Union[Target, _Mapping]]] = ..., workspace_name: _Optional[str] = ..., lifecycle: _Optional[_Union[_revision_pb2.Lifecycle, str]] = ..., validate_only: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class Target(_message.Message):
    __slots__ = ("repository", "package_name", "workspace_name", "labels", "annotations", "values")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class AnnotationsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    REPOSITORY_FIELD_NUMBER: _ClassVar[int]
    PACKAGE_NAME_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_NAME_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    ANNOTATIONS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    repository: str
    package_name: str
    workspace_name: str
    labels: _containers.ScalarMap[str, str]
    annotations: _containers.ScalarMap[str, str]
    values: _revision_pb2.Values
    def __init__(self, repository: _Optional[str] = ..., package_name: _Optional[str] = ..., workspace_name: _Optional[str] = ..., labels: _Optional[_Mapping[str, str]] = ..., annotations: _Optional[_Mapping[str, str]] = ..., values: _Optional[_Union[_revision_pb2.Values, _Mapping]] = ...) -> None: ...

class UpgradePackagesRequest(_message.Message):
    __slots__ = ("namespace", "upstream", "selector", "workspace_name", "strategy", "on_conflict", "validate_only", "request_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    UPSTREAM_FIELD_NUMBER: _ClassVar[int]
    SELECTOR_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_NAME_FIELD_NUMBER: _ClassVar[int]
    STRATEGY_FIELD_NUMBER: _ClassVar[int]
    ON_CONFLICT_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    upstream: str
    selector: _revision_pb2.Selector
    workspace_name: str
    strategy: _revision_pb2.UpgradeStrategy
    on_conflict: _review_pb2.OnConflict
    validate_only: bool
    request_id: str
    def __init__(self, namespace: _Optional[str] = ..., upstream: _Optional[str] = ..., selector: _Optional[_Union[_revision_pb2.Selector, _Mapping]] = ..., workspace_name: _Optional[str] = ..., strategy: _Optional[_Union[_revision_pb2.UpgradeStrategy, str]] = ..., on_conflict: _Optional[_Union[_review_pb2.OnConflict, str]] = ..., validate_only: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class MovePackageRevisionsRequest(_message.Message):
    __slots__ = ("namespace", "action", "selector", "items", "comment", "supersede", "validate_only", "request_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    SELECTOR_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDE_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    action: _review_pb2.Action
    selector: _revision_pb2.Selector
    items: _containers.RepeatedCompositeFieldContainer[RevisionVersion]
    comment: str
    supersede: bool
    validate_only: bool
    request_id: str
    def __init__(self, namespace: _Optional[str] = ..., action: _Optional[_Union[_review_pb2.Action, str]] = ..., selector: _Optional[_Union[_revision_pb2.Selector, _Mapping]] = ..., items: _Optional[_Iterable[_Union[RevisionVersion, _Mapping]]] = ..., comment: _Optional[str] = ..., supersede: _Optional[bool] = ..., validate_only: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class RevisionVersion(_message.Message):
    __slots__ = ("name", "resource_version")
    NAME_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_VERSION_FIELD_NUMBER: _ClassVar[int]
    name: str
    resource_version: str
    def __init__(self, name: _Optional[str] = ..., resource_version: _Optional[str] = ...) -> None: ...

class ItemResult(_message.Message):
    __slots__ = ("name", "total", "result", "error")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    name: str
    total: int
    result: _revision_calls_pb2.WriteResponse
    error: _errors_pb2.ErrorDetail
    def __init__(self, name: _Optional[str] = ..., total: _Optional[int] = ..., result: _Optional[_Union[_revision_calls_pb2.WriteResponse, _Mapping]] = ..., error: _Optional[_Union[_errors_pb2.ErrorDetail, _Mapping]] = ...) -> None: ...
