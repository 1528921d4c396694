"""What each change leaves in Git and in the cache."""

import json
import re

import pytest

from lanai.engine.v1 import review_pb2
from lanai.engine.v1.meta_pb2 import ObjectMeta
from lanai.engine.v1.revision_pb2 import CloneTask, Task
from lanai.git.v1.change_pb2 import BranchTree, Precondition, RevisionCount
from lanai_core import files, names
from lanai_core.errors import LanaiError, Reason
from lanai_core.states import DELETION_PROPOSED, DRAFT, PROPOSED, PUBLISHED
from tests.unit.git.harness import creation, deleting, editing, kptfile, labelling, moving, updating

NOTES = "refs/notes/lanai"


async def test_writes_porchs_refs_and_commits(lanai, server, check_rebuild):
    first = server.refs("repo")["refs/heads/main"]
    draft = await lanai.apply(creation("apps/web", texts={"a.yaml": "a: 1\n"}))
    assert set(server.refs("repo")) == {"refs/heads/main", "refs/heads/drafts/apps/web/ws", NOTES}
    lines = server.git("repo", "log", "-1", "--format=%P%n%an <%ae>%n%cn <%ce>%n%B", "drafts/apps/web/ws")
    assert lines.splitlines()[:6] == [
        first,
        "ada <ada>",
        "Package Orchestration Service <porch@kpt.dev>",
        "Creating new empty revision",
        "",
        'kpt:{"package":"apps/web","workspaceName":"ws","revision":"0",'
        '"task":{"type":"init","init":{"description":"new"}}}',
    ]
    notes = server.refs("repo")[NOTES]

    draft = await lanai.apply(updating(draft, {"b.yaml": "b: 2\n"}, deleted=["a.yaml"]))
    proposed = await lanai.apply(moving(draft, PROPOSED))
    assert server.git("repo", "rev-parse", "proposed/apps/web/ws^") == draft.status.self_lock.commit
    published = await lanai.apply(moving(proposed, PUBLISHED, actor="grace"))

    approval = published.status.self_lock.commit
    assert server.refs("repo") == {
        "refs/heads/main": approval,
        "refs/tags/apps/web/v1": approval,
        NOTES: notes,
    }
    lines = server.git("repo", "log", "-1", "--format=%P%n%B", "main").splitlines()
    assert lines[:2] == [
        f"{first} {proposed.status.self_lock.commit}",
        "Approving package revision apps/web/1",
    ]
    assert json.loads(lines[3][4:]) == {"package": "apps/web", "workspaceName": "ws", "revision": "1"}
    assert server.git("repo", "ls-tree", "-r", "--name-only", "main").split() == [
        "README.md",
        "apps/web/Kptfile",
        "apps/web/b.yaml",
    ]
    assert published == await lanai.get("repo.apps.web.ws")
    assert (published.spec.revision, published.status.published_by) == (1, "grace")
    assert published.spec.tasks[0].init.description == "new"
    assert published.metadata.creation_timestamp == draft.metadata.creation_timestamp
    assert (await lanai.packages())["repo.apps.web"].status.branch_tree_id == published.status.tree_id
    assert server.pushes == 4
    await check_rebuild()


async def test_a_write_is_one_request(lanai, server):
    draft = await lanai.apply(creation("app"))
    before = server.requests
    await lanai.apply(updating(draft, {"a": "1"}))
    assert server.requests == before + 1


async def test_a_name_that_is_used_again_and_again_notes_each_request_once(lanai, join, server):
    updates = []
    for adapter in lanai, lanai, await join():
        await adapter.sync()
        updates.append(updating(await adapter.apply(creation("app")), {"a": "1"}))
        await adapter.apply(deleting(await adapter.apply(updates[-1])))
    noted = re.findall(r'"requestId":"([^"]+)"', server.git("repo", "log", "--format=%B", "refs/notes/lanai"))
    assert len(noted) == len(set(noted)) == 9
    rebuilt = await join()
    assert all([(await rebuilt.find_request(update)).revisions for update in updates])


