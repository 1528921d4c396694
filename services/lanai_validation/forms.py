"""Rules that a request meets or breaks by itself. Each yields its violations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from lanai.engine.v1.meta_pb2 import ObjectMeta
from lanai.engine.v1.revision_pb2 import PackageRevision, Task, UpgradeStrategy
from lanai_core import limits, names, paths, syntax
from lanai_core.errors import LanaiError, Reason

Violations = Iterator[LanaiError]


def dns_label(what: str, text: str, field: str) -> Violations:
    if not text:
        yield LanaiError(Reason.INVALID_NAME, f"a {what} is required", field=field)
    elif not syntax.is_dns_label(text):
        yield LanaiError(Reason.INVALID_NAME, f"the {what} {text!r} must be {syntax.DNS_LABEL}", field=field)


def identity(repository: str, package: str, workspace: str, within: str = "spec") -> Violations:
    """The limits on each part keep the composed name under Kubernetes' 253 characters."""
    yield from dns_label("repository name", repository, f"{within}.repository")
    yield from dns_label("workspace name", workspace, f"{within}.workspace_name")
    field = f"{within}.package_name"
    if not package:
        yield LanaiError(Reason.INVALID_NAME, "a package name is required", field=field)
    elif not all(map(syntax.is_dns_label, package.split("/"))):
        message = f"in the package name {package!r}, each part between slashes must be {syntax.DNS_LABEL}"
        yield LanaiError(Reason.INVALID_NAME, message, field=field)
    elif not syntax.is_dns_label(package.replace("/", "")):
        message = f"the package name {package!r} has more than 63 characters, slashes apart"
        yield LanaiError(Reason.INVALID_NAME, message, field=field)


def labels(given: Mapping[str, str], field: str) -> Violations:
    yield from _keys("label", given, field)
    for key, value in given.items():
        if not syntax.is_label_value(value):
            message = f"the value {value!r} of the label {key!r} must be {syntax.LABEL_VALUE}"
            yield LanaiError(Reason.INVALID_METADATA, message, field=field)


def metadata(given: ObjectMeta, current: ObjectMeta, within: str = "metadata") -> Violations:
    yield from labels(given.labels, f"{within}.labels")
    yield from _keys("annotation", given.annotations, f"{within}.annotations")
    yield from _keys("finalizer", given.finalizers, f"{within}.finalizers")
    if given.labels.get(names.LATEST_LABEL) != current.labels.get(names.LATEST_LABEL):
        message = f"the label {names.LATEST_LABEL} is managed by the server"
        yield LanaiError(Reason.INVALID_METADATA, message, field=f"{within}.labels")
    if given.ByteSize() > limits.METADATA_BYTES:
        message = f"labels, annotations and finalizers may take at most {limits.METADATA_BYTES} bytes"
        yield LanaiError(Reason.LIMIT_EXCEEDED, message, field=within)


def kptfile_fields(given: PackageRevision, current: PackageRevision) -> Violations:
    """Only what is new: a Kptfile written by hand may hold anything."""
    new, old = given.spec.package_metadata, current.spec.package_metadata
    yield from labels(dict(new.labels.items() - old.labels.items()), "spec.package_metadata.labels")
    added = new.annotations.keys() - old.annotations.keys()
    yield from _keys("annotation", added, "spec.package_metadata.annotations")
    if not all(
        gate.condition_type or gate in current.spec.readiness_gates for gate in given.spec.readiness_gates
    ):
        message = "a readiness gate needs a condition type"
        yield LanaiError(Reason.INVALID_REQUEST, message, field="spec.readiness_gates")
    for condition in given.status.conditions:
        valid = condition.type and condition.status in ("True", "False", "Unknown")
        if not valid and condition not in current.status.conditions:
            message = f"the condition {condition.type!r} needs a type, and a status of True, False or Unknown"
            yield LanaiError(Reason.INVALID_REQUEST, message, field="status.conditions")


def task(given: Task) -> Violations:
    kind, upgrade = given.WhichOneof("kind"), given.upgrade
    if kind is None:
        yield bad_task("a task must be one of init, clone, edit and upgrade")
    elif kind == "clone" and not (given.clone.upstream or given.clone.git.repo):
        yield bad_task("a clone task needs an upstream revision or a Git address")
    elif kind == "edit" and not given.edit.source:
        yield bad_task("an edit task needs a source revision")
    elif upgrade.strategy not in UpgradeStrategy.values():
        yield bad_task(f"there is no upgrade strategy {upgrade.strategy}")
    elif sum(map(bool, (upgrade.new_upstream, upgrade.new_revision, upgrade.new_ref))) > 1:
        yield bad_task("an upgrade takes only one of a new upstream, a revision number and a ref")
    if (directory := given.clone.git.directory.strip("/")) and (fault := paths.path_fault(directory)):
        yield LanaiError(Reason.INVALID_PATH, f"the directory {directory!r} {fault}", field="spec.tasks")


def subpackage(directory: str, given: Task) -> Violations:
    if not all(map(syntax.is_dns_label, directory.split("/"))) or len(directory) > 253:
        message = f"in the directory {directory!r}, each part between slashes must be {syntax.DNS_LABEL}"
        yield LanaiError(Reason.INVALID_PATH, message, field="directory")
    if given.WhichOneof("kind") in ("clone", "upgrade"):
        yield from task(given)
    else:
        yield bad_task("a subpackage can only be cloned or upgraded")


def version(current: ObjectMeta, named: str, required: bool) -> Violations:
    if required and not named:
        message = f"a resource version must be specified for this change to {current.name}"
        hint = "Read the revision, and name its version."
        yield LanaiError(Reason.VERSION_REQUIRED, message, current.name, "resource_version", hint=hint)
    elif named and named != current.resource_version:
        message = (
            f"{current.name} has been modified: it is at version {current.resource_version}, not {named}"
        )
        hint = "Read it again, check what has changed, and retry."
        yield LanaiError(Reason.STALE_VERSION, message, current.name, "resource_version", hint=hint)


def bad_task(message: str) -> LanaiError:
    return LanaiError(Reason.INVALID_TASK, message, field="spec.tasks")


def _keys(what: str, given: Iterable[str], field: str) -> Violations:
    for key in given:
        if not syntax.is_label_key(key):
            message = f"the {what} {key!r} must be an optional DNS name and slash, then {syntax.LABEL_VALUE}"
            yield LanaiError(Reason.INVALID_METADATA, message, field=field)
