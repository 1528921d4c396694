"""KRM functions: the builtins, and the interface to the runtimes that come after them.

A builtin is one file in `builtins/`, named for its image (`set-labels` is `set_labels.py`):

    from lanai_functions import Call, FunctionFailed

    VERSIONS = ("v0.1.5", "v0.2.0", "v0.2.1")

    def run(call: Call) -> None:
        for resource in call.resources:
            resource.node.ensure_map("metadata", "labels").set("app", "web")

`VERSIONS` lists the releases of the official image whose behaviour the file has. A short tag (`v0.2`), a
constraint, `latest` and `unstable` get the highest that fits. Files that start with `_` are not builtins.
A builtin that runs a package's own code sets `RUNS_SCRIPTS = True`, and gets the time limit for scripts.
"""

from lanai_functions.call import Call, FunctionFailed, Result, Unsupported
from lanai_kpt.resource import Ref, Resource

__all__ = ["Call", "FunctionFailed", "Ref", "Resource", "Result", "Unsupported"]
