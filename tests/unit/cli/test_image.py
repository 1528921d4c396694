"""The `lanai` script that deploy/Dockerfile writes."""

import os
import re
import subprocess
import sys

from tests.support import needs


def test_it_exits_with_the_command_s_code():
    (script,) = re.findall(r"printf '(#!/bin/sh.*)'", (needs.ROOT / "deploy" / "Dockerfile").read_text())
    environment = {**os.environ, "PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}

    def code(word):
        command = ["sh", "-c", script.replace("\\n", "\n"), "lanai", word]
        return subprocess.run(command, env=environment, capture_output=True).returncode

    assert (code("version"), code("no-such-command")) == (0, 1)
