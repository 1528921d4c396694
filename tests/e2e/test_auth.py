"""Who may call what, and where credentials must never turn up."""

import asyncio
import base64
import json
import secrets
import subprocess
import time
from pathlib import Path

import pytest
import redis
from google.protobuf.message_factory import GetMessageClass

from lanai.engine.v1.access_pb2 import Role
from lanai.engine.v1.engine_api import CaDEngine
from lanai.porch.evaluator_api import FunctionEvaluator
from lanai_core.errors import LanaiError, Reason
from tests.support import needs
from tests.support.api import WEB, Api, config_map, refused, under
from tests.support.git_server import GitServer
from tests.support.issuer import AUDIENCE, Issuer
from tests.support.server import Server, eventually

NAMESPACE = "team"
PASSWORD, WEBHOOK_SECRET, ADMIN_TOKEN = (f"planted-{secrets.token_hex(8)}" for _ in range(3))
CREDENTIALS = {"username": "bot", "password": PASSWORD, "webhook_secret": WEBHOOK_SECRET}

# Each includes those before it. A stranger administers another namespace; an owner administers everything.
CALLERS = STRANGER, VIEWER, AUTHOR, APPROVER, ADMINISTRATOR, OWNER = range(6)
NOBODY = len(CALLERS)
GRANTS = {
    STRANGER: {"role": "ROLE_ADMINISTRATOR", "namespace": "elsewhere"},
    **{role: {"role": Role.Name(role), "namespace": NAMESPACE} for role in range(VIEWER, OWNER)},
    OWNER: {"role": "ROLE_ADMINISTRATOR"},
}
PUBLISHED, DRAFT, PROPOSED, DOOMED = "repo.web.v1", "repo.draft.v1", "repo.proposed.v1", "repo.doomed.v1"
CLONE = {"clone": {"upstream": PUBLISHED}}
BINDING = {"subject": "group:reviewers", "grant": GRANTS[APPROVER]}
FUNCTION = {"image": "set-labels:v0.2", "config_map": {"a": "b"}}
RESOURCES = b"""apiVersion: config.kubernetes.io/v1
kind: ResourceList
items: []
functionConfig: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b}}
"""

