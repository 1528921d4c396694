"""Each rule refuses with its reason, and changes nothing."""

import asyncio

import pytest

from lanai.engine.v1 import render_pb2
from lanai.engine.v1 import revision_calls_pb2 as calls
from lanai_core import names, states
from lanai_core.errors import LanaiError, Reason
from tests.support.api import WEB, config_map, refused

BLUEPRINT = "blueprints.web.v1"
DRAFT = "sites.shop.v1"
FAILING = (
    WEB["Kptfile"] + b"  validators:\n    - image: starlark:v0.5\n      configMap: {source: 'fail(\"no\")'}\n"
)


@pytest.fixture
def server(single_server):
    return single_server


async def test_a_revision_with_no_task_is_an_init(api):
    revision = (await api.create("sites", "apps/new")).package_revision
    assert (revision.metadata.name, revision.spec.lifecycle) == ("sites.apps.new.v1", states.DRAFT)
    assert revision.spec.tasks[0].init.description == "apps/new description"
    assert set(await api.read("sites.apps.new.v1")) == {"Kptfile", "README.md", "package-context.yaml"}


async def test_bad_creations(api, untouched):
    await api.create("sites", "net/vpc")
    await api.clone(BLUEPRINT, "sites", "shop")
    init, clone = {"init": {}}, {"clone": {"upstream": BLUEPRINT}}
    cases = [
        (("sites", "Upper"), Reason.INVALID_NAME, "'Upper'"),
        (("sites", "../x"), Reason.INVALID_NAME, "'../x'"),
        (("sites", "a//b"), Reason.INVALID_NAME, "'a//b'"),
        (("sites", ""), Reason.INVALID_NAME, "package name is required"),
        (("sites", "a", "v1.0"), Reason.INVALID_NAME, "workspace name"),
        (("nowhere", "a"), Reason.REPOSITORY_NOT_FOUND, "nowhere"),
        (("sites", "a", "v1", init, init), Reason.INVALID_TASK, "more than one task"),
        (("sites", "a", "v1", {}), Reason.INVALID_TASK, "init, clone, edit and upgrade"),
        (("sites", "a", "main"), Reason.WORKSPACE_EXISTS, "branch"),
        (("sites", "shop", "v1", clone), Reason.WORKSPACE_EXISTS, "unique"),
        (("sites", "shop", "v2", clone), Reason.PACKAGE_EXISTS, "already exists"),
        (("sites", "net"), Reason.PACKAGE_OVERLAP, "net/vpc"),
        (("sites", "shop/inner"), Reason.PACKAGE_OVERLAP, "'shop'"),
        (
            ("sites", "a", "v1", {"clone": {"upstream": "blueprints.web.v9"}}),
            Reason.REVISION_NOT_FOUND,
            "web.v9",
        ),
        (
            ("sites", "a", "v1", {"clone": {"upstream": "blueprints.web.main"}}),
            Reason.INVALID_SOURCE,
            "placeholder",
        ),
        (("sites", "shop", "v2", {"edit": {"source": DRAFT}}), Reason.INVALID_SOURCE, "must be published"),
        (("sites", "web", "v2", {"edit": {"source": BLUEPRINT}}), Reason.INVALID_SOURCE, "not a revision of"),
        (("sites", "shop", "v2", {"upgrade": {"local": DRAFT}}), Reason.INVALID_SOURCE, "must be published"),
    ]
    async with untouched():
        for arguments, reason, phrase in cases:
            with refused(reason, phrase):
                await api.create(*arguments)
        for state in states.PUBLISHED, states.DELETION_PROPOSED, 17:
            with refused(Reason.INVALID_LIFECYCLE, "Draft or Proposed"):
                await api.create("sites", "a", spec={"lifecycle": state})


async def test_every_violation_is_reported_at_once(api):
    with refused(Reason.INVALID_NAME) as caught:
        await api.create(
            "sites", "A", "B", metadata={"labels": {"a b": "c"}}, spec={"lifecycle": states.PUBLISHED}
        )
    reasons = [error.reason for error in caught.value.others]
    assert reasons == [Reason.INVALID_NAME, Reason.INVALID_METADATA, Reason.INVALID_LIFECYCLE]


