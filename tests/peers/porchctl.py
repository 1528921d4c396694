"""Replays Porch's CLI transcripts against `lanai`, and compares exit codes and standard output.

    python -m tests.peers.porchctl PORCH_CHECKOUT [CASE...]

The transcripts are read where they lie. Their `sh` steps are run as they are, so use a checkout that you
trust. Output is compared as Porch's own suite does: YAML by value, and a table's rows in any order.
"""

import argparse
import difflib
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from tests.support import needs
from tests.support.git_server import GitServer
from tests.support.server import PATIENCE, Server

SUITE = "test/e2e/cli"
BLUEPRINTS = "test/pkgs/test-pkgs/test-blueprints.bundle"
THEIR_GIT_SERVER = "http://gitea.gitea.svc.cluster.local:3000"
THEIR_SCRATCH = "/tmp/porch-e2e"
# These differ from run to run.
VOLATILE = re.compile(r"^.*(resourceVersion|creationTimestamp):.*\n", re.MULTILINE)


def ours(words):
    """The command that stands in for a step; None for one that only waits."""
    lanai = needs.program("lanai")
    match words:
        case ["porchctl" | "kpt", *rest]:
            return [lanai, *rest]
        case ["kubectl", "get" | "annotate" as verb, resource, *rest] if resource.startswith(
            "packagerevisions"
        ):
            return [lanai, "rpkg", verb, *rest]
        case ["sh", *_]:
            return words
        case ["sleep", _]:
            return None
    raise SystemExit(f"no stand-in for: {shlex.join(words)}")


def comparable(text, step):
    if step.get("yaml"):
        return yaml.safe_dump(yaml.safe_load(VOLATILE.sub("", text))).splitlines() if text else []
    lines = (re.sub(" +", " ", text) if step.get("ignoreWhitespace") else text).splitlines()
    return lines[:1] + sorted(lines[1:])


def differences(step, checkout, server):
    if (command := ours(step["args"])) is None:
        return []
    done = subprocess.run(
        command,
        input=step.get("stdin", ""),
        cwd=checkout / SUITE,
        env=server.environment,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    expected = step.get("stdout", "")
    if step["args"][0] == "kubectl":
        # kubectl puts the kind before the name.
        expected = expected.removeprefix("packagerevision.porch.kpt.dev/")
    wanted, got = comparable(expected, step), comparable(done.stdout, step)
    found = list(difflib.unified_diff(wanted, got, "porchctl", "lanai", lineterm=""))
    if done.returncode != step.get("exitCode", 0):
        found.append(f"exit code {done.returncode}, not {step.get('exitCode', 0)}")
    return found and [f"$ {shlex.join(step['args'])}", *found, *done.stderr.splitlines()]


def replay(transcript, checkout, server, scratch):
    """Returns how many steps it has, and how many differ."""
    with GitServer(scratch / "git") as git:
        git.create("nephio/test-blueprints", bundle=checkout / BLUEPRINTS)
        git.create("nephio/porch-test")
        (scratch / "work").mkdir()
        text = transcript.read_text()
        text = text.replace(THEIR_GIT_SERVER, f"http://127.0.0.1:{git.port}")
        steps = yaml.safe_load(text.replace(THEIR_SCRATCH, str(scratch / "work")))["commands"]
        reports = [report for step in steps if (report := differences(step, checkout, server))]
    print(f"{transcript.parent.name}: {len(steps) - len(reports)} of {len(steps)} steps agree", flush=True)
    for report in reports:
        print("\n".join(f"    {line}" for line in report))
    return len(steps), len(reports)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=lambda text: Path(text).resolve())
    parser.add_argument("cases", nargs="*")
    options = parser.parse_args()
    transcripts = sorted((options.checkout / SUITE / "testdata").glob("*/config.yaml"))
    transcripts = [one for one in transcripts if not options.cases or one.parent.name in options.cases]
    if not transcripts:
        sys.exit(f"{options.checkout / SUITE} has no such transcripts")
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch, "server")) as server:
        counts = [
            replay(one, options.checkout, server, Path(scratch, one.parent.name)) for one in transcripts
        ]
    steps, differing = map(sum, zip(*counts, strict=True))
    print(f"{steps - differing} of {steps} steps agree, in {len(transcripts)} transcripts")
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