# The RPC, the least caller that it admits, and a request that succeeds. Writes run as dry runs.
ROWS = [
    ("RegisterRepository", ADMINISTRATOR, {"repository": {"metadata": {"name": "second"}}}),
    ("GetRepository", VIEWER, {"name": "repo"}),
    ("ListRepositories", VIEWER, {}),
    ("UpdateRepository", ADMINISTRATOR, {"name": "repo", "repository": {"spec": {"description": "New"}}}),
    ("SyncRepository", AUTHOR, {"name": "repo"}),
    ("UnregisterRepository", ADMINISTRATOR, {"name": "repo"}),
    ("ReceiveWebhook", NOBODY, {"name": "repo"}),
    ("GetPackage", VIEWER, {"name": "repo.web"}),
    ("ListPackages", VIEWER, {}),
    (
        "CreatePackage",
        AUTHOR,
        {"package": {"spec": {"repository": "repo", "package_name": "new"}}, "workspace_name": "v1"},
    ),
    ("DeletePackage", AUTHOR, {"name": "repo.draft"}),
    ("DeletePackage", APPROVER, {"name": "repo.doomed"}),
    (
        "CreatePackageRevision",
        AUTHOR,
        {"package_revision": {"spec": {"repository": "repo", "package_name": "new", "workspace_name": "v1"}}},
    ),
    ("GetPackageRevision", VIEWER, {"name": DRAFT}),
    ("ListPackageRevisions", VIEWER, {}),
    ("WatchPackageRevisions", VIEWER, {}),
    (
        "UpdatePackageRevision",
        AUTHOR,
        {"name": DRAFT, "package_revision": {"metadata": {"labels": {"a": "b"}}}},
    ),
    ("DeletePackageRevision", AUTHOR, {"name": DRAFT}),
    ("DeletePackageRevision", APPROVER, {"name": DOOMED}),
    ("ProposePackageRevision", AUTHOR, {"name": DRAFT}),
    ("ApprovePackageRevision", APPROVER, {"name": PROPOSED}),
    ("RejectPackageRevision", AUTHOR, {"name": PROPOSED}),
    ("ProposePackageRevisionDeletion", AUTHOR, {"name": PUBLISHED}),
    ("ReadFiles", VIEWER, {"name": DRAFT}),
    ("ReadLatestFiles", VIEWER, {"name": "repo.web"}),
    ("UpdateFiles", AUTHOR, {"name": DRAFT, "partial": True, "files": {"a.txt": {"data": b"a"}}}),
    ("EvalFunction", AUTHOR, {"name": DRAFT, "function": FUNCTION}),
    ("UpdateSubpackage", AUTHOR, {"name": DRAFT, "directory": "inner", "task": CLONE}),
    ("RebasePackageRevision", AUTHOR, {"name": "repo.web.next"}),
    ("ListConflicts", VIEWER, {"name": DRAFT}),
    ("ResolveConflicts", AUTHOR, {"name": DRAFT, "keep": "SIDE_LOCAL"}),
    ("DiffPackageRevisions", VIEWER, {"name": DRAFT}),
    ("ListHistory", VIEWER, {"name": DRAFT}),
    ("ListHistory", VIEWER, {"package": "repo.web"}),
    ("GetLineage", VIEWER, {"name": PUBLISHED}),
    (
        "RollOut",
        AUTHOR,
        {
            "source": CLONE["clone"],
            "workspace_name": "v1",
            "targets": [{"repository": "repo", "package_name": "x"}],
        },
    ),
    ("UpgradePackages", AUTHOR, {"upstream": PUBLISHED, "workspace_name": "up"}),
    ("MovePackageRevisions", AUTHOR, {"action": "ACTION_PROPOSE", "items": [{"name": DRAFT}]}),
    ("MovePackageRevisions", APPROVER, {"action": "ACTION_APPROVE", "items": [{"name": PROPOSED}]}),
    ("MovePackageRevisions", APPROVER, {"action": "ACTION_DELETE", "items": [{"name": DOOMED}]}),
    ("GetIdentity", STRANGER, {}),
    ("CreateToken", OWNER, {"token": {"name": "new", "grants": [GRANTS[VIEWER]]}}),
    ("ListTokens", OWNER, {}),
    ("RevokeToken", OWNER, {"name": "caller-1"}),
    ("GrantRole", OWNER, {"binding": BINDING}),
    ("ListRoleBindings", OWNER, {}),
    ("RevokeRole", OWNER, {"binding": BINDING}),
    # It touches no namespace, so an author anywhere may call it.
    ("EvaluateFunction", AUTHOR, {"image": FUNCTION["image"], "resource_list": RESOURCES}),
]
METHODS = {
    method.name: (api, method) for api in (CaDEngine, FunctionEvaluator) for method in api.DESCRIPTOR.methods
}


