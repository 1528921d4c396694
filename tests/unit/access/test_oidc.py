import time

import pytest

from lanai_access import oidc
from lanai_core.errors import Reason
from lanai_settings import schema
from tests.support.api import refused
from tests.support.issuer import AUDIENCE, Issuer


@pytest.fixture
def issuer():
    with Issuer() as running:
        yield running


@pytest.fixture
def clock():
    return [time.time()]


@pytest.fixture
def trusting(issuer, clock):
    return lambda **settings: oidc.Issuers(
        [schema.Issuer(issuer.url, AUDIENCE, **settings)], lambda: clock[0]
    )


async def test_claims_become_a_user_and_groups(issuer, trusting):
    token = issuer.token(email="ada@example.com", roles=["ops", 3, "a\nb"], aud=["other", AUDIENCE])
    issuers = trusting(user_claim="email", groups_claim="roles", prefix="corp:")
    assert await issuers.verify(token) == ("corp:ada@example.com", ("corp:ops",))
    with refused(Reason.UNAUTHENTICATED, "not verified"):
        await issuers.verify(issuer.token(email="ada@example.com", email_verified=False))


async def test_a_kubernetes_service_account(issuer, trusting, tmp_path):
    (tmp_path / "token").write_text("own\n")
    user = "system:serviceaccount:ci:deployer"
    issuers = trusting(jwks_url=issuer.jwks_url, token_file=tmp_path / "token")
    found = await issuers.verify(issuer.token(user, **{"kubernetes.io": {"namespace": "ci"}}))
    assert found == (user, ("system:serviceaccounts", "system:serviceaccounts:ci"))
    assert issuer.requests == [("/keys", "Bearer own")]


async def test_the_servers_own_token_stays_with_its_host(issuer, trusting, tmp_path):
    (tmp_path / "token").write_text("own")
    with Issuer() as other:
        issuer.jwks_url = other.jwks_url
        await trusting(token_file=tmp_path / "token").verify(other.token(iss=issuer.url))
        assert other.requests == [("/keys", None)]


@pytest.mark.parametrize(
    "change",
    [
        {"aud": "other"},
        {"aud": None},
        {"iss": "other"},
        {"exp": 1},
        {"exp": None},
        {"nbf": 2**40},
        {"sub": None},
        {"sub": "a\nb"},
        {"algorithm": "none"},
        {"algorithm": "HS256", "key": "a shared key of thirty-two bytes or more"},
    ],
)
async def test_bad_tokens(issuer, trusting, change):
    with refused(Reason.UNAUTHENTICATED):
        await trusting().verify(issuer.token(**change))


@pytest.mark.parametrize("token", ["x", "a.b.c", "..", "é.é.é"])
async def test_what_is_no_token(trusting, token):
    with refused(Reason.UNAUTHENTICATED):
        await trusting().verify(token)


async def test_another_key_with_the_same_id(issuer, trusting):
    with Issuer() as other, refused(Reason.UNAUTHENTICATED, "not signed"):
        await trusting().verify(issuer.token(key=other.key))


async def test_a_remembered_token_still_expires(issuer, trusting, clock):
    issuers, token = trusting(), issuer.token(exp=int(clock[0]) + 20)
    await issuers.verify(token)
    clock[0] += 20
    with refused(Reason.UNAUTHENTICATED, "expired"):
        await issuers.verify(token)


async def test_keys_rotate_without_flooding_the_issuer(issuer, trusting, clock):
    issuers = trusting(jwks_url=issuer.jwks_url)
    await issuers.verify(issuer.token())
    issuer.rotate()
    with refused(Reason.UNAUTHENTICATED):
        await issuers.verify(issuer.token())
    assert len(issuer.requests) == 1
    clock[0] += oidc.RETRY_SECONDS
    assert await issuers.verify(issuer.token()) == ("ada", ())


async def test_while_the_issuer_is_down(issuer, trusting, clock):
    warm = trusting()
    await warm.verify(issuer.token())
    issuer.is_up = False
    clock[0] += oidc.KEYS_SECONDS
    assert await warm.verify(issuer.token("bob")) == ("bob", ())
    with refused(Reason.SERVICE_UNAVAILABLE, issuer.url):
        await trusting().verify(issuer.token())
