"""Render and upgrade grow linearly with the package, from 10 resources to 10,000."""

from tests.bench.report import Timings
from tests.support.api import WEB, Api
from tests.support.git_server import commit, create_repository, git
from tests.support.server import Server

SIZES = (10, 100, 1000, 10_000)
PER_FILE = 10


def blueprint(size, image):
    files = {name: data for name, data in WEB.items() if name not in ("deployment.yaml", "service.yaml")}
    for start in range(0, size, PER_FILE):
        one = WEB["deployment.yaml"].replace(b"nginx:1.27", image)
        documents = (
            one.replace(b"name: web", b"name: web-%d" % n, 1) for n in range(start, start + PER_FILE)
        )
        files[f"apps/{start}.yaml"] = b"---\n".join(documents)
    return {f"size-{size}/{name}": data for name, data in files.items()}


async def run(report, directory, options):
    path = create_repository(directory / "repo.git")
    for size in SIZES:
        for number, image in (1, b"nginx:1.27"), (2, b"nginx:1.28"):
            git(path, "tag", f"size-{size}/v{number}", commit(path, blueprint(size, image)))

    timings = Timings()
    with Server(directory / "server", options.mode) as server:
        async with server.connect() as engine:
            api = Api(engine, "default")
            await api.register("repo", path, deployment=True)
            for size in SIZES:
                local = f"repo.site-{size}.v1"
                await api.clone(f"repo.size-{size}.v1", "repo", f"site-{size}")
                await api.replace_text(local, "apps/0.yaml", "128Mi", "256Mi")
                for number in range(rounds := max(3, min(options.rounds, 3000 // size))):
                    # Every render and upgrade changes every resource.
                    setters = WEB["setters.yaml"].replace(b"eu-west", b"region-%d" % number)
                    version = await api.version(local)
                    with timings.of(("render", size)):
                        await api.put(local, {"setters.yaml": setters}, resource_version=version)
                await api.publish(local)
                for number in range(rounds):
                    with timings.of(("upgrade", size)):
                        await api.create(
                            "repo", f"site-{size}", f"up-{number}", {"upgrade": {"local": local}}
                        )

    rows = []
    for work in "render", "upgrade":
        medians = [timings.median((work, size)) for size in SIZES]
        each = [median / size for median, size in zip(medians, SIZES, strict=True)]
        rows.append([work, *medians, report.target(f"linear {work}", each[-1] <= 1.5 * min(each))])
    columns = ["Work", *(f"{size:,} resources" for size in SIZES), "Linear within 1.5x"]
    report.table(
        "Median ms of a write that changes every Deployment, push to a local path included", columns, rows
    )
