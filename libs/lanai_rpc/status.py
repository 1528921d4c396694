"""LanaiError to google.rpc.Status, and back."""

from __future__ import annotations

from collections.abc import Iterable

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.any_pb2 import Any
from google.protobuf.message import Message
from google.rpc import error_details_pb2, status_pb2

from lanai.engine.v1 import errors_pb2
from lanai_core.errors import Code, LanaiError, Reason

DOMAIN = "lanai"
STATUS_KEY = "grpc-status-details-bin"

# Trailers carry the status, and most gRPC clients refuse more than 8 KiB of them.
_MESSAGE_BYTES = 600
_STATUS_BYTES = 4200
_TEXT_CHARACTERS = 400

# For failures that did not come from a Lanai service, such as a lost connection.
_FOREIGN: dict[int, Reason] = {
    Code.CANCELLED: Reason.CANCELLED,
    Code.INVALID_ARGUMENT: Reason.INVALID_REQUEST,
    Code.DEADLINE_EXCEEDED: Reason.DEADLINE_EXCEEDED,
    # This is how Porch's function runner says that it lacks a function.
    Code.NOT_FOUND: Reason.FUNCTION_NOT_FOUND,
    Code.PERMISSION_DENIED: Reason.PERMISSION_DENIED,
    Code.RESOURCE_EXHAUSTED: Reason.LIMIT_EXCEEDED,
    Code.UNIMPLEMENTED: Reason.UNIMPLEMENTED,
    Code.UNAVAILABLE: Reason.SERVICE_UNAVAILABLE,
    Code.UNAUTHENTICATED: Reason.UNAUTHENTICATED,
}


def to_detail(error: LanaiError) -> errors_pb2.ErrorDetail:
    detail = errors_pb2.ErrorDetail()
    for one in (error, *error.others):
        detail.violations.add(
            reason=one.reason.name,
            message=one.message,
            object=one.object,
            field=one.field,
            file=one.file,
            line=one.line,
            hint=one.hint,
        )
    return detail


def from_detail(detail: errors_pb2.ErrorDetail) -> LanaiError:
    first, *others = (
        LanaiError(
            Reason.__members__.get(one.reason, Reason.INTERNAL),
            one.message,
            object=one.object,
            field=one.field,
            file=one.file,
            line=one.line,
            hint=one.hint,
        )
        for one in detail.violations
    )
    first.others = others
    return first


def to_status(error: LanaiError) -> status_pb2.Status:
    """Shortens long texts and lists until the status fits in the trailers."""
    text = str(error).encode()
    message = text[:_MESSAGE_BYTES].decode(errors="ignore") + ("..." if len(text) > _MESSAGE_BYTES else "")
    info = error_details_pb2.ErrorInfo(reason=error.reason.name, domain=DOMAIN)
    details = [info, to_detail(error), *(type(d).FromString(d.SerializeToString()) for d in error.details)]
    characters, entries = 8 * _TEXT_CHARACTERS, 64
    while True:
        status = status_pb2.Status(code=error.code, message=message)
        for detail in details[: 2 + entries]:
            status.details.add().Pack(detail)
        if status.ByteSize() <= _STATUS_BYTES or not entries:
            return status
        characters = max(characters // 2, _TEXT_CHARACTERS // 4)
        entries //= 2
        for detail in details:
            _shorten(detail, characters, max(entries, 1))


def _shorten(message: Message, characters: int, entries: int) -> None:
    for field, value in message.ListFields():
        if isinstance(value, str) and len(value) > characters:
            half = characters // 2 - 3
            setattr(message, field.name, f"{value[:half]} ... {value[-half:]}")
        elif isinstance(value, Message):
            _shorten(value, characters, entries)
        elif field.message_type is not None and not field.message_type.GetOptions().map_entry:
            # A pipeline stops at its failure, so there the last entries matter most.
            if field.name == "functions":
                del value[:-entries]
            else:
                del value[entries:]
            for entry in value:
                _shorten(entry, characters, entries)


def from_call(code: int, message: str, trailers: Iterable[tuple[str, str | bytes]]) -> LanaiError:
    """The error of a failed call, from its numeric code, its message and its trailing metadata."""
    packed = dict(trailers).get(STATUS_KEY)
    details = status_pb2.Status.FromString(packed).details if isinstance(packed, bytes) else ()
    messages = [found for detail in details if (found := _unpack(detail)) is not None]
    for own in messages:
        if isinstance(own, errors_pb2.ErrorDetail):
            error = from_detail(own)
            error.details = [
                m for m in messages if m is not own and m.DESCRIPTOR.file.package != "google.rpc"
            ]
            return error
    return LanaiError(_FOREIGN.get(code, Reason.INTERNAL), message)


def _unpack(detail: Any) -> Message | None:
    try:
        descriptor = descriptor_pool.Default().FindMessageTypeByName(detail.TypeName())
    except KeyError:
        return None
    return message_factory.GetMessageClass(descriptor).FromString(detail.value)
