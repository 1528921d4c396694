"""What the webhook records, and the token with which the controller passes it on."""

import pytest

from lanai_access import delegation
from lanai_access.access import Access
from lanai_controller import certificate, stamps
from lanai_core.errors import LanaiError, Reason
from lanai_registry.directory import DirectoryRegistry
from lanai_sdk import Client
from lanai_sdk.errors import InvalidArgumentError
from lanai_sdk.types import Role
from lanai_settings.load import load

SECRET = "s/e" + "c" * 32
GIT = {"cloneFrom": {"git": {"repo": "https://git.example/a"}}}


def resource(annotations, **spec):
    metadata = {"generation": 3, "annotations": annotations}
    return {"metadata": metadata, "spec": {"lifecycle": "Proposed", **spec}, "status": {"treeId": "tree"}}


def test_a_copied_manifest_keeps_none_of_its_stamps():
    copied = resource(dict.fromkeys(stamps.ALL, "eve") | {"own": "1"}, source=GIT)
    expected = {
        "own": "1",
        stamps.CREATED_BY: "alice",
        stamps.EDITED_BY: "1:alice",
        stamps.MOVED_BY: "1:alice",
    }
    assert stamps.stamped(copied, None, "alice", []) == expected


def test_a_replacement_that_changes_nothing_gets_the_old_stamps_back():
    old = resource({stamps.CREATED_BY: "alice", stamps.EDITED_BY: "2:alice"})
    assert stamps.stamped(resource({}), old, "bob", []) == old["metadata"]["annotations"]


def test_an_approval_names_its_user_and_the_tree_that_the_resource_showed():
    new = resource({stamps.APPROVED_BY: "eve"}, lifecycle="Published")
    expected = {stamps.APPROVED_BY: "bob", stamps.APPROVED_TREE: "tree"}
    assert stamps.stamped(new, resource({}), "bob", []) == expected


def test_leave_to_reach_a_host_does_not_pass_to_the_next_operation():
    allowed = dict.fromkeys(stamps.ALLOWED_BY.values(), "carol")
    old = resource(allowed, source=GIT, subpackageOperation={"subpackageDir": "a", **GIT})
    new = resource(allowed, source=GIT, subpackageOperation={"subpackageDir": "b", **GIT})
    assert stamps.reaching(new, old) == ["subpackageOperation"]
    assert allowed.keys() & stamps.stamped(new, old, "alice", []).keys() == {stamps.ALLOWED_BY["source"]}


@pytest.mark.parametrize(("stamp", "user"), [("3:oidc:alice", "oidc:alice"), ("2:alice", stamps.NOBODY)])
def test_a_change_is_not_blamed_on_the_author_of_one_that_is_done(stamp, user):
    changed = resource({stamps.EDITED_BY: stamp}) | {"status": {"settledGeneration": 2}}
    assert stamps.author(changed, stamps.EDITED_BY) == user


def test_replicas_share_a_certificate_as_long_as_they_share_a_token():
    first, second, rotated = (certificate.derive(token, "a.svc")[0] for token in (SECRET, SECRET, SECRET * 2))
    assert first == second != rotated


@pytest.fixture
def caller(tmp_path):
    def authenticate(token, secret=SECRET):
        access = Access(DirectoryRegistry(tmp_path), "administrator", controller_token=secret)
        return access.authenticate({"authorization": f"Bearer {token}"})

    return authenticate


async def test_the_controller_reads_everywhere_and_acts_in_one_namespace(caller):
    itself = await caller(SECRET)
    assert itself.may(Role.ROLE_VIEWER) and not itself.may(Role.ROLE_AUTHOR, "team")
    user = "https://issuer.example/#Zoë 100%"
    acting = await caller(delegation.acting_for(SECRET, user, Role.ROLE_ADMINISTRATOR, "team"))
    assert acting.user == user and acting.may(Role.ROLE_ADMINISTRATOR, "team")
    assert not acting.may(Role.ROLE_VIEWER, "other") and not acting.may(Role.ROLE_VIEWER)


@pytest.mark.parametrize(
    ("token", "secret"),
    [
        ("administrator/ROLE_APPROVER/team/bob", SECRET),
        ("/ROLE_APPROVER/team/bob", ""),
        (f"{SECRET}/ROLE_ADMINISTRATOR//bob", SECRET),
        (f"{SECRET}/ROLE_KING/team/bob", SECRET),
        (f"{SECRET}/ROLE_APPROVER/team/bob%0Aeve", SECRET),
        (f"{SECRET}x", SECRET),
    ],
)
async def test_no_other_token_names_a_user(caller, token, secret):
    with pytest.raises(LanaiError) as refusal:
        await caller(token, secret)
    assert refusal.value.reason is Reason.UNAUTHENTICATED


@pytest.mark.parametrize("own", ["short", SECRET])
def test_the_controllers_token_is_long_and_its_own(own):
    with pytest.raises(LanaiError, match="controller_token must"):
        load(environment={"LANAI_TOKEN": SECRET, "LANAI_CONTROLLER_TOKEN": own})


def test_another_token_does_not_travel_in_clear_text_either():
    with pytest.raises(InvalidArgumentError, match="clear text"):
        Client("http://lanai.example", "").with_token(SECRET)
