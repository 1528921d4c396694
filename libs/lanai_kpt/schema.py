"""The fields of a `kpt.dev/v1` Kptfile. Like kpt, Lanai refuses any other."""

from __future__ import annotations

from typing import Any

from lanai_core.errors import LanaiError, Reason
from lanai_yaml import Map, Node, Scalar, Seq

API_VERSION = "kpt.dev/v1"

# A shape is `str` (any scalar), `dict` (a map of scalars), `object` (anything), a list of one shape,
# or a dict of fields.
Shape = Any


def _texts(names: str) -> dict[str, Shape]:
    return dict.fromkeys(names.split(), str)


_REF = _texts("apiVersion kind name namespace")
_MAPS = {"labels": dict, "annotations": dict}
_FUNCTION = {
    **_texts("image exec name tag configPath when resourceFileRegexp"),
    "configMap": dict,
    "configRef": _REF,
    "selectors": [_REF | _MAPS],
    "exclude": [_REF | _MAPS],
}
# In the order in which kpt writes them.
FIELDS: dict[str, Shape] = {
    "apiVersion": str,
    "kind": str,
    "metadata": _texts("name namespace") | _MAPS,
    "upstream": _texts("type updateStrategy") | {"git": _texts("repo directory ref")},
    "upstreamLock": {
        "type": str,
        "git": _texts("repo directory ref commit"),
        "generic": _texts("storeID resourceID resourceVersion"),
    },
    "info": {
        **_texts("site license licenseFile description man"),
        "emails": [str],
        "keywords": [str],
        "readinessGates": [_texts("conditionType")],
    },
    "pipeline": {"mutators": [_FUNCTION], "validators": [_FUNCTION]},
    "inventory": _texts("namespace name inventoryID") | _MAPS,
    # The render status is a record that the next render replaces, whoever wrote it.
    "status": {"conditions": [_texts("type status reason message")], "renderStatus": object},
}


def invalid(message: str, file: str, node: Node | None = None, hint: str = "") -> LanaiError:
    return LanaiError(Reason.INVALID_KPTFILE, message, file=file, line=node.line if node else 0, hint=hint)


def field_name(node: Node) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in node.path())
    return "".join(steps).removeprefix(".")


def check(root: Map, file: str) -> None:
    """Raises INVALID_KPTFILE, with the line of the first fault."""
    api_version, kind = root.text_at("apiVersion"), root.text_at("kind")
    if kind == "Kptfile" and api_version in ("kpt.dev/v1alpha1", "kpt.dev/v1alpha2"):
        hint = f"Migrate the package to {API_VERSION}."
        raise invalid(f"old resource version {api_version!r} found in Kptfile", file, root, hint)
    if (api_version, kind) != (API_VERSION, "Kptfile"):
        message = f"unknown resource type {f'{api_version}, Kind={kind}'!r} found in Kptfile"
        raise invalid(message, file, root, f"Set `apiVersion: {API_VERSION}` and `kind: Kptfile`.")
    _check(root, FIELDS, file)


def _check(node: Node, shape: Shape, file: str) -> None:
    if shape is object or (shape is str and isinstance(node, Scalar)):
        return
    if isinstance(node, Seq) and isinstance(shape, list):
        for item in node:
            _check(item, shape[0], file)
    elif isinstance(node, Map) and (shape is dict or isinstance(shape, dict)):
        for key, value in node.items():
            if isinstance(shape, dict) and key not in shape:
                hint = f"The fields here are {', '.join(shape)}."
                raise invalid(f"unknown field `{field_name(value)}`", file, value, hint)
            _check(value, str if shape is dict else shape[key], file)
    elif not node.is_null:
        wanted = "a single value" if shape is str else "a list" if isinstance(shape, list) else "a map"
        raise invalid(f"`{field_name(node)}` must be {wanted}", file, node)
