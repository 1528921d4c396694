"""What Porch and plain Git do to a repository, and how it gets noticed."""

import contextlib
import hashlib
import hmac
import json
import random
from datetime import UTC, datetime

import pytest

from lanai.engine.v1 import review_pb2
from lanai.git.v1.git_pb2 import WebhookRequest
from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_core.schedules import seconds_until
from lanai_core.states import DELETION_PROPOSED, DRAFT, PROPOSED, PUBLISHED
from tests.unit.git.harness import NAMESPACE, creation, deleting, kptfile, labelling, moving, updating

CLONE = {"type": "clone", "clone": {"upstreamRef": {"upstreamRef": {"name": "bp.web.v1"}}}}


def porch_message(revision="0", task=None):
    fields = {"package": "app", "workspaceName": "ws", "revision": revision} | (
        {"task": task} if task else {}
    )
    return f"Subject\n\nkpt:{json.dumps(fields)}\n"


async def test_takes_over_a_draft_of_porchs(lanai, server, check_rebuild):
    branch = "drafts/app/ws"
    server.commit(
        "repo",
        {"app/Kptfile": kptfile("app")},
        branch=branch,
        parent="main",
        message=porch_message(task=CLONE),
    )
    server.commit("repo", {"app/a": "1"}, branch=branch, message=porch_message(task={"type": "edit"}))
    await lanai.sync()
    server.commit("repo", {"app/a": "2"}, branch=branch)
    await lanai.sync()
    draft = await lanai.apply(labelling(await lanai.get("repo.app.ws"), {"a": "1"}))
    assert draft.spec.tasks[0].clone.upstream == "bp.web.v1"
    await check_rebuild()
    published = await lanai.apply(moving(await lanai.apply(moving(draft, PROPOSED)), PUBLISHED))
    assert (published.spec.tasks, published.metadata.labels["a"]) == (draft.spec.tasks, "1")
    await check_rebuild()


async def test_porch_approves_a_draft_of_ours(lanai, server, check_rebuild):
    proposed = await lanai.apply(
        labelling(await lanai.apply(creation("app", edit={"lifecycle": PROPOSED})), {"a": "1"})
    )
    head = proposed.status.self_lock.commit
    approval = server.git(
        "repo", "commit-tree", "-p", "main", "-p", head, f"{head}^{{tree}}", input=porch_message("1")
    )
    updates = f"update refs/heads/main {approval}\ncreate refs/tags/app/v1 {approval}\n"
    server.git("repo", "update-ref", "--stdin", input=f"{updates}delete refs/heads/proposed/app/ws\n")
    await lanai.sync()
    published = await lanai.get("repo.app.ws")
    assert (published.spec.revision, published.status.published_by) == (1, "outsider@example.com")
    assert (published.spec.tasks, published.metadata.labels["a"]) == (proposed.spec.tasks, "1")
    await check_rebuild()


async def test_a_stray_ref_or_broken_kptfile_affects_only_itself(lanai, server, check_rebuild):
    await lanai.publish("app")
    server.commit("repo", {"broken/Kptfile": "a: [", "app/sub/Kptfile": kptfile("sub")})
    for ref in (
        "heads/drafts/foo",
        "heads/drafts/none/ws",
        "heads/drafts/app/ws",
        "heads/v2",
        "tags/v1.0.0",
        "tags/app/7",
    ):
        server.git("repo", "update-ref", f"refs/{ref}", "main")
    server.git("repo", "tag", "-am", "Annotated", "app/stable", "app/v1")
    server.git("repo", "tag", "app/sub/v1", "main")
    server.git("repo", "tag", "app/v9", "main:README.md")
    repository = await lanai.sync()

    revisions = await lanai.revisions()
    numbers = {name.removeprefix("repo."): it.spec.revision for name, it in revisions.items()}
    assert numbers == {
        "app.ws": 1,
        "app.v7": 7,
        "app.stable": -1,
        "app.main": -1,
        "app.sub.v1": 1,
        "broken.main": -1,
    }
    assert revisions["repo.broken.main"].status.warnings
    assert list(repository.status.warnings) == [
        "refs/heads/drafts/app/ws: another revision is already named repo.app.ws",
        "refs/heads/drafts/foo: names no package",
        "refs/heads/drafts/none/ws: has no Kptfile in none",
        "refs/tags/app/v9: is not a commit",
    ]
    for name in ("repo.app.v7", "repo.app.stable", "repo.app.ws"):
        await lanai.apply(deleting(await lanai.apply(moving(await lanai.get(name), DELETION_PROPOSED))))
    assert (await lanai.get("repo.app.ws")).spec.lifecycle == DRAFT
    await check_rebuild()


async def test_a_force_push_becomes_events(lanai, server, check_rebuild):
    first = server.refs("repo")["refs/heads/main"]
    await lanai.publish("app")
    head = await lanai.cache.head()
    server.commit("repo", {"new/Kptfile": kptfile("new")}, parent=first)
    await lanai.sync()
    assert await lanai.events(head) == [("DELETED", "repo.app.main"), ("ADDED", "repo.new.main")]
    await check_rebuild()


