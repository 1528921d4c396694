"""Lossless YAML editing: libyaml parses, the text stays the truth, and changes are spliced in.

    file = parse(data, "deployment.yaml")
    for resource in file.documents:
        resource.ensure_map("metadata", "labels").set("app", "web")
    data = file.dump()

Files
    parse(data, name="") -> YamlFile     bytes or str; raises INVALID_YAML or LIMIT_EXCEEDED
    YamlFile(name="", documents=())      a new file, written as JSON if the name ends in .json
    file.documents                       a plain list of root nodes: append, remove, reorder, assign.
                                         Empty and comment-only documents are not listed, and survive.
    file.dump() -> bytes, file.name
    file.close()                         lets it be freed without the cycle collector. Nodes that were not
                                         edited can still be read.
    load(data, name="") -> list          each document as plain data, for readers
    dump(*documents) -> bytes            nodes or plain data as a new YAML file

Every Node (a Map, Seq or Scalar)
    plain()                              dict, list, str, int, float, bool or None; keys are always str
    equals(node_or_plain)                by value, whatever the key order; 1, 1.0, True and "1" all differ
    written_as(node)                     scalars with one text, style and tag; collections with one text,
                                         if neither is edited or has anchors
    commented_as(node)                   unedited block entries with one text, all their comments included
    copy()                               deep, with comments and styles; constant time if unedited
    lookup(*path) -> Node | None         steps are keys (str) and positions (int)
    map_at(*path), seq_at(*path), scalar_at(*path)     None unless a node of that kind is there
    text_at(*path) -> str                a scalar's text; "" if missing, null or not a scalar
    ensure_map(*keys), ensure_seq(*keys) create what is missing or null; INVALID_RESOURCE on another kind
    comment, head_comment                read and write, without "# "; "" for none. `comment` ends the line
                                         of a scalar or flow collection, or of a block collection's key.
    raw_comment                          `comment` as written, with its "#"; read only
    scalars()                            every Scalar value at or below, in order; aliases are not entered
    commented(text)                      every node at or below whose `comment` contains the text
    parent, key, path(), line            line is 0 for a new node
    is_null, is_alias                    is_alias: seen through an alias or a `<<` key
    replace_with(value) -> Node          puts another value in this node's place

Scalar(value=None), Scalar.raw(text)
    text, value, tag, style              tag as Go's yaml.v3 has it: "str", "int", "float", "bool", "null",
                                         "timestamp"; style: "" (plain), "'", '"', "|" or ">"
    is_verbatim                          parsed from just its text and any quotes: no escape, wrap or tag
    set(value)                           typed: a string stays a string, in the old style where that holds it
    set_raw(text, style=None)            untyped: plain "3" is an int, while quotes stay. style="" drops them.

Map(mapping=None)
    get(key), [key], in, len, iteration over keys, keys(), values(), items() (lists, so edit as you go)
    set(key, value) -> Node              a new key goes last; an old one keeps its place and comments
    insert(index, key, value) -> Node, pop(key) -> Node | None, rename(old, new), reorder(keys)
    flow                                 read and write: {a: 1} or block style

Seq(items=())
    [index], len, iteration, flow
    append(value), insert(index, value), set(index, value) -> Node; pop(index) -> Node
    replace(values)                      replace all, filter or reorder: its own items keep their comments

A `value` is plain data (which may hold nodes) or a node. A node that already has a place is copied, with
its comments; the method returns the node that is now in the tree. Nodes are always true, even when empty.

    to_node(value) -> Node
    fingerprint(node) -> str             equal for equal values, to use as a key
    assign(node, value) -> Node          makes the node equal to the value with the fewest edits. Returns it,
                                         or its replacement if the kind changed. Comments of a node value win.
    copy_comments(source, target)        gives target's nodes source's comments, where they have none

Anchors. Reads see through aliases and `<<`. Editing an anchored node changes its aliases too, as in kpt.
Editing through an alias first turns that alias into a copy. An alias whose anchor is gone is written out.
"""

from lanai_yaml._assign import assign, copy_comments, fingerprint
from lanai_yaml._collections import Map, Seq, to_node
from lanai_yaml._file import YamlFile, dump, load, parse
from lanai_yaml._node import Node
from lanai_yaml._scalar import Scalar

__all__ = [
    "Map",
    "Node",
    "Scalar",
    "Seq",
    "YamlFile",
    "assign",
    "copy_comments",
    "dump",
    "fingerprint",
    "load",
    "parse",
    "to_node",
]
