"""The commands that `make run` prints, and those of the README and the tutorial, do what they say."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support import needs


@pytest.fixture
def demo(tmp_path):
    """What `make run` starts, in a copy of the files that it needs. Returns what it printed."""
    for part in "tools", "examples":
        shutil.copytree(needs.ROOT / part, tmp_path / part)
    command = [sys.executable, "tools/demo.py", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        printed = []
        while (line := process.stdout.readline()) and not line.startswith("Ctrl-C"):
            printed.append(line)
        yield "".join(printed)
        process.terminate()
    assert process.returncode == 0


def shell(script, directory):
    command = ["bash", "-eo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=directory, env=os.environ, capture_output=True, text=True)
    assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def test_the_commands_that_make_run_prints(demo, tmp_path):
    needs.program("grpcurl")
    output = shell("\n".join(re.findall(r"^  (.*)", demo, re.MULTILINE)), tmp_path)
    assert "  namespace: shop" in output
    assert '"publishedBy": "admin"' in output


def test_the_readme(demo, tmp_path):
    start, commands = re.findall(r"```sh\n(.*?)```", (needs.ROOT / "README.md").read_text(), re.DOTALL)
    assert start.startswith("make run")
    assert "  namespace: shop" in shell(commands, tmp_path)


def test_the_tutorial(demo, tmp_path):
    text = (needs.ROOT / "docs" / "tutorial.md").read_text()
    steps = re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ |```).*\n)*)", text, re.MULTILINE)
    assert len(steps) > 30
    for command, shown in steps:
        output = " ".join(shell("source .lanai/env\n" + command.replace("\n> ", "\n"), tmp_path).split())
        for line in shown.splitlines():
            assert " ".join(line.split()) in output, command
