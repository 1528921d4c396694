"""Reads settings: the defaults, under the file, under the environment, under the command line."""

from __future__ import annotations

import dataclasses
import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

from lanai_core.errors import LanaiError, Reason, raise_all
from lanai_settings import checks
from lanai_settings.schema import Settings

log = logging.getLogger(__name__)

CONFIG_VARIABLE = "LANAI_CONFIG"
FILE_BYTES = 4 * 1024 * 1024

_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}
_WANTED = {bool: "true or false", int: "a whole number", float: "a number"}


class _Source(NamedTuple):
    """Where a value came from: a line of the file, a variable or a flag."""

    name: str
    line: int = 0


def variable(key: str) -> str:
    return "LANAI_" + key.upper().replace(".", "_")


def load(
    file: Path | None = None,
    environment: Mapping[str, str] | None = None,
    flags: Mapping[str, object] | None = None,
) -> Settings:
    """Raises every fault at once. A flag that is None was not given."""
    reader = _Reader(file, os.environ if environment is None else environment, flags or {})
    settings: Settings = reader.section(Settings, _parse_file(file) if file else None, "")
    if not reader.faults:
        for key, problem in checks.faults(settings):
            reader.fault(key, problem)
    raise_all(reader.faults)
    return settings


def _parse_file(file: Path) -> Any:
    try:
        with file.open("rb") as stream:
            data = stream.read(FILE_BYTES + 1)
    except OSError as error:
        message = f"cannot read the settings: {error.strerror}"
        raise LanaiError(Reason.INVALID_SETTINGS, message, file=str(file)) from None
    if len(data) > FILE_BYTES:
        raise LanaiError(Reason.LIMIT_EXCEEDED, "a settings file may hold up to 4 MiB", file=str(file))
    return _parse(data, str(file))


def _parse(data: bytes | str, name: str) -> Any:
    import lanai_yaml

    documents = lanai_yaml.parse(data, name).documents
    if len(documents) > 1:
        message = "the settings must be one YAML document"
        raise LanaiError(Reason.INVALID_SETTINGS, message, file=name, line=documents[1].line)
    return documents[0] if documents else None


