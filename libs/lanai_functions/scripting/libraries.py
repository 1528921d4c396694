"""What a script can `load`. Each library is a struct, defined in Starlark over Python functions."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from lanai_functions.call import Unsupported

if TYPE_CHECKING:
    import starlark

# Every module of kpt's function, and the name that it exports.
EXPORTS = {
    **{
        f"{name}.star": name
        for name in ("krmfn", "math", "re", "time", "hash", "bsoup", "geo", "html", "http", "xlsx")
    },
    **{f"encoding/{name}.star": name for name in ("base64", "csv", "json", "yaml")},
    "zipfile.star": "ZipFile",
}
# The module in this package that has each library. Those that are missing are left to the real function.
_HOMES = {
    **dict.fromkeys(("base64", "hash", "json", "yaml"), "encodings"),
    **dict.fromkeys(("krmfn", "math"), "basics"),
    "re": "patterns",
    "time": "clock",
}

Functions = dict[str, Callable[..., Any]]


class Library:
    """`functions` become `_lanai_<library>_<name>`. Without a `definition`, they are the members."""

    def __init__(self, functions: Functions, definition: str = "", constants: str = "") -> None:
        self.functions = functions
        self.definition = definition
        self.constants = constants


def define(symbol: str, module: starlark.Module) -> str:
    """Gives the module a library's functions, and returns the source that defines `_lanai_<symbol>`."""
    if symbol not in _HOMES:
        raise Unsupported(f"the Starlark library `{symbol}`")
    library: Library = getattr(importlib.import_module(f"{__package__}.{_HOMES[symbol]}"), symbol.upper())
    for name, function in library.functions.items():
        module.add_callable(f"_lanai_{symbol}_{name}", function)
    members = "".join(f"{name} = _lanai_{symbol}_{name}, " for name in library.functions)
    return library.definition or f"_lanai_{symbol} = struct({members}{library.constants})"
