"""Retries and resumed streams, against a scripted connection: a real one cannot fail on cue."""

import copy

import pytest

from lanai.engine.v1.revision_calls_pb2 import ListPackageRevisionsResponse
from lanai_sdk import AsyncClient, Client, errors
from lanai_sdk.errors import Reason
from lanai_sdk.types import Action, ChangeType, ItemResult, PackageRevision, WatchEvent, WriteResponse

LOST = errors.UnavailableError(Reason.SERVICE_UNAVAILABLE, "lost")
EXPIRED = errors.CursorExpiredError(Reason.CURSOR_EXPIRED, "expired")
STALE = errors.ConflictError(Reason.STALE_VERSION, "stale")
ADDED, MODIFIED, DELETED = ChangeType.values()[1:]


class Script:
    def __init__(self, answers):
        self.answers = list(answers)
        self.requests = []

    async def unary(self, method, request, reply, timeout):
        self.requests.append(copy.copy(request))
        if isinstance(answer := self.answers.pop(0), Exception):
            raise answer
        return answer

    async def stream(self, method, request, reply):
        for answer in await self.unary(method, request, reply, None):
            if isinstance(answer, Exception):
                raise answer
            yield answer

    async def sleep(self, seconds):
        pass


def scripted(*answers, **options):
    client = Client("127.0.0.1:1", "token", **options)
    client._calls._transport = script = Script(answers)
    return client, script


def revision(name, version="1", **labels):
    return PackageRevision(metadata={"name": name, "resource_version": version, "labels": labels})


def event(kind, name, version="1", cursor=""):
    return WatchEvent(type=kind, package_revision=revision(name, version), cursor=cursor)


def live(cursor):
    return WatchEvent(initial_events_end=True, cursor=cursor)


def seen(events, count):
    taken = [next(events) for _ in range(count)]
    return [(one.type, one.package_revision.metadata.name) for one in taken]


def test_both_clients_have_the_same_methods():
    assert {name for name in dir(AsyncClient) if name[0] != "_"} | {"options"} == {
        name for name in dir(Client) if name[0] != "_"
    }


def test_a_write_is_repeated_under_one_request_id():
    client, script = scripted(LOST, LOST, WriteResponse(changed=True), WriteResponse())
    assert client.propose("r.p.w").changed
    client.propose("r.p.w")
    ids = [request.request_id for request in script.requests]
    assert ids[0] == ids[1] == ids[2] != ids[3]


@pytest.mark.parametrize(("options", "attempts"), [({"retries": 2}, 3), ({"retries": 9, "timeout": 0.05}, 1)])
def test_retries_end_at_their_number_or_the_deadline(options, attempts):
    client, script = scripted(*[LOST] * 10, **options)
    with pytest.raises(errors.UnavailableError):
        client.get_revision("r.p.w")
    assert len(script.requests) == attempts


def test_a_write_with_no_request_id_is_not_repeated():
    client, script = scripted(LOST, LOST)
    with pytest.raises(errors.UnavailableError):
        client.create_token("ci", [])
    assert len(script.requests) == 1


def test_an_edit_is_redone_on_what_won_the_race():
    client, script = scripted(revision("a"), STALE, revision("a", "2", theirs="x"), WriteResponse())
    client.label("a", {"ours": "y"})
    sent = script.requests[-1].package_revision.metadata
    assert (sent.resource_version, dict(sent.labels)) == ("2", {"theirs": "x", "ours": "y"})


def test_a_misspelt_option_is_refused():
    client, _ = scripted()
    with pytest.raises(TypeError, match="dryrun"):
        client.with_options(dryrun=True)
    with pytest.raises(TypeError, match="dry_run"):
        client.init("r", "p", dry_run=True)


def test_paging_goes_on_past_an_empty_page():
    client, script = scripted(
        ListPackageRevisionsResponse(package_revisions=[revision("a")], next_page_token="1"),
        ListPackageRevisionsResponse(next_page_token="2"),
        ListPackageRevisionsResponse(package_revisions=[revision("b")]),
    )
    assert [one.metadata.name for one in client.list_revisions()] == ["a", "b"]
    assert [request.page_token for request in script.requests] == ["", "1", "2"]


def test_a_watch_resumes_from_its_last_cursor():
    client, script = scripted(
        [event(ADDED, "a"), live("c1"), event(MODIFIED, "a", "2", "c2"), LOST],
        *[[LOST]] * 10,
        [WatchEvent(cursor="c3")],
        [event(DELETED, "a", "2", "c4")],
    )
    assert seen(client.watch(), 3) == [(ADDED, "a"), (MODIFIED, "a"), (DELETED, "a")]
    assert [request.cursor for request in script.requests] == ["", *["c2"] * 11, "c3"]


def test_a_watch_that_lost_its_place_reports_the_net_differences():
    client, _ = scripted(
        [event(ADDED, "same"), event(ADDED, "changed"), event(ADDED, "gone"), live("c1"), LOST],
        [EXPIRED],
        [event(ADDED, "same"), event(ADDED, "changed", "2"), LOST],
        [event(ADDED, "same"), event(ADDED, "changed", "2"), event(ADDED, "new"), live("d1")],
    )
    assert seen(client.watch(), 6)[3:] == [(MODIFIED, "changed"), (ADDED, "new"), (DELETED, "gone")]


def test_a_watch_from_the_caller_s_cursor_says_that_it_expired():
    client, _ = scripted([EXPIRED])
    with pytest.raises(errors.CursorExpiredError):
        next(client.watch(cursor="old"))


def test_a_watch_that_never_connects_gives_up():
    client, _ = scripted([LOST], [LOST], retries=1)
    with pytest.raises(errors.UnavailableError):
        next(client.watch())


def test_a_bulk_call_goes_on_and_reports_each_item_once():
    client, script = scripted([ItemResult(name="a"), LOST], [ItemResult(name="b"), ItemResult(name="a")])
    results = client.move_many(Action.ACTION_APPROVE, [revision("a"), revision("b")])
    assert [item.name for item in results] == ["a", "b"]
    assert script.requests[0] == script.requests[1]


def test_overload_is_retried_but_a_limit_is_not():
    busy = errors.ResourceExhaustedError(Reason.OVERLOADED, "busy")
    client, _ = scripted(busy, errors.ResourceExhaustedError(Reason.LIMIT_EXCEEDED, "too large"))
    with pytest.raises(errors.ResourceExhaustedError, match="too large"):
        client.propose("repo.app.v1")
