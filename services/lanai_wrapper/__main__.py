"""Serves one KRM function over gRPC. The flags are those of Porch's wrapper server."""

from __future__ import annotations

import argparse
import asyncio
import os
import signal
import sys

from lanai_core import limits


def main() -> None:
    # Before gRPC is imported: it does not survive a fork.
    if os.getpid() == 1 and (server := os.fork()):
        sys.exit(_be_init(server))

    from lanai_exec.guard import DIGEST_VARIABLE
    from lanai_exec.serving import serve
    from lanai_wrapper.service import Wrapper

    parser = argparse.ArgumentParser(prog="wrapper-server", description=__doc__)
    parser.add_argument("--host", default="[::]")
    parser.add_argument("--port", type=int, default=9446)
    parser.add_argument("--max-request-body-size", type=int, default=limits.MESSAGE_BYTES)
    parser.add_argument("--verbosity", help="ignored")
    parser.add_argument("--no-auth", action="store_true", help="serve callers with no token, as Porch's are")
    parser.add_argument("command", nargs="+", help="the function's entrypoint, after --")
    options = parser.parse_args()
    token_digest = os.environ.pop(DIGEST_VARIABLE, None)
    if not token_digest and not options.no_auth:
        parser.error(f"set {DIGEST_VARIABLE}, or pass --no-auth")
    wrapper = Wrapper(options.command, options.max_request_body_size)
    asyncio.run(serve(wrapper, f"{options.host}:{options.port}", token_digest))


def _be_init(server: int) -> int:
    """A container's first process inherits every orphan, and must reap them."""
    signal.signal(signal.SIGTERM, lambda number, _: os.kill(server, number))
    while True:
        child, status = os.wait()
        if child == server:
            return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    main()
