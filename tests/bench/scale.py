"""Cost follows the package: each operation at 100 and at 10,000 revisions, the Git server's time apart."""

from contextlib import AsyncExitStack

from tests.bench.report import Timings
from tests.bench.seed import TAGS, seed
from tests.support.api import Api, config_map
from tests.support.git_server import GitServer
from tests.support.server import Server

SIZES = (100, 10_000)
WHOLE_REPOSITORY = ("register", "list all", "sync with no change")


async def run(report, directory, options):
    timings = {size: Timings() for size in SIZES}
    async with AsyncExitStack() as stack:
        sides = []
        for size in SIZES:
            remote = stack.enter_context(GitServer(directory / f"git-{size}"))
            seed(remote.path("repo"), size)
            server = stack.enter_context(Server(directory / f"server-{size}", options.mode))
            api = Api(await stack.enter_async_context(server.connect()), "default")
            with timings[size].of("register"):
                await api.register("repo", remote.url("repo"))
            assert len(await api.list()) == size
            sides.append((api, remote, timings[size]))
        for api, remote, _ in sides:
            await one_round(api, remote, Timings(), "warm")
        # Alternating, so that a busy machine slows both alike.
        for number in range(options.rounds):
            for side in sides:
                await one_round(*side, f"n{number}")

    small, large = (timings[size] for size in SIZES)
    rows = []
    for operation in small.samples:
        ratio = large.median(operation) / small.median(operation)
        verdict = "" if operation in WHOLE_REPOSITORY else report.target(f"{operation} at scale", ratio <= 2)
        rows.append([operation, small.median(operation), large.median(operation), ratio, verdict])
    columns = ["Operation", "100 revisions", "10,000 revisions", "Ratio", "At most 2"]
    report.table(f"Median ms through gRPC, {options.mode} mode, the Git server's time apart", columns, rows)


async def one_round(api, remote, timings, package):
    first, second, third = (f"repo.{package}.{workspace}" for workspace in ("v1", "v2", "v3"))
    version = ""

    async def timed(operation, call):
        nonlocal version
        with timings.of(operation, lambda: remote.seconds):
            reply = await call
        if hasattr(reply, "changed"):
            assert reply.changed
            version = reply.package_revision.metadata.resource_version

    await timed("clone", api.clone(f"repo.seed-0.v{TAGS - 1}", "repo", package))
    await timed("get", api.get(first))
    await timed("read files", api.read(first))
    await timed(
        "update files", api.put(first, {"own.yaml": config_map("own", package)}, resource_version=version)
    )
    await timed(
        "label", api.update(first, metadata={"resource_version": version, "labels": {"site": package}})
    )
    await timed("propose", api.propose(first))
    await timed("reject", api.reject(first))
    await timed("propose", api.propose(first))
    await timed("approve", api.approve(first, resource_version=version))
    await timed("upgrade", api.create("repo", package, "v2", {"upgrade": {"local": first}}))
    await timed("diff", api.diff(second))
    await timed("copy", api.create("repo", package, "v3", {"edit": {"source": first}}))
    await timed("history", api.history(first))
    await timed("list one package", api.list(repository="repo", package_name=package))
    await timed("delete a draft", api.delete(second))
    await timed("delete a draft", api.delete(third))
    await timed("propose deletion", api.propose_deletion(first))
    await timed("delete a tag", api.delete(first))
    await timed("init", api.create("repo", f"{package}-new"))
    await api.delete(f"repo.{package}-new.v1")
    await timed("list all", api.list())
    await timed("sync with no change", api.sync("repo"))