@pytest.mark.parametrize("seed", range(3))
async def test_the_index_always_equals_a_rebuild(lanai, server, check_rebuild, seed):
    rng, packages = random.Random(seed), ["a", "a/b", "a.b", "c/d"]
    for step in range(30):
        package, found = rng.choice(packages), list((await lanai.revisions()).values())
        revision = rng.choice(found) if found else None
        writes = [creation(package, f"w{step % 3}")]
        if revision:
            writes = rng.choice(
                [
                    writes,
                    [updating(revision, {"f": str(step)})],
                    [labelling(revision, {"n": str(step)})],
                    [deleting(revision)],
                    [
                        moving(
                            revision, rng.choice([DRAFT, PROPOSED, PUBLISHED, PUBLISHED, DELETION_PROPOSED])
                        )
                    ],
                ]
            )
        if rng.random() < 0.35:
            branch = rng.choice(["main", "main", f"drafts/{package}/w0", f"deletionProposed/{package}/main"])
            texts = {f"{package}/Kptfile": rng.choice([None, kptfile(f"n{step}"), kptfile("n")])}
            server.commit("repo", texts, branch=branch, parent="main")
            server.git("repo", "tag", "-f", f"{package}/v{rng.randint(1, 3)}", branch)
            await lanai.sync()
        with contextlib.suppress(LanaiError):
            await lanai.apply(writes[0])
    await check_rebuild()


async def test_a_sync_with_no_change_is_one_request_and_no_event(lanai, server):
    await lanai.publish("app")
    head, requests = await lanai.cache.head(), server.requests
    await lanai.sync()
    assert (await lanai.cache.head(), server.requests) == (head, requests + 1)


async def test_a_deleted_branch_is_reported(lanai, server):
    server.git("repo", "branch", "-m", "main", "trunk")
    with pytest.raises(LanaiError) as refusal:
        await lanai.sync()
    assert refusal.value.reason is Reason.BRANCH_MISSING
    assert "'main' does not exist" in (await lanai.repository()).status.conditions[0].message


async def test_a_package_past_the_limits_is_listed_but_not_read(lanai, server, monkeypatch):
    monkeypatch.setattr(limits, "PACKAGE_BYTES", 1000)
    server.commit("repo", {"app/Kptfile": kptfile("app"), "app/big": "x" * 1000})
    await lanai.sync()
    with pytest.raises(LanaiError) as refusal:
        await lanai.files(await lanai.get("repo.app.main"))
    assert refusal.value.reason is Reason.LIMIT_EXCEEDED


async def test_periodic_sync(start, server):
    lanai = await start(sync_seconds=0.05)
    await lanai.register(server.url("repo"))
    head = await lanai.cache.head()
    server.commit("repo", {"app/Kptfile": kptfile("app")})
    assert await lanai.events(head, wait=30) == [("ADDED", "repo.app.main")]


def test_cron_schedules():
    assert seconds_until("*/10 * * * *", datetime(2026, 1, 1, 0, 3, tzinfo=UTC)) == 420
    for bad in ("often", "* * * * * *", "61 * * * *", "0 0 30 2 *"):
        with pytest.raises(LanaiError, match="not a cron schedule"):
            seconds_until(bad, datetime.now(UTC))


SIGNATURE = hmac.new(b"secret", b"{}", hashlib.sha256).hexdigest()


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("x-hub-signature-256", f"sha256={SIGNATURE}"),
        ("x-gitea-signature", SIGNATURE),
        ("x-gitlab-token", "secret"),
    ],
)
async def test_a_signed_webhook_starts_a_sync(join, server, header, value):
    lanai = await join(credentials={"webhook_secret": "secret"})
    head = await lanai.cache.head()
    server.commit("repo", {"app/Kptfile": kptfile("app")})
    for name, headers in (("repo", {header: value + "é"}), ("repo", {}), ("other", {header: value})):
        with pytest.raises(LanaiError) as refusal:
            await lanai.git.ReceiveWebhook(
                WebhookRequest(namespace=NAMESPACE, name=name, body=b"{}", headers=headers)
            )
        assert refusal.value.reason is Reason.UNAUTHENTICATED
    await lanai.git.ReceiveWebhook(
        WebhookRequest(namespace=NAMESPACE, name="repo", body=b"{}", headers={header: value})
    )
    assert await lanai.events(head, wait=30) == [("ADDED", "repo.app.main")]


async def test_history(lanai, server, check_rebuild):
    await lanai.apply(deleting(await lanai.apply(creation("app"))))
    await lanai.apply(creation("app"))
    server.commit("repo", {"app/a": "1"}, branch="drafts/app/ws", message="By hand")
    await lanai.sync()
    revision = await lanai.apply(moving(await lanai.get("repo.app.ws"), PROPOSED))
    revision = await lanai.apply(moving(revision, DRAFT, actor="grace", comment="Not yet"))
    await lanai.apply(moving(await lanai.apply(moving(revision, PROPOSED)), PUBLISHED))

    def actions(entries):
        return [review_pb2.Action.Name(entry.action).removeprefix("ACTION_") for entry in entries]

    for adapter in (lanai, await check_rebuild()):
        entries = list((await adapter.history("app", "ws")).entries)
        assert actions(entries) == ["APPROVE", "PROPOSE", "REJECT", "PROPOSE", "UNSPECIFIED", "CREATE"]
        assert (entries[0].revision, entries[2].actor, entries[2].comment) == (1, "grace", "Not yet")
        assert (entries[4].actor, entries[4].summary) == ("outsider@example.com", "By hand")
        whole, paged, token = list((await adapter.history("app")).entries), [], ""
        assert [entry for entry in whole if entry.action != review_pb2.ACTION_DELETE] == entries
        assert len(whole) == 7
        while token or not paged:
            page = await adapter.history("app", page_size=2, page_token=token)
            paged, token = paged + list(page.entries), page.next_page_token
        assert paged == whole
