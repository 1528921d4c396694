"""`lanai fn render` beside `kpt fn render` with function binaries, as whole processes."""

import itertools
import subprocess
import tempfile
import time
from contextlib import ExitStack

from lanai_core.files import File
from lanai_sdk import directory as package_directory
from tests.bench import samples
from tests.bench.report import Timings
from tests.bench.sides import COLUMNS, versus
from tests.peers import nephio
from tests.peers.kpt import Kpt
from tests.support import needs

CATALOG, PLAIN = "a catalog package with a pipeline", "a catalog package with none"
LARGE = "30 Deployments, 550 kB, 13 functions"
FACTORS = {CATALOG: 1, PLAIN: 1, LARGE: 2}


async def run(report, directory, options):
    def lanai(*arguments, cwd):
        done = subprocess.run([needs.program("lanai"), *arguments], cwd=cwd, capture_output=True, text=True)
        return done.returncode == 0, done.stderr

    with ExitStack() as stack:
        kpt = options.kpt and stack.enter_context(Kpt(options.kpt, options.functions))
        tools = [(tool, Timings()) for tool in ([lanai, kpt.run] if kpt else [lanai])]
        orders = itertools.cycle([tools, tools[::-1]])

        def render(label, files):
            """Counts only if the tools succeed: some catalog packages fail in both."""
            outcomes = {}
            for tool, timings in next(orders):
                with tempfile.TemporaryDirectory(dir=directory) as package:
                    package_directory.write(package, files)
                    start = time.perf_counter()
                    outcomes[timings] = tool("fn", "render", cwd=package)[0], time.perf_counter() - start
            succeeded = [outcomes[timings][0] for _, timings in tools]
            assert succeeded[0] or not any(succeeded), f"only kpt renders {label}: {sorted(files)}"
            for timings, (_, seconds) in outcomes.items() if all(succeeded) else ():
                timings.samples[label].append(1000 * seconds)

        render("warm", as_files(samples.medium("warm")))
        for name, files in nephio.packages(needs.shared("conformance/nephio-catalog.bundle")):
            if name.endswith("@main") and nephio.uses_only_builtins(files):
                images = nephio.images_of(files)
                if not kpt or all(map(kpt.has, images)):
                    render(CATALOG if images else PLAIN, files)
        end = time.monotonic() + options.seconds / 2
        for number in range(options.rounds):
            render(LARGE, as_files(samples.large(f"large-{number}")))
            if number >= 2 and time.monotonic() > end:
                break

    ours, theirs = tools[0][1], tools[1][1] if kpt else None
    rows = [versus(report, label, label, ours, theirs, factor) for label, factor in FACTORS.items()]
    report.table("Milliseconds for `fn render`", [each.replace("Porch", "kpt") for each in COLUMNS], rows)


def as_files(sample):
    return {path: File(data) for path, data in sample.items()}
