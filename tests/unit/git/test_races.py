"""Changes that meet: in one writer, across installations, and against plain Git."""

import asyncio

import pytest

from lanai_core.errors import LanaiError, Reason
from lanai_core.states import PROPOSED, PUBLISHED
from tests.unit.git.harness import creation, deleting, labelling, moving, updating


async def outcomes(*calls):
    results = await asyncio.gather(*calls, return_exceptions=True)
    return [result.reason if isinstance(result, LanaiError) else result for result in results]


async def test_concurrent_changes_share_a_push(lanai, server, check_rebuild):
    proposed = await asyncio.gather(
        *(lanai.apply(creation(f"site-{n}", edit={"lifecycle": PROPOSED})) for n in range(80))
    )
    await asyncio.gather(*(lanai.apply(moving(revision, PUBLISHED)) for revision in proposed))
    assert server.pushes == 2
    assert len(server.git("repo", "ls-tree", "main").splitlines()) == 81
    await check_rebuild()


async def test_a_change_sees_the_earlier_ones_of_its_batch(lanai, check_rebuild):
    twice = creation("twice")
    net, vpc, first, again = await outcomes(
        *map(lanai.apply, [creation("net"), creation("net/vpc"), twice, twice])
    )
    assert (net.metadata.name, vpc, again) == ("repo.net.ws", Reason.PRECONDITION_CHANGED, first)
    await check_rebuild()


async def test_one_refused_change_does_not_sink_its_batch(lanai, server, check_rebuild):
    server.hook(
        "repo", "pre-receive", "if grep -q /banned/; then echo 'policy: no banned packages' >&2; exit 1; fi"
    )
    calls = [lanai.apply(creation(name)) for name in ("a", "b", "banned", "c")]
    results = await asyncio.gather(*calls, return_exceptions=True)
    assert results[2].reason is Reason.REMOTE_REFUSED and "policy: no banned packages" in str(results[2])
    assert set(await lanai.revisions()) == {"repo.a.ws", "repo.b.ws", "repo.c.ws"}
    await check_rebuild()


async def test_two_installations_give_consecutive_numbers(lanai, join, check_rebuild):
    first = await lanai.publish("app")
    copies = [creation("app", f"w{n}", source=first, edit={"lifecycle": PROPOSED}) for n in range(32)]
    proposed = await asyncio.gather(*map(lanai.apply, copies))
    both = [lanai, await join()]
    published = await asyncio.gather(
        *(both[n % 2].apply(moving(it, PUBLISHED)) for n, it in enumerate(proposed))
    )
    assert sorted(it.spec.revision for it in published) == list(range(2, 34))
    await lanai.sync()
    await check_rebuild()


async def test_of_overlapping_packages_from_two_installations_one_wins(lanai, join):
    other = await join()
    results = await outcomes(lanai.apply(creation("net")), other.apply(creation("net/vpc")))
    assert results.count(Reason.PRECONDITION_CHANGED) == 1


async def test_a_workspace_stays_taken_after_its_branch_is_gone(lanai, join):
    first = await lanai.publish("app")
    other = await join()
    await lanai.publish("app", "two", source=first)
    assert await outcomes(other.apply(creation("app", "two", source=first))) == [Reason.PRECONDITION_CHANGED]


WRITES = {
    "files": lambda revision, n: updating(revision, {"a": n}),
    "labels": lambda revision, n: labelling(revision, {"a": n}),
}


@pytest.mark.parametrize("maker_first", [True, False])
@pytest.mark.parametrize(("first", "second"), [("files", "labels"), ("labels", "files")])
async def test_one_version_is_written_once_across_installations(lanai, join, maker_first, first, second):
    draft = await lanai.apply(creation("app"))
    one, two = (lanai, await join())[:: 1 if maker_first else -1]
    written = await one.apply(WRITES[first](draft, "1"))
    assert await outcomes(two.apply(WRITES[second](draft, "2"))) == [Reason.PRECONDITION_CHANGED]
    assert await two.get("repo.app.ws") == written


async def test_an_approval_keeps_what_was_pushed_to_the_branch_meanwhile(lanai, server, check_rebuild):
    proposed = await lanai.apply(creation("app", edit={"lifecycle": PROPOSED}))
    server.commit("repo", {"NEWS": "outside"})
    await lanai.apply(moving(proposed, PUBLISHED))
    assert server.git("repo", "show", "main:NEWS") == "outside"
    await check_rebuild()


@pytest.mark.parametrize("write", [deleting, lambda revision: moving(revision, PUBLISHED)])
async def test_a_branch_that_was_rewritten_and_pruned_is_not_deleted(lanai, server, write):
    proposed = await lanai.apply(creation("app", edit={"lifecycle": PROPOSED}))
    server.commit("repo", {"app/Kptfile": "rewritten"}, branch="proposed/app/ws", parent="main")
    server.git("repo", "gc", "--prune=now")
    before = server.refs("repo")
    assert await outcomes(lanai.apply(write(proposed))) == [Reason.PRECONDITION_CHANGED]
    assert server.refs("repo") == before


async def test_nothing_lands_in_part_when_the_branchs_old_tip_was_pruned(lanai, server, check_rebuild):
    first = server.refs("repo")["refs/heads/main"]
    proposed = await lanai.apply(creation("app", edit={"lifecycle": PROPOSED}))
    for change in (creation("other"), moving(proposed, PUBLISHED)):
        server.commit("repo", {"secret": change.audit.request_id})
        await lanai.sync()
        server.git("repo", "update-ref", "refs/heads/main", first)
        server.git("repo", "gc", "--prune=now")
        await lanai.apply(change)
    assert set(await lanai.revisions()) == {"repo.app.ws", "repo.app.main", "repo.other.ws"}
    await check_rebuild()


async def test_a_write_shows_in_each_registration_that_holds_its_path(lanai, server):
    await lanai.register(server.url("repo"), "inner", directory="sites")
    await lanai.register(server.url("repo"), "apart", directory="site")
    await lanai.apply(labelling(await lanai.publish("sites/app"), {"a": "1"}))
    assert set(await lanai.revisions()) == {
        "repo.sites.app.ws",
        "repo.sites.app.main",
        "inner.app.ws",
        "inner.app.main",
    }
    assert (await lanai.get("inner.app.ws")).metadata.labels["a"] == "1"


async def test_registrations_of_one_remote_share_a_mirror_and_pushes(start, server):
    lanai = await start()
    for name in ("eu", "us"):
        await lanai.register(server.url("repo"), name, directory=name)
    await asyncio.gather(*(lanai.apply(creation("app", repository=name)) for name in ("eu", "us")))
    assert (server.pushes, set(await lanai.revisions())) == (1, {"eu.app.ws", "us.app.ws"})
    assert len(list(lanai.directory.glob("git/*/*.db"))) == 1
