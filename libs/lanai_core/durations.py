"""Durations as Go writes them, such as `1h30m`."""

import re
from decimal import Decimal

SECOND = 10**9
_UNITS = {
    "ns": 1,
    **dict.fromkeys(("us", "µs", "μs"), 10**3),
    "ms": 10**6,
    "s": SECOND,
    "m": 60 * SECOND,
    "h": 3600 * SECOND,
}
_SPAN = rf"(\d+(?:\.\d*)?|\.\d+)({'|'.join(_UNITS)})"


def nanoseconds(text: str) -> int:
    if not re.fullmatch(rf"[-+]?(?:0|(?:{_SPAN})+)", text):
        raise ValueError(f"{text!r} is not a duration such as 90s, 30m or 1h30m")
    total = sum(int(Decimal(number) * _UNITS[unit]) for number, unit in re.findall(_SPAN, text))
    return -total if text[0] == "-" else total
