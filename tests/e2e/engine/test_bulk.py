"""Roll-outs, fleet upgrades and bulk moves."""

from contextlib import aclosing

from lanai.engine.v1 import bulk_calls_pb2 as bulk
from lanai_core import states
from lanai_core.errors import Reason
from tests.support.api import refused, under

BLUEPRINT = "blueprints.web.v1"
SITES = 12


async def collect(stream):
    return {item.name: item async for item in stream}


def roll_out(api, targets, **options):
    request = bulk.RollOutRequest(
        namespace=api.namespace, source={"upstream": BLUEPRINT}, targets=targets, **options
    )
    return api.engine.RollOut(request)


def move(api, action, **options):
    request = bulk.MovePackageRevisionsRequest(namespace=api.namespace, action=f"ACTION_{action}", **options)
    return collect(api.engine.MovePackageRevisions(request))


def upgrade(api, **options):
    request = bulk.UpgradePackagesRequest(
        namespace=api.namespace, upstream="blueprints.web.v2", workspace_name="up", **options
    )
    return api.engine.UpgradePackages(request)


def target(number):
    values = {"setters": {"region": f"region-{number}"}}
    return {
        "repository": "sites",
        "package_name": f"site-{number}",
        "labels": {"fleet": "web"},
        "values": values,
    }


async def test_a_fleet_is_rolled_out_and_upgraded(api, remotes, untouched):
    targets = [target(number) for number in range(SITES)]
    async with untouched():
        predicted = await collect(roll_out(api, targets, validate_only=True))
    pushes = remotes.pushes
    made = await collect(roll_out(api, targets))
    assert remotes.pushes - pushes < SITES / 2
    trees = [
        {name: item.result.package_revision.status.tree_id for name, item in run.items()}
        for run in (predicted, made)
    ]
    assert trees[0] == trees[1]
    assert b"value: region-7 " in (await api.read("sites.site-7.v1"))["deployment.yaml"]
    async with untouched():
        again = await collect(roll_out(api, targets))
        assert [(item.result.changed, item.HasField("error")) for item in again.values()] == [
            (False, False)
        ] * SITES

    await api.replace_text("sites.site-3.v1", "deployment.yaml", "nginx:1.27", "nginx:own")
    fleet = {"labels": "fleet=web"}
    for action in "PROPOSE", "APPROVE":
        async with untouched():
            assert len(await move(api, action, selector=fleet, validate_only=True)) == SITES
        assert (
            sum(item.result.changed for item in (await move(api, action, selector=fleet)).values()) == SITES
        )

    await api.copy(BLUEPRINT, "v2")
    await api.replace_text("blueprints.web.v2", "deployment.yaml", "nginx:1.27", "nginx:1.28")
    await api.publish("blueprints.web.v2")
    async with untouched():
        assert len(await collect(upgrade(api, validate_only=True))) == SITES
    async with aclosing(upgrade(api)) as interrupted:
        await anext(interrupted)
    upgraded = await collect(upgrade(api))
    assert (len(upgraded), any(item.HasField("error") for item in upgraded.values())) == (SITES, False)
    assert [name for name, item in upgraded.items() if item.result.conflicts] == ["sites.site-3.up"]

    proposed = await move(api, "PROPOSE", selector=fleet)
    failures = {
        name: item.error.violations[0].reason for name, item in proposed.items() if item.HasField("error")
    }
    assert failures == {"sites.site-3.up": "OPEN_CONFLICTS"}
    assert len(await api.names(lifecycle=states.PROPOSED)) == SITES - 1
    await move(api, "APPROVE", selector=fleet)
    async with untouched():
        assert len(await collect(upgrade(api))) == SITES


async def test_a_retried_upgrade_is_recognised_after_a_newer_release(api):
    await collect(roll_out(api, [target(0)]))
    await api.publish("sites.site-0.v1")
    request = bulk.UpgradePackagesRequest(
        namespace=api.namespace, selector={"repository": "sites"}, workspace_name="up", request_id="once"
    )
    replies = []
    for workspace in "v2", "v3":
        await api.copy(BLUEPRINT, workspace)
        await api.publish(f"blueprints.web.{workspace}")
        (item,) = (await collect(api.engine.UpgradePackages(request))).values()
        replies.append((item.result.changed, item.result.package_revision.status.upstream_lock.ref))
    assert replies == [(True, "web/v2")] * 2
    request.strategy = "UPGRADE_STRATEGY_COPY_MERGE"
    (item,) = (await collect(api.engine.UpgradePackages(request))).values()
    assert item.error.violations[0].reason == "REQUEST_ID_REUSED"


async def test_faulty_targets_are_refused_before_anything_is_written(api, untouched):
    targets = [
        target(0),
        target(0),
        {**target(2), "package_name": "No"},
        {**target(3), "repository": "nowhere"},
    ]
    async with untouched():
        with refused(Reason.INVALID_REQUEST, "twice") as caught:
            await collect(roll_out(api, targets))
        with refused(Reason.INVALID_SELECTOR, "everything"):
            await move(api, "DELETE")
    fields = [error.field for error in (caught.value, *caught.value.others)]
    assert fields == ["targets[1].package_name", "targets[2].package_name", "targets[3].repository"]


