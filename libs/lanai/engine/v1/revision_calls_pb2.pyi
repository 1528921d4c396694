from google.protobuf import field_mask_pb2 as _field_mask_pb2
from lanai.engine.v1 import errors_pb2 as _errors_pb2
from lanai.engine.v1 import files_pb2 as _files_pb2
from lanai.engine.v1 import render_pb2 as _render_pb2
from lanai.engine.v1 import review_pb2 as _review_pb2
from lanai.engine.v1 import revision_pb2 as _revision_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class WriteResponse(_message.Message):
    __slots__ = ("package_revision", "changed", "deleted", "render_status", "conflicts", "diff")
    PACKAGE_REVISION_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    RENDER_STATUS_FIELD_NUMBER: _ClassVar[int]
    CONFLICTS_FIELD_NUMBER: _ClassVar[int]
    DIFF_FIELD_NUMBER: _ClassVar[int]
    package_revision: _revision_pb2.PackageRevision
    changed: bool
    deleted: bool
    render_status: _render_pb2.RenderStatus
    conflicts: _containers.RepeatedCompositeFieldContainer[_review_pb2.Conflict]
    diff: _review_pb2.Diff
    def __init__(self, package_revision: _Optional[_Union[_revision_pb2.PackageRevision, _Mapping]] = ..., changed: _Optional[bool] = ..., deleted: _Optional[bool] = ..., render_status: _Optional[_Union[_render_pb2.RenderStatus, _Mapping]] = ..., conflicts: _Optional[_Iterable[_Union[_review_pb2.Conflict, _Mapping]]] = ..., diff: _Optional[_Union[_review_pb2.Diff, _Mapping]] = ...) -> None: ...

