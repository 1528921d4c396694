"""The one error type, and the one table from its reasons to canonical codes."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from google.protobuf.message import Message


class Code(enum.IntEnum):
    """gRPC's canonical codes, here so that libraries need not import grpc."""

    CANCELLED = 1
    UNKNOWN = 2
    INVALID_ARGUMENT = 3
    DEADLINE_EXCEEDED = 4
    NOT_FOUND = 5
    ALREADY_EXISTS = 6
    PERMISSION_DENIED = 7
    RESOURCE_EXHAUSTED = 8
    FAILED_PRECONDITION = 9
    ABORTED = 10
    OUT_OF_RANGE = 11
    UNIMPLEMENTED = 12
    INTERNAL = 13
    UNAVAILABLE = 14
    DATA_LOSS = 15
    UNAUTHENTICATED = 16


class Reason(enum.Enum):
    """Why a call failed. The names are public API: clients match on them."""

    code: Code

    def __new__(cls, code: Code) -> Reason:
        member = object.__new__(cls)
        member._value_ = len(cls.__members__)
        member.code = code
        return member

    INVALID_REQUEST = Code.INVALID_ARGUMENT
    INVALID_NAME = Code.INVALID_ARGUMENT
    INVALID_METADATA = Code.INVALID_ARGUMENT
    INVALID_LIFECYCLE = Code.INVALID_ARGUMENT
    INVALID_TASK = Code.INVALID_ARGUMENT
    INVALID_SELECTOR = Code.INVALID_ARGUMENT
    INVALID_PATH = Code.INVALID_ARGUMENT
    INVALID_YAML = Code.INVALID_ARGUMENT
    INVALID_RESOURCE = Code.INVALID_ARGUMENT
    INVALID_KPTFILE = Code.INVALID_ARGUMENT
    INVALID_IMAGE = Code.INVALID_ARGUMENT
    INVALID_SETTINGS = Code.INVALID_ARGUMENT
    VERSION_REQUIRED = Code.INVALID_ARGUMENT
    REQUEST_ID_REUSED = Code.INVALID_ARGUMENT

    REPOSITORY_NOT_FOUND = Code.NOT_FOUND
    PACKAGE_NOT_FOUND = Code.NOT_FOUND
    REVISION_NOT_FOUND = Code.NOT_FOUND
    FILE_NOT_FOUND = Code.NOT_FOUND
    REF_NOT_FOUND = Code.NOT_FOUND
    TREE_NOT_FOUND = Code.NOT_FOUND
    CONFLICT_NOT_FOUND = Code.NOT_FOUND
    FUNCTION_NOT_FOUND = Code.NOT_FOUND
    TOKEN_NOT_FOUND = Code.NOT_FOUND
    BINDING_NOT_FOUND = Code.NOT_FOUND

    REPOSITORY_EXISTS = Code.ALREADY_EXISTS
    PACKAGE_EXISTS = Code.ALREADY_EXISTS
    WORKSPACE_EXISTS = Code.ALREADY_EXISTS
    TOKEN_EXISTS = Code.ALREADY_EXISTS

    PACKAGE_OVERLAP = Code.FAILED_PRECONDITION
    INVALID_TRANSITION = Code.FAILED_PRECONDITION
    WRONG_LIFECYCLE = Code.FAILED_PRECONDITION
    INVALID_SOURCE = Code.FAILED_PRECONDITION
    GATES_NOT_MET = Code.FAILED_PRECONDITION
    HAS_FINALIZERS = Code.FAILED_PRECONDITION
    IS_UPSTREAM = Code.FAILED_PRECONDITION
    RENDER_FAILED = Code.FAILED_PRECONDITION
    # The render failed, and the files were saved because the revision asks for that.
    SAVED_UNRENDERED = Code.FAILED_PRECONDITION
    FUNCTION_UNAVAILABLE = Code.FAILED_PRECONDITION
    MERGE_FAILED = Code.FAILED_PRECONDITION
    OPEN_CONFLICTS = Code.FAILED_PRECONDITION
    WOULD_UNDO = Code.FAILED_PRECONDITION
    BRANCH_MISSING = Code.FAILED_PRECONDITION
    NOT_A_REPOSITORY = Code.FAILED_PRECONDITION
    REMOTE_AUTH_FAILED = Code.FAILED_PRECONDITION
    REMOTE_REFUSED = Code.FAILED_PRECONDITION
    REMOTE_READ_ONLY = Code.FAILED_PRECONDITION
    UNSUPPORTED_FORMAT = Code.FAILED_PRECONDITION

    STALE_VERSION = Code.ABORTED
    PRECONDITION_CHANGED = Code.ABORTED
    CURSOR_EXPIRED = Code.OUT_OF_RANGE

    UNAUTHENTICATED = Code.UNAUTHENTICATED
    PERMISSION_DENIED = Code.PERMISSION_DENIED
    SELF_APPROVAL = Code.PERMISSION_DENIED
    FUNCTION_NOT_ALLOWED = Code.PERMISSION_DENIED

    LIMIT_EXCEEDED = Code.RESOURCE_EXHAUSTED
    OVERLOADED = Code.RESOURCE_EXHAUSTED
    STORAGE_FULL = Code.RESOURCE_EXHAUSTED

    REMOTE_UNREACHABLE = Code.UNAVAILABLE
    OUTCOME_UNKNOWN = Code.UNAVAILABLE
    CACHE_UNAVAILABLE = Code.UNAVAILABLE
    SERVICE_UNAVAILABLE = Code.UNAVAILABLE
    PARTLY_WRITTEN = Code.DATA_LOSS
    DEADLINE_EXCEEDED = Code.DEADLINE_EXCEEDED
    CANCELLED = Code.CANCELLED
    UNIMPLEMENTED = Code.UNIMPLEMENTED
    # Porch's evaluator contract fixes this code.
    FUNCTION_FAILED = Code.INTERNAL
    INTERNAL = Code.INTERNAL


@dataclass(eq=False)
class LanaiError(Exception):
    """A failure that a user can be told about."""

    reason: Reason
    message: str
    # The repository, package or revision at fault, and the request field.
    object: str = ""
    field: str = ""
    file: str = ""
    line: int = 0
    # The next step, as a sentence.
    hint: str = ""
    # Structured extras, such as a failed render's RenderStatus.
    details: Sequence[Message] = ()
    # Further violations of the same request.
    others: Sequence[LanaiError] = ()

    @property
    def code(self) -> Code:
        return self.reason.code

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file and self.line else self.file
        own = f"{place}: {self.message}" if place else self.message
        return "; ".join([own, *map(str, self.others)])

    def __reduce__(self) -> tuple[Any, ...]:
        # Errors cross from worker processes by pickle.
        return type(self), (self.reason, self.message), self.__dict__


def raise_all(violations: Sequence[LanaiError]) -> None:
    """Raises the first violation, carrying the rest."""
    if violations:
        first, *others = violations
        first.others = [*first.others, *(one for other in others for one in (other, *other.others))]
        for other in others:
            other.others = ()
        raise first


def unanswered_change(cause: str = "") -> LanaiError:
    message = "the Git adapter did not answer, so the change may or may not have been saved"
    hint = "Send the request again with the same request id."
    return LanaiError(Reason.OUTCOME_UNKNOWN, f"{message}: {cause}" if cause else message, hint=hint)
