"""`lanai serve` as a process: starting, being found, refusing, restarting and stopping."""

import asyncio
import http.client
import json
import os
import signal
import ssl
import subprocess
import threading
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from lanai.lifecycle.v1.lifecycle_api import LifecycleManager
from lanai.lifecycle.v1.lifecycle_pb2 import PlanActionRequest
from lanai_core.errors import Reason
from lanai_rpc import client
from tests.support import needs
from tests.support.api import Api, refused
from tests.support.git_server import GitServer, create_repository
from tests.support.server import MODES, Server, eventually, free_port


def processes():
    """The parent of each living process."""
    listing = subprocess.check_output([needs.program("ps"), "-A", "-o", "pid=,ppid=,stat="], text=True)
    return {
        int(pid): int(parent)
        for pid, parent, state in map(str.split, listing.splitlines())
        if state[0] != "Z"
    }


def family(server):
    parents, found = processes(), {server.process.pid}
    while more := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= more
    return found


def failure(server):
    try:
        assert server.launch().wait(60) == 1
    finally:
        server.stop()
    assert "Traceback" not in server.log
    return server.log


def test_the_cli_finds_a_server_that_made_its_own_token(tmp_path):
    # Far too long for a socket's path.
    deep = tmp_path / ("long directory " * 8)
    deep.mkdir()
    server = Server(deep, token="", environment={"TMPDIR": str(deep), "XDG_RUNTIME_DIR": str(deep)})
    with server:
        assert "admin" in server.lanai("whoami", env=server.bare_environment).stdout
        token_file = server.data_directory / "admin-token"
        token = token_file.read_text().strip()
        assert token_file.stat().st_mode & 0o077 == 0 and token not in server.log
        assert server.http("GET", "/healthz", token="").status == 200
    with server:
        assert server.http("GET", "/v1/identity", token=token).status == 200


def test_a_data_directory_serves_one_server(single_server, tmp_path):
    second = Server(tmp_path)
    second.data_directory = single_server.data_directory
    assert f"another Lanai server (process {single_server.process.pid})" in failure(second)


def test_a_port_in_use(single_server, tmp_path):
    second = Server(tmp_path)
    second.port = single_server.port
    assert f"cannot listen on 127.0.0.1 port {second.port}: Address already in use" in failure(second)


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ({"arguments": ["--host", "0.0.0.0"]}, "is beyond loopback"),
        (
            {"settings": "log:\n  levl: info\n"},
            "settings.yaml:2: log.levl is not a setting; did you mean level?",
        ),
        ({"settings": "functions: {function_dir: x}"}, "function_dir"),
        ({"settings": "tls: {cert_file: a.pem, key_file: a.pem}"}, "a.pem"),
        ({"arguments": ["--split"], "environment": {"PATH": "/nowhere"}}, "needs redis-server on PATH"),
        ({"arguments": ["--redis-url", "unix:///nowhere/redis.sock"]}, "Redis is unavailable"),
        ({"arguments": ["--service", "git"]}, "needs the setting services.token"),
    ],
)
def test_what_cannot_start_says_why(tmp_path, options, phrase):
    assert phrase in failure(Server(tmp_path, **options))


@pytest.mark.parametrize("mode", MODES)
async def test_restarts_then_a_graceful_stop(tmp_path, mode):
    pushing, release = threading.Event(), threading.Event()

    def hold(request):
        if request.is_push:
            pushing.set()
            release.wait(60)

    with GitServer(tmp_path / "git") as git, Server(tmp_path, mode) as server:
        async with server.connect() as engine:
            await Api(engine, "default").register("repo", git.create("repo"))
        killed = {
            name: server.pid(name) for name in ["gateway", *(["git", "redis"] if mode == "split" else [])]
        }
        for pid in killed.values():
            os.kill(pid, signal.SIGKILL)
        eventually(lambda: all(server.pid(name) != pid for name, pid in killed.items()), "the restarts")
        eventually(server.is_healthy, "health")

        async with server.connect() as engine:
            api = Api(engine, "default")
            watch = api.watch()
            assert (await anext(watch)).initial_events_end
            git.before = hold
            write = asyncio.ensure_future(api.create("repo", "app"))
            assert await asyncio.to_thread(pushing.wait, 60)
            everyone = family(server)

            server.process.terminate()
            with refused(Reason.SERVICE_UNAVAILABLE, "shutting down"):
                await anext(watch)
            with refused(Reason.SERVICE_UNAVAILABLE, "shutting down"):
                await api.list()
            release.set()
            assert (await write).package_revision.metadata.name == "repo.app.v1"
        assert server.process.wait(60) == 0
        assert not everyone & set(processes())
        assert "refs/heads/drafts/app/v1" in git.refs("repo")
        assert "Traceback" not in server.log