async def test_a_site_stays_in_its_fleet_through_copies_and_restores(api):
    await collect(roll_out(api, [target(0)]))
    await api.publish("sites.site-0.v1")
    await api.copy("sites.site-0.v1", "own", metadata={"labels": {"ring": "1"}})
    await api.publish("sites.site-0.own")
    restored = await api.copy("sites.site-0.v1", "back", metadata={"labels": {"fleet": "old"}})
    assert restored.package_revision.metadata.labels == {"fleet": "old", "ring": "1"}

    await api.copy(BLUEPRINT, "v2")
    await api.publish("blueprints.web.v2")
    (item,) = (await collect(upgrade(api, selector={"labels": "fleet=web"}))).values()
    assert item.result.package_revision.metadata.labels == {"fleet": "web", "ring": "1"}


async def test_an_upgrade_does_not_undo_a_hotfix_on_the_branch(api, remotes):
    await collect(roll_out(api, [target(0)]))
    await api.publish("sites.site-0.v1")
    remotes.commit("sites", {"site-0/hotfix.txt": "x"})
    await api.sync("sites")
    await api.copy(BLUEPRINT, "v2")
    await api.replace_text("blueprints.web.v2", "deployment.yaml", "nginx:1.27", "nginx:1.28")
    await api.publish("blueprints.web.v2")

    await collect(upgrade(api))
    await api.upgrade("sites.site-0.v1", "single")
    for name in "sites.site-0.single", "sites.site-0.up":
        with refused(Reason.WOULD_UNDO, "hotfix.txt"):
            await api.publish(name)
    await api.reject(name)
    assert not (await api.rebase(name)).conflicts
    published = (await api.publish(name)).package_revision
    files = await api.read("sites.site-0.main")
    assert ("hotfix.txt" in files, b"nginx:1.28" in files["deployment.yaml"]) == (True, True)
    assert published.status.upstream_lock.ref == "web/v2"


async def test_no_dependent_is_passed_over_in_silence(api, remotes):
    await api.clone(BLUEPRINT, "sites", "drafted")
    files = await api.read("sites.drafted.v1")
    remotes.commit("sites", under("tagged", files) | under("untagged", files))
    for version in "v1.10.0", "v1.9.0":
        remotes.git("sites", "tag", f"tagged/{version}", "main")
    await api.sync("sites")
    assert (await api.diff("sites.tagged.v1.10.0")).base == "sites.tagged.v1.9.0"

    await api.copy(BLUEPRINT, "v2")
    early = await collect(upgrade(api))
    assert all("blueprints.web.v2 is Draft" in str(item.error) for item in early.values())
    await api.publish("blueprints.web.v2")
    lineage = await api.lineage(BLUEPRINT, whole_package=True)
    behind = [node.name for node in lineage.revision.dependents if node.upstream_updates]
    assert behind == ["sites.drafted.v1", "sites.tagged.v1.10.0", "sites.untagged.main"]

    items = await collect(upgrade(api))
    assert items["sites.tagged.up"].result.package_revision.spec.tasks[0].upgrade.local == behind[1]
    assert "is Draft" in items["sites.drafted.up"].error.violations[0].message
    assert "placeholder" in items["sites.untagged.up"].error.violations[0].message
    with refused(Reason.REPOSITORY_NOT_FOUND, "stes"):
        await collect(upgrade(api, selector={"repository": "stes"}))
    with refused(Reason.REPOSITORY_NOT_FOUND, "stes"):
        await move(api, "PROPOSE", selector={"repository": "stes"})


async def test_a_bulk_approval_does_not_pick_between_proposals_of_one_package(api):
    for workspace in "a", "b":
        await api.copy(BLUEPRINT, workspace, spec={"lifecycle": states.PROPOSED})
    await api.create("blueprints", "other", spec={"lifecycle": states.PROPOSED})
    for dry in True, False:
        items = await move(api, "APPROVE", selector={"repository": "blueprints"}, validate_only=dry)
        assert {name: [v.reason for v in item.error.violations] for name, item in items.items()} == {
            "blueprints.web.a": ["WOULD_UNDO"],
            "blueprints.web.b": ["WOULD_UNDO"],
            "blueprints.other.v1": [],
        }


async def test_a_misspelt_setter_is_a_faulty_target(api, untouched):
    targets = [target(0), {**target(1), "values": {"setters": {"regoin": "x"}}}]
    async with untouched():
        with refused(Reason.INVALID_REQUEST, "no setter 'regoin'") as caught:
            await collect(roll_out(api, targets))
    assert caught.value.field == "targets[1].values.setters"


async def test_a_target_that_has_changed_is_not_called_done(api):
    targets = [target(0), target(1), {**target(2), "values": {"context": {"zone": "1.10"}}}]
    await collect(roll_out(api, targets))
    targets[0]["values"]["setters"]["region"] = "moved"
    targets[1]["labels"]["ring"] = "2"
    items = await collect(roll_out(api, targets))
    assert "with other values" in items["sites.site-0.v1"].error.violations[0].message
    assert "with other labels" in items["sites.site-1.v1"].error.violations[0].message
    assert not items["sites.site-2.v1"].HasField("error")


async def test_each_item_fails_alone(api):
    await api.create("sites", "site-1")
    made = await collect(roll_out(api, [target(0), target(1)]))
    assert made["sites.site-0.v1"].result.changed
    assert made["sites.site-1.v1"].error.violations[0].reason == "WORKSPACE_EXISTS"
