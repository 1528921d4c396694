import pytest

from lanai.engine.v1.bulk_calls_pb2 import Target
from lanai_cli.targets import Targets
from lanai_core.errors import LanaiError, Reason

TEXT = """\
defaults:
  package: web
  labels: {fleet: edge, tier: a}
targets:
- repository: edge-1
  setters: {version: 1.10, country: no, city: Zürich}
- repository: edge-2
  package: other
  workspace: v2
  labels: {tier: b}
  context: {zone: ""}
"""
EXPECTED = [
    Target(
        repository="edge-1",
        package_name="web",
        labels={"fleet": "edge", "tier": "a"},
        values={"setters": {"version": "1.10", "country": "no", "city": "Zürich"}},
    ),
    Target(
        repository="edge-2",
        package_name="other",
        workspace_name="v2",
        labels={"fleet": "edge", "tier": "b"},
        values={"context": {"zone": ""}},
    ),
]


@pytest.mark.parametrize("text", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n"), f"---\n{TEXT.rstrip()}"])
def test_targets_take_the_defaults_and_keep_values_as_written(text):
    assert Targets(text.encode(), "t.yaml").targets == EXPECTED


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("  workspace: v2", "  workspce: v2", 9, "did you mean `workspace`"),
        ("  labels: {tier: b}", "  label:\n    tier: b", 10, "did you mean `labels`"),
        ("- repository: edge-1\n ", "-", 5, "no `repository`"),
        ("{tier: b}", "[b]", 10, "must be a map"),
        ("{tier: b}", "{tier: }", 10, "single value"),
        ("  workspace: v2", "  package: again", 9, "package"),
        ("  workspace: v2", " workspace: v2", 9, ""),
        ("- repository: edge-1", "- edge-0\n- repository: edge-1", 5, "expected keys"),
        (TEXT, "", 1, "expected `targets:`"),
        (TEXT, "targets: []", 1, "expected `targets:`"),
    ],
)
def test_a_fault_is_refused_with_its_line(old, new, line, message):
    with pytest.raises(LanaiError) as caught:
        Targets(TEXT.replace(old, new).encode(), "t.yaml")
    assert (caught.value.file, caught.value.line) == ("t.yaml", line)
    assert message in caught.value.message


@pytest.mark.parametrize(
    ("field", "line"),
    [
        ("targets[1]", 7),
        ("targets[1].package_name", 8),
        ("targets[0].package_name", 2),
        ("targets[1].labels", 10),
    ],
)
def test_the_server_s_violations_get_their_lines(field, line):
    error = LanaiError(Reason.INVALID_NAME, "bad", field=field)
    Targets(TEXT.encode(), "t.yaml").locate(error)
    assert (error.file, error.line) == ("t.yaml", line)
