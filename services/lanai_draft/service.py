"""Opens and closes drafts. It keeps no state, so any replica can close a draft that another opened."""

from __future__ import annotations

import asyncio
import secrets

from lanai.draft.v1.draft_api import DraftCommit
from lanai.draft.v1.draft_pb2 import OpenDraftRequest, OpenDraftResponse
from lanai.git.v1.change_pb2 import Audit, Change, Outcome
from lanai.git.v1.git_api import GitAdapter
from lanai_core import limits
from lanai_core.errors import LanaiError, Reason, unanswered_change

# How long to keep trying an adapter that has gone away, which is about how long a restart takes.
_PAUSES = (0.1, 0.2, 0.5, 1.0, 1.0, 2.0)
# With these the adapter has not seen the remote, and so cannot tell whether an earlier try landed.
_NO_VERDICT = (
    Reason.REMOTE_UNREACHABLE,
    Reason.REMOTE_AUTH_FAILED,
    Reason.REMOTE_READ_ONLY,
    Reason.STORAGE_FULL,
)


class DraftService(DraftCommit):
    def __init__(self, git: GitAdapter) -> None:
        self._git = git

    async def OpenDraft(self, request: OpenDraftRequest) -> OpenDraftResponse:
        asked = request.request
        _check_text(asked.request_id, request.comment)
        if asked.request_id and (done := await self._git.FindRequest(asked)).revisions:
            return OpenDraftResponse(done=done)
        # With an id of our own, closing can be tried again even when the caller gave none.
        audit = Audit(
            actor=request.actor,
            comment=request.comment,
            request_id=asked.request_id or secrets.token_hex(12),
            request_hash=asked.request_hash,
        )
        return OpenDraftResponse(
            draft=Change(
                namespace=asked.namespace,
                repository=asked.repository,
                audit=audit,
                validate_only=request.validate_only,
            )
        )

    async def CloseDraft(self, request: Change) -> Outcome:
        for tries, pause in enumerate(_PAUSES):
            try:
                return await self._git.ApplyChange(request)
            except LanaiError as error:
                if tries and error.reason in _NO_VERDICT:
                    raise unanswered_change(str(error)) from error
                if error.reason is not Reason.SERVICE_UNAVAILABLE:
                    raise
            await asyncio.sleep(pause)
        raise unanswered_change()


def _check_text(request_id: str, comment: str) -> None:
    if len(request_id) > limits.REQUEST_ID_BYTES or not all("!" <= letter <= "~" for letter in request_id):
        message = f"a request id is at most {limits.REQUEST_ID_BYTES} ASCII characters, with no spaces"
        raise LanaiError(Reason.INVALID_REQUEST, message, field="request_id")
    if len(comment.encode()) > limits.COMMENT_BYTES:
        message = f"a comment is at most {limits.COMMENT_BYTES} bytes"
        raise LanaiError(Reason.LIMIT_EXCEEDED, message, field="comment")
