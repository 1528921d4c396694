"""Runs one script. Its time and memory are bounded by the worker around it."""

from __future__ import annotations

import json
import re
from functools import lru_cache
from typing import Any, NamedTuple, cast

import starlark

from lanai_core import limits
from lanai_functions.call import Unsupported
from lanai_functions.scripting import dialect, libraries

_DIALECT = starlark.Dialect.extended()
_DIALECT.enable_types = starlark.DialectTypes.DISABLE
_GLOBALS = starlark.Globals.extended_by(
    [starlark.LibraryExtension.StructType, starlark.LibraryExtension.Partial, starlark.LibraryExtension.Json]
)
_OPTIONS = starlark.EvalOptions(max_callstack_size=1000)
_LOG_CHARACTERS = limits.MIB
_REPORT = re.compile(r"^error: (.*?)\n *--> [^\n]*:(\d+):(\d+)$", re.MULTILINE | re.DOTALL)

# A set is a dict whose values are this. Times and durations carry it too. If it shows in the output, the
# script used one in a way that differs from Go's.
STAND_IN = "lanai-stand-in-7c1e"
_PRELUDE = f"""
_lanai_stand_in = "{STAND_IN}"
_lanai_encode = json.encode
_lanai_list = json.decode(_lanai_text)
ctx = struct(resource_list = _lanai_list, environment = {{}})

def set(values = ()):
    _lanai_approximate("this use of `set`")
    return {{value: _lanai_stand_in for value in values}}

def bytes(value):
    _lanai_lack("`bytes`")

def _lanai_show(value):
    if type(value) == "dict" and value and value.values()[0] == _lanai_stand_in:
        return "set(%r)" % value.keys()
    return str(value)

def print(*values, sep = " "):
    _lanai_print(sep.join([_lanai_show(value) for value in values]))

def fail(*values, sep = " "):
    _lanai_fail(sep.join([_lanai_show(value) for value in values]))
"""


class ScriptError(Exception):
    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


class _Program(NamedTuple):
    body: starlark.AstModule
    # The script's own name for each library that it uses, and the library's.
    libraries: dict[str, str]
    asks_types: bool


class _Session:
    """What a script tells the host."""

    def __init__(self, log: list[str]) -> None:
        self._log = log
        self._room = _LOG_CHARACTERS
        self.failure: str | None = None
        self.lack = ""
        self.approximation = ""

    def bind(self, module: starlark.Module) -> None:
        module.add_callable("_lanai_print", self._print)
        module.add_callable("_lanai_fail", self._fail)
        module.add_callable("_lanai_lack", self._lack)
        module.add_callable("_lanai_approximate", self._approximate)

    def _print(self, text: str) -> None:
        if self._room > 0:
            self._log.append(text[: self._room])
            self._room -= len(text) + 1

    def _fail(self, message: str) -> None:
        self.failure = f"fail: {message}"
        raise ScriptError(message)

    def _lack(self, what: str) -> None:
        self.lack = what
        raise Unsupported(what)

    def _approximate(self, what: str) -> None:
        self.approximation = what


@lru_cache(maxsize=128)
def _parse(name: str, text: str) -> starlark.AstModule:
    return starlark.parse(name, text, _DIALECT)


@lru_cache(maxsize=64)
def _compile(name: str, text: str) -> _Program:
    source = dialect.translate(text)
    used = {}
    for load in starlark.parse(name, source.loads, _DIALECT).loads() if source.loads else ():
        for local, symbol in load.symbols.items():
            if libraries.EXPORTS.get(load.module_id) != symbol:
                raise ScriptError(f"{name}: cannot load {symbol!r} from {load.module_id!r}")
            if source.names[local]:
                used[local] = symbol
    asks_types = bool(source.names["type"])
    return _Program(
        starlark.parse(name, source.body + "\n_lanai_encode(_lanai_list)", _DIALECT), used, asks_types
    )


def run(name: str, text: str, resource_list: dict[str, Any], log: list[str]) -> dict[str, Any]:
    """The list as the script leaves it. Raises ScriptError, or Unsupported if it needs the real image."""
    session = _Session(log)
    module = starlark.Module()
    session.bind(module)
    try:
        # As one JSON text, the list crosses several times faster than value by value.
        module["_lanai_text"] = json.dumps(resource_list, ensure_ascii=False, allow_nan=False)
    except ValueError:
        raise Unsupported("infinite numbers and NaN") from None
    try:
        program = _compile(name, text)
        starlark.eval(module, _parse("prelude", _PRELUDE), _GLOBALS)
        for local, symbol in program.libraries.items():
            definition = libraries.define(symbol, module)
            starlark.eval(module, _parse(symbol, f"{definition}\n{local} = _lanai_{symbol}"), _GLOBALS)
        left = str(starlark.eval_with(_OPTIONS, module, program.body, _GLOBALS).value)
    except starlark.StarlarkError as error:
        if session.failure is None and (session.lack or session.approximation):
            cause = "" if session.lack else f" ({_script_error(name, text, error, None)})"
            raise Unsupported((session.lack or session.approximation) + cause) from None
        raise _script_error(name, text, error, session.failure) from None
    except BaseException as error:
        # A panic in the interpreter is not an Exception, and its class cannot be imported.
        if type(error).__name__ != "PanicException":
            raise
        raise ScriptError(f"{name}: the interpreter gave up: {error}") from None
    if session.approximation and (program.asks_types or STAND_IN in left):
        raise Unsupported(session.approximation)
    try:
        return cast(dict[str, Any], json.loads(left))
    except (RecursionError, ValueError):
        raise ScriptError(f"{name}: the script left a value that is too deep or too large") from None


def _script_error(name: str, script: str, error: Exception, failure: str | None) -> ScriptError:
    """The message, at the innermost line of the script itself."""
    text = str(error)
    report = _REPORT.search(text)
    message = failure or (report[1] if report else text)
    lines = re.findall(rf"^ *(?:\*|-->) {re.escape(name)}:(\d+)[,:]", text, re.MULTILINE)
    # A line past the end is the one that reads the list back.
    if not lines or int(lines[-1]) > script.count("\n") + 1:
        return ScriptError(f"{name}: {message}")
    return ScriptError(f"{name}:{lines[-1]}: {message}", int(lines[-1]))
