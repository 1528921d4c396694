import pytest

from tests.unit.builtins.harness import config_map, failure, run, thing

SPEC = thing("a: web\nb:\n  a: é-1\n  l: [p, {a: q}]\nc.d: web")


def found(path="all.yaml", **matchers):
    config = config_map({key.replace("_", "-"): value for key, value in matchers.items()})
    return [
        result.field for result in run("search-replace", config, SPEC, path=path).call.results if result.field
    ]


@pytest.mark.parametrize(
    ("matchers", "fields"),
    [
        ({"by_value": "web"}, "spec.a spec.c.d"),
        ({"by_value": "web", "by_path": "*.a"}, "spec.a"),
        ({"by_path": "**.a"}, "spec.a spec.b.a spec.b.l[1].a"),
        ({"by_path": "spec.b.l[*]"}, "spec.b.l[0]"),
        ({"by_path": "spec.*.*[1].a"}, "spec.b.l[1].a"),
        ({"by_path": "spec.b.l"}, ""),
        # These mean something else, or nothing, to Python.
        ({"by_value_regex": r"^\pL-[[:digit:]]\z"}, "spec.b.a"),
        ({"by_value_regex": r"^\w-"}, ""),
    ],
)
def test_matchers(matchers, fields):
    assert found(**matchers) == fields.split()


@pytest.mark.parametrize(
    ("pattern", "fits"),
    [
        ("**", True),
        ("**/c.yaml", True),
        ("a/**/b/*.y?ml", True),
        ("a/**", True),
        ("{x,a}/[a-c]/[!d].yaml", True),
        ("*.yaml", False),
        ("a/*.yaml", False),
    ],
)
def test_file_patterns(pattern, fits):
    assert bool(found("a/b/c.yaml", by_value="web", by_file_path=pattern)) == fits


@pytest.mark.parametrize(
    ("config", "after"),
    [
        ({"by-value-regex": r"(\w+)-(x)?", "put-value": "${1}${2}.$1"}, "a: web.$1 # why"),
        ({"by-value-regex": r"(\w+)-1", "put-comment": "kpt-set: ${1}-${n}"}, "a: web-1 # kpt-set: web-${n}"),
        ({"by-path": "spec.b.c", "put-value": "3"}, "a: web-1 # why\nb:\n  c: 3"),
    ],
)
def test_puts(config, after):
    assert run("search-replace", config_map(config), thing("a: web-1 # why")).text == thing(after)


def test_a_pattern_that_backtracks_elsewhere_finishes():
    config = config_map({"by-value-regex": "^(a+)+$"})
    assert run("search-replace", config, thing(f"a: {'a' * 100_000}b")).messages == ["no matches"]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"by-name": "x"}, 'invalid matcher "by-name"'),
        ({"by-value": "x", "by-value-regex": "x"}, "only one of"),
        ({"by-value-regex": "(?=x)"}, "error parsing regexp"),
        ({"by-value-regex": "web", "put-value": "${1}"}, "unable to resolve capture groups"),
        ({"by-file-path": "[a"}, "syntax error in pattern"),
    ],
)
def test_failures_name_their_cause(config, cause):
    assert cause in failure("search-replace", config_map(config), SPEC).stderr