async def test_only_the_five_moves_are_legal(api, untouched):
    await api.create("sites", "shop")
    walk = [
        (api.propose, [api.approve, api.reject, api.propose_deletion]),
        (api.reject, [api.propose_deletion]),
        (api.propose, []),
        (api.approve, []),
        (api.propose_deletion, [api.propose, api.reject, api.delete]),
        (api.reject, [api.propose, api.approve]),
    ]
    reached = []
    for legal, illegal in walk:
        async with untouched():
            for move in illegal:
                with refused(Reason.INVALID_TRANSITION, DRAFT):
                    await move(DRAFT)
        reached.append(states.title((await legal(DRAFT)).package_revision.spec.lifecycle))
    assert reached == ["Proposed", "Draft", "Proposed", "Published", "DeletionProposed", "Published"]


async def test_only_object_metadata_changes_after_draft(api, untouched):
    await api.create("sites", "shop", spec={"lifecycle": states.PROPOSED})
    for move in api.approve, api.propose_deletion, api.reject:
        async with untouched():
            with refused(Reason.WRONG_LIFECYCLE, "must be Draft"):
                await api.put(DRAFT, {"a.yaml": config_map("a", "b")})
            with refused(Reason.WRONG_LIFECYCLE, "readiness_gates"):
                await api.update(DRAFT, spec={"readiness_gates": [{"condition_type": "Tested"}]})
        await api.update(DRAFT, metadata={"labels": {"step": move.__name__}})
        assert (await move(DRAFT)).package_revision.metadata.labels["step"] == move.__name__


async def test_a_write_names_the_current_version(api, untouched):
    await api.create("sites", "shop")
    old = await api.version(DRAFT)
    await api.update(DRAFT, metadata={"annotations": {"note": "a\nb: c"}})
    async with untouched():
        for version, reason in (old, Reason.STALE_VERSION), ("", Reason.VERSION_REQUIRED):
            with refused(reason):
                await api.put(DRAFT, {"a.yaml": config_map("a", "b")}, resource_version=version)
            with refused(reason):
                await api.update(DRAFT, metadata={"resource_version": version, "labels": {"a": "b"}})
        for move in api.propose, api.delete:
            with refused(Reason.STALE_VERSION, "has been modified"):
                await move(DRAFT, resource_version=old)


async def test_what_was_reviewed_is_what_is_published(api, remotes):
    await api.create("sites", "shop")
    reviewed = (await api.propose(DRAFT)).package_revision.metadata.resource_version
    remotes.commit("sites", {"shop/sneaked.yaml": config_map("a", "b")}, branch="proposed/shop/v1")
    with refused(Reason.STALE_VERSION):
        await api.approve(DRAFT, resource_version=reviewed)
    assert "refs/tags/shop/v1" not in remotes.refs("sites")


async def test_bad_files_change_nothing(api, untouched):
    await api.clone(BLUEPRINT, "sites", "shop")
    async with untouched():
        for path in "../x", ".git/x", "a/.GIT/config", "/etc/x", "a//b", "a\nb", "Service.yaml", "Kptfile/x":
            with refused(Reason.INVALID_PATH, repr(path)):
                await api.put(DRAFT, {path: b"x"})
        with refused(Reason.INVALID_YAML) as caught:
            await api.put(DRAFT, {"bad.yaml": b"a: b\nc: [d\n"})
        assert (caught.value.file, bool(caught.value.line)) == ("bad.yaml", True)
        with refused(Reason.INVALID_KPTFILE, "Kptfile"):
            await api.put(DRAFT, {"Kptfile": None})
        with refused(Reason.RENDER_FAILED) as caught:
            await api.put(DRAFT, {"Kptfile": FAILING})
        (status,) = caught.value.details
        assert isinstance(status, render_pb2.RenderStatus)
        assert [run.exit_code for run in status.functions] == [0, 0, 1]


