"""The init container's job: copies the bundle that it runs from into the volume that the function shares."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

if __name__ == "__main__":
    # Part by part, since the volume itself is not this user's to change.
    for part in Path(sys.prefix).iterdir():
        shutil.copytree(part, Path(sys.argv[1], part.name), dirs_exist_ok=True)
