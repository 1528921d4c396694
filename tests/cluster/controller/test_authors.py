"""Every edit reaches Git in its author's name, so that `requireSecondApprover` bars them all."""

import json
import threading
from contextlib import contextmanager

import pytest

from tests.cluster.control_plane import ADMIN, revision
from tests.cluster.controller.support import INIT, actions, clone, publish, refused

NAME = "repo.web.v1"


@pytest.fixture
def remote(space):
    remote = space.register("repo", requireSecondApprover=True)
    space.ready("repo")
    return remote


def labels(**values):
    return {"packageMetadata": {"labels": values}}


def stamps(**values):
    return {"annotations": {f"lanai.dev/{key.replace('_', '-')}": value for key, value in values.items()}}


def authors(space, name=NAME):
    return [user for _, user in actions(space, name)]


def assert_barred(space, user, name=NAME):
    space.move(name, "Proposed", user="alice")
    space.ready(name, "Proposed")
    space.move(name, "Published", user=user)
    assert space.failed(name, "SELF_APPROVAL")["spec"]["lifecycle"] == "Proposed"


@contextmanager
def busy(space, remote):
    """Keeps the controller in one pass, so that it sees the edits of this block at once."""
    reached, released = threading.Event(), threading.Event()

    def hold(request):
        if request.is_push and remote in request.path:
            reached.set()
            released.wait(90)

    space.plane.git.after = hold
    try:
        space.patch(NAME, metadata={"labels": {"busy": "yes"}})
        assert reached.wait(90)
        yield
    finally:
        space.plane.git.after = None
        released.set()


def test_edits_that_are_seen_at_once_are_a_commit_each(space, remote):
    space.register("blue")
    space.ready("blue")
    library = publish(space, "lib", "blue")
    space.apply(revision(NAME, INIT, **labels(old="1")), user="alice")
    space.ready(NAME)
    with busy(space, remote):
        space.patch(NAME, user="bob", spec=labels(bob="1", both="bob"))
        space.patch(
            NAME, user=ADMIN, spec={"subpackageOperation": {"subpackageDir": "lib", **clone(library)}}
        )
        space.patch(NAME, user="carol", spec=labels(old=None, both="carol") | {"readinessGates": []})
        space.patch(NAME, user="alice", spec={"packageMetadata": {"annotations": {"size": "1"}}})
    assert space.ready(NAME)["spec"]["packageMetadata"]["labels"] == {"bob": "1", "both": "carol"}
    commits = list(space.api.history(NAME))
    assert [one.actor for one in commits if one.commit][::-1] == ["alice", "bob", "carol", "alice", ADMIN]
    bobs = next(one.commit for one in commits if one.actor == "bob")
    kptfile = space.plane.git.git(remote, "show", f"{bobs}:web/Kptfile")
    assert "bob:" in kptfile and "old:" in kptfile and "both:" not in kptfile

    # Once they are done, the next edit starts afresh.
    space.patch(NAME, user="carol", spec=labels(bob="2"))
    assert "lanai.dev/edited-entries" not in space.ready(NAME)["metadata"]["annotations"]
    assert authors(space)[-1] == "carol"
    assert not space.api.get_revision(NAME).metadata.annotations
    assert_barred(space, "bob")


def test_an_edit_before_the_creation_is_not_the_creators(space, remote):
    space.apply(revision(NAME, clone("blue.lib.v1"), **labels(alice="1")), user="alice")
    space.failed(NAME, "blue")
    space.patch(NAME, user="bob", spec=labels(tier="bob") | {"readinessGates": [{"conditionType": "Tested"}]})
    space.patch(NAME, user="carol", spec={"readinessGates": None})
    space.register("blue")
    space.apply(revision("blue.lib.v1", INIT, lifecycle="Proposed", **labels(tier="upstream")))
    space.ready("blue.lib.v1")
    space.move("blue.lib.v1", "Published")
    assert space.ready(NAME)["spec"]["packageMetadata"]["labels"] == {"alice": "1", "tier": "bob"}
    assert authors(space) == ["alice", "bob"]
    assert_barred(space, "bob")
    space.move(NAME, "Published", user=ADMIN)
    assert space.ready(NAME, "Published")["status"]["publishedBy"] == ADMIN


