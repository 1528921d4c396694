"""A render with no functions skips the files that it has checked before, and nothing else."""

from lanai_core.errors import Reason
from lanai_merge import memo
from tests.unit.render.support import KPTFILE, LABELS, Rendered, kptfile, resource


def test_only_what_changed_is_parsed_again(monkeypatch):
    files = {"Kptfile": KPTFILE, "a.yaml": resource("checked-once"), "b.yaml": resource("old")}
    assert Rendered(files).error is None
    parsed, parse = [], memo.parse
    monkeypatch.setattr(memo, "parse", lambda data: parsed.append(data.decode()) or parse(data))
    again = Rendered(files | {"b.yaml": resource("only-now")})
    assert (again.error, again.deleted, parsed) == (None, [], [resource("only-now")])


def test_a_checked_file_is_still_given_to_functions():
    files = {"Kptfile": KPTFILE, "a.yaml": resource("a"), "sub/Kptfile": KPTFILE, "sub/b.yaml": resource("b")}
    assert Rendered(files).error is None
    assert "sub/b.yaml" in Rendered(files | {"sub/Kptfile": kptfile(LABELS)}).labelled()
    assert "a.yaml" in Rendered(files | {"Kptfile": kptfile(LABELS)}).labelled()


def test_a_file_that_was_refused_or_changed_is_so_every_time():
    nameless, connector = "resources: []\n", resource("a").replace("v1", "sql.cnrm.cloud.google.com/v1")
    assert Rendered({"Kptfile": KPTFILE, "kustomization.yaml": nameless}).error is None
    for _ in range(2):
        assert Rendered({"Kptfile": KPTFILE, "a.yaml": nameless}).error.reason is Reason.INVALID_RESOURCE
        assert "a.yaml" in Rendered({"Kptfile": KPTFILE, "a.yaml": connector}).put
