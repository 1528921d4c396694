"""Transports and credentials."""

import asyncio
import base64
import gc

import asyncssh
import pytest

from lanai.engine.v1.repository_pb2 import Credentials
from lanai_core.errors import LanaiError, Reason
from lanai_core.states import PROPOSED, PUBLISHED
from tests.support.git_server import ENVIRONMENT, GitServer, Reply, git
from tests.unit.git.harness import creation, kptfile, moving, registration, updating

PASSWORD = "planted-pässword"
LOGIN = {"username": "ada", "password": PASSWORD}


async def reason(call):
    with pytest.raises(LanaiError) as raised:
        await call
    assert PASSWORD not in repr(raised.value)
    return raised.value.reason


@pytest.mark.parametrize("credentials", [LOGIN, {"bearer_token": "planted-token\n"}])
async def test_https_with_a_private_ca(start, tmp_path, credentials):
    lanai = await start()
    with GitServer(tmp_path / "tls", basic=("ada", PASSWORD), bearer="planted-token", tls=True) as server:
        url, ca = server.create("repo"), {"ca_bundle": "\ufeff" + server.ca_bundle.replace("\n", "\r\n")}
        assert await reason(lanai.register(url, credentials=credentials)) is Reason.REMOTE_AUTH_FAILED
        assert await reason(lanai.register(url, credentials=ca)) is Reason.REMOTE_AUTH_FAILED
        assert await reason(lanai.register(url, credentials={"ca_bundle": "x"})) is Reason.INVALID_REQUEST
        repository = await lanai.register(url, credentials=credentials | ca)
        await lanai.publish("app")
    assert repository.status.credentials in ("basic", "bearer")
    stored = [value for _, value in await lanai.store.scan("", "", 1000)]
    mirrored = [path.read_bytes() for path in lanai.directory.glob("git/*/*")]
    assert not any(b"planted" in data for data in stored + mirrored)


async def test_rotation_keeps_the_secrets_that_it_leaves_out(join, start, server):
    server.basic = ("ada", "old-password")
    lanai = await join(credentials={"username": "ada", "password": "old-password", "webhook_secret": "hook"})
    server.basic = ("ada", PASSWORD)
    assert await reason(lanai.apply(creation("app"))) is Reason.REMOTE_AUTH_FAILED
    wrong = registration(server.url("repo"), credentials={"password": "wrong"})
    assert await reason(lanai.git.UpdateRepository(wrong)) is Reason.REMOTE_AUTH_FAILED
    await lanai.git.UpdateRepository(registration(server.url("repo"), credentials={"password": PASSWORD}))
    await lanai.apply(creation("app"))
    await lanai.git.UpdateRepository(registration(server.url("repo"), spec={"deployment": True}))
    assert (await lanai.get("repo.app.ws")).status.deployment

    await lanai.git.stop()
    restarted = await start(lanai.directory)
    await restarted.sync()
    assert b'"hook"' in next(lanai.directory.glob("registry/*/*")).read_bytes()
    cleared = registration(server.url("repo"), credentials=Credentials())
    assert await reason(restarted.git.UpdateRepository(cleared)) is Reason.REMOTE_AUTH_FAILED


async def test_one_registrations_credentials_never_serve_another(join, server):
    server.basic, server.bearer = ("ada", PASSWORD), "token"
    lanai = await join(credentials=LOGIN)
    assert await reason(lanai.register(server.url("repo"), "second")) is Reason.REMOTE_AUTH_FAILED
    await lanai.register(server.url("repo"), "second", credentials={"bearer_token": "token"})
    server.bearer = "revoked"
    calls = [lanai.apply(creation("a")), reason(lanai.apply(creation("b", repository="second")))]
    assert (await asyncio.gather(*calls))[1] is Reason.REMOTE_AUTH_FAILED
    assert await reason(lanai.sync("second")) is Reason.REMOTE_AUTH_FAILED
    await lanai.apply(creation("secret"))
    assert "second.secret.ws" not in await lanai.revisions()
    server.bearer = "token"
    await lanai.sync("second")
    assert "second.secret.ws" in await lanai.revisions()


async def test_follows_a_redirect_only_on_the_same_host(start, server, tmp_path):
    lanai = await start()
    with GitServer(tmp_path / "other") as other:
        targets = {"/moved.git": "/repo.git", "/away.git": other.create("repo")}

        def redirect(request):
            name, rest = request.path.split("/info/") if "/info/" in request.path else ("", "")
            return Reply(301, (("Location", f"{targets[name]}/info/{rest}"),)) if name in targets else None

        server.before, server.basic = redirect, ("ada", PASSWORD)
        await lanai.register(server.url("moved"), credentials=LOGIN)
        await lanai.publish("app")
        assert (
            await reason(lanai.register(server.url("away"), "away", credentials=LOGIN))
            is Reason.NOT_A_REPOSITORY
        )
        assert other.requests == 0


async def test_a_server_that_echoes_credentials_is_not_quoted(join, server):
    server.before = lambda request: Reply(
        403, (("Content-Type", "text/plain"),), request.headers["authorization"].encode()
    )
    with pytest.raises(LanaiError) as refusal:
        await join(credentials=LOGIN)
    assert base64.b64encode(f"ada:{PASSWORD}".encode()).decode() not in repr(refusal.value)
    assert "403 Basic ***" in str(refusal.value)


