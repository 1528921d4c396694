"""Renders the Nephio catalog with the real kpt and with Lanai, and compares the results.

python -m tests.peers.render --kpt PATH --functions DIRECTORY [PART_OF_NAME ...]
"""

import argparse
import contextlib
import difflib
import json
import re
import sys
from collections import Counter
from pathlib import Path

import yaml

from lanai_core.files import File, overlay
from lanai_evaluator.host import Host
from lanai_evaluator.render import render
from lanai_functions.resource_list import result_data
from lanai_yaml import load, parse
from tests.peers import kpt, nephio

CATALOG = Path(__file__).parents[3] / "shared" / "conformance" / "nephio-catalog.bundle"
CONTEXT = "package-context.yaml"


class _Host(Host):
    """Runs scripts in this process, with no worker to watch over them."""

    def script(self):
        return contextlib.nullcontext()


def lanai_render(files):
    """The outcome, and the files after it."""
    outcome = render(_Host(), files)
    return outcome, overlay(files, outcome.put, outcome.deleted)


def differences(theirs, ours):
    """Where two packages differ in their files or data, or ours lacks a comment of theirs."""
    found = [f"{path}: only kpt has it" for path in theirs.keys() - ours.keys()]
    found += [f"{path}: only Lanai has it" for path in ours.keys() - theirs.keys()]
    for path in sorted(theirs.keys() & ours.keys()):
        if theirs[path] == ours[path]:
            continue
        if not path.endswith((".yaml", ".yml", ".json", "Kptfile")):
            found.append(f"{path}: the bytes differ")
            continue
        left, right = (_data(files[path].data).splitlines() for files in (theirs, ours))
        found += difflib.unified_diff(left, right, f"kpt: {path}", f"Lanai: {path}", lineterm="", n=2)
        lost = _comments(theirs[path].data) - _comments(ours[path].data)
        found += [f"{path}: Lanai lacks the comment {comment!r}" for comment in lost]
    return found


def _data(data):
    documents = [document for document in load(data) if document]
    for document in documents:
        # kpt drops an empty map of annotations along with its own. Lanai leaves the line alone.
        if not document.get("metadata", {}).get("annotations", True):
            del document["metadata"]["annotations"]
        if document.get("kind") == "Kptfile":
            _steady_status(document.get("status") or {})
    return json.dumps(documents, indent=1, sort_keys=True)


def _steps(status):
    steps = status.get("renderStatus", {})
    return [*steps.get("mutationSteps", ()), *steps.get("validationSteps", ())]


def _steady_status(status):
    """Leaves out the wording of failures, and the results, of which Lanai stores only some."""
    for condition in status.get("conditions", ()):
        if condition["type"] == "Rendered":
            condition.pop("message", None)
    status.get("renderStatus", {}).pop("errorSummary", None)
    for step in _steps(status):
        for key in ("stderr", "results", "errorResults", "executionError"):
            step.pop(key, None)


def _comments(data):
    """What is left of the text once its scalars are cut out."""
    text, rest, position = data.decode("utf-8-sig"), [], 0
    for token in yaml.scan(text, Loader=yaml.CBaseLoader):
        if isinstance(token, yaml.ScalarToken):
            rest.append(text[position : token.start_mark.index])
            position = token.end_mark.index
            if token.style in ("|", ">"):
                rest.append(text[token.start_mark.index : position].partition("\n")[0])
    return {comment.strip() for comment in re.findall("#.*", "\n".join([*rest, text[position:]]))}


def _result_lines(steps):
    lines = []
    for number, results in enumerate(steps):
        for result in results:
            # Go lists the old namespaces in the random order of a map.
            message = re.sub(
                r'(?<=^namespace )"\S+"',
                lambda names: ",".join(sorted(names[0].split(","))),
                result["message"],
            )
            file, field = (result.get(key, {}).get("path", "") for key in ("file", "field"))
            # kpt names a file from its own package, and Lanai from the root package.
            place = file.rpartition("/")[2], field
            lines.append(" ".join([f"step {number}:", result.get("severity", ""), *place, message]))
    return lines


def result_differences(theirs, runs):
    """Compares the results in kpt's Kptfile with those that Lanai's functions gave."""
    left = _result_lines(
        step.get("results", ()) for step in _steps(load(theirs["Kptfile"].data)[0]["status"])
    )
    right = _result_lines(
        map(result_data, run.results) for run in sorted(runs, key=lambda run: run.is_validator)
    )
    return list(difflib.unified_diff(left, right, "kpt's results", "Lanai's results", lineterm="", n=0))


def renamed(files):
    """The package as a clone into a deployment repository leaves it, which gives its pipeline work to do."""
    context = parse(files[CONTEXT].data)
    context.documents[0].ensure_map("data").set("name", "edge-1")
    return files | {CONTEXT: File(context.dump())}


def compare(peer, files):
    theirs = peer.render(files)
    outcome, ours = lanai_render(files)
    if theirs.ok == bool(outcome.error):
        return "differs", [f"kpt: {theirs.output}", f"Lanai: {outcome.error or 'succeeded'}"]
    found = differences(theirs.files, ours)
    if theirs.ok:
        found += result_differences(theirs.files, outcome.runs)
        if lanai_render(ours)[1] != ours and not differences(theirs.files, peer.render(theirs.files).files):
            found.append("a second render changes Lanai's result, but not kpt's")
    return "differs" if found else "equal" if theirs.ok else "fails in both", found


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    kpt.add_arguments(parser)
    parser.add_argument("--catalog", type=Path, default=CATALOG, help="the catalog's repository or bundle")
    parser.add_argument("only", nargs="*", help="parts of the names of the packages to compare")
    arguments = parser.parse_args()
    counts = Counter()
    with kpt.Kpt(arguments.kpt, arguments.functions) as peer:
        for name, files in nephio.packages(arguments.catalog):
            if not any(part in name for part in arguments.only or [""]) or not nephio.uses_only_builtins(
                files
            ):
                continue
            if missing := [image for image in nephio.images_of(files) if not peer.has(image)]:
                sys.exit(f"{name} needs a binary of {missing[0]} in {arguments.functions}")
            variants = {"on main" if name.endswith("@main") else "tagged": files}
            if CONTEXT in files and nephio.images_of(files):
                variants["under another name"] = renamed(files)
            for variant, package in variants.items():
                verdict, found = compare(peer, package)
                counts[variant, verdict] += 1
                if verdict != "equal":
                    print(f"{name}, {variant}: {verdict}", *found[:40], sep="\n    ", flush=True)
    for (variant, verdict), count in sorted(counts.items()):
        print(f"{count:4} {variant}: {verdict}")
    return not counts or any(verdict == "differs" for _, verdict in counts)


if __name__ == "__main__":
    sys.exit(main())
