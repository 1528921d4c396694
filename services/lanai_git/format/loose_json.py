"""JSON that anyone with access to the repository may have written."""

from __future__ import annotations

import json
from typing import Any

dump = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def load(source: str | bytes) -> Any:
    """None for what is not JSON."""
    try:
        return json.loads(source)
    except (ValueError, RecursionError):
        return None


def at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: Any, *keys: str) -> str:
    """Empty for what is not a string. JSON can spell half a surrogate pair, which protobuf refuses."""
    found = at(value, *keys)
    if not isinstance(found, str):
        return ""
    return found if found.isascii() else found.encode(errors="replace").decode()


def texts(value: Any, *keys: str) -> list[str]:
    found = at(value, *keys)
    return [text(item) for item in found] if isinstance(found, list) else []


def mapping(value: Any, *keys: str) -> dict[str, str]:
    found = at(value, *keys)
    return {text(key): text(item) for key, item in found.items()} if isinstance(found, dict) else {}
