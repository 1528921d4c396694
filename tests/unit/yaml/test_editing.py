"""The exact text that each kind of edit leaves, in each way that a file may be saved."""

import pytest

from lanai_core.errors import LanaiError, Reason
from lanai_yaml import Scalar, YamlFile, assign, copy_comments, dump, parse


def root(text):
    return parse(text).documents[0]


def setting(*path, **attributes):
    def edit(node):
        for name, value in attributes.items():
            setattr(node.lookup(*path), name, value)

    return edit


EDITS = {
    "a value keeps its spacing": ("a:   1   # c\n", lambda n: n.set("a", 2), "a:   2   # c\n"),
    "quotes stay": ("a: 'x'\n", lambda n: n.set("a", "it's"), "a: 'it''s'\n"),
    "a string stays a string": ("a: x\n", lambda n: n.set("a", "no"), 'a: "no"\n'),
    "forced quotes go again": ("a: x\n", lambda n: n.set("a", "1").set("z"), "a: z\n"),
    "raw text is untyped": ("a: x\n", lambda n: n["a"].set_raw("3"), "a: 3\n"),
    "raw text keeps quotes": ("a: 'x'\n", lambda n: n["a"].set_raw("3"), "a: '3'\n"),
    "raw text is not syntax": ("a: x\n", lambda n: n["a"].set_raw("b: [c"), 'a: "b: [c"\n'),
    "an empty value": ("a: # c\n", lambda n: n.set("a", 1), "a: 1 # c\n"),
    "a literal stays literal": (
        "a: | # c\n    x\n    z\nb: 1\n",
        lambda n: n.set("a", "x\n# y\nz\n"),
        "a: | # c\n    x\n    # y\n    z\nb: 1\n",
    ),
    "folded text keeps its lines": (
        "a: >\n  one two\n  three\nb: 1\n",
        lambda n: n.set("a", "one 2 three\n"),
        "a: >\n  one 2\n  three\nb: 1\n",
    ),
    "wrapped text keeps its lines": ("a: x y\n  z\n", lambda n: n.set("a", "x y w"), "a: x y\n  w\n"),
    "a wrapped word is not syntax": ("a: x\n  z\n", lambda n: n.set("a", "x #w"), 'a: "x #w"\n'),
    "a comment stays out of a literal": (
        "a: 1\n    # c\nb: 2\n",
        lambda n: n.set("a", "x\nz"),
        "a: |-\n  x\n  z\n# c\nb: 2\n",
    ),
    "new text follows the file": (
        "a:\n    b:\n      - 1\n",
        lambda n: n.set("c", {"d": [{"e": 1, "f": 2}]}),
        "a:\n    b:\n      - 1\nc:\n    d:\n      - e: 1\n        f: 2\n",
    ),
    "lists are compact by default": ("a: 1\n", lambda n: n.ensure_seq("b").append(2), "a: 1\nb:\n- 2\n"),
    "a null becomes a map": ("a: # c\n", lambda n: n.ensure_map("a").set("b", 1), "a: # c\n  b: 1\n"),
    "an empty list becomes a block": ("a: [] # c\n", lambda n: n["a"].append(1), "a: # c\n- 1\n"),
    "an emptied map": ("a: # c\n  b: 1\n", lambda n: n["a"].pop("b"), "a: {} # c\n"),
    "a flow list grows": ("a: [ x, z ]\n", lambda n: n["a"].insert(0, "b,c"), 'a: [ "b,c", x, z ]\n'),
    "a flow list shrinks": ("[\n 1, # c\n 2 # d\n]\n", lambda n: n.pop(1), "[\n 1 # c\n]\n"),
    "flow becomes block": ("a: [1, 2] # c\n", setting("a", flow=False), "a: # c\n- 1\n- 2\n"),
    "deletion takes its own comments": (
        "a: 1\n\n# section\n\n# head\nb: # line\n  c: 1\n  # foot\n# next\nd: 1\n",
        lambda n: n.pop("b"),
        "a: 1\n\n# section\n\n# next\nd: 1\n",
    ),
    "the key on a dash's line": ("- a: 1\n  b: 2\n", lambda n: n[0].pop("a"), "- b: 2\n"),
    "a header stays on top": ("# h\n\na: 1\n", lambda n: n.insert(0, "b", 2), "# h\n\nb: 2\na: 1\n"),
    "renaming": ("# h\na: 1 # c\nb: 2\n", lambda n: n.rename("a", "1"), '# h\n"1": 1 # c\nb: 2\n'),
    "reordering": ("- a # 1\n# 2\n- b\n", lambda n: n.replace([n[1], n[0]]), "# 2\n- b\n- a # 1\n"),
    "a key's comment": ("a:\n  b: 1\n", setting("a", comment="c\nd: 1"), "a: # c d: 1\n  b: 1\n"),
    "a comment above its value": ("a: # c\n  1\n", setting("a", comment="d"), "a: # d\n  1\n"),
    "no comment": ("# h\na: 1 # c\n", setting("a", comment="", head_comment=""), "a: 1\n"),
    "a head comment": ("a:\n  b: 1\n", setting("a", "b", head_comment="c\nd"), "a:\n  # c\n  # d\n  b: 1\n"),
    "a node from another file": (
        "a:\n  b:\n  - 1\n",
        lambda n: n["a"].set("c", root("# h\r\nx: # k\r\n    z:\r\n        - 'q' # l\r\n")["x"]),
        "a:\n  b:\n  - 1\n  # h\n  c: # k\n    z:\n    - 'q' # l\n",
    ),
    "assign keeps what stays": (
        "b: 0x1 # c\na:\n- name: x # d\n  v: 1\n- z # e\nc: 1\n",
        lambda n: assign(n, {"a": ["z", {"name": "x", "v": 2}], "b": 1, 4: (5,)}),
        'b: 0x1 # c\na:\n- z # e\n- name: x # d\n  v: 2\n"4":\n- 5\n',
    ),
    "assign takes a node's comments and spelling": (
        "a: no # c\nb: 1 # d\n",
        lambda n: assign(n, root("b: 0644 # e\na: yes\n")),
        "a: yes # c\nb: 0644 # e\n",
    ),
    "comments are copied where there are none": (
        "a: [1]\nb: 2 # mine\n",
        lambda n: copy_comments(root("b: 1 # c\n# h\na: [] # d\n"), n),
        "# h\na: [1] # d\nb: 2 # mine\n",
    ),
    "aliases follow their anchor": ("a: &x 1\nb: *x\n", lambda n: n.set("a", 2), "a: &x 2\nb: *x\n"),
    "an edit through an alias": (
        "a: &x {k: 1}\nb: *x\nc: *x\n",
        lambda n: n["b"].set("k", 2),
        "a: &x {k: 1}\nb: {k: 2}\nc: *x\n",
    ),
    "an alias that is already right": (
        "a: &x {k: 1}\nb: *x\n",
        lambda n: [n[key].set("k", 2) for key in "ab"],
        "a: &x {k: 2}\nb: *x\n",
    ),
    "a deleted anchor": ("a: &x [1]\nb: *x\n", lambda n: n.pop("a"), "b: [1]\n"),
    "a redefined anchor": (
        "- &x 1\n- *x\n- &x 2\n- *x\n",
        lambda n: n.pop(2),
        "- &x 1\n- *x\n- 2\n",
    ),
    "an inherited key is overridden": (
        "a: &x {k: 1}\nb:\n  <<: *x\n",
        lambda n: n["b"].set("k", 2),
        "a: &x {k: 1}\nb:\n  <<: *x\n  k: 2\n",
    ),
    "an inherited key is deleted": (
        "a: &x {k: 1, l: 2}\nb:\n  <<: *x\n",
        lambda n: n["b"].pop("k"),
        "a: &x {k: 1, l: 2}\nb:\n  l: 2\n",
    ),
    "an inherited key is renamed": (
        "a: &x {k: 1}\nb: {<<: *x}\n",
        lambda n: (n.plain(), n["a"].rename("k", "l"), n.set("c", n["b"].keys())),
        "a: &x {l: 1}\nb: {<<: *x}\nc:\n- l\n",
    ),
    "assign parts an alias from its anchor": (
        "a: &x 1\nb: *x\n",
        lambda n: assign(n, {"a": 2, "b": 1}),
        "a: &x 2\nb: 1\n",
    ),
}

