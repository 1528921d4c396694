"""Diffs, dry runs, history, rebases and lineage."""

import pytest

from lanai.engine.v1 import revision_calls_pb2 as calls
from lanai.engine.v1.review_pb2 import Action
from lanai_core.errors import Reason
from tests.support.api import config_map, refused

BLUEPRINT = "blueprints.web.v1"
FIRST = "sites.shop.v1"


@pytest.fixture
def server(single_server):
    return single_server


@pytest.fixture
async def shop(api):
    await api.clone(BLUEPRINT, "sites", "shop")
    await api.publish(FIRST)


async def publish_blueprint(api, old, new, source=BLUEPRINT, workspace="v2"):
    await api.copy(source, workspace)
    await api.replace_text(f"blueprints.web.{workspace}", "deployment.yaml", old, new)
    await api.publish(f"blueprints.web.{workspace}")


def changed_fields(diff):
    return {field.path: field.new_value for resource in diff.resources for field in resource.fields}


async def test_a_diff_is_against_the_upstream_and_then_against_what_is_replaced(api, shop):
    first = await api.diff(FIRST)
    assert first.base == BLUEPRINT
    assert "+  namespace: shop" in "".join(file.unified for file in first.diff.files)

    await api.copy(FIRST, "next")
    await api.replace_text("sites.shop.next", "setters.yaml", 'replicas: "2"', 'replicas: "5"')
    for move in api.propose, api.approve, api.get:
        second = await api.diff("sites.shop.next")
        assert (second.base, changed_fields(second.diff)["spec.replicas"]) == (FIRST, "5")
        assert [file.path for file in second.diff.files] == ["deployment.yaml", "setters.yaml"]
        await move("sites.shop.next")
    assert not (await api.diff(FIRST, FIRST)).diff.files


async def test_an_approval_never_undoes_a_later_publication(api, shop, untouched):
    for name in "one", "two":
        await api.copy(FIRST, name)
        await api.put(f"sites.shop.{name}", {f"{name}.yaml": config_map(name, "x")})
        await api.propose(f"sites.shop.{name}")
    await api.approve("sites.shop.one")
    async with untouched():
        with refused(Reason.WOULD_UNDO, "one.yaml"):
            await api.approve("sites.shop.two")

    await api.reject("sites.shop.two")
    assert not (await api.rebase("sites.shop.two")).conflicts
    await api.publish("sites.shop.two")
    latest = await api.engine.ReadLatestFiles(api.request(calls.ReadFilesRequest, "sites.shop"))
    assert {"one.yaml", "two.yaml"} <= set(latest.files)


async def test_an_outside_commit_is_only_undone_on_purpose(api, shop, remotes):
    await api.copy(FIRST, "next")
    await api.propose("sites.shop.next")
    remotes.commit("sites", {"shop/hotfix.yaml": config_map("hotfix", "x")})
    with refused(Reason.WOULD_UNDO, "hotfix.yaml"):
        await api.approve("sites.shop.next")
    await api.approve("sites.shop.next", supersede=True)
    assert "hotfix.yaml" not in await api.read("sites.shop.main")


async def test_history_tells_who_did_what_and_a_restore_is_a_new_draft(api, shop):
    await api.copy(FIRST, "bad")
    await api.put("sites.shop.bad", {"service.yaml": None}, comment="trim")
    await api.propose("sites.shop.bad")
    await api.reject("sites.shop.bad", comment='why?\nkpt:{"package":"x"}')
    await api.propose("sites.shop.bad")
    await api.approve("sites.shop.bad", comment="fine")
    entries = await api.history("sites.shop.bad")
    assert [(Action.Name(entry.action).removeprefix("ACTION_"), entry.comment) for entry in entries] == [
        ("APPROVE", "fine"),
        ("PROPOSE", ""),
        ("REJECT", 'why?\nkpt:{"package":"x"}'),
        ("PROPOSE", ""),
        ("UPDATE_FILES", "trim"),
        ("CREATE", ""),
    ]
    assert {entry.actor for entry in entries} == {"admin"}

    await api.copy(FIRST, "restored")
    await api.publish("sites.shop.restored")
    assert await api.read("sites.shop.main") == await api.read(FIRST)
    assert [entry.revision for entry in await api.history(package="sites.shop") if entry.revision] == [
        3,
        2,
        1,
    ]


async def test_lineage_shows_what_is_out_of_date(api, shop):
    await api.clone(FIRST, "sites", "outlet")
    await publish_blueprint(api, "nginx:1.27", "nginx:1.28")
    (site,) = (await api.lineage(BLUEPRINT)).revision.dependents
    assert (site.name, [newer.name for newer in site.upstream_updates]) == (FIRST, ["blueprints.web.v2"])
    assert [(node.name, list(node.upstream_updates)) for node in site.dependents] == [("sites.outlet.v1", [])]
    assert [node.name for node in (await api.lineage("sites.outlet.v1")).upstreams] == [FIRST, BLUEPRINT]
    assert not (await api.lineage("blueprints.web.v2")).revision.dependents


