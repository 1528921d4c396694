import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from lanai.engine.v1 import meta_pb2 as _meta_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Lifecycle(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    LIFECYCLE_UNSPECIFIED: _ClassVar[Lifecycle]
    LIFECYCLE_DRAFT: _ClassVar[Lifecycle]
    LIFECYCLE_PROPOSED: _ClassVar[Lifecycle]
    LIFECYCLE_PUBLISHED: _ClassVar[Lifecycle]
    LIFECYCLE_DELETION_PROPOSED: _ClassVar[Lifecycle]

class UpgradeStrategy(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    UPGRADE_STRATEGY_UNSPECIFIED: _ClassVar[UpgradeStrategy]
    UPGRADE_STRATEGY_RESOURCE_MERGE: _ClassVar[UpgradeStrategy]
    UPGRADE_STRATEGY_FAST_FORWARD: _ClassVar[UpgradeStrategy]
    UPGRADE_STRATEGY_FORCE_DELETE_REPLACE: _ClassVar[UpgradeStrategy]
    UPGRADE_STRATEGY_COPY_MERGE: _ClassVar[UpgradeStrategy]
LIFECYCLE_UNSPECIFIED: Lifecycle
LIFECYCLE_DRAFT: Lifecycle
LIFECYCLE_PROPOSED: Lifecycle
LIFECYCLE_PUBLISHED: Lifecycle
LIFECYCLE_DELETION_PROPOSED: Lifecycle
UPGRADE_STRATEGY_UNSPECIFIED: UpgradeStrategy
UPGRADE_STRATEGY_RESOURCE_MERGE: UpgradeStrategy
UPGRADE_STRATEGY_FAST_FORWARD: UpgradeStrategy
UPGRADE_STRATEGY_FORCE_DELETE_REPLACE: UpgradeStrategy
UPGRADE_STRATEGY_COPY_MERGE: UpgradeStrategy

class Package(_message.Message):
    __slots__ = ("metadata", "spec", "status")
    METADATA_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    metadata: _meta_pb2.ObjectMeta
    spec: PackageSpec
    status: PackageStatus
    def __init__(self, metadata: _Optional[_Union[_meta_pb2.ObjectMeta, _Mapping]] = ..., spec: _Optional[_Union[PackageSpec, _Mapping]] = ..., status: _Optional[_Union[PackageStatus, _Mapping]] = ...) -> None: ...

class PackageSpec(_message.Message):
    __slots__ = ("repository", "package_name")
    REPOSITORY_FIELD_NUMBER: _ClassVar[int]
    PACKAGE_NAME_FIELD_NUMBER: _ClassVar[int]
    repository: str
    package_name: str
    def __init__(self, repository: _Optional[str] = ..., package_name: _Optional[str] = ...) -> None: ...

class PackageStatus(_message.Message):
    __slots__ = ("latest_revision", "latest_revision_name", "branch_tree_id")
    LATEST_REVISION_FIELD_NUMBER: _ClassVar[int]
    LATEST_REVISION_NAME_FIELD_NUMBER: _ClassVar[int]
    BRANCH_TREE_ID_FIELD_NUMBER: _ClassVar[int]
    latest_revision: int
    latest_revision_name: str
    branch_tree_id: str
    def __init__(self, latest_revision: _Optional[int] = ..., latest_revision_name: _Optional[str] = ..., branch_tree_id: _Optional[str] = ...) -> None: ...

class PackageRevision(_message.Message):
    __slots__ = ("metadata", "spec", "status")
    METADATA_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    metadata: _meta_pb2.ObjectMeta
    spec: PackageRevisionSpec
    status: PackageRevisionStatus
    def __init__(self, metadata: _Optional[_Union[_meta_pb2.ObjectMeta, _Mapping]] = ..., spec: _Optional[_Union[PackageRevisionSpec, _Mapping]] = ..., status: _Optional[_Union[PackageRevisionStatus, _Mapping]] = ...) -> None: ...

class PackageRevisionSpec(_message.Message):
    __slots__ = ("repository", "package_name", "workspace_name", "revision", "lifecycle", "tasks", "readiness_gates", "package_metadata")
    REPOSITORY_FIELD_NUMBER: _ClassVar[int]
    PACKAGE_NAME_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_NAME_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    LIFECYCLE_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    READINESS_GATES_FIELD_NUMBER: _ClassVar[int]
    PACKAGE_METADATA_FIELD_NUMBER: _ClassVar[int]
    repository: str
    package_name: str
    workspace_name: str
    revision: int
    lifecycle: Lifecycle
    tasks: _containers.RepeatedCompositeFieldContainer[Task]
    readiness_gates: _containers.RepeatedCompositeFieldContainer[ReadinessGate]
    package_metadata: PackageMetadata
    def __init__(self, repository: _Optional[str] = ..., package_name: _Optional[str] = ..., workspace_name: _Optional[str] = ..., revision: _Optional[int] = ..., lifecycle: _Optional[_Union[Lifecycle, str]] = ..., tasks: _Optional[_Iterable[_Union[Task, _Mapping]]] = ..., readiness_gates: _Optional[_Iterable[_Union[ReadinessGate, _Mapping]]] = ..., package_metadata: _Optional[_Union[PackageMetadata, _Mapping]] = ...) -> None: ...

class ReadinessGate(_message.Message):
    __slots__ = ("condition_type",)
    CONDITION_TYPE_FIELD_NUMBER: _ClassVar[int]
    condition_type: str
    def __init__(self, condition_type: _Optional[str] = ...) -> None: ...

class PackageMetadata(_message.Message):
    __slots__ = ("labels", "annotations")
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
    LABELS_FIELD_NUMBER: _ClassVar[int]
    ANNOTATIONS_FIELD_NUMBER: _ClassVar[int]
    labels: _containers.ScalarMap[str, str]
    annotations: _containers.ScalarMap[str, str]
    def __init__(self, labels: _Optional[_Mapping[str, str]] = ..., annotations: _Optional[_Mapping[str, str]] = ...) -> None: ...

class PackageRevisionStatus(_message.Message):
    __slots__ = ("upstream_lock", "self_lock", "published_by", "published_at", "deployment", "conditions", "tree_id", "base_tree_id", "open_conflicts", "placeholder", "warnings")
    UPSTREAM_LOCK_FIELD_NUMBER: _ClassVar[int]
    SELF_LOCK_FIELD_NUMBER: _ClassVar[int]
    PUBLISHED_BY_FIELD_NUMBER: _ClassVar[int]
    PUBLISHED_AT_FIELD_NUMBER: _ClassVar[int]
    DEPLOYMENT_FIELD_NUMBER: _ClassVar[int]
    CONDITIONS_FIELD_NUMBER: _ClassVar[int]
    TREE_ID_FIELD_NUMBER: _ClassVar[int]
    BASE_TREE_ID_FIELD_NUMBER: _ClassVar[int]
    OPEN_CONFLICTS_FIELD_NUMBER: _ClassVar[int]
    PLACEHOLDER_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    upstream_lock: GitLock
    self_lock: GitLock
    published_by: str
    published_at: _timestamp_pb2.Timestamp
    deployment: bool
    conditions: _containers.RepeatedCompositeFieldContainer[_meta_pb2.Condition]
    tree_id: str
    base_tree_id: str
    open_conflicts: int
    placeholder: bool
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, upstream_lock: _Optional[_Union[GitLock, _Mapping]] = ..., self_lock: _Optional[_Union[GitLock, _Mapping]] = ..., published_by: _Optional[str] = ..., published_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., deployment: _Optional[bool] = ..., conditions: _Optional[_Iterable[_Union[_meta_pb2.Condition, _Mapping]]] = ..., tree_id: _Optional[str] = ..., base_tree_id: _Optional[str] = ..., open_conflicts: _Optional[int] = ..., placeholder: _Optional[bool] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class GitLock(_message.Message):
    __slots__ = ("repo", "directory", "ref", "commit")
    REPO_FIELD_NUMBER: _ClassVar[int]
    DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    REF_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    repo: str
    directory: str
    ref: str
    commit: str
    def __init__(self, repo: _Optional[str] = ..., directory: _Optional[str] = ..., ref: _Optional[str] = ..., commit: _Optional[str] = ...) -> None: ...

class Task(_message.Message):
    __slots__ = ("init", "clone", "edit", "upgrade")
    INIT_FIELD_NUMBER: _ClassVar[int]
    CLONE_FIELD_NUMBER: _ClassVar[int]
    EDIT_FIELD_NUMBER: _ClassVar[int]
    UPGRADE_FIELD_NUMBER: _ClassVar[int]
    init: InitTask
    clone: CloneTask
    edit: EditTask
    upgrade: UpgradeTask
    def __init__(self, init: _Optional[_Union[InitTask, _Mapping]] = ..., clone: _Optional[_Union[CloneTask, _Mapping]] = ..., edit: _Optional[_Union[EditTask, _Mapping]] = ..., upgrade: _Optional[_Union[UpgradeTask, _Mapping]] = ...) -> None: ...

class InitTask(_message.Message):
    __slots__ = ("description", "keywords", "site")
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    KEYWORDS_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    description: str
    keywords: _containers.RepeatedScalarFieldContainer[str]
    site: str
    def __init__(self, description: _Optional[str] = ..., keywords: _Optional[_Iterable[str]] = ..., site: _Optional[str] = ...) -> None: ...

class CloneTask(_message.Message):
    __slots__ = ("upstream", "git")
    UPSTREAM_FIELD_NUMBER: _ClassVar[int]
    GIT_FIELD_NUMBER: _ClassVar[int]
    upstream: str
    git: GitSource
    def __init__(self, upstream: _Optional[str] = ..., git: _Optional[_Union[GitSource, _Mapping]] = ...) -> None: ...

class GitSource(_message.Message):
    __slots__ = ("repo", "ref", "directory", "credentials_from")
    REPO_FIELD_NUMBER: _ClassVar[int]
    REF_FIELD_NUMBER: _ClassVar[int]
    DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    CREDENTIALS_FROM_FIELD_NUMBER: _ClassVar[int]
    repo: str
    ref: str
    directory: str
    credentials_from: str
    def __init__(self, repo: _Optional[str] = ..., ref: _Optional[str] = ..., directory: _Optional[str] = ..., credentials_from: _Optional[str] = ...) -> None: ...

class EditTask(_message.Message):
    __slots__ = ("source",)
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    source: str
    def __init__(self, source: _Optional[str] = ...) -> None: ...

class UpgradeTask(_message.Message):
    __slots__ = ("local", "new_upstream", "old_upstream", "strategy", "new_revision", "new_ref", "force")
    LOCAL_FIELD_NUMBER: _ClassVar[int]
    NEW_UPSTREAM_FIELD_NUMBER: _ClassVar[int]
    OLD_UPSTREAM_FIELD_NUMBER: _ClassVar[int]
    STRATEGY_FIELD_NUMBER: _ClassVar[int]
    NEW_REVISION_FIELD_NUMBER: _ClassVar[int]
    NEW_REF_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    local: str
    new_upstream: str
    old_upstream: str
    strategy: UpgradeStrategy
    new_revision: int
    new_ref: str
    force: bool
    def __init__(self, local: _Optional[str] = ..., new_upstream: _Optional[str] = ..., old_upstream: _Optional[str] = ..., strategy: _Optional[_Union[UpgradeStrategy, str]] = ..., new_revision: _Optional[int] = ..., new_ref: _Optional[str] = ..., force: _Optional[bool] = ...) -> None: ...

class Values(_message.Message):
    __slots__ = ("setters", "context")
    class SettersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class ContextEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    SETTERS_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    setters: _containers.ScalarMap[str, str]
    context: _containers.ScalarMap[str, str]
    def __init__(self, setters: _Optional[_Mapping[str, str]] = ..., context: _Optional[_Mapping[str, str]] = ...) -> None: ...

class Selector(_message.Message):
    __slots__ = ("repository", "package_name", "workspace_name", "lifecycle", "labels", "fields")
    REPOSITORY_FIELD_NUMBER: _ClassVar[int]
    PACKAGE_NAME_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_NAME_FIELD_NUMBER: _ClassVar[int]
    LIFECYCLE_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    repository: str
    package_name: str
    workspace_name: str
    lifecycle: Lifecycle
    labels: str
    fields: str
    def __init__(self, repository: _Optional[str] = ..., package_name: _Optional[str] = ..., workspace_name: _Optional[str] = ..., lifecycle: _Optional[_Union[Lifecycle, str]] = ..., labels: _Optional[str] = ..., fields: _Optional[str] = ...) -> None: ...
