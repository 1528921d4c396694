"""The rules of a roll-out's list of targets."""

from __future__ import annotations

from collections.abc import Container, Sequence

from lanai.engine.v1.bulk_calls_pb2 import Target
from lanai.engine.v1.meta_pb2 import ObjectMeta
from lanai_core import names
from lanai_core.errors import LanaiError, Reason
from lanai_validation import forms


def check(targets: Sequence[Target], registered: Container[str]) -> forms.Violations:
    packages: dict[tuple[str, str], str] = {}
    directories: dict[tuple[str, str], str] = {}
    for index, target in enumerate(targets):
        field, repository, path = f"targets[{index}]", target.repository, target.package_name
        faults = list(forms.identity(repository, path, target.workspace_name, field))
        yield from faults
        yield from forms.metadata(
            ObjectMeta(labels=target.labels, annotations=target.annotations), ObjectMeta(), field
        )
        if faults:
            continue
        if repository not in registered:
            message = f"repository {repository!r} is not registered"
            yield LanaiError(Reason.REPOSITORY_NOT_FOUND, message, repository, f"{field}.repository")
        above = [(repository, parent) for parent in names.ancestors(path)]
        clashes = [
            directories.get((repository, path)),
            *(packages.get(key) for key in [*above, (repository, path)]),
        ]
        if other := next(filter(None, clashes), None):
            relation = "is named twice" if other == path else f"overlaps the target {other!r}"
            message = f"in repository {repository!r}, package {path!r} {relation}"
            yield LanaiError(Reason.INVALID_REQUEST, message, field=f"{field}.package_name")
        packages[repository, path] = path
        directories |= dict.fromkeys(above, path)
    if not targets:
        yield LanaiError(Reason.INVALID_REQUEST, "a roll-out needs at least one target", field="targets")
