"""What a merge parses and holds, counted in files."""

import gc
import weakref

import pytest

from lanai_merge import identity, losses
from lanai_merge.strategies import Strategy, Upgrade, upgrade
from lanai_merge.trees import Sides
from lanai_yaml._source import Source
from tests.unit.task.driver import config_map, package

FILES = 100


@pytest.fixture
def held(monkeypatch):
    """For each parse, how many earlier ones were still in memory. The collector is off, as in a worker."""
    alive, counts, parse = weakref.WeakSet(), [], Source.__init__

    def counted(source, *arguments):
        counts.append(len(alive))
        alive.add(source)
        parse(source, *arguments)

    monkeypatch.setattr(Source, "__init__", counted)
    monkeypatch.setattr("lanai_merge.trees._SHARED_BYTES", 0)
    gc.disable()
    yield counts
    gc.enable()


def version(namespace, value):
    texts = {f"{n}.yaml": config_map(f"c{n}\n  namespace: {namespace}", a=value) for n in range(FILES)}
    return package(texts)


@pytest.mark.parametrize(("renamed", "parses"), [(False, 9), (True, 14)])
def test_an_upgrade_of_every_file_holds_few_and_parses_each_a_fixed_number_of_times(held, renamed, parses):
    original = version("old", f"one-{renamed}")
    upstream = version("new" if renamed else "old", f"two-{renamed}")
    local = {
        path: file._replace(data=file.data.replace(b"namespace: old", b"namespace: site"))
        for path, file in identity.mark_upstream(original).items()
    }
    merged = upgrade(Sides(original, upstream, local), Upgrade(Strategy.RESOURCE_MERGE, {}))
    assert len(losses.find(merged, merged.files)) == FILES * renamed
    assert len(held) <= parses * FILES + 20
    assert renamed or max(held) < 20
