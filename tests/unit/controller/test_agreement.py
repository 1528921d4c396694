"""Which way a change flows."""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lanai_controller import agreement
from lanai_controller.resources import difference
from lanai_core import states
from lanai_sdk.types import PackageRevision

D, P, PUBLISHED, DP = agreement.ORDER
NAMES = st.sampled_from(["a", "b", "example.com/c"])
MAPS = st.dictionaries(NAMES, st.sampled_from(["", "1", "2"]))


def merge_patch(target, patch):
    """RFC 7386."""
    if not isinstance(patch, dict):
        return patch
    result = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        result[key] = merge_patch(result.get(key), value)
        if value is None:
            del result[key]
    return result


@st.composite
def resources(draw):
    spec = {
        "lifecycle": D,
        "readinessGates": [{"conditionType": name} for name in draw(st.lists(NAMES))],
        "packageMetadata": {"labels": draw(MAPS), "annotations": draw(MAPS)},
    }
    return {"metadata": {"labels": draw(MAPS), "annotations": draw(MAPS)}, "spec": spec}


@pytest.mark.parametrize(
    ("agreed", "resource", "git", "move"),
    [
        (D, P, D, P),
        (D, PUBLISHED, D, P),
        (D, PUBLISHED, P, PUBLISHED),
        (P, DP, PUBLISHED, DP),
        (P, D, P, D),
        (DP, PUBLISHED, DP, PUBLISHED),
        # Git has moved.
        (D, D, P, None),
        (P, P, D, None),
        (DP, DP, PUBLISHED, None),
        # Both have.
        (P, PUBLISHED, D, None),
        (P, D, PUBLISHED, None),
        (D, P, PUBLISHED, None),
        # Only without admission.
        (PUBLISHED, D, PUBLISHED, None),
    ],
)
def test_the_next_move(agreed, resource, git, move):
    assert agreement.next_state(*({"lifecycle": state} for state in (agreed, resource, git))) == move


def test_git_stands_where_both_changed_and_in_a_frozen_kptfile():
    agreed = {"lifecycle": P, "labels/ours": "0", "labels/theirs": "0", "labels/both": "0"}
    resource = agreed | {"labels/ours": "1", "labels/both": "1", "packageLabels/late": "1"}
    git = agreed | {"labels/theirs": "2", "labels/both": "2"}
    assert agreement.owed(agreed, resource, git) == ["labels/ours"]


def test_marks_of_tools_and_of_admission_cross_in_neither_direction():
    marks = {"lanai.dev/approved-by": "eve", "argocd.argoproj.io/tracking-id": "x"}
    revision = PackageRevision(metadata={"annotations": marks}, spec={"lifecycle": states.DRAFT})
    resource = {"metadata": {"annotations": marks}, "spec": {"lifecycle": D}}
    assert agreement.of_revision(revision) == agreement.of_resource(resource) == {"lifecycle": D}
    agreement.write_revision(revision, {"lifecycle": D, "annotations/own": "1"})
    assert revision.metadata.annotations == marks | {"own": "1"}


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(resources(), resources())
def test_either_side_can_be_made_to_say_anything(first, second):
    old, new = agreement.of_resource(first), agreement.of_resource(second)
    assert agreement.of_resource(merge_patch(first, agreement.resource_patch(old, new))) == new
    revision = PackageRevision(spec={"lifecycle": states.DRAFT})
    for fields in (old, new):
        agreement.write_revision(revision, fields)
        assert agreement.of_revision(revision) == fields
    assert merge_patch(copy.deepcopy(first), difference(first, second)) == second
