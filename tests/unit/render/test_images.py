import pytest

from lanai_functions import images, lookup, versions

TAGS = [
    "latest",
    "v0.0.3",
    "v0.3.9",
    "v0.4",
    "v0.4.0",
    "v0.4.10",
    "v0.4.9",
    "v0.5.0-rc.1",
    "v1.2.0",
    "v2.0.0-git-ab",
]
FULL = images.DEFAULT_PREFIX + "/f"


@pytest.mark.parametrize(
    ("constraint", "tag"),
    [
        ("~0.4", "v0.4.10"),
        ("^0.3.1", "v0.3.9"),
        ("^0.0.2", None),
        ("^1", "v1.2.0"),
        (">=0.4 <0.5", "v0.4.10"),
        (">= 0.4, < 1, != 0.4.10", "v0.4.9"),
        ("<=0.3", "v0.3.9"),
        (">0.4 <1", None),
        ("0.3.x || 0.0.*", "v0.3.9"),
        ("0.1 - 0.4.0", "v0.4.0"),
        (">=0.5.0-0 <1.0.0-0", "v0.5.0-rc.1"),
        ("*", "v1.2.0"),
        (">=2.0.0-0", None),
    ],
)
def test_the_highest_tag_that_fits(constraint, tag):
    assert versions.highest(constraint, TAGS) == tag


@pytest.mark.parametrize(
    ("image", "tag", "resolved"),
    [
        ("f", "", (FULL + ":latest", "")),
        ("f:v1", "v0.4", (FULL + ":v0.4", "")),
        ("f:v1", "~0.4", (FULL, "~0.4")),
        ("f@sha256:" + "0" * 64, "edge", (FULL + ":edge", "")),
        ("host:5000/f", "", ("host:5000/f:latest", "")),
    ],
)
def test_names(image, tag, resolved):
    assert images.resolve(image, tag) == resolved


def test_builtins_stand_in_for_official_releases_only():
    assert lookup.find("gcr.io/kpt-fn/starlark:v0.4").version == (0, 4, 3)
    for image in (
        "gcr.io/kpt-fn/starlark:v9",
        "evil.io/starlark:v0.4",
        f"gcr.io/kpt-fn/starlark@sha256:{'0' * 64}",
    ):
        assert lookup.find(image) is None
