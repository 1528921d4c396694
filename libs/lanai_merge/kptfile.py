"""How a Kptfile differs from other resources in a merge."""

from __future__ import annotations

from typing import Any

from lanai_kpt.kptfile import Kptfile
from lanai_merge.fields import Merger, child, equal, merge_comments
from lanai_merge.identity import ANNOTATION
from lanai_merge.schema import PLAIN, ItemKey, Schema
from lanai_yaml import Map, Node, YamlFile

ORIGIN = ("upstream", "upstreamLock")
_SECTIONS = ("info", "pipeline", "inventory", "status")


class _Functions(Schema):
    """Steps pair by name, or else by image without its version."""

    def key_of(self, item: Node) -> ItemKey | None:
        directory, slash, image = item.text_at("image").partition("@")[0].rpartition("/")
        names = {
            "name": item.text_at("name"),
            "exec": item.text_at("exec"),
            "image": directory + slash + image.partition(":")[0],
        }
        return next((((field, value),) for field, value in names.items() if value), None)


FUNCTIONS = _Functions(["name"])
FUNCTIONS.fields = dict.fromkeys(("selectors", "exclude"), Schema(["name"]))
SCHEMA = Schema()
SCHEMA.fields = {"pipeline": Schema(), **dict.fromkeys(ORIGIN, Schema(whole=True))}
SCHEMA.fields["pipeline"].others = FUNCTIONS


def merge(merger: Merger, original: Node | None, upstream: Node, local: Node, take_origin: bool) -> None:
    """For an upgrade. The name stays local, and so does the origin unless it is taken from upstream."""
    kptfile = Kptfile(YamlFile("", [local]))
    old, new = _metadata(original), _metadata(upstream)
    if not equal(old, new):
        merger.fields(old, new, kptfile.section("metadata"), PLAIN)
    for key in _SECTIONS:
        before, after = child(original, key), child(upstream, key)
        if key in kptfile.node or (after is not None and not equal(before, after)):
            section = kptfile.section(key)
            if after is not None:
                merge_comments(before, after, section, section)
            merger.fields(before, after, section, SCHEMA.field(key))
    for key in ORIGIN if take_origin else ():
        if value := child(upstream, key):
            kptfile.section(key).replace_with(value)


def inherited(kptfile: Node) -> dict[str, Any]:
    """What a clone has from its upstream, as plain data."""
    sections = {key: child(kptfile, key) for key in _SECTIONS} | dict(_metadata(kptfile).items())
    return {key: value for key, node in sections.items() if node and (value := node.plain())}


def _metadata(kptfile: Node | None) -> Map:
    metadata = child(kptfile, "metadata")
    maps = Map({key: node for key in ("labels", "annotations") if (node := child(metadata, key))})
    if annotations := maps.map_at("annotations"):
        annotations.pop(ANNOTATION)
    return maps
