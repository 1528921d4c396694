"""Upgrades randomly edited copies of the Nephio catalog with the real kpt and with Lanai.

python -m tests.peers.upgrade --kpt PATH --functions DIRECTORY [--count N] [--seed N] [--only NUMBER ...]

kpt gets a package from a local Git repository and renders it. Then the copy and its upstream are edited,
and both tools upgrade that copy and render the result.
"""

import argparse
import asyncio
import difflib
import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from lanai.engine.v1 import revision_pb2 as revisions
from lanai_core.errors import LanaiError
from lanai_core.files import File
from lanai_merge import conflict_file, identity, kptfile
from lanai_merge.trees import Tree
from lanai_sdk import directory
from lanai_yaml import parse
from tests.conformance.compare import comments
from tests.peers import kpt, nephio
from tests.peers.render import CATALOG
from tests.peers.upgrade_edits import Editor
from tests.support.git_server import git
from tests.unit.task import driver

STRATEGIES = {
    "resource-merge": revisions.UPGRADE_STRATEGY_RESOURCE_MERGE,
    "copy-merge": revisions.UPGRADE_STRATEGY_COPY_MERGE,
    "force-delete-replace": revisions.UPGRADE_STRATEGY_FORCE_DELETE_REPLACE,
}
NULLS = "kpt drops a null that upstream did not touch"
EMPTIED = "kpt leaves an empty map or list where one was deleted"
PORTS = "kpt reorders ports"
SHELLS = "kpt brings back the key of a list item that was deleted locally"
_LIST_KEYS = {"name", "mountPath", "containerPort", "port", "protocol"}


class Case:
    """One upgrade: kpt's side of it is run as it is made."""

    def __init__(self, peer, original, seed):
        own, shared = random.Random(seed), f"{seed} shared"
        self.strategy = own.choices(list(STRATEGIES), [8, 1, 1])[0]
        self._peer, self.original = peer, original
        self.upstream = _edited(original, "upstream", own, shared)
        with tempfile.TemporaryDirectory(dir=peer.scratch) as scratch:
            repository, copy = Path(scratch, "blueprints.git"), Path(scratch, "edge")
            _publish(repository, [original, self.upstream.files])
            self.ready = peer.run("pkg", "get", f"file://{repository}/app@v1", copy, cwd=scratch)[0]
            self.ready = self.ready and peer.run("fn", "render", cwd=copy)[0]
            if not self.ready:
                return
            self.cloned = directory.read(copy)
            self.local = _edited(self.cloned, "local", own, shared)
            directory.write(copy, self.local.files, previous=self.cloned)
            self.ready = peer.run("fn", "render", cwd=copy)[0]
            self.local.files = directory.read(copy)
            ok, output = peer.run("pkg", "update", "edge@v2", "--strategy", self.strategy, cwd=scratch)
            ok, output = peer.run("fn", "render", cwd=copy) if ok else (ok, output)
            self.theirs = kpt.Ran(ok, output, directory.read(copy))

    def upstream_renders(self):
        return self._peer.render(self.upstream.files).ok


def _edited(files, side, own, shared):
    editor = Editor(files, side, own, random.Random(shared))
    for _ in range(own.randint(1, 5)):
        editor.edit()
    return editor


def _standalone(files):
    """Without the upstreams of its Kptfiles, which kpt would try to fetch."""
    files = dict(files)
    for path in filter(identity.is_kptfile, files):
        file = parse(files[path].data)
        for key in kptfile.ORIGIN:
            file.documents[0].pop(key)
        files[path] = File(file.dump())
    return files


def _publish(repository, versions):
    repository.mkdir()
    git(repository, "init", "--quiet", "--initial-branch=main")
    for number, files in enumerate(versions, 1):
        directory.write(repository / "app", files, previous=versions[0] if number > 1 else {})
        git(repository, "add", "--all", "--force")
        git(repository, "commit", "--quiet", "--allow-empty", "--message", f"v{number}")
        git(repository, "tag", f"v{number}")


def contents(files):
    """Each resource as plain data, by file and identity, and each other file as bytes."""
    tree, found = Tree(files), {}
    for path in files.keys() - {conflict_file.PATH}:
        resources = tree.resources([path])
        found |= {(path, key.identity): _comparable(path, node.plain()) for key, node in resources.items()}
        if not resources:
            found[path, None] = files[path].data.decode(errors="replace")
    return found


def _comparable(path, resource):
    metadata = resource.get("metadata") or {}
    if identity.is_kptfile(path):
        # The two are given different addresses. Lanai marks Kptfiles as Porch does, and kpt does not.
        resource = {key: value for key, value in resource.items() if not key.startswith("upstream")}
        metadata.get("annotations", {}).pop(identity.ANNOTATION, None)
    if not metadata.get("annotations"):
        metadata.pop("annotations", None)
    return resource


def _overlooking(value, rules, key=""):
    """A value without the traces of some of kpt's habits."""
    if isinstance(value, list):
        items = [_overlooking(item, rules) for item in value]
        if SHELLS in rules:
            items = [item for item in items if not (isinstance(item, dict) and item.keys() <= _LIST_KEYS)]
        return sorted(items, key=_lines) if key == "ports" and PORTS in rules else items
    if not isinstance(value, dict):
        return value
    dropped = [None] * (NULLS in rules) + [{}, []] * (EMPTIED in rules)
    fields = {name: _overlooking(field, rules, name) for name, field in value.items()}
    return {name: field for name, field in fields.items() if field not in dropped}


