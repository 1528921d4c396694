"""The two clients. They have the same methods, and `Client` runs `AsyncClient`'s own code."""

from __future__ import annotations

import copy
import functools
import os
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from typing import Concatenate, ParamSpec, Self, TypeVar, Unpack

from lanai_sdk import _endpoint, _transport
from lanai_sdk._access import AccessCalls
from lanai_sdk._core import Options
from lanai_sdk._files import FileCalls
from lanai_sdk._repositories import RepositoryCalls
from lanai_sdk._review import ReviewCalls
from lanai_sdk._streams import StreamCalls

P = ParamSpec("P")
T = TypeVar("T")


class AsyncClient(RepositoryCalls, AccessCalls, FileCalls, ReviewCalls, StreamCalls):
    """A client for asyncio.

    What is not given comes from LANAI_SERVER, LANAI_TOKEN, LANAI_CA_FILE, LANAI_PLAINTEXT and
    LANAI_NAMESPACE, or else from the server on this machine. Beyond loopback it uses TLS unless `plaintext`.
    """

    _TRANSPORT: type[_transport.Transport] = _transport.Asyncio

    def __init__(
        self,
        server: str | None = None,
        token: str | None = None,
        *,
        ca_file: str | os.PathLike[str] | None = None,
        plaintext: bool | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(self._TRANSPORT(_endpoint.resolve(server, token, ca_file, plaintext)), options)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class _BlockingCalls(AsyncClient):
    _TRANSPORT = _transport.Blocking


def _finish(work: Awaitable[T]) -> T:
    try:
        next(work.__await__())
    except StopIteration as done:
        result: T = done.value
        return result
    raise RuntimeError("a blocking call was suspended")


def _blocking(
    method: Callable[Concatenate[AsyncClient, P], Awaitable[T]],
) -> Callable[Concatenate[Client, P], T]:
    @functools.wraps(method, assigned=("__name__", "__doc__"))
    def call(self: Client, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return _finish(method(self._calls, *args, **kwargs))

    return call


def _iterating(
    method: Callable[Concatenate[AsyncClient, P], AsyncGenerator[T, None]],
) -> Callable[Concatenate[Client, P], Generator[T, None, None]]:
    @functools.wraps(method, assigned=("__name__", "__doc__"))
    def iterate(self: Client, /, *args: P.args, **kwargs: P.kwargs) -> Generator[T, None, None]:
        items = method(self._calls, *args, **kwargs)
        try:
            while True:
                yield _finish(anext(items))
        except StopAsyncIteration:
            return
        finally:
            _finish(items.aclose())

    return iterate


class Client:
    """A blocking client, which threads may share. It takes what `AsyncClient` takes."""

    def __init__(
        self,
        server: str | None = None,
        token: str | None = None,
        *,
        ca_file: str | os.PathLike[str] | None = None,
        plaintext: bool | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._calls = _BlockingCalls(server, token, ca_file=ca_file, plaintext=plaintext, **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def options(self) -> Options:
        return self._calls.options

    def with_options(self, **options: Unpack[Options]) -> Self:
        """A client on the same connection, with other options."""
        other = copy.copy(self)
        other._calls = self._calls.with_options(**options)
        return other

    def with_token(self, token: str) -> Self:
        """A client on the same connection, which calls as someone else."""
        other = copy.copy(self)
        other._calls = self._calls.with_token(token)
        return other

    close = _blocking(AsyncClient.close)
    call = _blocking(AsyncClient.call)
    register_repository = _blocking(AsyncClient.register_repository)
    get_repository = _blocking(AsyncClient.get_repository)
    list_repositories = _iterating(AsyncClient.list_repositories)
    update_repository = _blocking(AsyncClient.update_repository)
    sync_repository = _blocking(AsyncClient.sync_repository)
    unregister_repository = _blocking(AsyncClient.unregister_repository)
    whoami = _blocking(AsyncClient.whoami)
    create_token = _blocking(AsyncClient.create_token)
    list_tokens = _blocking(AsyncClient.list_tokens)
    revoke_token = _blocking(AsyncClient.revoke_token)
    grant_role = _blocking(AsyncClient.grant_role)
    list_roles = _blocking(AsyncClient.list_roles)
    revoke_role = _blocking(AsyncClient.revoke_role)
    get_package = _blocking(AsyncClient.get_package)
    list_packages = _iterating(AsyncClient.list_packages)
    delete_package = _blocking(AsyncClient.delete_package)
    get_revision = _blocking(AsyncClient.get_revision)
    list_revision_pages = _iterating(AsyncClient.list_revision_pages)
    list_revisions = _iterating(AsyncClient.list_revisions)
    create = _blocking(AsyncClient.create)
    init = _blocking(AsyncClient.init)
    clone = _blocking(AsyncClient.clone)
    copy = _blocking(AsyncClient.copy)
    upgrade = _blocking(AsyncClient.upgrade)
    edit = _blocking(AsyncClient.edit)
    label = _blocking(AsyncClient.label)
    annotate = _blocking(AsyncClient.annotate)
    propose = _blocking(AsyncClient.propose)
    approve = _blocking(AsyncClient.approve)
    publish = _blocking(AsyncClient.publish)
    reject = _blocking(AsyncClient.reject)
    propose_deletion = _blocking(AsyncClient.propose_deletion)
    delete = _blocking(AsyncClient.delete)
    read_files = _blocking(AsyncClient.read_files)
    read_latest_files = _blocking(AsyncClient.read_latest_files)
    replace_files = _blocking(AsyncClient.replace_files)
    put_files = _blocking(AsyncClient.put_files)
    edit_files = _blocking(AsyncClient.edit_files)
    eval_function = _blocking(AsyncClient.eval_function)
    update_subpackage = _blocking(AsyncClient.update_subpackage)
    rebase = _blocking(AsyncClient.rebase)
    list_conflicts = _blocking(AsyncClient.list_conflicts)
    resolve = _blocking(AsyncClient.resolve)
    diff = _blocking(AsyncClient.diff)
    history = _iterating(AsyncClient.history)
    lineage = _blocking(AsyncClient.lineage)
    watch = _iterating(AsyncClient.watch)
    roll_out = _iterating(AsyncClient.roll_out)
    upgrade_many = _iterating(AsyncClient.upgrade_many)
    move_many = _iterating(AsyncClient.move_many)
