"""Render and upgrade grow linearly with the package, from 10 resources to 10,000."""

from tests.bench.report import Timings
from tests.support.api import WEB, Api, under
from tests.support.git_server import commit, create_repository, git
from tests.support.server import Server

SIZES = (10, 100, 1000, 10_000)
PER_FILE = 10


def blueprint(size, image, name="web"):
    files = {path: data for path, data in WEB.items() if path not in ("deployment.yaml", "service.yaml")}
    one = WEB["deployment.yaml"].replace(b"nginx:1.27", image)
    for start in range(0, size, PER_FILE):
        names = (f"name: {name}-{number}".encode() for number in range(start, start + PER_FILE))
        files[f"apps/{start}.yaml"] = b"---\n".join(one.replace(b"name: web", it, 1) for it in names)
    return under(name, files)


async def run(report, directory, options):
    path = create_repository(directory / "repo.git")
    # Each round has a blueprint of its own, so that no parse is remembered from the round before.
    cases = [
        (size, f"web-{size}-{n}") for size in SIZES for n in range(max(3, min(options.rounds, 1000 // size)))
    ]
    for size, name in cases:
        for number, image in (1, b"nginx:1.27"), (2, b"nginx:1.28"):
            git(path, "tag", f"{name}/v{number}", commit(path, blueprint(size, image, name)))

    timings = Timings()
    with Server(directory / "server", options.mode) as server:
        async with server.connect() as engine:
            api = Api(engine, "default")
            await api.register("repo", path, deployment=True)
            for size, name in cases:
                site = (await api.clone(f"repo.{name}.v1", "repo", f"site-{name}")).package_revision
                local, version = site.metadata.name, site.metadata.resource_version
                # The render and the upgrade both change every resource.
                setters = WEB["setters.yaml"].replace(b"eu-west", name.encode())
                with timings.of(("render", size)):
                    await api.put(local, {"setters.yaml": setters}, resource_version=version)
                await api.publish(local)
                with timings.of(("upgrade", size)):
                    upgraded = await api.create("repo", f"site-{name}", "v2", {"upgrade": {"local": local}})
                assert not upgraded.conflicts
                last = f"apps/{size - PER_FILE}.yaml"
                merged = (await api.read(upgraded.package_revision.metadata.name, last))[last]
                assert merged.count(b"nginx:1.28") == merged.count(f"value: {name}".encode()) == PER_FILE

    rows = []
    for work in "render", "upgrade":
        medians = [timings.median((work, size)) for size in SIZES]
        each = [median / size for median, size in zip(medians, SIZES, strict=True)]
        rows.append([work, *medians, report.target(f"linear {work}", each[-1] <= 1.5 * min(each))])
    columns = ["Work", *(f"{size:,} resources" for size in SIZES), "Linear within 1.5x"]
    report.table(
        "Median ms of a write that changes every Deployment, push to a local path included", columns, rows
    )
