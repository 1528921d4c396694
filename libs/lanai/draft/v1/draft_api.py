# Generated from lanai/draft/v1/draft.proto. Do not edit.
import abc
from collections.abc import AsyncIterator as Stream
from typing import Any, ClassVar
import lanai.draft.v1.draft_pb2
import lanai.git.v1.change_pb2


class DraftCommit(abc.ABC):
    DESCRIPTOR: ClassVar[Any] = lanai.draft.v1.draft_pb2.DESCRIPTOR.services_by_name["DraftCommit"]

    @abc.abstractmethod
    async def OpenDraft(self, request: lanai.draft.v1.draft_pb2.OpenDraftRequest) -> lanai.draft.v1.draft_pb2.OpenDraftResponse: ...

    @abc.abstractmethod
    async def CloseDraft(self, request: lanai.git.v1.change_pb2.Change) -> lanai.git.v1.change_pb2.Outcome: ...
