"""Serves `blueprints`, with each example published as v1, and the empty `sites`."""

import signal
import sys
import tempfile
from pathlib import Path

from tests.support.git_server import GitServer

BLUEPRINTS = Path(__file__).with_name("blueprints")

signal.signal(signal.SIGTERM, lambda *_: sys.exit())
server = GitServer(tempfile.mkdtemp(), host="0.0.0.0", port=8080)
files = filter(Path.is_file, BLUEPRINTS.rglob("*"))
server.create("blueprints", {str(file.relative_to(BLUEPRINTS)): file.read_bytes() for file in files})
for package in BLUEPRINTS.iterdir():
    server.git("blueprints", "tag", f"{package.name}/v1", "main")
server.create("sites")
with server:
    signal.pause()