def deliberate(case, place, theirs, ours, conflicts):
    """The documented difference that accounts for one resource or file, if any does."""
    upstream, local = (
        [edit for edit in side.edits if (edit.file, edit.resource) == place]
        for side in (case.upstream, case.local)
    )
    habits = [NULLS, EMPTIED, PORTS] + [SHELLS] * any(edit.action == "delete" for edit in local)
    for rules in (habits[:count] for count in range(1, len(habits) + 1)):
        if _lines(_overlooking(theirs, rules)) == _lines(_overlooking(ours, rules)):
            return rules[-1]
    if ours is None and [edit.action for edit in local][-1:] == ["delete file"] and not upstream:
        return "a plain file that was deleted locally stays deleted"
    if ours is None and any(edit.action == "delete resource" for edit in upstream):
        unedited = contents(case.cloned).get(place) == contents(case.local.files).get(place)
        return "a resource that only the render changed is deleted with upstream's" if unedited else None
    one_sided = (
        c for c in conflicts if c.file == place[0] and not (c.HasField("local") and c.HasField("upstream"))
    )
    if any(conflict.field_path.endswith("]") for conflict in one_sided):
        return "a list item that one side deleted and the other changed is not left in part"
    return None


def _lines(value):
    return json.dumps(value, indent=1, sort_keys=True, default=str).splitlines()


def compare(case, done):
    """The names of the deliberate differences, and a description of any other."""
    theirs, ours = contents(case.theirs.files), contents(done.files)
    reasons, faults = set(), []
    for place in sorted(theirs.keys() | ours.keys(), key=str):
        left, right = theirs.get(place), ours.get(place)
        if _lines(left) == _lines(right):
            continue
        if reason := deliberate(case, place, left, right, done.result.conflicts):
            reasons.add(reason)
        else:
            faults += difflib.unified_diff(_lines(left), _lines(right), f"kpt {place}", "Lanai", lineterm="")
    for path in identity.yaml_paths(done.files) if not reasons else ():
        if path in case.theirs.files:
            lost = comments(case.theirs.files[path].data).keys() - comments(done.files[path].data).keys()
            faults += [f"{path}: Lanai lacks the comment {comment!r}" for comment in lost]
    return reasons, faults + silent_losses(case, done)


def silent_losses(case, done):
    """Values that were written locally, and are neither in the result nor among its conflicts."""
    before, after = (
        b"".join(file.data for file in files.values()) for files in (case.local.files, done.files)
    )
    disputed = {conflict.file for conflict in done.result.conflicts if not conflict.HasField("resource")}
    return [
        f"lost without a conflict: {edit}"
        for edit in case.local.edits
        if edit.token.encode() in before
        and edit.token.encode() not in after
        and edit.file not in disputed
        and (case.strategy != "force-delete-replace" or edit.file == "Kptfile")
    ]


async def verdict(tasks, case):
    """A few words on how the case went, what differs, and how many conflicts Lanai found."""
    strategy = STRATEGIES[case.strategy]
    try:
        done = await tasks.upgrade(
            case.original, case.upstream.files, case.local.files, strategy, deployment=False
        )
    except LanaiError as error:
        if not case.theirs.ok:
            return "fails in both", [], 0
        if not case.upstream_renders():
            return "the new upstream does not render in kpt either, but kpt's merge of it does", [], 0
        return "differs", [f"Lanai: {error}"], 0
    count = len(done.result.conflicts)
    if not case.theirs.ok:
        return "only kpt fails", case.theirs.output.splitlines()[-2:], count
    reasons, faults = compare(case, done)
    return "differs" if faults else "; ".join(sorted(reasons)) or "equal", faults, count


async def run(peer, packages, arguments):
    counts, conflicts = Counter(), 0
    async with driver.running() as tasks:
        for number in arguments.only or range(arguments.count):
            name, files = packages[number % len(packages)]
            case = Case(peer, _standalone(files), f"{arguments.seed} {number}")
            outcome, details, found = (
                await verdict(tasks, case)
                if case.ready
                else ("skipped: the copy does not render in kpt", [], 0)
            )
            counts[outcome] += 1
            conflicts += found
            if details:
                edits = [*case.upstream.edits, *case.local.edits] if outcome == "differs" else []
                print(
                    f"{number} {name}, {case.strategy}: {outcome}",
                    *edits,
                    *details[:40],
                    sep="\n    ",
                    flush=True,
                )
    for outcome, count in counts.most_common():
        print(f"{count:4} {outcome}")
    print(f"Lanai reported {conflicts} conflicts.")
    return not counts["equal"] or "differs" in counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    kpt.add_arguments(parser)
    parser.add_argument("--catalog", type=Path, default=CATALOG, help="the catalog's repository or bundle")
    parser.add_argument("--count", type=int, default=400, help="how many upgrades to generate")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", type=int, nargs="*", help="the numbers of the upgrades to run")
    arguments = parser.parse_args()
    packages = [
        package for package in nephio.packages(arguments.catalog) if nephio.uses_only_builtins(package[1])
    ]
    with kpt.Kpt(arguments.kpt, arguments.functions) as peer:
        images = {image for _, files in packages for image in nephio.images_of(files)}
        if missing := sorted(image for image in images if not peer.has(image)):
            sys.exit(f"{arguments.functions} has no binary of {missing[0]}")
        return asyncio.run(run(peer, packages, arguments))


if __name__ == "__main__":
    sys.exit(main())