async def test_a_write_that_changes_nothing_makes_no_commit(api, untouched):
    await api.clone(BLUEPRINT, "sites", "shop", metadata={"labels": {"a": "b"}})
    async with untouched():
        assert not (await api.put(DRAFT, await api.read(DRAFT), partial=False)).changed
        assert not (await api.update(DRAFT, metadata={"labels": {"a": "b"}})).changed


async def test_push_on_render_failure_saves_and_still_fails(api):
    await api.clone(
        BLUEPRINT, "sites", "shop", metadata={"annotations": {names.PUSH_ON_RENDER_FAILURE: "true"}}
    )
    version = await api.version(DRAFT)
    for _ in range(2):
        with refused(Reason.SAVED_UNRENDERED, "were saved"):
            await api.put(DRAFT, {"Kptfile": FAILING}, resource_version=version, request_id="once")
    assert b"validators" in (await api.read(DRAFT))["Kptfile"]
    assert [(c.type, c.status) for c in (await api.get(DRAFT)).status.conditions] == [("Rendered", "False")]
    with refused(Reason.RENDER_FAILED):
        await api.propose(DRAFT)


async def test_gates_hold_back_a_proposal(api):
    gates = {"readiness_gates": [{"condition_type": "Tested"}]}
    with refused(Reason.GATES_NOT_MET, "Tested"):
        await api.create("sites", "shop", spec={**gates, "lifecycle": states.PROPOSED})
    await api.create("sites", "shop", spec={**gates, "package_metadata": {"labels": {"tier": "edge"}}})
    with refused(Reason.GATES_NOT_MET, "Tested"):
        await api.propose(DRAFT)
    await api.update(DRAFT, status={"conditions": [{"type": "Tested", "status": "True"}]})
    assert (await api.publish(DRAFT)).package_revision.spec.package_metadata.labels == {"tier": "edge"}


async def test_the_last_finalizer_completes_a_deletion(api):
    await api.create("sites", "shop", metadata={"finalizers": ["example.com/a", "example.com/b"]})
    waiting = await api.delete(DRAFT)
    assert (waiting.deleted, waiting.package_revision.metadata.HasField("deletion_timestamp")) == (
        False,
        True,
    )
    with refused(Reason.HAS_FINALIZERS, "example.com/a"):
        await api.propose(DRAFT)
    with refused(Reason.HAS_FINALIZERS, "added"):
        await api.update(DRAFT, metadata={"finalizers": ["example.com/c"]})
    assert not (await api.update(DRAFT, metadata={"finalizers": ["example.com/b"]})).deleted

    await api.clone(DRAFT, "sites", "copy")
    with refused(Reason.IS_UPSTREAM, "sites.copy.v1"):
        await api.update(DRAFT, "metadata.finalizers")
    await api.delete("sites.copy.v1")
    assert (await api.update(DRAFT, "metadata.finalizers")).deleted
    assert await api.names(repository="sites") == []


async def test_an_upstream_cannot_be_deleted(api):
    await api.clone(BLUEPRINT, "sites", "shop")
    await api.propose_deletion(BLUEPRINT)
    with refused(Reason.IS_UPSTREAM, DRAFT):
        await api.delete(BLUEPRINT)
    await api.delete(DRAFT)
    assert (await api.delete(BLUEPRINT)).deleted


async def test_the_latest_label_is_the_servers_and_numbers_are_not_reused(api):
    latest = {"labels": {names.LATEST_LABEL: "true"}}
    with refused(Reason.INVALID_METADATA, "managed by the server"):
        await api.create("sites", "shop", metadata=latest)
    await api.create("sites", "shop")
    await api.publish(DRAFT)
    await api.update(DRAFT, metadata={"labels": {"a": "b"}})
    await api.copy(DRAFT, "second")
    await api.publish("sites.shop.second")
    assert await api.names(repository="sites", labels=names.LATEST_LABEL) == ["sites.shop.second"]

    await api.propose_deletion("sites.shop.second")
    await api.delete("sites.shop.second")
    assert (await api.get(DRAFT)).metadata.labels == {"a": "b", **latest["labels"]}
    await api.copy(DRAFT, "third")
    assert (await api.publish("sites.shop.third")).package_revision.spec.revision == 3


