"""Applies an update's field mask."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.message import Message

from lanai_core import fields
from lanai_core.errors import LanaiError, Reason

M = TypeVar("M", bound=Message)


def updated(current: M, given: M, mask: FieldMask, allowed: Sequence[str], hint: str = "") -> M:
    """A copy of `current` with the masked fields of `given`; with no mask, with those that it fills."""
    chosen = [] if mask.paths else fields.filled(given, allowed)
    for path in mask.paths:
        under = [field for field in allowed if path in ("*", field) or field.startswith(f"{path}.")]
        if not under:
            message = f"{path!r} cannot be updated; these can: {', '.join(allowed)}"
            raise LanaiError(Reason.INVALID_REQUEST, message, field="update_mask", hint=hint)
        chosen += under
    result = type(current)()
    result.CopyFrom(current)
    for path in chosen:
        *parents, leaf = path.split(".")
        source, target = given, result
        for parent in parents:
            source, target = getattr(source, parent), getattr(target, parent)
        target.ClearField(leaf)
        target.MergeFrom(type(target)(**{leaf: getattr(source, leaf)}))
    return result
