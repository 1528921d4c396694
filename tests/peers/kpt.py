"""Runs the real kpt on packages in memory, with the real functions as binaries in place of containers."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from lanai_sdk import directory

# kpt starts `docker run ... IMAGE`. This runs the image's binary, so that no Kptfile needs changing.
_DOCKER = """#!/bin/sh
[ "$1" = version ] && exec echo 27.0.0
for image; do :; done
name=${image##*/}
exec %s/"${name%%%%:*}-${name##*:}"
"""


class Ran(NamedTuple):
    ok: bool
    output: str
    files: dict


def add_arguments(parser):
    parser.add_argument("--kpt", type=Path, required=True, help="the kpt binary")
    parser.add_argument(
        "--functions", type=Path, required=True, help="a directory of binaries named NAME-VERSION"
    )


class Kpt:
    """A context manager. `scratch` is a directory that lasts as long as it does."""

    def __init__(self, binary, functions):
        self._binary = Path(binary).resolve()
        self._functions = Path(functions).resolve()

    def __enter__(self):
        self._temporary = tempfile.TemporaryDirectory(prefix="lanai-kpt-")
        self.scratch = Path(self._temporary.name)
        docker = self.scratch / "bin" / "docker"
        docker.parent.mkdir()
        docker.write_text(_DOCKER % shlex.quote(str(self._functions)))
        docker.chmod(0o755)
        path = f"{docker.parent}{os.pathsep}{os.environ['PATH']}"
        self._environment = {"PATH": path, "HOME": str(self.scratch), "KPT_NO_PAGER_HELP": "1"}
        return self

    def __exit__(self, *_):
        self._temporary.cleanup()

    def has(self, image):
        return (self._functions / image.rpartition("/")[2].replace(":", "-")).is_file()

    def run(self, *arguments, cwd):
        """Returns whether kpt succeeded, and what it printed."""
        done = subprocess.run(
            [self._binary, *arguments], cwd=cwd, env=self._environment, capture_output=True, text=True
        )
        return done.returncode == 0, done.stdout + done.stderr

    def render(self, files):
        with tempfile.TemporaryDirectory(dir=self.scratch) as package:
            directory.write(package, files)
            return Ran(*self.run("fn", "render", cwd=package), directory.read(package))
