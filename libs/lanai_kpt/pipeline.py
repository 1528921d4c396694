"""The steps of a Kptfile's pipeline: their rules, their configs, and the resources that they select."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lanai_core.errors import LanaiError, Reason
from lanai_kpt import KPTFILE, schema
from lanai_kpt.kptfile import Kptfile, texts
from lanai_kpt.package import Package
from lanai_kpt.resource import Resource, join
from lanai_yaml import Map, YamlFile, parse

_IDENTITY = {
    "apiVersion": ("apiVersion",),
    "kind": ("kind",),
    "name": ("metadata", "name"),
    "namespace": ("metadata", "namespace"),
}

# Paths in a resource, and the text that must be at each.
Selector = list[tuple[tuple[str, ...], str]]


class Step(NamedTuple):
    """A function as the stored Kptfile declares it. Edits by earlier functions do not change it."""

    image: str
    tag: str = ""
    name: str = ""
    exec: str = ""
    is_validator: bool = False
    config_map: Mapping[str, str] | None = None
    config_path: str = ""
    config_ref: Selector | None = None
    selectors: Sequence[Selector] = ()
    exclusions: Sequence[Selector] = ()
    file_pattern: str = ""
    when: str = ""
    # Where it is declared: the package, a field such as `pipeline.mutators[0]`, and the line.
    package: str = ""
    field: str = ""
    line: int = 0

    def error(self, message: str, reason: Reason = Reason.INVALID_KPTFILE, hint: str = "") -> LanaiError:
        file = join(self.package, KPTFILE)
        return LanaiError(reason, f"{self.field}: {message}", file=file, line=self.line, hint=hint)

    def select(self, resources: list[Resource]) -> list[Resource]:
        """Returns the same list if the step has no criteria."""
        if self.selectors:
            resources = [r for r in resources if any(_matches(r, one) for one in self.selectors)]
        if self.exclusions:
            resources = [r for r in resources if not any(_matches(r, one) for one in self.exclusions)]
        if self.file_pattern:
            import re2

            options = re2.Options()
            options.log_errors = False
            try:
                search = re2.compile(self.file_pattern, options).search
            except re2.error:
                raise self.error(f"`resourceFileRegexp` {self.file_pattern!r} is invalid") from None
            resources = [resource for resource in resources if search(resource.file)]
        return resources

    def config(self, package: Package, resources: list[Resource]) -> Resource | None:
        """A copy of the function's config, with the edits of earlier functions."""
        if self.config_map:
            return _inline_config(self.config_map)
        if self.config_path:
            for resource in resources:
                if resource.path == self.config_path and resource.package == self.package:
                    return resource.copy()
            path = join(self.package, self.config_path)
            return Resource(single_config(parse(package.files[path].data, path)))
        if self.config_ref:
            found = [r for r in resources if r.package == self.package and _matches(r, self.config_ref)]
            if len(found) != 1:
                wanted = " ".join(text for _, text in self.config_ref)
                raise self.error(f"`configRef` must match one resource, but {len(found)} match {wanted}")
            return found[0].copy()
        return None


def _inline_config(data: Mapping[str, str]) -> Resource:
    return Resource(
        Map({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "function-input"}, "data": data})
    )


def single_config(file: YamlFile) -> Map:
    """The one KRM resource in a function config's file."""
    documents = file.documents
    if len(documents) != 1 or not isinstance(documents[0], Map):
        problem = f"must not contain more than one config, got {len(documents)}"
        message = f"functionConfig {problem if len(documents) > 1 else 'must contain a resource'}"
        raise LanaiError(Reason.INVALID_RESOURCE, message, file=file.name)
    try:
        Resource(documents[0], file.name).check()
    except LanaiError as error:
        error.hint = ""
        raise
    return documents[0]


def load(package: Package, directory: str) -> list[Step]:
    """One package's mutators, then its validators. Raises if its Kptfile or a config file is faulty."""
    kptfile = Kptfile(package.yaml(join(directory, KPTFILE)))
    kptfile.validate()
    steps = []
    for group in ("mutators", "validators"):
        for position, entry in enumerate(kptfile.node.seq_at("pipeline", group) or ()):
            if not isinstance(entry, Map):
                raise schema.invalid(f"pipeline.{group}[{position}] is empty", kptfile.file.name, entry)
            steps.append(_step(entry, directory, group, position))
            _check(steps[-1], package)
    return steps


def check_config_files(package: Package, directory: str, steps: Sequence[Step]) -> None:
    """A config file must be a resource of the very package that names it."""
    named = [step for step in steps if step.config_path]
    own = set(package.resource_paths(directory)) if named else ()
    for step in named:
        if join(directory, step.config_path) not in own:
            raise step.error(
                f"functionConfig {step.config_path!r} is missing from this package's resources",
                hint="It must be a YAML or JSON file that is neither in a subpackage nor in .krmignore.",
            )


def _step(entry: Map, directory: str, group: str, position: int) -> Step:
    fields = {key: entry.text_at(key) for key in entry}
    path, reference = fields.get("configPath"), entry.map_at("configRef")
    return Step(
        image=fields.get("image", ""),
        tag=fields.get("tag", ""),
        name=fields.get("name", ""),
        exec=fields.get("exec", ""),
        is_validator=group == "validators",
        config_map=texts(entry.get("configMap")),
        config_path=posixpath.normpath(path) if path else "",
        config_ref=selector_of(reference) if reference else None,
        selectors=_selectors(entry, "selectors"),
        exclusions=[selector for selector in _selectors(entry, "exclude") if selector],
        file_pattern=fields.get("resourceFileRegexp", ""),
        when=fields.get("when", ""),
        package=directory,
        field=f"pipeline.{group}[{position}]",
        line=entry.line,
    )


def _check(step: Step, package: Package) -> None:
    if bool(step.image) == bool(step.exec):
        raise step.error("must specify exactly one of `image` and `exec`")
    configs = {"configMap": step.config_map, "configPath": step.config_path, "configRef": step.config_ref}
    given = [key for key, value in configs.items() if value]
    if len(given) > 1:
        raise step.error(f"functionConfig must not specify both `{given[0]}` and `{given[1]}`")
    if step.config_ref is not None and not {"kind", "name"} <= {path[-1] for path, _ in step.config_ref}:
        raise step.error("`configRef` must have a `kind` and a `name`")
    if path := step.config_path:
        if path.startswith("/"):
            raise step.error(f"`configPath` {path!r}: path must be relative")
        if path.partition("/")[0] == "..":
            raise step.error(f"`configPath` {path!r}: path must not be outside the package")
        if not package.is_file(join(step.package, path)):
            raise step.error(f"functionConfig {path!r} is missing, or is not a regular file")
        single_config(package.yaml(join(step.package, path)))


def _selectors(entry: Map, key: str) -> list[Selector]:
    return [selector_of(node) if isinstance(node, Map) else [] for node in entry.seq_at(key) or ()]


def selector_of(node: Map) -> Selector:
    selector: Selector = [(path, text) for key, path in _IDENTITY.items() if (text := node.text_at(key))]
    for key in ("labels", "annotations"):
        selector += [(("metadata", key, name), text) for name, text in texts(node.get(key)).items()]
    return selector


def _matches(resource: Resource, selector: Selector) -> bool:
    node = resource.node
    return all(node.text_at(*path) == text and (text or node.lookup(*path)) for path, text in selector)
