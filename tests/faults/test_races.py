"""Two installations race on one remote."""

import asyncio

import pytest

from lanai_core.errors import LanaiError, Reason
from tests.support.api import refused

pytestmark = pytest.mark.asyncio(loop_scope="session")

PROPOSED = {"lifecycle": "LIFECYCLE_PROPOSED"}


@pytest.fixture
def one(pair):
    return pair[0].api


@pytest.fixture
def two(pair):
    return pair[1].api


async def test_32_approvals_get_32_consecutive_numbers(one, two, git):
    await one.create("sites", "web", "first", spec=PROPOSED)
    await one.approve("sites.web.first")
    copies = await asyncio.gather(*(one.copy("sites.web.first", f"w{n}", spec=PROPOSED) for n in range(32)))
    await two.sync("sites")

    reviewed = [copy.package_revision.metadata for copy in copies]
    approvals = await asyncio.gather(
        *(
            (one, two)[n % 2].approve(it.name, resource_version=it.resource_version)
            for n, it in enumerate(reviewed)
        )
    )

    numbers = {it.package_revision.metadata.name: it.package_revision.spec.revision for it in approvals}
    assert sorted(numbers.values()) == list(range(2, 34))
    assert set(git.git("sites", "tag").split()) == {f"web/v{number}" for number in range(1, 34)}
    for api in one, two:
        await api.sync("sites")
        assert numbers.items() <= {(it.metadata.name, it.spec.revision) for it in await api.list()}


@pytest.mark.parametrize("through", ["one installation", "two installations"])
async def test_of_racing_nested_packages_exactly_one_is_created(one, two, through):
    other = one if through == "one installation" else two
    for number in range(8):
        paths = [f"r{number}/net", f"r{number}/net/vpc"][:: (1, -1)[number % 2]]
        results = await asyncio.gather(
            one.create("sites", paths[0]), other.create("sites", paths[1]), return_exceptions=True
        )
        assert [it.reason for it in results if isinstance(it, LanaiError)] == [Reason.PACKAGE_OVERLAP]
    await one.sync("sites")
    assert len(await one.list()) == 8


@pytest.mark.parametrize("change", ["files", "labels"])
async def test_an_approval_of_a_version_that_has_since_changed_is_refused(one, two, git, change):
    name = "sites.web.v1"
    await one.create("sites", "web", spec=PROPOSED)
    await two.sync("sites")
    reviewed = await two.version(name)
    if change == "files":
        await one.reject(name)
        await one.put(name, {"backdoor.txt": b"unreviewed"})
        await one.propose(name)
    else:
        await one.update(name, "metadata.labels", metadata={"labels": {"tier": "all"}})

    # The second has not heard of the change.
    assert await two.version(name) == reviewed
    for api in two, one:
        with refused(Reason.STALE_VERSION):
            await api.approve(name, resource_version=reviewed)
    assert git.git("sites", "tag") == ""


async def test_a_copy_does_not_take_the_files_of_an_earlier_revision_of_that_name(one, two):
    source = "sites.web.v1"
    await one.create("sites", "web")
    await one.put(source, {"secret.txt": b"withdrawn"})
    await one.publish(source)
    await two.sync("sites")
    for name in source, "sites.web.main":
        await one.propose_deletion(name)
        await one.delete(name)
    await one.create("sites", "web", spec=PROPOSED)
    await one.approve(source)

    await two.copy(source, "next")

    assert "secret.txt" not in await two.read("sites.web.next")


async def test_a_listing_that_shows_half_of_a_push_breaks_no_rule(one, two, git):
    """Git reads refs one by one, so a push that lands meanwhile shows in the notes but not in the drafts."""
    await one.create("sites", "net")
    ref = "refs/heads/drafts/net/v1"
    commit = git.refs("sites")[ref]
    git.git("sites", "update-ref", "-d", ref)
    await two.sync("sites")
    git.git("sites", "update-ref", ref, commit)

    with refused(Reason.PACKAGE_OVERLAP):
        await two.create("sites", "net/vpc")


async def test_a_ref_that_another_push_has_locked_is_waited_for(one, git):
    lock = git.path("sites") / "refs/notes/lanai.lock"
    lock.parent.mkdir()
    lock.touch()
    git.after = lambda request: lock.unlink(missing_ok=True) if request.is_push else None

    assert (await one.create("sites", "web")).changed
    assert git.pushes == 2
