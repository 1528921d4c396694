"""What a test needs from the machine: it skips without it, but fails in CI."""

import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SEARCH_PATH = os.pathsep.join(
    [str(Path(sys.executable).parent), str(ROOT / ".tools" / "bin"), os.environ.get("PATH", "")]
)


def missing(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason, allow_module_level=True)


def program(name):
    return shutil.which(name, path=SEARCH_PATH) or missing(f"{name} is not installed")


def shared(path):
    found = ROOT.parent / "shared" / path
    return found if found.exists() else missing(f"../shared/{path} is not there")
