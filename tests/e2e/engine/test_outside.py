"""Repositories that people also change with plain Git."""

import pytest

from lanai_core import states
from lanai_core.errors import Reason
from tests.support.api import WEB, config_map, refused, under


@pytest.fixture
def server(single_server):
    return single_server


async def test_a_tagged_subpackage_never_overwrites_what_its_parent_holds(api, remotes):
    remotes.commit("sites", under("shop", WEB) | under("shop/db", WEB))
    remotes.git("sites", "tag", "shop/db/v1", "main")
    await api.sync("sites")
    await api.copy("sites.shop.db.v1", "next")
    await api.put("sites.shop.db.next", {"service.yaml": None})
    hotfix = config_map("hotfix", "x")
    remotes.commit("sites", {"shop/db/hotfix.txt": hotfix})
    with refused(Reason.PACKAGE_OVERLAP, "shop/db/hotfix.txt"):
        await api.publish("sites.shop.db.next")

    await api.reject("sites.shop.db.next")
    await api.put("sites.shop.db.next", {"hotfix.txt": hotfix})
    await api.publish("sites.shop.db.next")
    on_branch = await api.read("sites.shop.main")
    assert ("db/hotfix.txt" in on_branch, "db/service.yaml" in on_branch) == (True, False)


async def test_a_package_that_comes_back_does_not_replace_what_took_its_place(api, remotes):
    await api.create("sites", "shop")
    await api.publish("sites.shop.v1")
    gone = dict.fromkeys(under("shop", await api.read("sites.shop.v1")))
    remotes.commit("sites", gone | under("shop/front", WEB))
    await api.sync("sites")
    await api.copy("sites.shop.v1", "again")
    with refused(Reason.PACKAGE_OVERLAP, "shop/front/"):
        await api.publish("sites.shop.again")


@pytest.mark.parametrize("dry", [True, False])
async def test_a_ref_in_the_way_is_foreseen(api, remotes, untouched, dry):
    for ref in "heads/drafts/stray", "heads/drafts/deep/v1/old", "tags/shop":
        remotes.git("sites", "update-ref", f"refs/{ref}", "main")
    await api.sync("sites")
    await api.create("sites", "shop", spec={"lifecycle": states.PROPOSED})
    async with untouched():
        for package in "stray", "deep":
            with refused(Reason.REMOTE_REFUSED, f"beside refs/heads/drafts/{package}"):
                await api.create("sites", package, validate_only=dry)
        with refused(Reason.REMOTE_REFUSED, "beside refs/tags/shop"):
            await api.approve("sites.shop.v1", validate_only=dry)


async def test_a_dry_run_meets_the_outside_changes_that_the_real_call_would(api, remotes):
    await api.create("sites", "shop")
    await api.publish("sites.shop.v1")
    await api.copy("sites.shop.v1", "next")
    await api.copy("sites.shop.v1", "last", spec={"lifecycle": states.PROPOSED})

    remotes.commit("sites", {"shop/own.txt": "x"}, branch="drafts/shop/next")
    with refused(Reason.STALE_VERSION):
        await api.put("sites.shop.next", {"a.txt": b"a"}, validate_only=True)
    remotes.commit("sites", {"README.md": "Unrelated"})
    assert (await api.approve("sites.shop.last", validate_only=True)).changed
    remotes.commit("sites", {"shop/hotfix.txt": "x"})
    with refused(Reason.WOULD_UNDO, "hotfix.txt"):
        await api.approve("sites.shop.last", validate_only=True)

    remotes.stop()
    with refused(Reason.REMOTE_UNREACHABLE):
        await api.create("sites", "other", validate_only=True)


async def test_a_broken_kptfile_does_not_hide_its_gates_from_an_approval(api, remotes, untouched):
    kptfile = (
        "apiVersion: kpt.dev/v1\nkind: Kptfile\ninfo:\n  readinessGates:\n  - conditionType: Ok\n bad: [\n"
    )
    remotes.commit("sites", {"shop/Kptfile": kptfile}, branch="proposed/shop/v1", parent="main")
    await api.sync("sites")
    async with untouched():
        with refused(Reason.INVALID_KPTFILE, "sites.shop.v1", "Kptfile:6"):
            await api.approve("sites.shop.v1")


async def test_an_upstream_is_protected_under_every_registration_of_its_remote(api, remotes):
    await api.create("blueprints", "team/base")
    await api.publish("blueprints.team.base.v1")
    await api.register(
        "team", remotes.url("blueprints"), git={"directory": "team", "branch": "stage", "create_branch": True}
    )
    await api.clone("team.base.v1", "sites", "shop")
    await api.propose_deletion("blueprints.team.base.v1")
    with refused(Reason.IS_UPSTREAM, "sites.shop.v1"):
        await api.delete("blueprints.team.base.v1")
    await api.unregister("team")
