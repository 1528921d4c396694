"""Seeded random merges, checked against the same edits on plain data."""

import copy
import random

import pytest
import yaml

from lanai_core.files import File
from lanai_merge import conflicts, identity, losses
from lanai_merge.strategies import Strategy, Upgrade, rebase, upgrade
from lanai_merge.trees import Sides
from lanai_yaml import load

SEEDS = range(60)
KPTFILE = File(b"apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: app\n")
KEYED = ("containers", "env")


def deployment(name):
    containers = [
        {"name": c, "image": "one", "args": ["a", "b"], "env": [{"name": e, "value": "one"} for e in "AB"]}
        for c in ("web", "proxy")
    ]
    spec = {"replicas": 1, "strategy": {"type": "x", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}}
    spec["template"] = {"spec": {"containers": containers, "hostname": "é"}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def places(value, path=()):
    """Every container and key below `spec`, but for the keys of items."""
    keyed = isinstance(value, list) and path[-1] in KEYED
    for key in list(value) if isinstance(value, dict) else range(len(value)) if keyed else ():
        if key != "name":
            yield value, key, (*path, value[key]["name"] if keyed else key)
            yield from places(value[key], (*path, key))


def edit(model, rng, side):
    """Changes a model of a package, and returns it with the values that were written."""
    model, tokens = copy.deepcopy(model), []
    for number in range(rng.randint(1, 4)):
        tokens.append(token := f"{side}-{number}")
        documents = model[rng.choice(sorted(model))]
        luck = rng.random()
        if luck < 0.08 or not documents:
            documents.append(deployment(token))
            continue
        resource = rng.choice(documents)
        if luck < 0.16:
            documents.remove(resource)
            continue
        parent, key, _ = rng.choice(list(places(resource["spec"], ("spec",))))
        if luck < 0.4 and len(parent) > 1:
            del parent[key]
        elif isinstance(parent[key], dict):
            parent[key][rng.choice("xy")] = token
        elif isinstance(parent[key], list):
            parent[key].append({"name": token} if key in KEYED else token)
        else:
            parent[key] = token
    return model, tokens


def written(model, rng):
    """As different people save it."""
    files = {"Kptfile": KPTFILE}
    for path, documents in model.items():
        style = {
            "indent": rng.choice([2, 4]),
            "line_break": rng.choice(["\n", "\r\n"]),
            "allow_unicode": True,
        }
        flow = rng.choice([False, False, None])
        text = yaml.dump_all(
            documents, Dumper=yaml.CSafeDumper, sort_keys=False, default_flow_style=flow, **style
        )
        if documents:
            files[path] = File(
                (rng.choice(["", "\ufeff"]) + text.rstrip() + rng.choice(["", style["line_break"]])).encode()
            )
    return files


def unordered(value, key=""):
    if isinstance(value, dict):
        return {k: unordered(v, k) for k, v in value.items() if k != "annotations"}
    return {item["name"]: unordered(item) for item in value} if key in KEYED else value


def resources(files):
    found = [(path, d) for path, file in files.items() if path.endswith(".yaml") for d in load(file.data)]
    return {(path, document["metadata"]["name"]): unordered(document) for path, document in found}


def three_sides(seed):
    rng = random.Random(seed)
    base = {"a.yaml": [deployment("a"), deployment("b")], "c.yaml": [deployment("c")]}
    (theirs, their_tokens), (ours, our_tokens) = edit(base, rng, "up"), edit(base, rng, "mine")
    return Sides(*(written(model, rng) for model in (base, theirs, ours))), their_tokens, our_tokens


def as_upgrade(sides):
    return upgrade(sides, Upgrade(Strategy.RESOURCE_MERGE, {}))


def text(files):
    return b"".join(file.data for file in files.values()).decode()


@pytest.mark.parametrize("merge", [as_upgrade, rebase])
def test_a_side_that_changed_alone_is_the_result(merge):
    for seed in SEEDS[:20]:
        (original, upstream, local), _, _ = three_sides(seed)
        for sides, expected in (
            (Sides(original, upstream, original), upstream),
            (Sides(original, original, local), local),
            (Sides(original, local, local), local),
        ):
            merged = merge(sides)
            assert resources(merged.files) == resources(expected), seed
            assert not losses.find(merged, merged.files), seed
        untouched = identity.mark_local(local) if merge is as_upgrade else local
        assert merge(Sides(original, original, local)).files == untouched, seed


@pytest.mark.parametrize("merge", [as_upgrade, rebase])
def test_no_edit_is_lost_and_either_side_can_be_had(merge):
    disputed = 0
    for seed in SEEDS:
        sides, their_tokens, our_tokens = three_sides(seed)
        merged = merge(sides)
        found = conflicts.numbered(loss.conflict for loss in losses.find(merged, merged.files))
        assert conflicts.read(conflicts.recorded({}, found)) == found, seed
        disputed += bool(found)
        mine, theirs = (conflicts.keep(merged.files, found, local) for local in (True, False))
        assert all(token in text(mine) for token in our_tokens if token in text(sides.local)), seed
        assert all(token in text(theirs) for token in their_tokens if token in text(sides.upstream)), seed
        for path in (mine.keys() & sides.local.keys()) - {"Kptfile"}:
            data = mine[path].data
            assert data.count(b"\r\n") in (0, data.count(b"\n")), seed
        # Keeping local is the merge with the sides swapped, and upstream kept.
        swapped = merge(Sides(sides.original, sides.local, sides.upstream))
        others = [loss.conflict for loss in losses.find(swapped, swapped.files)]
        assert resources(mine) == resources(conflicts.keep(swapped.files, others, False)), seed
    assert disputed > len(SEEDS) // 5