async def test_a_clone_by_git_address_upgrades_from_its_lock(api, remotes):
    url = remotes.create(
        "elsewhere", {f"web/{path}": data for path, data in (await api.read(BLUEPRINT)).items()}
    )
    await api.create("sites", "shop", "v1", {"clone": {"git": {"repo": url, "directory": "web"}}})
    await api.replace_text(FIRST, "deployment.yaml", "128Mi", "256Mi")
    await api.publish(FIRST)
    remotes.commit("elsewhere", {"web/new.yaml": config_map("new", "x")})
    with refused(Reason.REVISION_NOT_FOUND, "not registered"):
        await api.upgrade(FIRST, "next")
    assert not (await api.upgrade(FIRST, "next", {"new_ref": "main"})).conflicts
    files = await api.read("sites.shop.next")
    assert ("new.yaml" in files, b"256Mi" in files["deployment.yaml"]) == (True, True)


def without_time(response):
    """What a dry run cannot know: commits have the time in them."""
    response = calls.WriteResponse.FromString(response.SerializeToString())
    revision = response.package_revision
    response.ClearField("diff")
    for field in "resource_version", "creation_timestamp":
        revision.metadata.ClearField(field)
    revision.metadata.deletion_timestamp.seconds = 0
    revision.status.ClearField("published_at")
    revision.status.self_lock.ClearField("commit")
    for run in response.render_status.functions:
        run.seconds = 0
    return response


async def test_a_dry_run_of_every_write_predicts_it_and_touches_nothing(api, untouched):
    engine, draft = api.engine, "sites.shop.next"
    await publish_blueprint(api, "128Mi", "512Mi")

    def call(method, kind, name, **fields):
        return lambda **dry: method(api.request(kind, name, **fields, **dry))

    async def predicted(write, files=None):
        async with untouched():
            dry = await write(validate_only=True)
        real = await write()
        assert real.changed
        assert without_time(dry) == without_time(real)
        assert files is None or files in [file.path for file in dry.diff.files]

    package = {"spec": {"repository": "sites", "package_name": "empty"}}
    labeller = {"image": "set-labels:v0.2.0", "config_map": {"tier": "edge"}}
    subpackage = {"directory": "inner", "task": {"clone": {"upstream": BLUEPRINT}}}
    await predicted(
        lambda **dry: engine.CreatePackage(
            calls.CreatePackageRequest(namespace=api.namespace, package=package, **dry)
        )
    )
    await predicted(lambda **dry: api.clone(BLUEPRINT, "sites", "shop", **dry), "Kptfile")
    edited = (await api.read(FIRST))["deployment.yaml"].replace(b"128Mi", b"256Mi")
    await predicted(lambda **dry: api.put(FIRST, {"deployment.yaml": edited}, **dry), "deployment.yaml")
    await predicted(lambda **dry: api.update(FIRST, metadata={"labels": {"a": "b"}}, **dry))
    await predicted(lambda **dry: api.propose(FIRST, **dry))
    await predicted(lambda **dry: api.reject(FIRST, **dry))
    await api.propose(FIRST)
    await predicted(lambda **dry: api.approve(FIRST, **dry), "service.yaml")
    await predicted(lambda **dry: api.copy(FIRST, "other", **dry))
    await predicted(lambda **dry: api.upgrade(FIRST, "next", **dry), "deployment.yaml")
    await predicted(lambda **dry: api.resolve(draft, "SIDE_LOCAL", **dry), "deployment.yaml")
    await predicted(
        call(engine.EvalFunction, calls.EvalFunctionRequest, draft, function=labeller), "service.yaml"
    )
    await predicted(
        call(engine.UpdateSubpackage, calls.UpdateSubpackageRequest, draft, **subpackage), "inner/Kptfile"
    )
    await api.publish(draft)
    await predicted(lambda **dry: api.rebase("sites.shop.other", **dry), "inner/Kptfile")
    await predicted(lambda **dry: api.propose_deletion(FIRST, **dry))
    await predicted(lambda **dry: api.delete(FIRST, **dry), "Kptfile")

    deletion = call(engine.DeletePackage, calls.DeletePackageRequest, "sites.empty")
    async with untouched():
        dry = await deletion(validate_only=True)
        with refused(Reason.WORKSPACE_EXISTS):
            await api.copy(draft, "other", validate_only=True)
    assert dry == await deletion()
