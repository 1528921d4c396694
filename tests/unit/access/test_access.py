import asyncio
import json
import time

import pytest

from lanai.engine.v1.access_pb2 import Role, RoleBinding, Token
from lanai_access import records
from lanai_access.access import Access
from lanai_core.errors import LanaiError, Reason
from lanai_registry.directory import DirectoryRegistry
from tests.support.api import refused

VIEWER = {"role": "ROLE_VIEWER", "namespace": "team"}


def bearer(secret):
    return {"authorization": f"Bearer {secret}"}


@pytest.fixture
def clock():
    return [time.time()]


@pytest.fixture
def replica(tmp_path, clock):
    return lambda token="root": Access(DirectoryRegistry(tmp_path), token, clock=lambda: clock[0])


@pytest.mark.parametrize(
    "header", ["", "Bearer", "Bearer  ", "Basic root", "root", "Bearer é", "Bearer lanai_x"]
)
@pytest.mark.parametrize("token", ["root", ""])
async def test_bad_headers(replica, header, token):
    with refused(Reason.UNAUTHENTICATED):
        await replica(token).authenticate({"authorization": header})


async def test_a_token_works_until_it_expires(replica, clock):
    access = replica()
    wanted = Token(name="ci", user="Robot Ω", grants=[VIEWER], expire_time={"seconds": int(clock[0]) + 60})
    secret = (await access.create_token(wanted)).secret
    caller = await access.authenticate({"authorization": f"bearer {secret}"})
    assert caller.user == "Robot Ω" and caller.may(Role.ROLE_VIEWER, "team", "any")
    assert not caller.may(Role.ROLE_AUTHOR, "team") and not caller.may(Role.ROLE_VIEWER)
    assert [token.secret for token in await access.list_tokens()] == [""]
    clock[0] += 60
    with refused(Reason.UNAUTHENTICATED, "expired"):
        await access.authenticate(bearer(secret))


async def test_replicas_see_a_new_token_at_once_and_a_revocation_soon(replica):
    first, second = replica(), replica()
    await second.list_tokens()
    secret = (await first.create_token(Token(name="ci", grants=[VIEWER]))).secret
    assert (await second.authenticate(bearer(secret))).user == "ci"
    await first.revoke_token("ci")
    with refused(Reason.UNAUTHENTICATED):
        await first.authenticate(bearer(secret))


async def test_a_replica_notices_a_deletion_once_its_copy_is_old(tmp_path):
    now = [0.0]
    registry = DirectoryRegistry(tmp_path)
    await records.Records(registry).put(records.TOKENS, "key", Token(name="ci"))
    reader = records.Records(registry, lambda: now[0])
    assert (await reader.read()).tokens
    await registry.delete(records.TOKENS, "key")
    now[0] += records.FRESH_SECONDS
    assert not (await reader.read()).tokens


async def test_racing_creates_never_leave_two_tokens_of_one_name(replica):
    for number in range(10):
        wanted = Token(name=f"ci-{number}", grants=[VIEWER])
        results = await asyncio.gather(
            *(replica().create_token(wanted) for _ in range(3)), return_exceptions=True
        )
        won = [result for result in results if not isinstance(result, LanaiError)]
        assert len(won) == sum(token.name == wanted.name for token in await replica().list_tokens()) <= 1


async def test_dry_runs_change_nothing(replica):
    access = replica()
    assert not (await access.create_token(Token(name="a", grants=[VIEWER]), True)).secret
    await access.grant_role(RoleBinding(subject="user:a", grant=VIEWER), True)
    await access.create_token(Token(name="b", grants=[VIEWER]))
    await access.revoke_token("b", True)
    assert [token.name for token in await access.list_tokens()] == ["b"] and not await access.list_bindings()


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"name": "../x"}, "token.name"),
        ({"user": "a\nb"}, "token.user"),
        ({"user": "a <b@c>"}, "token.user"),
        ({"expire_time": {"seconds": 1}}, "token.expire_time"),
        ({"grants": []}, "token.grants"),
        ({"grants": [{"role": 9}]}, "token.grants[0].role"),
        ({"grants": [{**VIEWER, "namespace": "*"}]}, "token.grants[0].namespace"),
        ({"grants": [{"role": "ROLE_VIEWER", "repository": "a"}]}, "token.grants[0].namespace"),
    ],
)
async def test_bad_tokens(replica, fields, field):
    with pytest.raises(LanaiError) as caught:
        await replica().create_token(Token(**{"name": "ci", "grants": [VIEWER], **fields}))
    assert caught.value.field == field


async def test_bindings(replica):
    access, binding = replica(), RoleBinding(subject="group:ops", grant=VIEWER)
    await access.grant_role(binding)
    await replica().grant_role(binding)
    assert await access.list_bindings() == [binding]
    with refused(Reason.INVALID_NAME):
        await access.grant_role(RoleBinding(subject="ops", grant=VIEWER))
    await access.revoke_role(binding)
    with refused(Reason.BINDING_NOT_FOUND):
        await access.revoke_role(binding)


async def test_the_first_format_opens_and_a_damaged_record_harms_no_other(replica, tmp_path):
    registry = DirectoryRegistry(tmp_path)
    stored = {"format": 1, "record": {"name": "old", "user": "old", "grants": [VIEWER]}}
    await registry.put("tokens", records.digest(b"lanai_old"), json.dumps(stored).encode())
    await registry.put("tokens", "damaged", b"[")
    assert (await replica().authenticate(bearer("lanai_old"))).user == "old"
