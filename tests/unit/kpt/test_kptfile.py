import pytest

from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai_kpt.describe import describe
from lanai_kpt.kptfile import Kptfile

HEAD = "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: a # ours\n"
REST = """\
  labels: {size: 3}
upstreamLock: {type: git, git: {repo: r, commit: c}}
info: {readinessGates: [{conditionType: Ready}]}
status: {conditions: [{type: Ready, status: true}, {type: Odd, status: maybe}]}
"""


def described(data):
    revision = PackageRevision()
    describe(data, revision)
    return revision


@pytest.mark.parametrize(
    ("extra", "warnings"), [("", []), ("spec: 1\n", ["Kptfile:9: unknown field `spec`"])]
)
def test_describe_reads_what_it_can(extra, warnings):
    revision = described((HEAD + REST + extra).encode())
    assert dict(revision.spec.package_metadata.labels) == {"size": "3"}
    assert [gate.condition_type for gate in revision.spec.readiness_gates] == ["Ready"]
    assert [condition.status for condition in revision.status.conditions] == ["True", "Unknown"]
    assert (revision.status.upstream_lock.commit, list(revision.status.warnings)) == ("c", warnings)


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"\xff",
        b"{{",
        b"[1]",
        b"[" * 9999,
        b"a: &a [*a]",
        HEAD.encode() + b"info: {readinessGates: [1, []]}",
    ],
)
def test_a_broken_kptfile_is_a_warning(data):
    assert len(described(data).status.warnings) == 1


def test_edits_go_where_kpt_puts_them_and_can_be_undone():
    kptfile = Kptfile.parse((HEAD + "pipeline: {}\n").encode())
    kptfile.set_condition({"type": "Rendered", "status": "True"})
    kptfile.put("info", "description", "d")
    assert kptfile.node.keys()[3:] == ["info", "pipeline", "status"]
    kptfile.drop_render_status()
    kptfile.put("info", "description", "")
    assert kptfile.dump().decode() == HEAD + "pipeline: {}\n"
