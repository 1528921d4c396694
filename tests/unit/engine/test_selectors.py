import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lanai_core.errors import LanaiError, Reason
from lanai_core.selectors import parse_labels
from lanai_engine.selectors import parse_fields

LABELS = {"tier": "edge", "example.com/size": "3", "empty": ""}
quick = settings(derandomize=True, max_examples=300, deadline=None, database=None)


@pytest.mark.parametrize(
    ("selector", "matches"),
    [
        ("", True),
        ("tier=edge, empty=", True),
        ("tier == core", False),
        ("other!=x", True),
        ("tier in (core, edge),!other", True),
        ("tier notin(edge)", False),
        ("empty,example.com/size>2", True),
        ("example.com/size<3", False),
        ("tier>1", False),
    ],
)
def test_label_selectors(selector, matches):
    assert all(requirement.matches(LABELS) for requirement in parse_labels(selector)) == matches


@pytest.mark.parametrize(
    "selector", ["a b", "a,", ",a", "=b", "a=b=c", "a in b", "a in (b", "!a=b", "a>b", "é"]
)
def test_bad_label_selectors(selector):
    with pytest.raises(LanaiError) as caught:
        parse_labels(selector)
    assert caught.value.reason is Reason.INVALID_SELECTOR


words = st.sampled_from(["a", "b", "in", "notin"])


@quick
@given(st.dictionaries(words, words), st.lists(st.tuples(words, st.booleans(), st.lists(words, min_size=1))))
def test_set_selectors_mean_membership(labels, terms):
    text = ",".join(
        f"{key} {'in' if inside else 'notin'} ({', '.join(values)})" for key, inside, values in terms
    )
    expected = all((labels.get(key) in values) == inside for key, inside, values in terms)
    assert all(requirement.matches(labels) for requirement in parse_labels(text)) == expected


@quick
@given(
    st.lists(st.sampled_from([*"a1 ,=!()<>/.[]\n\0é", "in", "spec.revision", "spec.lifecycle"])).map("".join)
)
def test_any_text_parses_or_is_refused(text):
    for parse in parse_labels, parse_fields:
        try:
            assert bool(parse(text)) == bool(text.strip())
        except LanaiError as error:
            assert error.reason is Reason.INVALID_SELECTOR
