"""Porch's own test repositories, and the Nephio catalog, list as they do in Porch."""

import json

import pytest

from lanai_core import names, states
from lanai_core.errors import LanaiError, Reason
from tests.support import needs
from tests.support.git_server import create_repository
from tests.unit.git.harness import Adapter

ROOT = needs.shared("conformance/porch-repos")
LISTINGS = [
    pytest.param(case["bundle"], listing, id=f"{path.stem}-{listing['test']}-{listing['directory']}")
    for path in sorted(ROOT.glob("*.json"))
    for case in [json.loads(path.read_text())]
    for listing in case["listings"]
]
FILTERS = {
    None: lambda revision: True,
    "revision != -1": lambda revision: revision.spec.revision != -1,
    "packages directly under the directory": lambda revision: "/" not in revision.spec.package_name,
    "labelled as latest": lambda revision: names.LATEST_LABEL in revision.metadata.labels,
}


@pytest.fixture
async def lanai(tmp_path):
    adapter = Adapter(tmp_path / "lanai")
    await adapter.git.start()
    yield adapter
    await adapter.git.stop()


def fields(revision):
    spec, status = revision.spec, revision.status
    return {
        "package": spec.package_name,
        "workspace": spec.workspace_name,
        "revision": spec.revision,
        "lifecycle": states.title(spec.lifecycle),
        "publishedBy": status.published_by,
        "publishedAt": status.published_at.ToJsonString() if status.HasField("published_at") else None,
    }


@pytest.mark.parametrize(("bundle", "listing"), LISTINGS)
async def test_lists_as_porch_does(lanai, tmp_path, bundle, listing):
    path = create_repository(tmp_path / "repo.git", {}, bundle and ROOT / bundle)
    place = {"branch": listing["branch"], "directory": listing["directory"].strip("/")}
    if not bundle:
        with pytest.raises(LanaiError) as refusal:
            await lanai.register(path, **place)
        assert refusal.value.reason is Reason.BRANCH_MISSING
    await lanai.register(path, create_branch=not bundle, **place)

    found = [fields(it) for it in (await lanai.revisions()).values() if FILTERS[listing.get("only")](it)]
    expected = listing["revisions"]
    if listing["match"] != "at-most":
        assert [it for it in expected if not any(it.items() <= other.items() for other in found)] == []
    if listing["match"] != "at-least":
        assert [it for it in found if not any(other.items() <= it.items() for other in expected)] == []
        assert len(found) <= len(expected)
        assert bool(found) == bool(expected)


async def test_lists_the_nephio_catalog(lanai, tmp_path):
    path = create_repository(
        tmp_path / "catalog.git", bundle=needs.shared("conformance/nephio-catalog.bundle")
    )
    repository = await lanai.register(path)

    revisions = await lanai.revisions()
    on_main = [it for it in revisions.values() if it.status.placeholder]
    assert (repository.status.revision_count, len(revisions), len(on_main)) == (189, 189, 65)
    rootsync = revisions["repo.nephio.optional.rootsync.v3.0.0"]
    assert rootsync.status.self_lock.ref == "nephio/optional/rootsync/v3.0.0"
    assert b"kind: RootSync" in (await lanai.files(rootsync))["rootsync.yaml"].data