async def test_the_latest_label_moves_without_changing_versions(lanai, check_rebuild):
    first = await lanai.publish("app")
    proposed = await lanai.apply(moving(await lanai.apply(creation("app", "two", source=first)), PROPOSED))
    start = await lanai.cache.head()
    second = await lanai.apply(moving(proposed, PUBLISHED))

    assert await lanai.events(start) == [("MODIFIED", f"repo.app.{it}") for it in ("two", "main", "ws")]
    demoted = await lanai.get("repo.app.ws")
    assert names.LATEST_LABEL in second.metadata.labels and names.LATEST_LABEL not in demoted.metadata.labels
    assert demoted.metadata.resource_version == first.metadata.resource_version

    await lanai.apply(deleting(await lanai.apply(moving(second, DELETION_PROPOSED))))
    assert await lanai.get("repo.app.ws") == first
    await check_rebuild()


@pytest.mark.parametrize("by", ["lanai", "git"])
async def test_numbers_are_never_reused(lanai, server, check_rebuild, by):
    first = await lanai.publish("app")
    second = await lanai.publish("app", "two", source=first)
    if by == "lanai":
        await lanai.apply(deleting(second))
    else:
        server.git("repo", "tag", "-d", "app/v2")
        await lanai.sync()
    rebuilt = await check_rebuild()
    assert (await rebuilt.publish("app", "three", source=first)).spec.revision == 3


async def test_the_number_of_a_deleted_hand_made_tag_is_not_reused(lanai, server, check_rebuild):
    first = await lanai.publish("app")
    server.git("repo", "tag", "app/v7", "main")
    await lanai.sync()
    await lanai.apply(deleting(await lanai.get("repo.app.v7")))
    assert (await (await check_rebuild()).publish("app", "two", source=first)).spec.revision == 8


async def test_metadata_lives_in_the_notes(lanai, server, check_rebuild):
    metadata = ObjectMeta(labels={"a": "1"}, annotations={"note": "line\n第二"}, finalizers=["x/y"])
    metadata.deletion_timestamp.FromSeconds(1_700_000_000)
    draft = await lanai.apply(creation("app", edit={"metadata": metadata}))
    assert (draft.metadata.annotations, draft.metadata.deletion_timestamp) == (
        metadata.annotations,
        metadata.deletion_timestamp,
    )
    await check_rebuild()
    labelled = await lanai.apply(labelling(draft, {"a": "2"}))
    assert labelled.status.self_lock == draft.status.self_lock
    assert labelled.metadata.resource_version != draft.metadata.resource_version
    published = await lanai.apply(moving(await lanai.apply(moving(labelled, PROPOSED)), PUBLISHED))
    assert dict(published.metadata.labels) == {"a": "2", names.LATEST_LABEL: "true"}
    await lanai.apply(labelling(await lanai.get("repo.app.main"), {"on": "branch"}))
    assert server.git("repo", "show", f"{NOTES}:format") == "1"
    await check_rebuild()


@pytest.mark.parametrize("by", ["lanai", "git"])
async def test_a_reused_workspace_inherits_nothing(lanai, server, check_rebuild, by):
    first = await lanai.publish("app")
    clone = {
        "task": Task(clone=CloneTask(upstream="other.app.v1")),
        "metadata": ObjectMeta(labels={"a": "1"}),
    }
    draft = await lanai.apply(creation("app", "again", source=first, edit=clone))
    if by == "lanai":
        await lanai.apply(deleting(draft))
        await lanai.apply(creation("app", "again", source=first))
    else:
        task = {"type": "edit", "edit": {"sourceRef": {"name": "repo.app.ws"}}}
        line = json.dumps({"package": "app", "workspaceName": "again", "revision": "0", "task": task})
        server.commit(
            "repo", {"app/x": "1"}, branch="drafts/app/again", parent="main", message=f"New\n\nkpt:{line}"
        )
        await lanai.sync()
    again = await lanai.get("repo.app.again")
    assert (again.spec.tasks[0].edit.source, dict(again.metadata.labels)) == ("repo.app.ws", {})
    await check_rebuild()


async def test_a_change_of_nothing_pushes_nothing(lanai, server):
    draft = await lanai.apply(creation("app", texts={"a": "1"}))
    for change in (updating(draft, {"a": "1"}), labelling(draft, {}), moving(draft, DRAFT)):
        outcome = await lanai.git.ApplyChange(change)
        assert (outcome.changed, list(outcome.revisions)) == (False, [draft])
    assert server.pushes == 1


