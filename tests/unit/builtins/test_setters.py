import random

import pytest

from tests.unit.builtins.harness import config_map, failure, resource, run, thing


@pytest.mark.parametrize(
    ("before", "values", "after"),
    [
        ("a: 1 # kpt-set: ${n}", {"n": "3"}, "a: 3 # kpt-set: ${n}"),
        ("a: '1' # kpt-set: ${n}", {"n": "3"}, "a: '3' # kpt-set: ${n}"),
        ("a: x # kpt-set: ${n}", {"n": "true"}, "a: true # kpt-set: ${n}"),
        ("a: x # kpt-set: ${n}", {"n": ""}, 'a: "" # kpt-set: ${n}'),
        ("a: x # kpt-set: ${n}", {"n": "b: c"}, 'a: "b: c" # kpt-set: ${n}'),
        ("a: x # kpt-set: ${n}", {"n": "é\n日本\n"}, "a: | # kpt-set: ${n}\n  é\n  日本"),
        ("a: x # kpt-set: ${n}", {"other": "y"}, "a: x # kpt-set: ${n}"),
        ("a: x # see kpt-set: ${n}", {"n": "y"}, "a: x # see kpt-set: ${n}"),
        ("a: # kpt-set: ${n}", {"n": "y"}, "a: # kpt-set: ${n}"),
        ("a: x #kpt-set: ${n}", {"n": "y"}, "a: x #kpt-set: ${n}"),
        ("a: # kpt-set: ${n}\n  x", {"n": "z"}, "a: # kpt-set: ${n}\n  z"),
        ("a: r:5/i:1 # kpt-set: ${i}:${t}", {"t": "2"}, "a: r:5/i:2 # kpt-set: ${i}:${t}"),
        ("a: x # kpt-set: ${n}", {"n": "${m}-1", "m": "y"}, "a: y-1 # kpt-set: ${n}"),
        ("a: &a x # kpt-set: ${n}\nb: *a", {"n": "y"}, "a: &a y # kpt-set: ${n}\nb: *a"),
        (
            "<<:\n  a: x # kpt-set: ${n}\nb: [] # kpt-set: ${l}",
            {"n": "z"},
            "<<:\n  a: z # kpt-set: ${n}\nb: [] # kpt-set: ${l}",
        ),
        ("a: [x] # kpt-set: ${l}", {"l": "- y\n- 1"}, "a: [y, 1] # kpt-set: ${l}"),
        ("a: [] # kpt-set: ${l}", {"l": "[y]"}, "a: # kpt-set: ${l}\n- y"),
        ("a: # kpt-set: ${l}\n- x", {"l": ""}, "a: [] # kpt-set: ${l}"),
        ("a: # kpt-set: ${l}\n- x\n- z # kept", {"l": "[z, w]"}, "a: # kpt-set: ${l}\n- z # kept\n- w"),
        ("a: # kpt-set: ${l}\n- x # kpt-set: ${n}", {"l": "[w]", "n": "z"}, "a: # kpt-set: ${l}\n- w"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_apply_changes_only_the_marked_lines(before, values, after, newline):
    before, after = (thing(text).replace("\n", newline) for text in (before, after))
    assert run("apply-setters", config_map(values), before).text == after
    assert run("apply-setters", config_map(values), after).text == after


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("a: x # kpt-set: ${n}:${tag}", "values for setters [${tag}] must be provided"),
        ("a: [x] # kpt-set: ${n}", 'must be an array of values, but found "y"'),
        ("a: [x] # kpt-set: x-${n}", "invalid setter pattern for array node"),
    ],
)
def test_apply_names_the_field_that_it_cannot_set(spec, cause):
    failed = failure("apply-setters", config_map(n="y"), thing(spec))
    assert cause in failed.stderr
    assert (failed.file, failed.line) == ("all.yaml", 6)


def test_apply_reports_each_field():
    [result] = run("apply-setters", config_map(n='"'), thing("l:\n- a: x # kpt-set: ${n}")).call.results
    assert (result.message, result.field, result.line) == ('set field value to "\\""', "spec.l[0].a", 7)


def test_no_match_fails_only_before_v0_2():
    arguments = config_map(n="y"), thing("a: x")
    assert run("apply-setters:v0.2.0", *arguments).messages == ["no matches for input setter(s)"]
    assert "no matches" in failure("apply-setters:v0.1.1", *arguments).stderr


def test_create_prefers_the_longest_value_and_opens_flow_lists():
    config = config_map(short="web", long="web-1", list="[b, a]")
    ran = run("create-setters", config, thing("a: web-1.web\nb: [web, c]\nc:\n- a\n- b"))
    assert ran.text == thing(
        "a: web-1.web # kpt-set: ${long}.${short}\nb:\n- web # kpt-set: ${short}\n- c\n"
        "c: # kpt-set: ${list}\n- a\n- b"
    )


def test_create_fails_without_a_match():
    assert "no matches" in failure("create-setters", config_map(n="absent"), thing("a: x")).stderr


def test_list_counts_uses_and_includes_what_the_kptfile_declares():
    kptfile = (
        "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: p}\n"
        "pipeline: {mutators: [{image: apply-setters, configMap: {unused: u, n: '1'}}]}\n---\n"
    )
    spec = thing("a: 2 # kpt-set: ${n}\nb: x-2 # kpt-set: ${s}-${n}\nc: [z, y] # kpt-set: ${l}")
    assert run("list-setters", None, kptfile + spec, path="Kptfile").messages == [
        "Name: l, Value: [y, z], Type: array, Count: 1",
        "Name: n, Value: 1, Type: int, Count: 2",
        "Name: s, Value: x, Type: str, Count: 1",
        "Name: unused, Value: u, Type: str, Count: 0",
    ]


@pytest.mark.parametrize("seed", range(30))
def test_created_setters_put_new_values_where_the_old_ones_were(seed):
    choose = random.Random(seed).choice

    def fill(value, word):
        if isinstance(value, tuple):
            return separator.join(word if part is None else part for part in value)
        if isinstance(value, list):
            return [fill(item, word) for item in value]
        return {key: fill(item, word) for key, item in value.items()}

    def tree(depth):
        shape = choose([tuple, list, dict]) if depth else tuple
        if shape is tuple:
            return tuple(choose([None, "é", "b c"]) for _ in range(choose([1, 2, 3])))
        return [tree(depth - 1), tree(depth - 1)] if shape is list else {key: tree(depth - 1) for key in "pq"}

    separator = choose(["-", ": ", " #", "'"])
    spec = {"always": (None,), "tree": tree(3)}
    old, new = (resource("v1/Thing", "t", spec=fill(spec, word)) for word in ("OLD", "NEW"))
    marked = run("create-setters", config_map(word="OLD"), old).text
    assert run("apply-setters", config_map(word="NEW"), marked).documents == [new]
