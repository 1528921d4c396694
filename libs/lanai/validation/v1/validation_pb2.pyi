from lanai.engine.v1 import bulk_calls_pb2 as _bulk_calls_pb2
from lanai.engine.v1 import repository_pb2 as _repository_pb2
from lanai.engine.v1 import review_pb2 as _review_pb2
from lanai.engine.v1 import revision_pb2 as _revision_pb2
from lanai.git.v1 import change_pb2 as _change_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Verdict(_message.Message):
    __slots__ = ("preconditions",)
    PRECONDITIONS_FIELD_NUMBER: _ClassVar[int]
    preconditions: _containers.RepeatedCompositeFieldContainer[_change_pb2.Precondition]
    def __init__(self, preconditions: _Optional[_Iterable[_Union[_change_pb2.Precondition, _Mapping]]] = ...) -> None: ...

class ValidateRepositoryRequest(_message.Message):
    __slots__ = ("repository", "current")
    REPOSITORY_FIELD_NUMBER: _ClassVar[int]
    CURRENT_FIELD_NUMBER: _ClassVar[int]
    repository: _repository_pb2.Repository
    current: _repository_pb2.Repository
    def __init__(self, repository: _Optional[_Union[_repository_pb2.Repository, _Mapping]] = ..., current: _Optional[_Union[_repository_pb2.Repository, _Mapping]] = ...) -> None: ...

class ValidateRepositoryResponse(_message.Message):
    __slots__ = ("repository",)
    REPOSITORY_FIELD_NUMBER: _ClassVar[int]
    repository: _repository_pb2.Repository
    def __init__(self, repository: _Optional[_Union[_repository_pb2.Repository, _Mapping]] = ...) -> None: ...

class ValidateCreateRequest(_message.Message):
    __slots__ = ("revision", "new_package")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    NEW_PACKAGE_FIELD_NUMBER: _ClassVar[int]
    revision: _revision_pb2.PackageRevision
    new_package: bool
    def __init__(self, revision: _Optional[_Union[_revision_pb2.PackageRevision, _Mapping]] = ..., new_package: _Optional[bool] = ...) -> None: ...

class ValidateUpdateRequest(_message.Message):
    __slots__ = ("current", "resource_version", "version_required", "desired", "subpackage_directory", "subpackage_task", "subpackage_lock")
    CURRENT_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_VERSION_FIELD_NUMBER: _ClassVar[int]
    VERSION_REQUIRED_FIELD_NUMBER: _ClassVar[int]
    DESIRED_FIELD_NUMBER: _ClassVar[int]
    SUBPACKAGE_DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    SUBPACKAGE_TASK_FIELD_NUMBER: _ClassVar[int]
    SUBPACKAGE_LOCK_FIELD_NUMBER: _ClassVar[int]
    current: _revision_pb2.PackageRevision
    resource_version: str
    version_required: bool
    desired: _revision_pb2.PackageRevision
    subpackage_directory: str
    subpackage_task: _revision_pb2.Task
    subpackage_lock: _revision_pb2.GitLock
    def __init__(self, current: _Optional[_Union[_revision_pb2.PackageRevision, _Mapping]] = ..., resource_version: _Optional[str] = ..., version_required: _Optional[bool] = ..., desired: _Optional[_Union[_revision_pb2.PackageRevision, _Mapping]] = ..., subpackage_directory: _Optional[str] = ..., subpackage_task: _Optional[_Union[_revision_pb2.Task, _Mapping]] = ..., subpackage_lock: _Optional[_Union[_revision_pb2.GitLock, _Mapping]] = ...) -> None: ...

class ValidateDeleteRequest(_message.Message):
    __slots__ = ("revisions", "whole_package")
    REVISIONS_FIELD_NUMBER: _ClassVar[int]
    WHOLE_PACKAGE_FIELD_NUMBER: _ClassVar[int]
    revisions: _containers.RepeatedCompositeFieldContainer[_revision_pb2.PackageRevision]
    whole_package: bool
    def __init__(self, revisions: _Optional[_Iterable[_Union[_revision_pb2.PackageRevision, _Mapping]]] = ..., whole_package: _Optional[bool] = ...) -> None: ...

class ValidateApprovalRequest(_message.Message):
    __slots__ = ("revision", "approver", "authors", "supersede", "branch_tree_id", "undone", "rivals")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    APPROVER_FIELD_NUMBER: _ClassVar[int]
    AUTHORS_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDE_FIELD_NUMBER: _ClassVar[int]
    BRANCH_TREE_ID_FIELD_NUMBER: _ClassVar[int]
    UNDONE_FIELD_NUMBER: _ClassVar[int]
    RIVALS_FIELD_NUMBER: _ClassVar[int]
    revision: _revision_pb2.PackageRevision
    approver: str
    authors: _containers.RepeatedScalarFieldContainer[str]
    supersede: bool
    branch_tree_id: str
    undone: _review_pb2.Diff
    rivals: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, revision: _Optional[_Union[_revision_pb2.PackageRevision, _Mapping]] = ..., approver: _Optional[str] = ..., authors: _Optional[_Iterable[str]] = ..., supersede: _Optional[bool] = ..., branch_tree_id: _Optional[str] = ..., undone: _Optional[_Union[_review_pb2.Diff, _Mapping]] = ..., rivals: _Optional[_Iterable[str]] = ...) -> None: ...