async def test_reject_and_deletion_proposals_make_no_commit(lanai, server, check_rebuild):
    proposed = await lanai.apply(creation("app", edit={"lifecycle": PROPOSED}))
    draft = await lanai.apply(moving(proposed, DRAFT))
    assert server.refs("repo")["refs/heads/drafts/app/ws"] == proposed.status.self_lock.commit
    published = await lanai.apply(moving(await lanai.apply(moving(draft, PROPOSED)), PUBLISHED))
    for revision, leaf in ((published, "v1"), (await lanai.get("repo.app.main"), "main")):
        marked = await lanai.apply(moving(revision, DELETION_PROPOSED))
        assert marked.spec.lifecycle == DELETION_PROPOSED
        assert f"refs/heads/deletionProposed/app/{leaf}" in server.refs("repo")
        await check_rebuild()
        assert await lanai.apply(moving(marked, PUBLISHED)) == revision


async def test_deletes_a_whole_package_in_one_push(lanai, server, check_rebuild):
    first = await lanai.publish("apps/web")
    await lanai.apply(creation("apps/web", "two", source=first))
    pushes = server.pushes
    change = deleting(list((await lanai.revisions()).values()))
    outcome = await lanai.git.ApplyChange(change)

    assert (outcome.deleted, len(outcome.revisions), server.pushes) == (True, 3, pushes + 1)
    assert set(server.refs("repo")) == {"refs/heads/main", NOTES}
    assert server.git("repo", "ls-tree", "--name-only", "main") == "README.md"
    assert (await lanai.revisions(), await lanai.packages()) == ({}, {})
    found = await (await check_rebuild()).find_request(change, "repo.apps.web")
    assert (found.deleted, len(found.revisions)) == (True, 3)


async def test_keeps_bytes_modes_and_links(lanai, check_rebuild):
    odd = {
        "run.sh": files.File(b"#!/bin/sh\r\n", files.EXECUTABLE),
        "link": files.File(b"run.sh", files.SYMLINK),
        "vendor": files.File(b"a" * 40, files.SUBMODULE),
        "深/a b.bin": files.File(bytes(range(256)) * 2000),
        "empty": files.File(b""),
    }
    draft = await lanai.apply(creation("app", texts=odd))
    draft = await lanai.apply(updating(draft, {"empty/inside": "now a directory"}, deleted=["empty"]))
    del odd["empty"]
    expected = odd | {
        "Kptfile": files.File(kptfile("app").encode()),
        "empty/inside": files.File(b"now a directory"),
    }
    assert await (await check_rebuild()).files(draft) == expected


async def test_odd_names_and_comments_stay_text(join, server):
    lanai = await join(author="Release Bot", email="bot@example.com")
    actor = "Zoë <z@example.com>\nparent 0"
    comment = 'ok\n\nkpt:{"package":"app","workspaceName":"x","revision":"9"}\nLanai-Actor: "eve"\0\r\u2028'
    proposed = await lanai.apply(creation("app", edit={"lifecycle": PROPOSED}))
    await lanai.apply(moving(proposed, PUBLISHED, actor=actor, comment=comment))
    plain = await join()
    await plain.apply(creation("other", actor=actor))

    assert (await plain.get("repo.app.ws")).status.published_by == actor
    assert (await plain.history("app", "ws")).entries[0].comment == comment
    assert server.git("repo", "log", "-1", "--format=%an %ae", "main") == "Release Bot bot@example.com"
    assert server.git("repo", "log", "-1", "--format=%B", "main").count("\nkpt:") == 1
    server.git("repo", "fsck", "--strict")


async def test_directory_and_branch(start, server):
    lanai = await start()
    await lanai.register(server.url("repo"), directory="sites/eu", branch="release/1", create_branch=True)
    published = await lanai.publish("app")
    lock = published.status.self_lock
    assert (lock.directory, lock.ref) == ("sites/eu/app", "sites/eu/app/v1")
    assert server.git("repo", "rev-parse", "release/1") == lock.commit
    marked = await lanai.apply(moving(await lanai.get("repo.app.release.1"), DELETION_PROPOSED))
    assert marked.spec.lifecycle == DELETION_PROPOSED


