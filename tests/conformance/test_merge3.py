"""kyaml's and kpt's merges of one document."""

import json

import pytest

from lanai_core.files import File
from lanai_merge import kptfile
from lanai_merge.fields import Merger
from lanai_merge.schema import Schemas
from lanai_yaml import parse
from tests.conformance.compare import assert_same_package
from tests.support import needs

CASES = [
    pytest.param(path.stem, case, id=f"{path.stem}: {case['description']}")
    for path in sorted(needs.shared("conformance/merge3").glob("*.json"))
    for case in json.loads(path.read_text())
]


@pytest.mark.parametrize(("group", "case"), CASES)
def test_merge3(group, case):
    original, upstream, local = (parse(case[side]) for side in ("original", "updated", "local"))
    nodes = [file.documents[0] for file in (original, upstream, local)]
    if group.startswith("kptfile"):
        kptfile.merge(Merger(), *nodes, take_origin=case.get("update_upstream", False))
    else:
        local.documents[0] = Merger(aliases=True).document(*nodes, Schemas().of(nodes[1]))
    assert_same_package({"a.yaml": File(local.dump())}, {"a.yaml": File(case["expected"].encode())})
