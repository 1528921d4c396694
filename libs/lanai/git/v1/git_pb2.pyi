from google.protobuf import empty_pb2 as _empty_pb2
from lanai.cache.v1 import cache_pb2 as _cache_pb2
from lanai.engine.v1 import repository_pb2 as _repository_pb2
from lanai.engine.v1 import repository_calls_pb2 as _repository_calls_pb2
from lanai.engine.v1 import review_calls_pb2 as _review_calls_pb2
from lanai.engine.v1 import revision_pb2 as _revision_pb2
from lanai.git.v1 import change_pb2 as _change_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PutRepositoryRequest(_message.Message):
    __slots__ = ("repository", "credentials", "validate_only")
    REPOSITORY_FIELD_NUMBER: _ClassVar[int]
    CREDENTIALS_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    repository: _repository_pb2.Repository
    credentials: _repository_pb2.Credentials
    validate_only: bool
    def __init__(self, repository: _Optional[_Union[_repository_pb2.Repository, _Mapping]] = ..., credentials: _Optional[_Union[_repository_pb2.Credentials, _Mapping]] = ..., validate_only: _Optional[bool] = ...) -> None: ...

class WebhookRequest(_message.Message):
    __slots__ = ("namespace", "name", "body", "headers")
    class HeadersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    HEADERS_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    body: bytes
    headers: _containers.ScalarMap[str, str]
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ..., body: _Optional[bytes] = ..., headers: _Optional[_Mapping[str, str]] = ...) -> None: ...

class FetchUpstreamRequest(_message.Message):
    __slots__ = ("namespace", "source", "commit")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    source: _revision_pb2.GitSource
    commit: str
    def __init__(self, namespace: _Optional[str] = ..., source: _Optional[_Union[_revision_pb2.GitSource, _Mapping]] = ..., commit: _Optional[str] = ...) -> None: ...

class FetchUpstreamResponse(_message.Message):
    __slots__ = ("content", "lock")
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    LOCK_FIELD_NUMBER: _ClassVar[int]
    content: _cache_pb2.Content
    lock: _revision_pb2.GitLock
    def __init__(self, content: _Optional[_Union[_cache_pb2.Content, _Mapping]] = ..., lock: _Optional[_Union[_revision_pb2.GitLock, _Mapping]] = ...) -> None: ...

class ReadHistoryRequest(_message.Message):
    __slots__ = ("namespace", "repository", "package_name", "workspace_name", "page_size", "page_token")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REPOSITORY_FIELD_NUMBER: _ClassVar[int]
    PACKAGE_NAME_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_NAME_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    repository: str
    package_name: str
    workspace_name: str
    page_size: int
    page_token: str
    def __init__(self, namespace: _Optional[str] = ..., repository: _Optional[str] = ..., package_name: _Optional[str] = ..., workspace_name: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...
