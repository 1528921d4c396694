"""deploy/ with two replicas of each service and two Git adapters, as its operators and callers see it.

For the sweep: python -m tests.cluster --run env LANAI_SWEEP=1 pytest tests/cluster/test_deploy.py -k every
"""

import asyncio
import contextlib
import itertools
import os
import socket
import time

import pytest

from lanai.engine.v1 import access_calls_pb2
from lanai.engine.v1.access_pb2 import Role
from lanai.engine.v1.repository_calls_pb2 import ListRepositoriesRequest
from lanai.lifecycle.v1.lifecycle_api import LifecycleManager
from lanai.lifecycle.v1.lifecycle_pb2 import PlanActionRequest
from lanai_core import remotes
from lanai_core.errors import LanaiError, Reason
from lanai_rpc import client
from tests.cluster.flow import Flow
from tests.cluster.functions import SCRIPT
from tests.cluster.harness import images
from tests.cluster.harness.cluster import run
from tests.cluster.installation import NAMESPACE, SECONDS, STATELESS, Installation
from tests.support.api import WEB, Api, config_map, refused, under
from tests.support.git_server import GitServer

pytestmark = pytest.mark.timeout(900)

LOGIN = {"username": "lanai", "password": "git-password"}
COMPONENTS = ("git", "engine", "redis", "controller", *(name for name in STATELESS if name != "engine"))


@pytest.fixture(scope="module")
def lanai(cluster):
    installation = Installation(cluster)
    try:
        installation.install()
        installation.settle()
        yield installation
    finally:
        installation.remove()


@pytest.fixture(scope="module")
def git(cluster, tmp_path_factory):
    with GitServer(
        tmp_path_factory.mktemp("git"), basic=tuple(LOGIN.values()), host=cluster.address
    ) as server:
        yield server


@pytest.fixture(scope="module")
def undisturbed(lanai, git):
    return Flow(lanai, git, "undisturbed").run()


def remote_on(git, name, shard, shards=2):
    """A new remote that belongs to that adapter, with the published package `web`."""
    names = (f"{name}-{number}" for number in itertools.count())
    name = next(one for one in names if remotes.shard(git.url(one), shards) == shard)
    git.create(name, under("web", WEB))
    git.git(name, "tag", "web/v1", "main")
    return git.url(name)


@contextlib.asynccontextmanager
async def traffic(lanai, git, namespace):
    """Publishes packages through both adapters for as long as the block runs. No call may fail or be lost."""
    stop = asyncio.Event()

    async def publish(api, repository):
        names = [f"{repository}.web.v1"]
        while not stop.is_set():
            created = await api.clone(names[0], repository, f"app{len(names)}")
            names.append(name := created.package_revision.metadata.name)
            await api.put(name, {"a.yaml": config_map("a", name)})
            assert (await api.publish(name)).package_revision.spec.revision == 1
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), 0.5)
        return names

    async with lanai.connect() as engine:
        api = Api(engine, namespace)
        for shard in range(2):
            await api.register(f"r{shard}", remote_on(git, namespace, shard), LOGIN)
        async with asyncio.TaskGroup() as group:
            writers = [group.create_task(publish(api, f"r{shard}")) for shard in range(2)]
            yield api
            stop.set()
        acknowledged = {name for writer in writers for name in writer.result()}
        assert acknowledged == {name for name in await api.names() if name.endswith(".v1")}
        for shard in range(2):
            await api.unregister(f"r{shard}")


def test_kubectl_alone_takes_a_blueprint_from_clone_to_deletion(undisturbed):
    published, upgraded, deleted = undisturbed
    assert published["tags"] == ["shop/v1"]
    assert upgraded["tags"] == ["shop/v1", "shop/v2"] and upgraded["files"] != published["files"]
    assert deleted["tags"] == ["shop/v2"] and deleted["files"] == upgraded["files"]


async def test_deleting_a_pod_of_each_kind_changes_nothing(lanai, git, undisturbed):
    victims = iter(COMPONENTS)

    def delete_next():
        if component := next(victims, None):
            lanai.delete_pod(component)

    async with traffic(lanai, git, "bystander"):
        assert await asyncio.to_thread(Flow(lanai, git, "disturbed", delete_next).run) == undisturbed
        assert next(victims, None) is None
        await asyncio.to_thread(lanai.settle)


@pytest.mark.skipif(not os.environ.get("LANAI_SWEEP"), reason="a long sweep: set LANAI_SWEEP=1")
@pytest.mark.parametrize("component", COMPONENTS)
async def test_deleting_one_kind_of_pod_at_every_step_changes_nothing(lanai, git, undisturbed, component):
    def delete():
        lanai.settle()
        lanai.delete_pod(component)

    async with traffic(lanai, git, f"bystander-{component}"):
        assert await asyncio.to_thread(Flow(lanai, git, f"sweep-{component}", delete).run) == undisturbed


async def test_calls_are_balanced_and_a_new_replica_gets_its_share(lanai, git):
    called = ("engine", "validation", "lifecycle", "draft", "task", "evaluator")
    lanai.kubectl("scale", "deployment/lanai-lifecycle", "--replicas=3")
    lanai.settle()
    async with lanai.connect() as engine:
        api = Api(engine, "balance")
        await api.register("repo", remote_on(git, "balance", 0), LOGIN)
        deadline = time.monotonic() + SECONDS
        # Over one connection, until every caller has found every replica.
        while True:
            before = {name: lanai.calls(name) for name in called}
            for _ in range(24):
                await api.clone("repo.web.v1", "repo", "app", validate_only=True)
            served = {
                name: [n - before[name][pod] for pod, n in lanai.calls(name).items()] for name in called
            }
            if all(min(counts) >= 0.7 * max(counts) > 0 for counts in served.values()):
                break
            assert time.monotonic() < deadline, served
        print("Calls served by each replica:", served)
        assert len(served["lifecycle"]) == 3
        await api.unregister("repo")
    lanai.kubectl("scale", "deployment/lanai-lifecycle", "--replicas=2")


