"""The `base64`, `hash`, `json` and `yaml` libraries."""

from __future__ import annotations

import base64
import hashlib
import json
import re
from collections.abc import Callable
from typing import Any

import yaml

from lanai_functions.builtins._reports import JSON_ESCAPES
from lanai_functions.scripting.libraries import Library
from lanai_yaml import Scalar, parse

_ALPHABETS = {"standard": b"+/", "url": b"-_"}
# The library reads and writes YAML 1.1.
_BOOLEANS = {
    spelling: word in ("y", "yes", "on")
    for word in ("y", "yes", "on", "n", "no", "off")
    for spelling in (word, word.title(), word.upper())
}
_SEXAGESIMAL = re.compile(r"[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+(?:\.[0-9_]*)?")


def _alphabet(encoding: str) -> bytes:
    try:
        return _ALPHABETS[encoding.removesuffix("_raw") or "standard"]
    except KeyError:
        raise ValueError(f"unsupported encoding format: {encoding}") from None


def _to_base64(data: str, encoding: str = "") -> str:
    text = base64.b64encode(data.encode(), _alphabet(encoding)).decode()
    return text.rstrip("=") if encoding.endswith("_raw") else text


def _from_base64(data: str, encoding: str = "") -> str:
    data = data.replace("\n", "").replace("\r", "")
    padding = "=" * (-len(data) % 4) if encoding.endswith("_raw") else ""
    return base64.b64decode(data + padding, _alphabet(encoding), validate=True).decode()


def _digest(algorithm: str) -> Callable[[str], str]:
    return lambda text: hashlib.new(algorithm, text.encode(), usedforsecurity=False).hexdigest()


def _to_json(value: Any) -> str:
    text = json.dumps(value, separators=(",", ":"), sort_keys=True, ensure_ascii=False, allow_nan=False)
    # Go writes a string of printable ASCII as it is, and any other through a library that escapes HTML.
    return re.sub(r'"(?:[^"\\]|\\.)*+"', _json_string, text)


def _json_string(match: re.Match[str]) -> str:
    value = json.loads(match[0])
    return match[0] if value.isascii() and value.isprintable() else match[0].translate(JSON_ESCAPES)


def _from_json(x: str, *positional: Any, **named: Any) -> Any:
    try:
        return json.loads(x)
    except ValueError:
        if positional or "default" in named:
            return positional[0] if positional else named["default"]
        raise


def _indent_json(text: str, prefix: str = "", indent: str = "\t") -> str:
    return json.dumps(json.loads(text), indent=indent, ensure_ascii=False).replace("\n", "\n" + prefix)


def _natural(key: Any) -> list[tuple[int, Any]]:
    """Go's YAML library sorts keys with numbers by value, and letters after all else."""
    parts = re.findall(r"([0-9]{1,18})|(.)", str(key), re.DOTALL)
    return [(1, int(digits)) if digits else (2 * char.isalpha(), char) for digits, char in parts]


def _sorted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _sorted(value[key]) for key in sorted(value, key=_natural)}
    if isinstance(value, list):
        return [_sorted(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e6 else value


class _Dumper(yaml.CSafeDumper):
    """Go's library is a port of this emitter. Only the choice of quotes is its own."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        ambiguous = text in _BOOLEANS or _SEXAGESIMAL.fullmatch(text) or Scalar.raw(text).tag != "str"
        style = "|" if "\n" in text else '"' if ambiguous else ""
        return yaml.ScalarNode("tag:yaml.org,2002:str", text, style=style)


_Dumper.add_representer(str, _Dumper.represent_text)


def _to_yaml(source: Any) -> str:
    text = yaml.dump(_sorted(source), Dumper=_Dumper, sort_keys=False, allow_unicode=True)
    return re.sub(r"(?m)^\.\.\.\n\Z", "", text)


def _from_yaml(source: str) -> Any:
    documents = parse(source).documents
    if not documents:
        return None
    for scalar in documents[0].scalars():
        if not scalar.style and scalar.text in _BOOLEANS:
            scalar.set(_BOOLEANS[scalar.text])
    return documents[0].plain()


BASE64 = Library({"encode": _to_base64, "decode": _from_base64})
HASH = Library({name: _digest(name) for name in ("md5", "sha1", "sha256")})
JSON = Library({"encode": _to_json, "decode": _from_json, "indent": _indent_json})
YAML = Library({"dumps": _to_yaml, "loads": _from_yaml})
