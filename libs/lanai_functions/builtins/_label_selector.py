"""Kubernetes' label selectors, such as `app=web,tier in (a, b),!canary`."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from lanai_functions.builtins._reports import quote
from lanai_functions.call import FunctionFailed

_WORD = r"[^\s!=<>(),]"
_TERM = re.compile(
    rf"\s*+(?:!\s*+(?P<absent>{_WORD}++)|(?P<key>{_WORD}++)\s*+"
    rf"(?:(?P<operator>[!=]?=|[<>])\s*+(?P<value>{_WORD}*+)|(?P<set>in|notin)\s*+\((?P<values>[^()]*+)\))?)"
    r"\s*+(?:,(?!\s*+$)|$)"
)
_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")

Test = Callable[[Mapping[str, str]], bool]


def parse(selector: str) -> Test:
    tests, position, end = [], 0, len(selector.rstrip())
    while position < end:
        term = _TERM.match(selector, position)
        if not term or (term["operator"] in ("<", ">") and not _INTEGER.fullmatch(term["value"])):
            raise FunctionFailed(f"unable to parse selector {quote(selector)} at position {position}")
        tests.append(_test(term))
        position = term.end()
    return lambda labels: all(test(labels) for test in tests)


def _test(term: re.Match[str]) -> Test:
    key, operator = term["absent"] or term["key"], term["operator"] or term["set"]
    if not operator:
        return lambda labels: (key in labels) != bool(term["absent"])
    if operator in ("<", ">"):
        sign, bound = 1 if operator == ">" else -1, int(term["value"])
        return lambda labels: (
            bool(_INTEGER.fullmatch(labels.get(key, ""))) and (int(labels[key]) - bound) * sign > 0
        )
    values = {value.strip() for value in (term["value"] or term["values"] or "").split(",")}
    return lambda labels: (labels.get(key) in values) != (operator in ("!=", "notin"))
