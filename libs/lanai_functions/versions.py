"""Version constraints on image tags, in the dialect that kpt takes from Masterminds/semver."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

_SUFFIX = r"(?:-([0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*))?(?:\+[0-9A-Za-z.-]+)?"
_VERSION = re.compile(rf"v?(\d{{1,18}})(?:\.(\d{{1,18}}))?(?:\.(\d{{1,18}}))?{_SUFFIX}", re.ASCII)
_PART = r"(\d{1,18}|[xX*])"
_TERM = re.compile(
    rf"\s*(!=|[<>]=?|=[<>]?|~>?|\^|)\s*v?{_PART}(?:\.{_PART})?(?:\.{_PART})?{_SUFFIX}(?:\s*,|\s|$)"
)
_RANGE = re.compile(r"([^\s,|]+)\s+-\s+([^\s,|]+)")
_CONSTRAINT_CHARACTERS = 512


class Version(NamedTuple):
    """Sorts by precedence."""

    numbers: tuple[int, ...]
    is_release: bool
    prerelease: tuple[tuple[bool, int, str], ...]


class _Term(NamedTuple):
    operator: str
    version: Version
    # How many of the three numbers were given; the others are wildcards.
    given: int


def _version(numbers: Iterable[str], prerelease: str | None) -> Version:
    parts = prerelease.split(".") if prerelease else ()
    order = tuple((False, int(part), "") if part.isdigit() else (True, 0, part) for part in parts)
    return Version((*map(int, numbers), 0, 0, 0)[:3], not prerelease, order)


def parse(tag: str) -> Version | None:
    match = _VERSION.fullmatch(tag)
    return _version(filter(None, match.groups()[:3]), match[4]) if match else None


def _alternatives(constraint: str) -> list[list[_Term]]:
    """Empty if it is not a constraint."""
    if len(constraint) > _CONSTRAINT_CHARACTERS:
        return []
    alternatives = []
    for text in _RANGE.sub(r">=\1 <=\2", constraint).split("||"):
        text, terms, position = text.strip(), list[_Term](), 0
        while position < len(text) or not terms:
            match = _TERM.match(text, position)
            if not match:
                return []
            parts = [*match.groups("x")[1:4], "x"]
            given = next(i for i, part in enumerate(parts) if not part.isdigit())
            terms.append(_Term(match[1], _version(parts[:given], match[5]), given))
            position = match.end()
        alternatives.append(terms)
    return alternatives


def _fits(version: Version, term: _Term) -> bool:
    operator, bound, given = term
    if operator in ("~", "~>", "^"):
        if operator == "^":
            fixed = next((i + 1 for i, number in enumerate(bound.numbers[:given]) if number), given)
        else:
            fixed = 0 if given == 3 and not any(bound.numbers) else min(given, 2)
        return version >= bound and version.numbers[:fixed] == bound.numbers[:fixed]
    if given == 3:
        order = (version > bound) - (version < bound)
    else:
        own, other = version.numbers[:given], bound.numbers[:given]
        order = (own > other) - (own < other)
    if operator == "!=":
        return order != 0
    return "=><"[order] in (operator or "=")


def is_constraint(text: str) -> bool:
    return bool(_alternatives(text))


def satisfies(constraint: str, tag: str) -> bool:
    """A pre-release fits only a constraint that names one."""
    version = parse(tag)
    return version is not None and any(
        all(_fits(version, term) for term in terms)
        and (version.is_release or any(not term.version.is_release for term in terms))
        for terms in _alternatives(constraint)
    )


def highest(constraint: str, tags: Iterable[str]) -> str | None:
    """The highest tag that fits, and of `v1.2` and `v1.2.0` the longer. Git builds are left out."""
    fitting = [tag for tag in tags if "-git-" not in tag and satisfies(constraint, tag)]
    return max(fitting, key=lambda tag: (parse(tag), len(tag)), default=None)
