"""How to write a string so that every YAML reader gets it back."""

from __future__ import annotations

import json
import re

from lanai_yaml._typing import NUMBER_START, WORDS, resolve

BLOCK_STYLES = ("|", ">")

_SPECIAL = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff"
_NEEDS_ESCAPE = re.compile(f"[{_SPECIAL}]")
_NOT_PLAIN = re.compile(
    rf"""\A(?:[ ,\[\]{{}}#&*!|>'"%@`]|[-?:](?: |\Z)|---(?: |\Z)|\.\.\.(?: |\Z))"""
    rf"|[{_SPECIAL}\t\n]|: | #|[: ]\Z"
)
_NOT_PLAIN_IN_FLOW = re.compile(r"[,\[\]{}?]|\A:")
_OLD_WORDS = frozenset(
    ["=", "<<", *(f(w) for w in ("y", "n", "yes", "no", "on", "off") for f in (str, str.title, str.upper))]
)
# Numbers and dates of YAML 1.1 and 1.2 that yaml.v3 reads as strings.
_OTHER_NUMBERS = re.compile(
    r"[-+]?(?:0[xob][0-9a-fA-F_]+|[0-9][0-9_]*(?::[0-5]?[0-9])+(?:\.[0-9_]*)?"
    r"|(?:[0-9][0-9_]*(?:\.[0-9_]*)?|\.[0-9_]+)(?:[eE][-+]?[0-9]+)?)"
    r"|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:[Tt \t]+[0-9]{1,2}:[0-9]{1,2}:[0-9].*)?"
)
_FOLD = re.compile(r"^([^ \t\n].*\n)(?=\n*[^ \t\n])", re.MULTILINE)


def fits_plain(text: str, flow: bool = False) -> bool:
    """Whether the syntax allows the text without quotes, whatever type it then has."""
    return not (_NOT_PLAIN.search(text) or (flow and _NOT_PLAIN_IN_FLOW.search(text)))


def reads_as_string(text: str) -> bool:
    if text in WORDS or text in _OLD_WORDS:
        return False
    return text[0] not in NUMBER_START or (resolve(text)[0] == "str" and not _OTHER_NUMBERS.fullmatch(text))


def style_for(text: str, wanted: str) -> str:
    """The wanted style if its syntax can hold the text, or else the nearest that can."""
    if not wanted and fits_plain(text):
        return ""
    if wanted == '"' or _NEEDS_ESCAPE.search(text):
        return '"'
    if wanted in BLOCK_STYLES or "\n" in text:
        return '"' if not text.strip() else wanted if wanted in BLOCK_STYLES else "|"
    return wanted or '"'


def string_style(text: str, wanted: str = "") -> str:
    """As `style_for`, for text that must be read as a string."""
    return style_for(text, wanted if wanted or reads_as_string(text) else '"')


def double_quoted(text: str) -> str:
    """Valid as both YAML and JSON."""
    return _NEEDS_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))


def inline(text: str, style: str, flow: bool = False) -> str:
    """The scalar on one line."""
    if not style and fits_plain(text, flow):
        return text
    if style == "'" and style_for(text, style) == style:
        return "'" + text.replace("'", "''") + "'"
    return double_quoted(text)


def key_text(key: str, flow: bool = False) -> str:
    return inline(key, "" if reads_as_string(key) else '"', flow)


def block(text: str, style: str, step: int) -> tuple[str, list[str]]:
    """A block scalar's header and unindented lines, for content that is `step` deeper than its parent."""
    indicator = str(step) if text.lstrip("\n")[0] in " \t" else ""
    chomping = "+" if text.endswith("\n\n") else "" if text.endswith("\n") else "-"
    if style == ">":
        text = _FOLD.sub("\\1\n", text)
    return style + indicator + chomping, text.removesuffix("\n").split("\n")
