"""Compares the public API with its committed baseline. With --update, a compatible API becomes the baseline.

The baseline must not lag behind the protos, or what was added since could be removed unnoticed.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from generate import PROTOS, ROOT, copy_googleapis

BASELINE = PROTOS / "baseline.binpb"
PUBLIC = ("protos/lanai/engine", "protos/lanai/porch")
BUF = Path(sys.executable).with_name("buf")
# Buf's exit code for findings, as opposed to its own failure.
FINDINGS = 100


def build(image: Path) -> None:
    paths = [f"--path={path}" for path in PUBLIC]
    if subprocess.run([BUF, "build", *paths, "--exclude-source-info", "-o", image], cwd=ROOT).returncode:
        sys.exit("The protos do not build.")


def breaks(new: Path, old: Path) -> str:
    """What a client built from `old` would find broken in `new`."""
    flags = [f"--against={old}", "--exclude-imports", f"--config={ROOT / 'buf.yaml'}"]
    done = subprocess.run([BUF, "breaking", new, *flags], stdout=subprocess.PIPE, text=True)
    if done.returncode not in (0, FINDINGS):
        sys.exit("buf breaking failed.")
    return done.stdout


def main() -> None:
    update = "--update" in sys.argv
    copy_googleapis()
    with tempfile.TemporaryDirectory() as temporary:
        current = Path(temporary) / "current.binpb"
        build(current)
        if BASELINE.exists():
            if found := breaks(current, BASELINE):
                sys.exit(f"{found}This breaks the public API. See docs/clients.md.")
            # Seen backwards, an addition is a removal.
            if not breaks(BASELINE, current):
                return
        if not update:
            sys.exit(f"{BASELINE.relative_to(ROOT)} lacks part of the public API; run `make generate`.")
        BASELINE.write_bytes(current.read_bytes())


if __name__ == "__main__":
    main()
