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

class DraftStorage(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DRAFT_STORAGE_UNSPECIFIED: _ClassVar[DraftStorage]
    DRAFT_STORAGE_LOCAL: _ClassVar[DraftStorage]
DRAFT_STORAGE_UNSPECIFIED: DraftStorage
DRAFT_STORAGE_LOCAL: DraftStorage

class Repository(_message.Message):
    __slots__ = ("metadata", "spec", "status")
    METADATA_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    metadata: _meta_pb2.ObjectMeta
    spec: RepositorySpec
    status: RepositoryStatus
    def __init__(self, metadata: _Optional[_Union[_meta_pb2.ObjectMeta, _Mapping]] = ..., spec: _Optional[_Union[RepositorySpec, _Mapping]] = ..., status: _Optional[_Union[RepositoryStatus, _Mapping]] = ...) -> None: ...

class RepositorySpec(_message.Message):
    __slots__ = ("description", "deployment", "git", "sync_schedule", "require_second_approver", "drafts")
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    DEPLOYMENT_FIELD_NUMBER: _ClassVar[int]
    GIT_FIELD_NUMBER: _ClassVar[int]
    SYNC_SCHEDULE_FIELD_NUMBER: _ClassVar[int]
    REQUIRE_SECOND_APPROVER_FIELD_NUMBER: _ClassVar[int]
    DRAFTS_FIELD_NUMBER: _ClassVar[int]
    description: str
    deployment: bool
    git: GitRepository
    sync_schedule: str
    require_second_approver: bool
    drafts: DraftStorage
    def __init__(self, description: _Optional[str] = ..., deployment: _Optional[bool] = ..., git: _Optional[_Union[GitRepository, _Mapping]] = ..., sync_schedule: _Optional[str] = ..., require_second_approver: _Optional[bool] = ..., drafts: _Optional[_Union[DraftStorage, str]] = ...) -> None: ...

class GitRepository(_message.Message):
    __slots__ = ("repo", "branch", "directory", "create_branch", "author", "email")
    REPO_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    CREATE_BRANCH_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    EMAIL_FIELD_NUMBER: _ClassVar[int]
    repo: str
    branch: str
    directory: str
    create_branch: bool
    author: str
    email: str
    def __init__(self, repo: _Optional[str] = ..., branch: _Optional[str] = ..., directory: _Optional[str] = ..., create_branch: _Optional[bool] = ..., author: _Optional[str] = ..., email: _Optional[str] = ...) -> None: ...

class RepositoryStatus(_message.Message):
    __slots__ = ("conditions", "last_sync_time", "commit", "revision_count", "warnings", "credentials")
    CONDITIONS_FIELD_NUMBER: _ClassVar[int]
    LAST_SYNC_TIME_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    REVISION_COUNT_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    CREDENTIALS_FIELD_NUMBER: _ClassVar[int]
    conditions: _containers.RepeatedCompositeFieldContainer[_meta_pb2.Condition]
    last_sync_time: _timestamp_pb2.Timestamp
    commit: str
    revision_count: int
    warnings: _containers.RepeatedScalarFieldContainer[str]
    credentials: str
    def __init__(self, conditions: _Optional[_Iterable[_Union[_meta_pb2.Condition, _Mapping]]] = ..., last_sync_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., commit: _Optional[str] = ..., revision_count: _Optional[int] = ..., warnings: _Optional[_Iterable[str]] = ..., credentials: _Optional[str] = ...) -> None: ...

class Credentials(_message.Message):
    __slots__ = ("username", "password", "bearer_token", "ca_bundle", "ssh_private_key", "ssh_known_hosts", "webhook_secret")
    USERNAME_FIELD_NUMBER: _ClassVar[int]
    PASSWORD_FIELD_NUMBER: _ClassVar[int]
    BEARER_TOKEN_FIELD_NUMBER: _ClassVar[int]
    CA_BUNDLE_FIELD_NUMBER: _ClassVar[int]
    SSH_PRIVATE_KEY_FIELD_NUMBER: _ClassVar[int]
    SSH_KNOWN_HOSTS_FIELD_NUMBER: _ClassVar[int]
    WEBHOOK_SECRET_FIELD_NUMBER: _ClassVar[int]
    username: str
    password: str
    bearer_token: str
    ca_bundle: str
    ssh_private_key: str
    ssh_known_hosts: str
    webhook_secret: str
    def __init__(self, username: _Optional[str] = ..., password: _Optional[str] = ..., bearer_token: _Optional[str] = ..., ca_bundle: _Optional[str] = ..., ssh_private_key: _Optional[str] = ..., ssh_known_hosts: _Optional[str] = ..., webhook_secret: _Optional[str] = ...) -> None: ...
