"""The fields of a revision that an update may name, by where they are kept."""

from __future__ import annotations

from collections.abc import Iterable
from operator import attrgetter

from google.protobuf.message import Message

IN_METADATA = ("metadata.labels", "metadata.annotations", "metadata.finalizers")
IN_KPTFILE = (
    "spec.package_metadata.labels",
    "spec.package_metadata.annotations",
    "spec.readiness_gates",
    "status.conditions",
)


def changed(old: Message, new: Message, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if attrgetter(path)(old) != attrgetter(path)(new)]


def filled(message: Message, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if attrgetter(path)(message)]