SAVED_AS = {
    "lf": lambda text: text,
    "crlf and bom": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no final newline": lambda text: text.removesuffix("\n"),
}


@pytest.mark.parametrize("name", EDITS)
def test_edit(name):
    before, edit, after = EDITS[name]
    for saved in SAVED_AS.values():
        file = parse(saved(before).encode())
        edit(file.documents[0])
        assert file.dump().decode() == saved(after)


def test_a_literal_that_ends_the_file_keeps_its_value():
    file = parse("a: 1\nb: |\n  x")
    file.documents[0].set("a", 2)
    assert file.dump() == b"a: 2\nb: |\n  x"
    file.documents[0].set("c", 3)
    assert file.dump() == b"a: 2\nb: |-\n  x\nc: 3"


def test_mixed_line_ends_stay():
    file = parse("a: 1\nb: 2\r\nc: 3\n")
    file.documents[0].set("b", 4)
    assert file.dump() == b"a: 1\nb: 4\r\nc: 3\n"


def test_documents_come_and_go_around_comments():
    file = parse("# licence\n\na: 1\n---\n# only\n--- # b\nb: 2\n...\n%YAML 1.1\n---\nc: 3\n")
    file.documents[0] = Scalar.raw("4")
    assert file.dump() == b"# licence\n\n---\n4\n---\n# only\n--- # b\nb: 2\n...\n%YAML 1.1\n---\nc: 3\n"


def test_a_file_without_documents_keeps_its_comments():
    file = parse("# licence\n\na: 1\n---")
    file.documents.clear()
    assert file.dump() == b"# licence\n\n---"


def test_a_new_file():
    assert dump({"a": 1}, parse("x: 1\n---\n# h\nb: 2 # c\n").documents[1]) == b"a: 1\n---\n# h\nb: 2 # c\n"
    assert YamlFile("a.json", [root("a: [0x1, ~] # c")]).dump() == b'{\n  "a": [\n    1,\n    null\n  ]\n}\n'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{\n\t"a": 1.50\n}', '{\n\t"a": 1.50,\n\t"b": [\n\t\t"c"\n\t]\n}'),
        ('{"a":1}', '{"a":1,"b":["c"]}'),
        ("a: 1 # not JSON\n", "a: 1 # not JSON\nb:\n- c\n"),
    ],
)
def test_a_json_file_keeps_its_manner(before, after):
    file = parse(before, "a.json")
    file.documents[0].set("b", ["c"])
    assert file.dump().decode() == after


def test_a_copy_is_independent():
    file = parse("a: &x [1]\nb: *x\n")
    copy = file.documents[0].copy()
    copy["a"].append(2)
    assert dump(copy) == b"a: &x [1, 2]\nb: *x\n"
    assert file.dump() == b"a: &x [1]\nb: *x\n"


def test_ensure_refuses_another_kind():
    with pytest.raises(LanaiError, match=r"a\.yaml:2: a\.b must be a map, not a list") as caught:
        parse("a:\n  b: []", "a.yaml").documents[0].ensure_map("a", "b", "c")
    assert caught.value.reason is Reason.INVALID_RESOURCE
