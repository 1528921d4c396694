"""Runs the cluster tests, or any command, inside a throw-away Kubernetes cluster.

python -m tests.cluster [PYTEST ARGUMENTS]
python -m tests.cluster --run COMMAND...
"""

import signal
import sys

from tests.cluster.harness import outside

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    arguments = sys.argv[1:]
    if arguments[:1] == ["--run"]:
        sys.exit(outside.run(arguments[1:]))
    paths = [] if any(one.startswith("tests/") for one in arguments) else ["tests/cluster"]
    sys.exit(outside.run([sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *paths, *arguments]))