async def test_two_adapters_never_both_take_one_name(lanai, git):
    urls = [remote_on(git, "rival", shard) for shard in range(2)]
    async with lanai.connect() as engine:
        api = Api(engine, "rivals")
        results = await asyncio.gather(
            *(api.register("r", url, LOGIN) for url in urls), return_exceptions=True
        )
        winner, loser = sorted(results, key=lambda result: isinstance(result, LanaiError))
        assert loser.reason is Reason.REPOSITORY_EXISTS
        assert (await api.sync("r")).spec.git.repo == winner.spec.git.repo


async def test_a_token_holds_on_every_engine_and_is_stored_as_a_hash(lanai):
    token = {"name": "ci", "grants": [{"role": Role.ROLE_VIEWER}]}
    async with lanai.connect() as admin:
        secret = (await admin.CreateToken(access_calls_pb2.CreateTokenRequest(token=token))).secret
        for address in lanai.pods("engine").values():
            async with lanai.connect(secret, address=f"{address}:9000") as engine:
                await engine.ListRepositories(ListRepositoriesRequest())
        template = "{{range .items}}{{.data.document | base64decode}}{{end}}"
        stored = lanai.cluster.kubectl("get", "secrets", "-nlanai-access", f"-ogo-template={template}")
        assert '"ci"' in stored and secret not in stored
        await admin.RevokeToken(access_calls_pb2.RevokeTokenRequest(name="ci"))
        assert not lanai.cluster.list("secrets", "lanai-access")


async def test_a_function_image_runs_in_a_pod(lanai, git, cluster):
    files = {"busybox": images.BUSYBOX, "fn": SCRIPT}
    image = images.push_files(cluster, f"{cluster.registry}/team/fill:v1", files, ["/fn"], ["from-pod"])
    async with lanai.connect() as engine:
        api = Api(engine, "functions")
        await api.register("repo", git.create("functions"), LOGIN)
        await api.create("repo", "app")
        kptfile = (await api.read("repo.app.v1"))["Kptfile"]
        kptfile += f"pipeline:\n  mutators:\n  - image: {image}\n".encode()
        await api.put("repo.app.v1", {"Kptfile": kptfile, "a.yaml": config_map("a", "PLACEHOLDER")})
        assert b"key: from-pod" in (await api.read("repo.app.v1"))["a.yaml"]


async def test_internal_services_and_redis_refuse_a_caller_without_their_secret(lanai):
    async with client.channel(f"{min(lanai.pods('lifecycle').values())}:9000") as channel:
        with refused(Reason.PERMISSION_DENIED, "only from Lanai's other services"):
            await client.connect(LifecycleManager, channel).PlanAction(PlanActionRequest())
    with socket.create_connection(lanai.address("redis").split(":")) as redis:
        redis.sendall(b"DBSIZE\r\n")
        assert redis.recv(100).startswith(b"-NOAUTH")


def test_each_account_reads_only_its_own_secrets(lanai):
    def reads(account, namespace):
        user = f"--as=system:serviceaccount:{NAMESPACE}:lanai-{account}"
        with contextlib.suppress(AssertionError):
            return lanai.cluster.kubectl("auth", "can-i", "get", "secrets", f"-n{namespace}", user)

    places = itertools.product(
        ("engine", "git", "evaluator"), (NAMESPACE, "lanai-access", "lanai-repositories")
    )
    assert [place for place in places if reads(*place)] == [
        ("engine", "lanai-access"),
        ("git", "lanai-repositories"),
    ]


def test_installing_again_keeps_the_tokens_and_the_image_has_the_command(lanai):
    token = lanai.secret("admin")
    run(images.ROOT / "deploy/tokens.sh")
    assert lanai.secret("admin") == token and len(token) == 64
    server = ["env", "LANAI_SERVER=lanai-gateway:7650", f"LANAI_TOKEN={token}"]
    assert "admin" in lanai.kubectl("exec", "deployment/lanai-controller", "--", *server, "lanai", "whoami")


# Last, since it leaves one adapter.
async def test_changing_the_number_of_git_adapters_loses_nothing(lanai, git):
    async with lanai.connect() as engine:
        api = Api(engine, "kept")
        for shard in range(3):
            await api.register(f"r{shard}", remote_on(git, "kept", shard, 3), LOGIN)
            await api.create(f"r{shard}", "app", metadata={"labels": {"team": "edge"}})
        before = await api.list()

        async with traffic(lanai, git, "resharded"):
            for shards in (3, 1):
                await asyncio.to_thread(lanai.install, shards)
                # The old adapters take this, perhaps after its next owner has started.
                await api.register(
                    f"late{shards}", remote_on(git, f"late{shards}", shards - 1, shards), LOGIN
                )
                await asyncio.to_thread(lanai.settle)
                assert [one for one in await api.list() if "late" not in one.spec.repository] == before
                for name in ("r0", "r1", "r2", f"late{shards}"):
                    assert (await api.sync(name)).status.credentials == "basic"
        for shard in range(3):
            await api.publish(f"r{shard}.app.v1")
