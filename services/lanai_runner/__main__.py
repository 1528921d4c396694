"""The function runner as a server of its own."""

from __future__ import annotations

import argparse
import asyncio
import os
from pathlib import Path

from lanai_exec import guard
from lanai_exec.serving import serve
from lanai_runner.service import FunctionRunner


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m lanai_runner", description=__doc__)
    parser.add_argument("--functions", type=Path, default="functions", help="the directory of binaries")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=9445)
    parser.add_argument("--no-auth", action="store_true", help="serve callers with no token, as Porch's are")
    options = parser.parse_args()
    token = os.environ.get("LANAI_RUNNER_TOKEN", "").strip()
    if not token and not options.no_auth:
        parser.error("set LANAI_RUNNER_TOKEN, or pass --no-auth")
    if not options.functions.is_dir():
        parser.error(f"{options.functions} is not a directory")
    address = f"{options.host}:{options.port}"
    asyncio.run(serve(FunctionRunner(options.functions), address, guard.digest(token) if token else None))


if __name__ == "__main__":
    main()
