"""One exception class for each canonical code. Match on the class or on `reason`, never on the text."""

from __future__ import annotations

from collections.abc import Iterable

from lanai.engine.v1.bulk_calls_pb2 import ItemResult
from lanai.engine.v1.render_pb2 import RenderStatus
from lanai.engine.v1.review_pb2 import Conflict
from lanai_core.errors import Code, LanaiError, Reason

__all__ = [
    "AlreadyExistsError",
    "CancelledError",
    "Code",
    "ConflictError",
    "CursorExpiredError",
    "DeadlineExceededError",
    "Error",
    "FailedPreconditionError",
    "InternalError",
    "InvalidArgumentError",
    "NotFoundError",
    "PermissionDeniedError",
    "Reason",
    "ResourceExhaustedError",
    "UnauthenticatedError",
    "UnavailableError",
    "item_error",
]


class Error(LanaiError):
    """Has `code`, `reason`, `message`, and where known `object`, `field`, `file`, `line` and `hint`."""

    @property
    def violations(self) -> list[LanaiError]:
        """Everything that is wrong with the request, this first."""
        return [self, *self.others]

    @property
    def render_status(self) -> RenderStatus | None:
        """What each function reported, if a render failed."""
        return next((detail for detail in self.details if isinstance(detail, RenderStatus)), None)

    @property
    def conflicts(self) -> list[Conflict]:
        """The conflicts of an upgrade or rebase that was told to fail on any."""
        return [detail for detail in self.details if isinstance(detail, Conflict)]


class InvalidArgumentError(Error):
    """The request is wrong, whatever the state of the server."""


class NotFoundError(Error):
    """What the request names does not exist."""


class AlreadyExistsError(Error):
    """What the request would create exists."""


class FailedPreconditionError(Error):
    """A rule or a failed render stands in the way. Retrying does not help until something changes."""


class ConflictError(Error):
    """The object changed since it was read. Read it again."""


class CursorExpiredError(Error):
    """The server no longer has the changes after a watch's cursor."""


class UnauthenticatedError(Error):
    """The token is missing, wrong, expired or revoked."""


class PermissionDeniedError(Error):
    """The caller may not do this."""


class ResourceExhaustedError(Error):
    """The request is past a limit, or the server is overloaded."""


class UnavailableError(Error):
    """The server or a Git remote did not answer. A write may or may not have happened."""


class DeadlineExceededError(Error):
    """The timeout ran out. A write may or may not have happened."""


class CancelledError(Error):
    """The call was cancelled, or its client closed."""


class InternalError(Error):
    """The server failed, or does not have the call."""


_CLASSES: dict[Code, type[Error]] = {
    Code.INVALID_ARGUMENT: InvalidArgumentError,
    Code.NOT_FOUND: NotFoundError,
    Code.ALREADY_EXISTS: AlreadyExistsError,
    Code.FAILED_PRECONDITION: FailedPreconditionError,
    Code.ABORTED: ConflictError,
    Code.OUT_OF_RANGE: CursorExpiredError,
    Code.UNAUTHENTICATED: UnauthenticatedError,
    Code.PERMISSION_DENIED: PermissionDeniedError,
    Code.RESOURCE_EXHAUSTED: ResourceExhaustedError,
    Code.UNAVAILABLE: UnavailableError,
    Code.DEADLINE_EXCEEDED: DeadlineExceededError,
    Code.CANCELLED: CancelledError,
}


def item_error(item: ItemResult) -> Error | None:
    """Why one item of a bulk call failed; None if it did not."""
    if not item.error.violations:
        return None
    from lanai_rpc import status

    error = status.from_detail(item.error)
    return _typed(error, error.code)


def from_call(code: int, message: str, trailers: Iterable[tuple[str, str | bytes]]) -> Error:
    from lanai_rpc import status

    # The call's own code decides, so that a reason newer than this SDK still gets the right class.
    return _typed(status.from_call(code, message, trailers), Code(code))


def _typed(error: LanaiError, code: Code) -> Error:
    return _CLASSES.get(code, InternalError)(**vars(error))