class World:
    """A --split server that logs all it can, with a repository, a token for each caller, and an issuer."""

    def __init__(self, server, git, issuer):
        self.server, self.git, self.issuer = server, git, issuer
        self.versions = {}
        self.tokens = {
            caller: self.create_token(f"caller-{caller}", grant) for caller, grant in GRANTS.items()
        }
        self.expired = self.create_token("brief", GRANTS[OWNER], seconds=2)
        self.revoked = self.create_token("revoked", GRANTS[OWNER])
        server.http("DELETE", "/v1/tokens/revoked")
        server.http("POST", "/v1/roleBindings", {"binding": BINDING})
        asyncio.run(self._fill())
        eventually(lambda: server.http("GET", "/v1/identity", token=self.expired).status == 401, "expiry")

    def create_token(self, name, grant, seconds=3600):
        expiry = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + seconds))
        token = {"name": name, "grants": [grant], "expireTime": expiry}
        return self.server.http("POST", "/v1/tokens", {"token": token}).json["secret"]

    async def _fill(self):
        async with self.server.connect() as engine:
            api = Api(engine, NAMESPACE)
            await api.register("repo", self.git.create("repo", under("source", WEB)), CREDENTIALS)
            for package in ("web", "draft", "proposed", "doomed"):
                await api.create("repo", package)
            await api.publish(PUBLISHED)
            await api.copy(PUBLISHED, "next")
            await api.propose(PROPOSED)
            await api.publish(DOOMED)
            for name in await api.names(package_name="doomed"):
                await api.propose_deletion(name)
            self.versions = {one.metadata.name: one.metadata.resource_version for one in await api.list()}
        self.git.create("second")

    def request(self, name, fields):
        request = GetMessageClass(METHODS[name][1].input_type)(**fields)
        version = self.versions.get(fields.get("name"), "")
        for field, value in {
            "namespace": NAMESPACE,
            "validate_only": True,
            "resource_version": version,
        }.items():
            if hasattr(request, field):
                setattr(request, field, value)
        for item in getattr(request, "items", ()):
            item.resource_version = self.versions[item.name]
        if name == "UpdatePackageRevision":
            request.package_revision.metadata.resource_version = version
        if name == "RegisterRepository":
            request.repository.spec.git.repo = self.git.url("second")
            request.credentials.MergeFrom(type(request.credentials)(**CREDENTIALS))
        return request

    async def outcome(self, name, request, token):
        """`OK`, or the reason for which the call, or its first item, failed."""
        api, method = METHODS[name]
        async with self.server.connect(token, api) as client:
            try:
                if method.server_streaming:
                    stream = getattr(client, name)(request)
                    reply = await anext(stream, None)
                    await stream.aclose()
                else:
                    reply = await getattr(client, name)(request)
            except LanaiError as error:
                assert "planted" not in repr(error)
                return error.reason.name
        assert "planted" not in str(reply)
        return next((one.reason for one in getattr(getattr(reply, "error", None), "violations", ())), "OK")


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    directory = tmp_path_factory.mktemp("auth")
    with GitServer(directory / "git", basic=("bot", PASSWORD)) as git, Issuer() as issuer:
        settings = json.dumps(
            {"log": {"level": "debug"}, "oidc": [{"issuer": issuer.url, "audience": AUDIENCE}]}
        )
        with Server(directory, "split", settings=settings, token=ADMIN_TOKEN) as server:
            yield World(server, git, issuer)


def test_every_rpc_has_a_row():
    assert {name for name, _, _ in ROWS} == set(METHODS)


@pytest.mark.parametrize(("name", "least", "fields"), ROWS, ids=[f"{row[0]}-{row[1]}" for row in ROWS])
async def test_who_may_call(world, name, least, fields):
    invalid = {
        "none": "",
        "wrong": "wrong",
        "expired": world.expired,
        "revoked": world.revoked,
        "expired JWT": world.issuer.token(groups=["reviewers"], exp=1),
    }
    refusal = "UNAUTHENTICATED" if least == NOBODY else "PERMISSION_DENIED"
    expected = dict.fromkeys(invalid, "UNAUTHENTICATED")
    expected |= {caller: "OK" if caller >= least else refusal for caller in CALLERS}
    if name == "EvaluateFunction":
        expected[STRANGER] = "OK"
    request = world.request(name, fields)
    tokens = {**invalid, **world.tokens}
    assert {who: await world.outcome(name, request, token) for who, token in tokens.items()} == expected