@pytest.mark.parametrize("mode", MODES)
def test_sigkill_leaves_no_orphans(tmp_path, mode):
    with Server(tmp_path, mode) as server:
        everyone = family(server)
        assert len(everyone) > 2
        server.stop(signal.SIGKILL)
        eventually(lambda: not everyone & set(processes()), "the children to end")


def test_only_loopback_and_only_one_port(split_server):
    if not Path("/proc/net/tcp").exists():
        needs.missing("there is no /proc")
    owned = {
        os.path.realpath(fd).rpartition("/")[2]
        for pid in family(split_server)
        for fd in Path(f"/proc/{pid}/fd").iterdir()
    }
    tables = [
        line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()
    ]
    listening = [row[1] for row in tables if row[3] == "0A" and f"socket:[{row[9]}]" in owned]
    assert listening == [f"0100007F:{split_server.port:04X}"]


def test_tls_and_cors(tmp_path):
    subject = ["-subj", "/CN=lanai", "-addext", "subjectAltName=IP:127.0.0.1"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem"]
    command = [needs.program("openssl"), "req", "-x509", *key, *subject, "-out", "cert.pem"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    settings = "tls: {cert_file: cert.pem, key_file: key.pem}\ncors_origins: [https://ui.example]"
    with Server(tmp_path, settings=settings, token="") as server:
        assert "admin" in server.lanai("whoami", env=server.bare_environment).stdout
        assert not server.is_healthy()

        def preflight(origin):
            trust = ssl.create_default_context(cafile=tmp_path / "cert.pem")
            with closing(http.client.HTTPSConnection(server.address, context=trust)) as connection:
                headers = {"origin": origin, "access-control-request-method": "POST"}
                connection.request("OPTIONS", "/lanai.engine.v1.CaDEngine/GetIdentity", headers=headers)
                return connection.getresponse().headers["access-control-allow-origin"]

        assert (preflight("https://ui.example"), preflight("https://other.example")) == (
            "https://ui.example",
            None,
        )


async def test_each_service_alone_over_tcp(tmp_path):
    names = ("engine", "validation", "lifecycle", "draft", "task", "evaluator", "git")
    addresses = {name: f"127.0.0.1:{free_port()}" for name in names}
    redis_socket = f"127.0.0.1:{free_port()}"
    settings = json.dumps(
        {"redis_url": f"redis://{redis_socket}", "services": {**addresses, "token": "fellow"}}
    )
    create_repository(tmp_path / "remote.git")
    with ExitStack() as stack:
        options = ["--bind", "127.0.0.1", "--port", redis_socket.partition(":")[2], "--save", ""]
        redis = stack.enter_context(subprocess.Popen([needs.program("redis-server"), *options], cwd=tmp_path))
        stack.callback(redis.terminate)
        for name in (*reversed(names), "gateway"):
            listen = {"LANAI_SERVICES_LISTEN": addresses.get(name, "")}
            server = Server(
                tmp_path / name,
                arguments=["--service", name],
                settings=settings,
                environment=listen,
                token="t",
            )
            server.port = free_port()
            server.launch()
            stack.callback(server.stop)
        eventually(server.is_healthy, "the gateway")

        async with server.connect() as engine:
            api = Api(engine, "default")
            await api.register("repo", tmp_path / "remote.git")
            await api.create("repo", "app")
            assert (await api.publish("repo.app.v1")).package_revision.spec.revision == 1
        async with client.channel(addresses["lifecycle"]) as channel:
            with refused(Reason.PERMISSION_DENIED, "only from Lanai's other services"):
                await client.connect(LifecycleManager, channel).PlanAction(PlanActionRequest())
