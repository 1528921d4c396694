"""`make bench`. Each suite is a module with `async def run(report, directory, options)`."""

# A number after the dash is `options.size`. The largest is last, since it leaves Porch busy for minutes.
SUITES = [
    *("lifecycle-100", "lifecycle-1000", "gitea", "clients", "render", "commands", "registration"),
    *("split", "fleet", "history", "interfaces", "scale", "packages", "limits", "rollout", "startup"),
    *("runtimes", "controller", "reconcile", "lifecycle-5000"),
]