class _Reader:
    """Walks the schema beside the YAML nodes."""

    def __init__(
        self, file: Path | None, environment: Mapping[str, str], flags: Mapping[str, object]
    ) -> None:
        self._file = file
        self._environment = environment
        self._flags = flags
        self._sources: dict[str, _Source] = {}
        self.faults: list[LanaiError] = []

    def fault(self, key: str, problem: str) -> None:
        # A setting that is missing is reported at the section that lacks it.
        name, line = self._source_of(key) or _Source("")
        message = f"{key or 'the file'} {problem}"
        self.faults.append(LanaiError(Reason.INVALID_SETTINGS, message, field=key, file=name, line=line))

    def section(self, schema: Any, node: Any, path: str) -> Any:
        entries = dict(node.items()) if self._is(node, "Map", path, "must hold 'name: value' lines") else {}
        types = get_type_hints(schema, include_extras=True)
        values = {}
        for name, child in entries.items():
            self._locate(_join(path, name), child)
            if name not in types:
                self.fault(_join(path, name), f"is not a setting{_suggestion(name, types)}")
        for field in dataclasses.fields(schema):
            key = _join(path, field.name)
            before = len(self.faults)
            if (value := self._value(types[field.name], entries.get(field.name), key)) is not None:
                values[field.name] = value
            elif field.default is dataclasses.MISSING is field.default_factory:
                values[field.name] = ""
                if len(self.faults) == before:
                    self.fault(key, "is required")
        return schema(**values)

    def _value(self, kind: Any, node: Any, key: str) -> Any:
        if dataclasses.is_dataclass(kind):
            return self.section(kind, node, key)
        override = self._override(key)
        if get_origin(kind) not in (tuple, Mapping):
            if override is not None:
                return self._scalar(kind, override, key, Path.cwd())
            if not self._is(node, "Scalar", key, "must be a single value"):
                return None
            return self._scalar(kind, node.text, key, self._file.parent if self._file else Path.cwd())
        if override is not None:
            node = _parse(override, self._sources[key].name)
        if get_origin(kind) is Mapping:
            return node.plain() if self._is(node, "Map", key, "must hold 'name: value' lines") else None
        if not self._is(node, "Seq", key, "must be a list"):
            return None
        for index, item in enumerate(node):
            self._locate(f"{key}[{index}]", item)
        items = (self._value(get_args(kind)[0], item, f"{key}[{index}]") for index, item in enumerate(node))
        return tuple(item for item in items if item is not None)

    def _override(self, key: str) -> str | None:
        if (flag := self._flags.get(key)) is not None:
            self._sources[key] = _Source("--" + key.replace("_", "-"))
            return str(flag)
        if text := self._environment.get(variable(key), "").strip():
            self._sources[key] = _Source(variable(key))
            return text
        return None

    def _source_of(self, key: str) -> _Source | None:
        return next((self._sources[above] for above in _upwards(key) if above in self._sources), None)

    def _locate(self, key: str, node: Any) -> None:
        inherited = self._source_of(key)
        # A variable has no lines, so all that it holds is reported at its name.
        self._sources[key] = (
            inherited if inherited and not inherited.line else _Source(str(self._file), node.line)
        )

    def _is(self, node: Any, kind: str, key: str, problem: str) -> bool:
        """Whether there is a value, and it is of this kind."""
        if node is None or node.is_null:
            return False
        import lanai_yaml

        if not isinstance(node, getattr(lanai_yaml, kind)):
            self._sources.setdefault(key, _Source(str(self._file), node.line))
            self.fault(key, problem)
            return False
        return True

    def _scalar(self, kind: Any, text: str, key: str, base: Path) -> Any:
        if not (text := text.strip()):
            return None
        if "\0" in text:
            return self.fault(key, "may not hold a NUL character")
        if kind is str:
            return text
        if kind in (Path, Path | None):
            return Path(os.path.abspath(base / os.path.expanduser(text)))
        if get_origin(kind) is Literal:
            if text.lower() in get_args(kind):
                return text.lower()
            return self.fault(key, f"must be one of {', '.join(get_args(kind))}, not {text[:80]!r}")
        kind, bounds = get_args(kind) if get_origin(kind) is Annotated else (kind, None)
        try:
            value = _BOOLEANS[text.lower()] if kind is bool else kind(text)
        except (KeyError, ValueError):
            return self.fault(key, f"must be {_WANTED[kind]}, not {text[:80]!r}")
        if bounds and not bounds.least <= value <= bounds.most:
            return self.fault(key, f"must be from {bounds.least} to {bounds.most}, not {text[:80]}")
        return value


def _join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _upwards(key: str) -> Iterator[str]:
    """`a[0].b`, `a[0]`, `a`."""
    yield key
    yield from (key[:end] for end in range(len(key) - 1, 0, -1) if key[end] in ".[")


def _suggestion(name: str, known: Mapping[str, object]) -> str:
    import difflib

    close = difflib.get_close_matches(name.lower(), known, 1)
    return f"; did you mean {close[0]}?" if close else f"; here there are {', '.join(known)}"


def follow_functions(
    file: Path | None, first: Settings, clock: Callable[[], float] = time.monotonic
) -> Callable[[], Mapping[str, Any]]:
    """The `functions` section: the same object until the file has changed it. Looks once a second."""
    section, seen, looked = first.functions, b"", clock()

    def current() -> Mapping[str, Any]:
        nonlocal section, seen, looked
        if file and clock() - looked >= 1:
            looked = clock()
            try:
                # An empty file is one that an editor is in the middle of saving.
                if (data := file.read_bytes()) and data != seen:
                    seen = data
                    fresh = load(file).functions
                    section = section if fresh == section else fresh
            except (LanaiError, OSError) as error:
                log.warning("keeping the function settings as they were: %s", error)
        return section

    return current