async def test_a_failed_or_dry_registration_leaves_nothing(start, server, tmp_path):
    lanai = await start()
    assert await reason(lanai.register(server.url("none"))) is Reason.NOT_A_REPOSITORY
    assert await reason(lanai.register(tmp_path / "none")) is Reason.NOT_A_REPOSITORY
    assert await reason(lanai.register(server.url("repo"), branch="none")) is Reason.BRANCH_MISSING
    dry = registration(server.url("repo"), branch="none", create_branch=True)
    dry.validate_only = True
    assert (await lanai.git.RegisterRepository(dry)).metadata.name == "repo"
    await lanai.git.stop()
    assert (server.pushes, await lanai.cache.repositories_at("")) == (0, [])
    assert [path for path in lanai.directory.rglob("*") if path.is_file()] == []


async def test_each_shard_serves_its_own_remotes(lanai, start):
    draft = await lanai.apply(creation("app"))
    await lanai.git.stop()
    first = await start(lanai.directory, shard=0, shards=2)
    second = await start(lanai.directory, store=first.store, shard=1, shards=2)
    assert await first.get("repo.app.ws") == draft
    results = await asyncio.gather(first.sync(), second.sync(), return_exceptions=True)
    assert [it.reason for it in results if isinstance(it, LanaiError)] == [Reason.REPOSITORY_NOT_FOUND]


@pytest.fixture
def checkout(server, tmp_path):
    git(tmp_path, "clone", "--quiet", server.path("repo"), "checkout")
    return tmp_path / "checkout"


async def test_a_checked_out_branch_stays_in_step(start, checkout):
    lanai = await start()
    await lanai.register(checkout)
    proposed = await lanai.apply(creation("app", edit={"lifecycle": PROPOSED}))
    (checkout / "README.md").write_text("Uncommitted work")
    assert await reason(lanai.apply(moving(proposed, PUBLISHED))) is Reason.REMOTE_REFUSED
    assert (checkout / "README.md").read_text() == "Uncommitted work"

    git(checkout, "commit", "-am", "Work")
    await lanai.apply(moving(proposed, PUBLISHED))
    assert (checkout / "app/Kptfile").read_text() == kptfile("app")
    assert git(checkout, "status", "--porcelain") == ""


async def test_a_checkout_is_taken_back_when_the_push_fails_late(start, checkout):
    lanai = await start()
    await lanai.register(checkout)
    proposed = await lanai.apply(creation("app", edit={"lifecycle": PROPOSED}))
    git(checkout, "tag", "app")
    assert await reason(lanai.apply(moving(proposed, PUBLISHED))) is Reason.REMOTE_REFUSED
    assert git(checkout, "status", "--porcelain") == ""


async def test_staged_work_that_equals_a_refused_change_is_kept(start, checkout):
    lanai = await start()
    await lanai.register(checkout)
    draft = await lanai.apply(creation("app"))
    git(checkout, "checkout", "drafts/app/ws")
    (checkout / "app/a").write_text("1")
    git(checkout, "add", ".")
    assert await reason(lanai.apply(updating(draft, {"a": "1"}))) is Reason.REMOTE_REFUSED
    assert git(checkout, "status", "--porcelain") == "A  app/a"


async def test_a_local_repositorys_hooks_run(start, server):
    lanai = await start()
    await lanai.register(server.path("repo"))
    server.hook("repo", "pre-receive", "echo frozen; exit 1")
    with pytest.raises(LanaiError, match="frozen"):
        await lanai.apply(creation("app"))


@pytest.mark.filterwarnings("ignore:coroutine 'Queue.join'")
async def test_ssh(start, server):
    host_key, key, stranger = (asyncssh.generate_private_key("ssh-ed25519") for _ in range(3))

    async def serve(session):
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_shell(
            session.command, stdin=pipe, stdout=pipe, stderr=pipe, env=ENVIRONMENT
        )
        await session.redirect(
            stdin=process.stdin, stdout=process.stdout, stderr=process.stderr, send_eof=False
        )
        status = await process.wait()
        await session.stdout.drain()
        session.exit(status)

    allowed = asyncssh.import_authorized_keys(key.export_public_key().decode())
    options = {"server_host_keys": [host_key], "authorized_client_keys": allowed, "encoding": None}
    listener = await asyncssh.listen("127.0.0.1", 0, process_factory=serve, **options)
    root = f"ssh://git@127.0.0.1:{listener.get_port()}"

    def credentials(private, public):
        known = f"[127.0.0.1]:{listener.get_port()} {public.export_public_key().decode()}"
        texts = {"ssh_private_key": private.export_private_key().decode(), "ssh_known_hosts": known}
        # As Notepad saves them.
        return {name: "\ufeff" + text.strip().replace("\n", "\r\n") for name, text in texts.items()}

    lanai, url = await start(), f"{root}{server.path('repo')}"
    assert await reason(lanai.register(url)) is Reason.INVALID_REQUEST
    assert (
        await reason(lanai.register(url, credentials=credentials(key, stranger))) is Reason.REMOTE_AUTH_FAILED
    )
    assert (
        await reason(lanai.register(url, credentials=credentials(stranger, host_key)))
        is Reason.REMOTE_AUTH_FAILED
    )
    assert (
        await reason(lanai.register(f"{url}'s", credentials=credentials(key, host_key)))
        is Reason.NOT_A_REPOSITORY
    )
    await lanai.register(url, credentials=credentials(key, host_key))
    assert (await lanai.publish("app")).status.self_lock.commit == server.refs("repo")["refs/tags/app/v1"]
    await lanai.git.stop()
    listener.close()
    await listener.wait_closed()
    gc.collect()