async def test_a_package_is_created_and_deleted_whole(api, remotes, untouched):
    package = {"spec": {"repository": "sites", "package_name": "shop"}}
    await api.engine.CreatePackage(calls.CreatePackageRequest(namespace=api.namespace, package=package))
    await api.publish(DRAFT)
    await api.copy(DRAFT, "next")
    listed = await api.engine.ListPackages(calls.ListPackagesRequest(namespace=api.namespace))
    assert [(one.metadata.name, one.status.latest_revision) for one in listed.packages] == [
        ("blueprints.web", 1),
        ("sites.shop", 1),
    ]

    deletion = api.request(calls.DeletePackageRequest, "sites.shop")
    async with untouched():
        with refused(Reason.INVALID_TRANSITION, DRAFT, "sites.shop.main"):
            await api.engine.DeletePackage(deletion)
    await api.propose_deletion(DRAFT)
    await api.propose_deletion("sites.shop.main")
    pushes = remotes.pushes
    assert len((await api.engine.DeletePackage(deletion)).deleted) == 3
    assert (remotes.pushes - pushes, await api.names(repository="sites")) == (1, [])


async def test_of_two_overlapping_creations_exactly_one_wins(api):
    outcomes = await asyncio.gather(
        api.create("sites", "net"), api.create("sites", "net/vpc"), return_exceptions=True
    )
    assert [one.reason for one in outcomes if isinstance(one, LanaiError)] == [Reason.PACKAGE_OVERLAP]
    assert len(await api.names(repository="sites")) == 1


async def test_a_repeated_request_is_done_once(api, untouched):
    first = await api.create("sites", "shop", request_id="create")
    await api.propose(DRAFT, request_id="propose")
    await api.reject(DRAFT)
    async with untouched():
        again = await api.create("sites", "shop", request_id="create")
        assert again.package_revision.metadata.name == first.package_revision.metadata.name
        await api.propose(DRAFT, request_id="propose")
        with refused(Reason.REQUEST_ID_REUSED):
            await api.delete(DRAFT, request_id="create")


async def test_bad_registrations(api, remotes, tmp_path):
    url = remotes.create("other")
    cases = [
        (("Bad", url), {}, Reason.INVALID_NAME),
        (("other", "ftp://127.0.0.1/x"), {}, Reason.INVALID_REQUEST),
        (("other", url.replace("//", "//user:secret@")), {}, Reason.INVALID_REQUEST),
        (("other", url), {"git": {"directory": "../x"}}, Reason.INVALID_PATH),
        (("other", url), {"git": {"branch": "a..b"}}, Reason.INVALID_NAME),
        (("other", url), {"git": {"branch": "absent"}}, Reason.BRANCH_MISSING),
        (("other", url), {"sync_schedule": "often"}, Reason.INVALID_REQUEST),
        (("other", tmp_path / "nothing"), {}, Reason.NOT_A_REPOSITORY),
        (("sites", url), {}, Reason.REPOSITORY_EXISTS),
        (("other", remotes.url("sites")), {"git": {"directory": "inner"}}, Reason.REPOSITORY_EXISTS),
    ]
    for arguments, options, reason in cases:
        with refused(reason) as caught:
            await api.register(*arguments, **options)
        assert "secret" not in str(caught.value)


async def test_an_unreachable_remote_fails_writes_and_marks_reads(api, remotes):
    remotes.stop()
    with refused(Reason.REMOTE_UNREACHABLE):
        await api.create("sites", "shop")
    with refused(Reason.REMOTE_UNREACHABLE):
        await api.sync("blueprints")
    page = await api.engine.ListPackageRevisions(calls.ListPackageRevisionsRequest(namespace=api.namespace))
    assert f"{api.namespace}/blueprints" in page.unreachable
    assert [revision.metadata.name for revision in page.package_revisions] == [
        "blueprints.web.main",
        BLUEPRINT,
    ]
    assert (await api.engine.ReadFiles(api.request(calls.ReadFilesRequest, BLUEPRINT))).stale
