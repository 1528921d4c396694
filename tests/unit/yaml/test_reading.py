"""Parsing, typing, errors and limits."""

import json
import math

import pytest
import yaml

from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_yaml import Scalar, assign, dump, fingerprint, load, parse, to_node
from tests.unit.yaml.generate import OTHERS, STRINGS


def root(text):
    return parse(text).documents[0]


@pytest.mark.parametrize(
    ("text", "tag", "value"),
    [
        ("", "null", None),
        ("~", "null", None),
        ("True", "bool", True),
        ("on", "str", "on"),
        ("1_000", "int", 1000),
        ("0644", "int", 420),
        ("0o17", "int", 15),
        ("-0x1F", "int", -31),
        ("09", "float", 9.0),
        ("1e3", "float", 1000.0),
        ("-.inf", "float", -math.inf),
        ("1" + "0" * 20, "float", 1e20),
        ("9" * 5000, "str", "9" * 5000),
        ("1:30", "str", "1:30"),
        ("1.2.3", "str", "1.2.3"),
        ("2024-01-02T03:04:05Z", "timestamp", "2024-01-02T03:04:05Z"),
        ("2024-13-02", "str", "2024-13-02"),
        ("'1'", "str", "1"),
        ("!!str 1", "str", "1"),
        ("!!float 1", "float", 1.0),
        ("!Ref 1", "!Ref", "1"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_scalars_are_typed_as_in_go(text, tag, value):
    node = root(f"a: {text}")["a"]
    assert node.tag == tag
    assert node.equals(value)
    assert load(f"a: {text}") == [{"a": value}]


@pytest.mark.parametrize("flow", [False, True])
def test_a_yaml_1_1_reader_gets_back_what_was_written(flow):
    strings = [
        *STRINGS,
        "y",
        "Off",
        "=",
        "1_0",
        "0b1",
        "1e3",
        "+.5",
        "190:20:30.15",
        "2001-12-14 21:59:43.10 -5",
    ]
    data = {"values": strings + OTHERS, "keys": dict.fromkeys(strings, 1)}
    node = to_node(data)
    node.flow = flow
    assert yaml.safe_load(dump(node)) == load(dump(node))[0] == data


def test_equality_is_by_value():
    assert root("a: 0x10\nb: ['x']").equals(root("{b: [x], a: 16}"))
    assert fingerprint(root("a: 0x10\nb: .nan")) == fingerprint(root("{b: .NaN, a: 16}"))
    assert Scalar(math.nan).equals(math.nan)
    assert not any(Scalar(1).equals(other) for other in (1.0, True, "1", [1]))


def test_nodes_know_their_place():
    node = parse("a: 1\n---\nb:\n  - c\n  - d: e\n").documents[1].lookup("b", 1, "d")
    assert (node.line, node.path(), node.parent.key) == (5, ("b", 1, "d"), 1)


def test_lookups_pass_over_what_is_not_there():
    node = root("a: {b: 1, n: ~}\nc: [d]")
    assert [node.text_at(*path) for path in (("a", "b"), ("a", "n"), ("a",), ("c", "d"))] == ["1", "", "", ""]
    assert node.map_at("c") is node.seq_at("a") is node.lookup("c", 1) is node.lookup("a", "b", "c") is None


def test_walks_find_scalars_and_comments():
    node = root("a: &x 1 # set: a\nb: # set: b\n- 2 # other\n- [3] # set: c\nc: *x\nd: '# set:'")
    assert [scalar.text for scalar in node.scalars()] == ["1", "2", "3", "# set:"]
    assert [found.path() for found in node.commented("set:")] == [("a",), ("b",), ("b", 1)]


def test_a_comment_is_read_as_text_or_as_written():
    nodes = root("a: 1 #x\nb: # y\n  2\nc: # y\n  3 ## z\nd: 4 ").values()
    assert [node.comment for node in nodes] == ["x", "y", "# z", ""]
    assert [node.raw_comment for node in nodes] == ["#x", "# y", "## z", ""]


def test_empty_documents_are_not_listed():
    assert load("") == load("# a") == []
    assert load("---\n# a\n---\nb: 1\n---\n") == [{"b": 1}]


def test_a_template_placeholder_is_a_key():
    assert load("a: {{ .Values.b }}") == [{"a": {"{ .Values.b }": None}}]


@pytest.mark.parametrize(
    ("data", "line", "words"),
    [
        (b"a: 1\n b: 2\n", 2, "mapping values"),
        (b"a:\n  b: 1\n  'b': 2\n", 3, "'b' is already set at line 2"),
        (b"a:\n\tb: 2\n", 2, "not tabs"),
        ("a:\xa01\nb: 2\n".encode(), 2, "no-break space"),
        (b"a: 1\nb: \xe9\n", 2, "not UTF-8"),
        ("a: 1".encode("utf-16"), 1, "not UTF-8"),
        (b"a: 1\nb: \x00\n", 2, "control characters"),
        (b"a: 1\nb: *c\n", 2, "undefined alias"),
        (b"a: &c 1\n---\nb: *c\n", 3, "*c has no anchor"),
        (b"a: &c [*c]\n", 1, "inside its own anchor"),
    ],
)
def test_an_error_names_the_file_line_and_cause(data, line, words):
    with pytest.raises(LanaiError) as caught:
        parse(data, "a.yaml")
    assert (caught.value.reason, caught.value.file, caught.value.line) == (
        Reason.INVALID_YAML,
        "a.yaml",
        line,
    )
    assert words in caught.value.message


PAST_LIMITS = {
    "block": "- " * (limits.YAML_DEPTH + 1) + "a",
    "endless block": "- " * 100_000,
    "endless flow": "[" * 100_000,
    "deep aliases": "- &a0 []\n" + "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(limits.YAML_DEPTH)),
    "many aliases": "- &a0 []\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
    "long aliases": f"- &a {'a' * 100_000}\n" + "- *a\n" * 2000,
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_text_past_a_limit_is_refused(name):
    with pytest.raises(LanaiError) as caught:
        parse(PAST_LIMITS[name])
    assert caught.value.reason is Reason.LIMIT_EXCEEDED


def test_data_that_holds_itself_is_refused():
    data = []
    data.append(data)
    for use in (dump, lambda value: assign(root("[]"), value)):
        with pytest.raises(LanaiError) as caught:
            use(data)
        assert caught.value.reason is Reason.LIMIT_EXCEEDED


@pytest.mark.parametrize(
    "form", ["- " * limits.YAML_DEPTH + "@", "{a: " * limits.YAML_DEPTH + "@" + "}" * 200], ids=len
)
def test_the_deepest_document_can_be_edited(form):
    file = parse(form.replace("@", "old"))
    assign(file.documents[0], load(form.replace("@", "new"))[0])
    assert file.dump().decode() == form.replace("@", "new")
    assert load(dump(file.documents[0].copy())) == load(dump(file.documents[0].plain()))


def test_json_may_write_a_character_as_two_escapes():
    data = {"a\U0001f600": "\\ud83d\\ude00 \\\U0001f600 \ufffd", "b": 1}
    file = parse(json.dumps(data), "a.json")
    assert file.documents[0].plain() == data
    file.documents[0].set("b", 2)
    assert file.dump().decode() == json.dumps(data | {"b": 2})
    pair = r"\ud83d\ude00"
    assert load(f'a: \'{pair}\'\nb: "{pair}"\nc: |\n  "{pair}"\n') == [
        {"a": pair, "b": "\U0001f600", "c": f'"{pair}"\n'}
    ]
    with pytest.raises(LanaiError, match="Unicode"):
        load(r'a: "\ud83d"')


@pytest.mark.parametrize("key", ["? - a\n  - b\n", "? a: 1\n  b: 2\n"])
def test_a_block_collection_is_no_key(key):
    with pytest.raises(LanaiError, match="a key is a block") as caught:
        parse(f"x: 1\n{key}: v\n")
    assert caught.value.line == 2
