"""Packages that are large for the memory that a worker has."""

import pytest

from lanai_core.errors import Reason
from lanai_core.limits import MIB
from tests.unit.task import driver
from tests.unit.task.driver import config_map, package
from tests.unit.task.test_tasks import refusal


def dense(files, items, pipeline="- {image: 'set-labels:v0.2', configMap: {a: b}}\n"):
    texts = {f"{n}.yaml": config_map(f"c{n}", a="b") + "list:\n" + "- a\n" * items for n in range(files)}
    return package(texts, pipeline)


async def test_with_no_functions_only_one_file_at_a_time_has_to_fit():
    files = dense(64, 4200, pipeline="")
    async with driver.running(memory_bytes=64 * MIB) as tasks:
        assert (await tasks.clone(files)).files["63.yaml"].data.endswith(b"- a\n" * 4200)


@pytest.mark.parametrize(
    ("files", "work"),
    [
        (dense(64, 4200), "the render of 1.0 MiB of YAML (0.0 MiB in the largest file)"),
        (dense(1, 64 * 4200), "the work on 1.0 MiB of YAML (1.0 MiB in the largest file)"),
    ],
    ids=["many files", "one file"],
)
async def test_too_much_yaml_is_refused_with_its_size_and_the_limit(files, work):
    async with driver.running(memory_bytes=64 * MIB) as tasks:
        error = await refusal(tasks.clone(files))
    assert error.reason is Reason.LIMIT_EXCEEDED and ".krmignore" in error.hint
    assert error.message == f"{work} failed: stopped at the memory limit of 64 MiB"
