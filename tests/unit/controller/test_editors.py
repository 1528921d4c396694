"""However edits pile up, each entry is put down to the user who last changed it."""

import copy
import random

import pytest

from lanai_controller import editors, stamps

USERS = ("alice", "oidc:Zoë B", stamps.NOBODY)


def write(old, user, labels):
    """As the API server stores it after the webhook."""
    new = copy.deepcopy(old) if old else {"metadata": {"generation": 0}, "spec": {"lifecycle": "Draft"}}
    new["spec"]["packageMetadata"] = {"labels": dict(labels)}
    new["metadata"]["annotations"] = stamps.stamped(new, old, user, []) | editors.stamped(new, old, user)
    new["metadata"]["generation"] += not old or new["spec"] != old["spec"]
    return new


@pytest.mark.parametrize("seed", range(20))
def test_each_waiting_entry_is_its_last_editors(seed):
    chance, labels = random.Random(seed), {"a": "0", "b": "0"}
    resource = write(None, "alice", labels)
    expected = {f"packageLabels/{key}": "alice" for key in labels}
    for _ in range(40):
        user, key, value = chance.choice(USERS), chance.choice("abc*"), chance.choice(["0", "1", None])
        if labels.get(key) != value:
            expected[f"packageLabels/{key}"] = user
        labels = {key: value for key, value in (labels | {key: value}).items() if value}
        resource = write(resource, user, labels)
        groups = editors.of_entries(resource, list(expected))
        assert {entry: user for user, entries in groups.items() for entry in entries} == expected
        if chance.random() < 0.2:
            resource["status"], expected = {"settledGeneration": resource["metadata"]["generation"]}, {}


def test_one_users_edits_need_no_list():
    resource = write(write(None, "alice", {"a": "0"}), "alice", {"a": "1"})
    assert stamps.EDITED_ENTRIES not in resource["metadata"]["annotations"]