class GetPackageRequest(_message.Message):
    __slots__ = ("namespace", "name")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class ListPackagesRequest(_message.Message):
    __slots__ = ("namespace", "repository", "page_size", "page_token")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REPOSITORY_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    repository: str
    page_size: int
    page_token: str
    def __init__(self, namespace: _Optional[str] = ..., repository: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListPackagesResponse(_message.Message):
    __slots__ = ("packages", "next_page_token", "unreachable")
    PACKAGES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    UNREACHABLE_FIELD_NUMBER: _ClassVar[int]
    packages: _containers.RepeatedCompositeFieldContainer[_revision_pb2.Package]
    next_page_token: str
    unreachable: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, packages: _Optional[_Iterable[_Union[_revision_pb2.Package, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., unreachable: _Optional[_Iterable[str]] = ...) -> None: ...

class CreatePackageRequest(_message.Message):
    __slots__ = ("namespace", "package", "workspace_name", "task", "validate_only", "request_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    PACKAGE_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_NAME_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    package: _revision_pb2.Package
    workspace_name: str
    task: _revision_pb2.Task
    validate_only: bool
    request_id: str
    def __init__(self, namespace: _Optional[str] = ..., package: _Optional[_Union[_revision_pb2.Package, _Mapping]] = ..., workspace_name: _Optional[str] = ..., task: _Optional[_Union[_revision_pb2.Task, _Mapping]] = ..., validate_only: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class DeletePackageRequest(_message.Message):
    __slots__ = ("namespace", "name", "validate_only", "request_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    validate_only: bool
    request_id: str
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ..., validate_only: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class DeletePackageResponse(_message.Message):
    __slots__ = ("deleted",)
    DELETED_FIELD_NUMBER: _ClassVar[int]
    deleted: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, deleted: _Optional[_Iterable[str]] = ...) -> None: ...

class CreatePackageRevisionRequest(_message.Message):
    __slots__ = ("namespace", "package_revision", "values", "on_conflict", "comment", "validate_only", "request_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    PACKAGE_REVISION_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    ON_CONFLICT_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    package_revision: _revision_pb2.PackageRevision
    values: _revision_pb2.Values
    on_conflict: _review_pb2.OnConflict
    comment: str
    validate_only: bool
    request_id: str
    def __init__(self, namespace: _Optional[str] = ..., package_revision: _Optional[_Union[_revision_pb2.PackageRevision, _Mapping]] = ..., values: _Optional[_Union[_revision_pb2.Values, _Mapping]] = ..., on_conflict: _Optional[_Union[_review_pb2.OnConflict, str]] = ..., comment: _Optional[str] = ..., validate_only: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class GetPackageRevisionRequest(_message.Message):
    __slots__ = ("namespace", "name")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class ListPackageRevisionsRequest(_message.Message):
    __slots__ = ("namespace", "selector", "page_size", "page_token")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    SELECTOR_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    selector: _revision_pb2.Selector
    page_size: int
    page_token: str
    def __init__(self, namespace: _Optional[str] = ..., selector: _Optional[_Union[_revision_pb2.Selector, _Mapping]] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListPackageRevisionsResponse(_message.Message):
    __slots__ = ("package_revisions", "next_page_token", "cursor", "unreachable")
    PACKAGE_REVISIONS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    UNREACHABLE_FIELD_NUMBER: _ClassVar[int]
    package_revisions: _containers.RepeatedCompositeFieldContainer[_revision_pb2.PackageRevision]
    next_page_token: str
    cursor: str
    unreachable: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, package_revisions: _Optional[_Iterable[_Union[_revision_pb2.PackageRevision, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., cursor: _Optional[str] = ..., unreachable: _Optional[_Iterable[str]] = ...) -> None: ...

class WatchPackageRevisionsRequest(_message.Message):
    __slots__ = ("namespace", "selector", "cursor")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    SELECTOR_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    selector: _revision_pb2.Selector
    cursor: str
    def __init__(self, namespace: _Optional[str] = ..., selector: _Optional[_Union[_revision_pb2.Selector, _Mapping]] = ..., cursor: _Optional[str] = ...) -> None: ...

class WatchEvent(_message.Message):
    __slots__ = ("type", "package_revision", "cursor", "initial_events_end", "error")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    PACKAGE_REVISION_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    INITIAL_EVENTS_END_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    type: _review_pb2.ChangeType
    package_revision: _revision_pb2.PackageRevision
    cursor: str
    initial_events_end: bool
    error: _errors_pb2.ErrorDetail
    def __init__(self, type: _Optional[_Union[_review_pb2.ChangeType, str]] = ..., package_revision: _Optional[_Union[_revision_pb2.PackageRevision, _Mapping]] = ..., cursor: _Optional[str] = ..., initial_events_end: _Optional[bool] = ..., error: _Optional[_Union[_errors_pb2.ErrorDetail, _Mapping]] = ...) -> None: ...

class UpdatePackageRevisionRequest(_message.Message):
    __slots__ = ("namespace", "name", "package_revision", "update_mask", "validate_only", "request_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PACKAGE_REVISION_FIELD_NUMBER: _ClassVar[int]
    UPDATE_MASK_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    package_revision: _revision_pb2.PackageRevision
    update_mask: _field_mask_pb2.FieldMask
    validate_only: bool
    request_id: str
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ..., package_revision: _Optional[_Union[_revision_pb2.PackageRevision, _Mapping]] = ..., update_mask: _Optional[_Union[_field_mask_pb2.FieldMask, _Mapping]] = ..., validate_only: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class DeletePackageRevisionRequest(_message.Message):
    __slots__ = ("namespace", "name", "resource_version", "validate_only", "request_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_VERSION_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    resource_version: str
    validate_only: bool
    request_id: str
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ..., resource_version: _Optional[str] = ..., validate_only: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class MoveRequest(_message.Message):
    __slots__ = ("namespace", "name", "resource_version", "comment", "validate_only", "request_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_VERSION_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    resource_version: str
    comment: str
    validate_only: bool
    request_id: str
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ..., resource_version: _Optional[str] = ..., comment: _Optional[str] = ..., validate_only: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class ApprovePackageRevisionRequest(_message.Message):
    __slots__ = ("namespace", "name", "resource_version", "comment", "supersede", "validate_only", "request_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_VERSION_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDE_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    resource_version: str
    comment: str
    supersede: bool
    validate_only: bool
    request_id: str
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ..., resource_version: _Optional[str] = ..., comment: _Optional[str] = ..., supersede: _Optional[bool] = ..., validate_only: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class ReadFilesRequest(_message.Message):
    __slots__ = ("namespace", "name", "paths")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PATHS_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    paths: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ..., paths: _Optional[_Iterable[str]] = ...) -> None: ...

class ReadFilesResponse(_message.Message):
    __slots__ = ("package_revision", "files", "stale")
    class FilesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _files_pb2.File
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_files_pb2.File, _Mapping]] = ...) -> None: ...
    PACKAGE_REVISION_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    STALE_FIELD_NUMBER: _ClassVar[int]
    package_revision: _revision_pb2.PackageRevision
    files: _containers.MessageMap[str, _files_pb2.File]
    stale: bool
    def __init__(self, package_revision: _Optional[_Union[_revision_pb2.PackageRevision, _Mapping]] = ..., files: _Optional[_Mapping[str, _files_pb2.File]] = ..., stale: _Optional[bool] = ...) -> None: ...

class UpdateFilesRequest(_message.Message):
    __slots__ = ("namespace", "name", "resource_version", "files", "partial", "delete_paths", "comment", "validate_only", "request_id")
    class FilesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _files_pb2.File
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_files_pb2.File, _Mapping]] = ...) -> None: ...
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_VERSION_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    PARTIAL_FIELD_NUMBER: _ClassVar[int]
    DELETE_PATHS_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    resource_version: str
    files: _containers.MessageMap[str, _files_pb2.File]
    partial: bool
    delete_paths: _containers.RepeatedScalarFieldContainer[str]
    comment: str
    validate_only: bool
    request_id: str
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ..., resource_version: _Optional[str] = ..., files: _Optional[_Mapping[str, _files_pb2.File]] = ..., partial: _Optional[bool] = ..., delete_paths: _Optional[_Iterable[str]] = ..., comment: _Optional[str] = ..., validate_only: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class EvalFunctionRequest(_message.Message):
    __slots__ = ("namespace", "name", "resource_version", "function", "validate_only", "request_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_VERSION_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    resource_version: str
    function: _render_pb2.Function
    validate_only: bool
    request_id: str
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ..., resource_version: _Optional[str] = ..., function: _Optional[_Union[_render_pb2.Function, _Mapping]] = ..., validate_only: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class UpdateSubpackageRequest(_message.Message):
    __slots__ = ("namespace", "name", "resource_version", "directory", "task", "on_conflict", "validate_only", "request_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_VERSION_FIELD_NUMBER: _ClassVar[int]
    DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    ON_CONFLICT_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    resource_version: str
    directory: str
    task: _revision_pb2.Task
    on_conflict: _review_pb2.OnConflict
    validate_only: bool
    request_id: str
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ..., resource_version: _Optional[str] = ..., directory: _Optional[str] = ..., task: _Optional[_Union[_revision_pb2.Task, _Mapping]] = ..., on_conflict: _Optional[_Union[_review_pb2.OnConflict, str]] = ..., validate_only: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...