async def test_a_role_in_one_repository_shows_nothing_of_another(world):
    async with world.server.connect() as engine:
        await Api(engine, NAMESPACE).register("own", world.git.create("own", under("app", WEB)), CREDENTIALS)
    token = world.create_token("narrow", {**GRANTS[AUTHOR], "repository": "own"})
    async with world.server.connect(token) as engine:
        api = Api(engine, NAMESPACE)
        assert await Api(engine, "").names() == ["own.app.main"]
        watch = api.watch()
        assert (await anext(watch)).package_revision.metadata.name == "own.app.main"
        assert (await anext(watch)).initial_events_end
        await watch.aclose()
        git_source = {"git": {"repo": world.git.url("repo"), "ref": "main", "directory": "source"}}
        for attempt in (
            api.clone(PUBLISHED, "own", "copy"),
            api.create("own", "copy", "v1", {"clone": git_source}),
            api.diff("own.app.main", PUBLISHED),
        ):
            with refused(Reason.PERMISSION_DENIED):
                await attempt


async def test_an_oidc_user_publishes_under_their_own_name(world):
    async with world.server.connect(world.issuer.token("ada@example.com", groups=["reviewers"])) as engine:
        api = Api(engine, NAMESPACE)
        await api.create("repo", "signed")
        await api.put("repo.signed.v1", {"a.yaml": config_map("a", "b")})
        assert (await api.publish("repo.signed.v1")).package_revision.status.published_by == "ada@example.com"
    assert "ada@example.com" in world.git.git("repo", "log", "-1", "--format=%an %ae", "main")
    async with world.server.connect(world.issuer.token("bob", groups=["others"])) as engine:
        with refused(Reason.PERMISSION_DENIED, "bob"):
            await Api(engine, NAMESPACE).get(DRAFT)


def test_identity_headers_count_for_nothing(world):
    headers = dict.fromkeys(
        ("x-forwarded-user", "x-remote-user", "impersonate-user", "x-request-id"), "admin"
    )
    reply = world.server.http("GET", "/v1/identity", token=world.tokens[VIEWER], headers=headers)
    assert reply.json["user"] == "caller-1"
    assert reply.headers["x-request-id"] != "admin"
    assert world.server.http("GET", "/v1/identity", token="", headers=headers).status == 401


async def test_planted_credentials_turn_up_nowhere(world):
    server, url = world.server, world.git.url("repo")
    places = {}
    async with server.connect() as engine:
        api = Api(engine, NAMESPACE)
        source = {"repo": url, "ref": "main", "directory": "source", "credentials_from": "repo"}
        places["clone"] = await api.create("repo", "cloned", "v1", {"clone": {"git": source}})
        places["publish"] = await api.publish("repo.cloned.v1")
        places["files"] = await api.read("repo.cloned.v1")
        for number, (address, credentials) in enumerate(
            [
                (url.replace("://", f"://bot:{PASSWORD}@"), None),
                (world.git.url("second"), {"username": "nobody", "password": PASSWORD}),
                (world.git.url("absent"), CREDENTIALS),
                (world.git.url("second"), {"bearer_token": f"{PASSWORD}\nx: y"}),
            ]
        ):
            with pytest.raises(LanaiError) as caught:
                await api.register("failing", address, credentials)
            places[f"error {number}"] = repr(caught.value)
    places["lists"] = [server.http("GET", path).body for path in ("/v1/repositories", "/v1/tokens")]
    places["log"] = server.log
    places["git"] = subprocess.check_output(
        [needs.program("git"), "-C", world.git.path("repo"), "cat-file", "--batch-all-objects", "--batch"]
    )
    sockets = Path(f"/proc/{server.pid('redis')}/cwd").resolve()
    with redis.Redis(unix_socket_path=str(sockets / "redis.sock")) as store:
        store.config_set("rdbcompression", "no")
        places["redis"] = [(key, store.dump(key)) for key in store.scan_iter()]
    assert "repo.cloned.v1" in str(places["redis"]) and "RegisterRepository" in places["log"]

    named = list(world.tokens.values())
    basic = base64.b64encode(f"bot:{PASSWORD}".encode()).decode()
    for place, content in places.items():
        assert not [secret for secret in ["planted-", basic, *named] if secret in str(content)], place
    stored = b"".join(path.read_bytes() for path in server.data_directory.rglob("*") if path.is_file())
    assert not [secret for secret in [ADMIN_TOKEN, *named] if secret.encode() in stored]
