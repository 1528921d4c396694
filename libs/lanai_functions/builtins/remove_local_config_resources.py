"""remove-local-config-resources: drops the resources that are not meant for a cluster."""

from __future__ import annotations

from lanai_functions import Call, Result
from lanai_kpt.resource import LOCAL_CONFIG

VERSIONS = ("v0.1.0",)


def run(call: Call) -> None:
    local = dict.fromkeys(r for r in call.resources if r.annotation(LOCAL_CONFIG).lower() == "true")
    if not local:
        call.report("Found no resources to prune with the local config annotation", "warning")
        return
    call.resources[:] = [resource for resource in call.resources if resource not in local]
    call.report(f"Number of resources pruned: {len(local)}", "info")
    call.results += (Result(f"Resource name: [{r.name}]", "info", file=r.file) for r in local)
