"""Listing and resolving open conflicts, and the file that records them."""

import pytest

from lanai.engine.v1.review_pb2 import (
    ON_CONFLICT_FAIL,
    SIDE_CURRENT,
    SIDE_LOCAL,
)
from lanai.task.v1 import task_pb2 as pb
from lanai_core.errors import Reason
from lanai_core.files import File
from lanai_merge import conflict_file
from tests.unit.task.driver import edited, package, without
from tests.unit.task.sites import (
    RECORD,
    V1,
    change,
    site,
)
from tests.unit.task.test_tasks import refusal

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def two_conflicts(tasks, **options):
    local = await site(tasks, change("app.yaml", ": one", ": mine # why"))
    return await tasks.upgrade(V1, edited(V1, "app.yaml", ": one", ": up"), local, **options)


async def test_a_conflict_tells_three_values_and_resolves_singly(tasks):
    draft = await two_conflicts(tasks)
    first, second = draft.result.conflicts
    assert (first.original, first.local, first.upstream) == ("one", "mine", "up")
    assert (first.resource.kind, first.resource.name, first.resource.namespace) == (
        "ConfigMap",
        "app",
        "edge",
    )
    assert (await refusal(tasks.resolve(draft.files, SIDE_LOCAL, "9"))).reason is Reason.CONFLICT_NOT_FOUND
    draft = await tasks.resolve(draft.files, SIDE_LOCAL, first.id)
    assert list((await tasks.service.ReadConflicts(await tasks.content(draft.files))).conflicts) == [second]
    assert b"  a: mine # why\n  b: up # why\n" in draft.files["app.yaml"].data
    by_hand = await tasks.push(draft.files, edited(draft.files, "app.yaml", "b: up", "b: both"))
    done = await tasks.resolve(by_hand.files, SIDE_CURRENT, second.id)
    assert done.files == without(by_hand.files, RECORD)


async def test_on_conflict_fail_carries_the_conflicts(tasks):
    error = await refusal(two_conflicts(tasks, on_conflict=ON_CONFLICT_FAIL))
    assert error.reason is Reason.OPEN_CONFLICTS
    assert [conflict.field_path for conflict in error.details] == ["data.a", "data.b"]


async def test_the_record_is_not_the_users_to_change_and_is_not_inherited(tasks):
    draft = (await two_conflicts(tasks)).files
    clean = without(draft, RECORD)
    assert (await tasks.push(draft, clean)).files == draft
    assert (await tasks.push(draft, draft | {RECORD: File(b"x")})).files == draft
    assert (await tasks.push(draft, {}, partial=True, deleted=[RECORD, "README.md"])).files[RECORD] == draft[
        RECORD
    ]
    assert (await tasks.push(clean, draft)).files == clean
    assert RECORD not in (await tasks.clone(draft)).files
    assert RECORD not in (await tasks.create(pb.ResolvedTask(task={"edit": {}}), draft)).files
    assert (await refusal(tasks.rebase(clean, clean, draft))).reason is Reason.OPEN_CONFLICTS


async def test_a_conflict_follows_its_resource_to_another_file(tasks):
    draft = (await two_conflicts(tasks)).files
    moved = await tasks.push(draft, without(draft, "app.yaml") | {"other.yaml": draft["app.yaml"]})
    assert (await tasks.resolve(moved.files, SIDE_LOCAL)).yaml("other.yaml")["data"] == {
        "a": "mine",
        "b": "mine",
    }
    gone = without(draft, "app.yaml")
    assert (await refusal(tasks.resolve(gone, SIDE_LOCAL))).reason is Reason.MERGE_FAILED


async def test_a_damaged_record_blocks_until_the_draft_is_taken_as_it_is(tasks):
    draft = package({RECORD: "lanai-conflicts v9\n"})
    assert conflict_file.count(draft[RECORD].data) == 1
    assert (await refusal(tasks.resolve(draft, SIDE_LOCAL))).reason is Reason.UNSUPPORTED_FORMAT
    assert RECORD not in (await tasks.resolve(draft, SIDE_CURRENT)).files
