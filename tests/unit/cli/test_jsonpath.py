import contextlib
import random

import click
import pytest

from lanai_cli import jsonpath

OBJECT = {
    "metadata": {"name": "web", "labels": {"kpt.dev/latest-revision": "true"}},
    "spec": {"revision": 3, "ok": True},
    "items": [
        {"type": "Ready", "status": "True", "n": 1},
        {"type": "a)]}", "status": "False", "n": 2},
        {"type": "Other", "n": 10},
    ],
}


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{.metadata.name}", "web"),
        ("name={$.metadata.name} {.spec.revision} {.spec.ok}", "name=web 3 true"),
        (r"{.metadata.labels.kpt\.dev/latest-revision}", "true"),
        (r"{.metadata.labels['kpt\.dev/latest-revision']}", "true"),
        ("{['metadata']['name']}", "web"),
        ("{.spec}", '{"revision":3,"ok":true}'),
        ("{.missing.deeper[0]}", ""),
        ("{.items[*].n}", "1 2 10"),
        ("{.items[-1].n} {.items[0:2].n} {.items[0,2].n} {.items[::2].n}", "10 1 2 1 10 1 10"),
        ("{..status}", "True False"),
        ("{.spec.*}", "3 true"),
        ("{.items[?(@.type=='Ready')].status}", "True"),
        ('{.items[?(@.type == "a)]}")].n}', "2"),
        ("{.items[?(@.n>=2)].n}", "2 10"),
        ("{.items[?(@.n<$.spec.revision)].n}", "1 2"),
        ("{.items[?(@.status)].n}", "1 2"),
        (r"""{range .items[0:2]}{.n}{"\t"}{$.metadata.name}{'\n'}{end}""", "1\tweb\n2\tweb\n"),
    ],
)
def test_templates(template, expected):
    assert jsonpath.template(template)(OBJECT) == expected


@pytest.mark.parametrize("template", ["{.a", "{.a[}", "{end}", "{.a[x]}", "{.a[::0]}", "{.a[?(@.b==c)]}"])
def test_a_malformed_template_is_refused(template):
    with pytest.raises(click.UsageError):
        jsonpath.template(template)


def test_any_template_is_filled_or_refused():
    pieces = [
        "{",
        "}",
        ".",
        "items",
        "[",
        "]",
        "*",
        "?(",
        ")",
        "@",
        "==",
        "<",
        "'",
        '"',
        "1",
        ":",
        "range ",
        "end",
    ]
    chance = random.Random(1)
    filled = 0
    for _ in range(3000):
        with contextlib.suppress(click.UsageError):
            jsonpath.template("{.items" + "".join(chance.choices(pieces, k=chance.randrange(6))) + "}")(
                OBJECT
            )
            filled += 1
    assert filled > 100