def test_with_no_webhook_an_author_must_sign(space, remote):
    plane, made, found = space.plane, "repo.made.v1", "repo.found.v1"
    space.apply(revision(NAME, INIT), user="alice")
    space.api.init("repo", "found")
    generation = space.ready(NAME)["metadata"]["generation"]
    first, second = generation + 1, generation + 2
    space.ready(found)
    plane.controller.stop()
    try:
        for forged in ({}, stamps(created_by="alice", edited_by="1:bob"), stamps(created_by="bob")):
            with refused("set lanai.dev/created-by=bob and lanai.dev/edited-by=1:bob"):
                space.create(revision(made, INIT, forged), user="bob")
        space.create(revision(made, INIT, stamps(created_by="bob", edited_by="1:bob")), user="bob")

        operation = {"subpackageOperation": {"subpackageDir": "lib", **clone(found)}}
        for metadata, edit in (
            ({}, labels(bob="1")),
            ({}, operation),
            ({}, {"readinessGates": [{"conditionType": "Tested"}]}),
            (stamps(edited_by=f"{first}:alice"), labels(bob="1")),
            (stamps(edited_by=f"{first}:bob", edited_entries="alice\t*\n"), labels(bob="1")),
        ):
            with refused(f"set lanai.dev/edited-by={first}:bob"):
                space.patch(NAME, user="bob", metadata=metadata, spec=edit)
        space.patch(NAME, user="bob", metadata=stamps(edited_by=f"{first}:bob"), spec=labels(bob="1"))

        # While it waits, its name can be neither removed nor replaced.
        for name, metadata in ((NAME, stamps(edited_by=None)), (made, stamps(created_by=None))):
            with refused("must stay until"):
                space.patch(name, user="bob", metadata=metadata)
        for metadata in (stamps(edited_by=f"{first}:carol"), stamps(edited_entries="carol\t*\n")):
            with refused("only by an edit"):
                space.patch(NAME, user="carol", metadata=metadata)
        truth = "bob\t*\ncarol\tpackageLabels/carol\n"
        for entries in (None, "bob\t*\n", truth.replace("bob", "eve"), f"{truth}carol\tpackageLabels/bob\n"):
            with refused("another user's edit"):
                metadata = stamps(edited_by=f"{second}:carol", edited_entries=entries)
                space.patch(NAME, user="carol", metadata=metadata, spec=labels(carol="1"))
        metadata = stamps(edited_by=f"{second}:carol", edited_entries=truth)
        space.patch(NAME, user="carol", metadata=metadata, spec=labels(carol="1"))

        # What changes no file needs no name, even on a resource that has none.
        space.patch(found, metadata={"labels": {"tier": "edge"}}, spec={"lifecycle": "Proposed"})
    finally:
        plane.controller.start()
    for name in (NAME, made, found):
        space.ready(name)
    assert (authors(space), authors(space, made)) == (["alice", "bob", "carol"], ["bob"])
    assert space.api.get_revision(found).metadata.labels == {"tier": "edge"}
    assert_barred(space, "bob")
    assert_barred(space, "bob", made)


def test_a_resource_that_was_stored_with_no_author_still_works(space, remote):
    # The policies let the controller's account write what an earlier release let anyone.
    manifest = json.dumps(revision(NAME, INIT, **labels(old="1")))
    account = "--as=system:serviceaccount:lanai-system:lanai-controller"
    space.kubectl("create", "-f-", account, input=manifest)
    space.ready(NAME)
    space.patch(NAME, user="bob", spec=labels(new="1"))
    space.ready(NAME)
    assert authors(space) == ["kubernetes", "bob"]
    assert_barred(space, "bob")
