"""The `krmfn` and `math` libraries."""

from __future__ import annotations

import math
from collections.abc import Callable

from lanai_functions.scripting.libraries import Library

KRMFN = Library(
    {},
    """
def _lanai_match_gvk(resource, api_version, kind):
    return api_version in ("", resource.get("apiVersion")) and kind in ("", resource.get("kind"))

def _lanai_match_metadata(key, resource, value):
    return ((resource.get("metadata") or {}).get(key) or "") == value

_lanai_krmfn = struct(
    match_gvk = _lanai_match_gvk,
    match_name = partial(_lanai_match_metadata, "name"),
    match_namespace = partial(_lanai_match_metadata, "namespace"),
)
""",
)

_REAL = (
    "copysign fabs pow remainder exp sqrt acos asin atan atan2 cos hypot sin tan degrees radians "
    "acosh asinh atanh cosh sinh tanh log gamma"
)


def _round(number: float) -> float:
    """Halves go away from zero."""
    fraction, whole = math.modf(number)
    return whole + math.copysign(abs(fraction) >= 0.5, number)


_FUNCTIONS: dict[str, Callable[..., float]] = {name: getattr(math, name) for name in _REAL.split()}
MATH = Library(
    _FUNCTIONS | {"ceil": math.ceil, "floor": math.floor, "mod": math.fmod, "round": _round},
    constants=f"e = {math.e!r}, pi = {math.pi!r}",
)
