"""list-setters: reports each setter's name, value and type, and how many fields use it."""

from __future__ import annotations

from dataclasses import dataclass

from lanai_functions import Call, Resource
from lanai_functions.builtins import _config, _walk
from lanai_functions.builtins._setters import current_values, item_texts, marked, parse_value
from lanai_yaml import Seq

VERSIONS = ("v0.1.0",)


@dataclass
class _Setter:
    value: str
    type: str
    count: int = 0


def run(call: Call) -> None:
    # A list and a scalar of one name are two setters, and the list sorts first.
    setters: dict[tuple[str, bool], _Setter] = {}
    for name, text in _declared(call.resources).items():
        value = parse_value(text)
        if isinstance(value, Seq):
            setters[name, False] = _list([_walk.written(item).replace("\n", "") for item in value])
        else:
            setters[name, True] = _Setter(text, "str")
    for resource in call.resources:
        for node, pattern in marked(resource.node):
            if isinstance(node, Seq):
                name = pattern.removeprefix("${").removesuffix("}")
                setters.setdefault((name, False), _list(item_texts(node))).count += 1
                continue
            for name, text in current_values(pattern, node.text).items():
                setter = setters.setdefault((name, True), _Setter(text, "str"))
                setter.count += 1
                if setter.type == "str":
                    setter.type = node.tag
    for (name, _), setter in sorted(setters.items()):
        call.report(f"Name: {name}, Value: {setter.value}, Type: {setter.type}, Count: {setter.count}")
    if not setters:
        call.report("no setters found", "warning")


def _list(items: list[str]) -> _Setter:
    return _Setter(f"[{', '.join(items)}]", "array")


def _declared(resources: list[Resource]) -> dict[str, str]:
    """The values that the first Kptfile gives apply-setters; none if one of its configs is missing."""
    by_path = {resource.path: resource.node for resource in reversed(resources)}
    mutators = by_path["Kptfile"].seq_at("pipeline", "mutators") if "Kptfile" in by_path else None
    values: dict[str, str] = {}
    for function in mutators or ():
        if "apply-setters" not in function.text_at("image"):
            continue
        if inline := function.map_at("configMap"):
            values |= _config.texts(inline)
        elif config := by_path.get(function.text_at("configPath")):
            values |= _config.texts(config.map_at("data"))
        else:
            return {}
    return values