async def test_a_rebase_records_its_base(lanai, check_rebuild):
    first = await lanai.publish("app")
    draft = await lanai.apply(creation("app", "slow", source=first))
    assert draft.status.base_tree_id == first.status.tree_id
    second = await lanai.publish("app", "fast", {"a": "1"}, source=first)
    rebased = await lanai.apply(
        editing(draft, {"base_tree_id": second.status.tree_id}, review_pb2.ACTION_REBASE)
    )
    assert (await lanai.apply(updating(rebased, {"b": "1"}))).status.base_tree_id == second.status.tree_id
    await check_rebuild()


@pytest.mark.parametrize(
    "fact",
    [
        Precondition(revision_absent="repo.net.vpc.ws"),
        Precondition(path_free="net"),
        Precondition(path_free="net/vpc"),
        Precondition(path_free="net/vpc/a"),
        Precondition(revision_count=RevisionCount(package_name="net/vpc", count=2)),
        Precondition(branch_tree=BranchTree(package_name="net/vpc", tree_id="1" * 40)),
        Precondition(not_upstream="repo.base.v1"),
    ],
)
async def test_a_false_precondition_writes_nothing(lanai, server, fact):
    await lanai.apply(creation("net/vpc", edit={"task": Task(clone=CloneTask(upstream="repo.base.v1"))}))
    change = creation("net-2")
    change.preconditions.append(fact)
    with pytest.raises(LanaiError) as refusal:
        await lanai.apply(change)
    assert (refusal.value.reason, server.pushes) == (Reason.PRECONDITION_CHANGED, 1)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (creation("app", texts={"../x": ""}), Reason.INVALID_PATH),
        (creation("app", texts={".git/config": ""}), Reason.INVALID_PATH),
        (creation("app", texts={"sub": files.File(b"main", files.SUBMODULE)}), Reason.INVALID_REQUEST),
        (creation("app", texts={"Kptfile": files.File(b"x", files.SYMLINK)}), Reason.INVALID_KPTFILE),
        (creation("app", "a..b"), Reason.INVALID_NAME),
        (creation("docs"), Reason.PACKAGE_OVERLAP),
        (creation("docs/guide.md/app"), Reason.PACKAGE_OVERLAP),
    ],
)
async def test_refuses_what_would_harm_the_repository(lanai, server, change, reason):
    server.commit("repo", {"docs/guide.md": "Not a package"})
    await lanai.sync()
    with pytest.raises(LanaiError) as refusal:
        await lanai.apply(change)
    assert (refusal.value.reason, server.pushes) == (reason, 0)


async def test_a_dry_run_predicts_and_touches_nothing(lanai, server):
    async def both(change):
        change.audit.time.GetCurrentTime()
        before = server.refs("repo"), await lanai.cache.head(), await lanai.store.scan("", "", 1000)
        change.validate_only = True
        predicted = await lanai.git.ApplyChange(change)
        assert before == (server.refs("repo"), await lanai.cache.head(), await lanai.store.scan("", "", 1000))
        change.validate_only = False
        assert await lanai.git.ApplyChange(change) == predicted
        return predicted.revisions[0]

    revision = await both(updating(await both(creation("app")), {"a": "1"}))
    revision = await both(labelling(revision, {"a": "1"}))
    for state in (PROPOSED, PUBLISHED, DELETION_PROPOSED):
        revision = await both(moving(revision, state))
    await both(deleting(revision))


async def test_refuses_to_write_notes_of_a_later_format(lanai, server):
    draft = await lanai.apply(creation("app"))
    server.git(
        "repo", "update-ref", NOTES, server.commit("repo", {"format": "2\n"}, branch="later", parent=NOTES)
    )
    await lanai.sync()
    assert await lanai.get("repo.app.ws") == draft
    with pytest.raises(LanaiError) as refusal:
        await lanai.apply(updating(draft, {"a": "1"}))
    assert refusal.value.reason is Reason.UNSUPPORTED_FORMAT
