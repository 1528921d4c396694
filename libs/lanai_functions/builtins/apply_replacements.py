"""apply-replacements: copies a field of one resource into fields of others, as kustomize does."""

from __future__ import annotations

from collections.abc import Iterator

from lanai_core import limits
from lanai_functions import Call, FunctionFailed, Resource
from lanai_functions.builtins import _config, _kinds
from lanai_functions.builtins._config import Section
from lanai_functions.builtins._field_path import FieldPath
from lanai_functions.builtins._inventory import Inventory, Selector
from lanai_functions.builtins._reports import failed_at, quote, reporting_failure
from lanai_yaml import Node, Scalar, assign

VERSIONS = ("v0.1.0", "v0.1.1", "v0.1.2", "v0.1.3", "v0.1.4", "v0.1.5")

# From this release on a path may find many fields and must find one, and a field keeps its own type.
_STRICT = (0, 1, 2)
_KIND = "ApplyReplacements"
_DEFAULT_PATH = "metadata.name"
_SCALARS_ONLY = "delimiter option can only be used with scalar nodes"
# Strings to YAML 1.2 but booleans to Kubernetes, so quotes would change their meaning.
_OLD_BOOLEANS = frozenset(("y", "n", "yes", "no", "on", "off"))


def run(call: Call) -> None:
    with reporting_failure(call):
        if not call.config:
            raise FunctionFailed(f"FunctionConfig is missing. Expect `{_KIND}`")
        if not _config.is_custom(call, _KIND):
            raise FunctionFailed(
                f"received functionConfig of kind {call.config.kind} "
                f"and apiVersion {call.config.api_version}, only functionConfig of kind {_KIND} "
                f"and apiVersion {_config.API_VERSION} is supported"
            )
        replacements = Section.of(call).sections("replacements")
        _kinds.refuse_place_annotations(path for replacement in replacements for path in _paths(replacement))
        inventory, budget = Inventory(call.resources), _Budget()
        for replacement in replacements:
            if "source" not in replacement or "targets" not in replacement:
                raise replacement.failed("replacements must specify a source and at least one target")
            value = _read(replacement.section("source"), inventory)
            for target in replacement.sections("targets"):
                _Target(target, budget, strict=call.version >= _STRICT).apply(value, inventory)
    _kinds.sort(call.resources)


def _paths(replacement: Section) -> Iterator[str]:
    yield replacement.section("source").text("fieldPath")
    for target in replacement.sections("targets"):
        yield from target.text_list("fieldPaths")


def _read(source: Section, inventory: Inventory) -> Node:
    identity = Selector(source).identity
    found = inventory.find(identity)
    if len(found) != 1:
        problem = "multiple matches for selector" if found else "nothing selected by"
        raise source.failed(f"{problem} {identity}:{source.text('fieldPath')}".removesuffix(":"))
    path = FieldPath(source.text("fieldPath") or _DEFAULT_PATH)
    value = next(iter(path.find(found[0])), None)
    if value is None or value.plain() in (None, {}, []):
        raise source.failed(f"fieldPath `{path.text}` is missing for replacement source {identity}")
    options = source.section("options")
    delimiter, index = options.text("delimiter"), options.integer("index")
    if not delimiter:
        return value
    if not isinstance(value, Scalar):
        raise failed_at(found[0], value, _SCALARS_ONLY)
    parts = value.text.split(delimiter)
    if not 0 <= index < len(parts):
        raise options.failed(f"options.index {index} is out of bounds for value {value.text}")
    return Scalar(parts[index]) if value.tag == "str" else Scalar.raw(parts[index])


class _Budget:
    """A value that is copied into itself doubles each time."""

    def __init__(self) -> None:
        self._nodes, self._characters = limits.YAML_ALIAS_NODES, limits.PACKAGE_BYTES

    def spend(self, value: object, depth: int) -> None:
        self._nodes -= 1
        self._characters -= len(value) if isinstance(value, str) else 0
        if min(self._nodes, self._characters) < 0 or depth >= limits.YAML_DEPTH:
            raise FunctionFailed("the replacements make the package too large, or nest it too deeply")
        if isinstance(value, dict | list):
            for child in value.values() if isinstance(value, dict) else value:
                self.spend(child, depth + 1)


class _Target:
    def __init__(self, target: Section, budget: _Budget, *, strict: bool) -> None:
        if "select" not in target:
            raise target.failed("target must specify resources to select")
        self._budget, self._strict = budget, strict
        self._select = Selector(target.section("select"))
        self._reject = [Selector(section) for section in target.sections("reject")]
        self._paths = target.text_list("fieldPaths") or [_DEFAULT_PATH]
        options = target.section("options")
        self._delimiter, self._index = options.text("delimiter"), options.integer("index")
        self._create = options.flag("create")

    def apply(self, value: Node, inventory: Inventory) -> None:
        resources = [
            resource
            for resource in inventory.find(self._select.identity)
            if self._select.fits_metadata(resource)
            and not any(reject.rejects(resource, inventory.identities[resource]) for reject in self._reject)
        ]
        # A faulty path is an error only if there is something to look it up in.
        paths = [FieldPath(path, many=self._strict) for path in self._paths] if resources else []
        for resource in resources:
            for path in paths:
                for field in self._fields(path, resource):
                    self._write(resource, field, value)
            inventory.update(resource)

    def _fields(self, path: FieldPath, resource: Resource) -> list[Node]:
        fields = path.find(resource, create=self._create)
        if self._strict and not fields:
            message = f"unable to find field {quote(path.text)} in replacement target"
            raise failed_at(resource, resource.node, message)
        return fields

    def _write(self, resource: Resource, field: Node, value: Node) -> None:
        if not isinstance(field, Scalar) or not isinstance(value, Scalar):
            if self._delimiter:
                raise failed_at(resource, field, _SCALARS_ONLY)
            if field.parent is None:
                raise failed_at(resource, field, "a replacement cannot replace a whole resource")
            if not field.equals(value):
                self._budget.spend(value.plain(), len(field.path()))
                assign(field, value.plain() if isinstance(value, Scalar) else value)
            return
        text = self._spliced(field.text_at(), value.text) if self._delimiter else value.text
        self._budget.spend(text, 0)
        model = field if self._strict else value
        if model.tag == "str" and (model.style or not {text.lower(), model.text.lower()} <= _OLD_BOOLEANS):
            field.set(text)
        elif text:
            field.set_raw(text, style="")
        else:
            field.set("")

    def _spliced(self, old: str, text: str) -> str:
        parts = old.split(self._delimiter)
        if self._index < 0:
            parts.insert(0, text)
        else:
            parts[self._index : self._index + 1] = [text]
        return self._delimiter.join(parts)
