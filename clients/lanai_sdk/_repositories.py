"""Registered repositories."""

from __future__ import annotations

import os
import re
from collections.abc import AsyncGenerator, Iterable, Mapping
from typing import Literal

from google.protobuf.empty_pb2 import Empty

from lanai.engine.v1 import repository_calls_pb2 as calls
from lanai.engine.v1.meta_pb2 import ObjectMeta
from lanai.engine.v1.repository_pb2 import (
    DRAFT_STORAGE_LOCAL,
    DRAFT_STORAGE_UNSPECIFIED,
    Credentials,
    GitRepository,
    Repository,
    RepositorySpec,
)
from lanai_sdk._core import Core, texts

_DRAFTS = {"remote": DRAFT_STORAGE_UNSPECIFIED, "local": DRAFT_STORAGE_LOCAL}


def git_address(address: str | os.PathLike[str]) -> str:
    """A URL or `host:path` as it is; a local path made absolute, since the server has another directory."""
    text = os.fspath(address)
    return text if re.match("[^/]+:", text) else os.path.abspath(text)


class RepositoryCalls(Core):
    async def register_repository(
        self,
        url: str | os.PathLike[str],
        name: str = "",
        *,
        branch: str = "",
        directory: str = "",
        create_branch: bool = False,
        deployment: bool = False,
        description: str = "",
        sync_schedule: str = "",
        require_second_approver: bool = False,
        drafts: Literal["remote", "local"] = "remote",
        author: str = "",
        email: str = "",
        labels: Mapping[str, str] | None = None,
        credentials: Credentials | None = None,
    ) -> Repository:
        """Returns after the first sync. The name defaults to the URL's last segment, without `.git`."""
        if drafts not in _DRAFTS:
            raise ValueError(f"drafts is 'remote' or 'local', not {drafts!r}")
        url = git_address(url)
        name = name or re.split("[/:]", url.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
        git = GitRepository(
            repo=url,
            branch=branch,
            directory=directory,
            create_branch=create_branch,
            author=author,
            email=email,
        )
        spec = RepositorySpec(
            description=description,
            deployment=deployment,
            git=git,
            sync_schedule=sync_schedule,
            require_second_approver=require_second_approver,
            drafts=_DRAFTS[drafts],
        )
        repository = Repository(metadata=ObjectMeta(name=name, labels=labels), spec=spec)
        request = calls.RegisterRepositoryRequest(repository=repository, credentials=credentials)
        return await self._call("RegisterRepository", request, Repository)

    async def get_repository(self, name: str) -> Repository:
        return await self._call("GetRepository", calls.GetRepositoryRequest(name=name), Repository)

    async def list_repositories(self, *, all_namespaces: bool = False) -> AsyncGenerator[Repository, None]:
        request = calls.ListRepositoriesRequest()
        async for page in self._pages(
            "ListRepositories", request, calls.ListRepositoriesResponse, all_namespaces
        ):
            for repository in page.repositories:
                yield repository

    async def update_repository(
        self,
        name: str,
        repository: Repository | None = None,
        fields: Iterable[str] = (),
        *,
        credentials: Credentials | None = None,
    ) -> Repository:
        """Sets `fields`, such as `spec.description`, from `repository`; by default those that it fills."""
        request = calls.UpdateRepositoryRequest(name=name, repository=repository, credentials=credentials)
        if paths := texts(fields):
            request.update_mask.paths.extend(paths)
        return await self._call("UpdateRepository", request, Repository)

    async def sync_repository(self, name: str) -> Repository:
        """Fetches from the remote now."""
        return await self._call("SyncRepository", calls.SyncRepositoryRequest(name=name), Repository)

    async def unregister_repository(self, name: str) -> None:
        """Forgets a repository and its credentials. The remote is not touched."""
        await self._call("UnregisterRepository", calls.UnregisterRepositoryRequest(name=name), Empty)
