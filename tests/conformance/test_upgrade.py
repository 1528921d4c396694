"""kpt's and Porch's own upgrade cases."""

import json

import pytest

from lanai_merge import identity, kptfile
from lanai_merge.strategies import Strategy, Upgrade, local_edits, merge, mounted, unedited, upgrade
from lanai_merge.trees import Sides
from lanai_yaml import load
from tests.conformance.compare import assert_same_package, read_files
from tests.support import needs

CASES = sorted(needs.shared("conformance/upgrade").iterdir())


def origin_of(files):
    document = load(files["Kptfile"].data)[0] if "Kptfile" in files else {}
    return {key: document[key] for key in kptfile.ORIGIN if key in document}


@pytest.mark.parametrize("marked", [False, True], ids=["as given", "with merge identities"])
@pytest.mark.parametrize("directory", CASES, ids=lambda path: path.name)
def test_upgrade(directory, marked):
    case = json.loads((directory / "case.json").read_text())
    *sides, expected = (read_files(directory / name) for name in ("original", "updated", "local", "expected"))
    sides, strategy, ignore = Sides(*sides), Strategy(case["strategy"]), case.get("ignore", ())
    # Lanai's caller names the new upstream. In these cases kpt reads it from the updated Kptfile.
    keeps_origin = case["is_root"] and strategy is Strategy.RESOURCE_MERGE
    how = Upgrade(strategy, {} if keeps_origin else origin_of(sides.upstream))
    old_origin = origin_of(sides.original)
    if not case["is_root"] and old_origin and old_origin != origin_of(sides.local):
        # A subpackage that has been upgraded on its own, met in the upgrade of its parent.
        sides, expected = Sides(*(mounted(side, "sub") for side in sides)), mounted(expected, "sub")
        how = Upgrade(strategy, {})

    refused = strategy is Strategy.FAST_FORWARD and local_edits(unedited(sides, how), sides.local)
    assert bool(refused) != case["succeeds"]
    if refused:
        return
    if marked:
        actual, expected = upgrade(sides, how).files, identity.mark_local(expected)
    else:
        actual = merge(sides, strategy, how.origin).files
    assert_same_package(actual, expected, ignore=ignore)
