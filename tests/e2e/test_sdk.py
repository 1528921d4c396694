"""Both clients against a real server. Each test is written once, as for the async client."""

import asyncio
import inspect
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from lanai.engine.v1.revision_calls_pb2 import MoveRequest
from lanai_sdk import AsyncClient, Client, errors
from lanai_sdk.errors import Reason
from lanai_sdk.types import EXECUTABLE, Action, ChangeType, File, Lifecycle, Target, WriteResponse
from tests.support import needs
from tests.support.git_server import DROP, GitServer, create_repository
from tests.support.server import Server

FAILING = (
    b"pipeline:\n  validators:\n  - image: starlark:v0.5\n    configMap:\n      source: fail('not today')\n"
)


async def result(call):
    return await call if inspect.isawaitable(call) else call


async def listed(items):
    return [item async for item in items] if inspect.isasyncgen(items) else list(items)


async def first(items):
    return await anext(items) if inspect.isasyncgen(items) else next(items)


@pytest.fixture(params=[Client, AsyncClient])
async def client(request, single_server, namespace, tmp_path):
    client = request.param(single_server.address, single_server.token, namespace=namespace)
    await result(client.register_repository(create_repository(tmp_path / "r.git")))
    await result(client.init("r", "app"))
    yield client
    await result(client.close())


async def test_one_string_is_not_taken_for_its_letters(client):
    written = await result(client.init("r", "tagged", keywords="web"))
    assert written.package_revision.spec.tasks[0].init.keywords == ["web"]
    await result(client.put_files("r.app.v1", {"a": "", "b": "", "ab": ""}))
    await result(client.put_files("r.app.v1", {}, "ab"))
    assert (await result(client.read_files("r.app.v1"))).files.keys() & {"a", "b", "ab"} == {"a", "b"}
    assert list((await result(client.read_files("r.app.v1", "Kptfile"))).files) == ["Kptfile"]


async def test_a_package_is_edited_published_and_rolled_out(client):
    await result(
        client.put_files("r.app.v1", {"run": File(b"\xff", EXECUTABLE), "é.txt": "é"}, ["README.md"])
    )
    await result(client.edit_files("r.app.v1", lambda files: files.pop("é.txt")))
    published = (await result(client.publish("r.app.v1"))).package_revision
    assert (published.spec.lifecycle, published.spec.revision) == (Lifecycle.LIFECYCLE_PUBLISHED, 1)
    contents = await result(client.read_latest_files("r.app"))
    assert sorted(contents.files) == ["Kptfile", "package-context.yaml", "run"]
    assert contents.files["run"] == File(b"\xff", EXECUTABLE)

    targets = [
        Target(repository="r", package_name=f"copy-{number}", labels={"a": "b"}) for number in range(3)
    ]
    assert not any(map(errors.item_error, await listed(client.roll_out("r.app.v1", targets))))
    drafts = await listed(client.list_revisions(labels="a=b", page_size=2))
    assert [draft.spec.package_name for draft in drafts] == ["copy-0", "copy-1", "copy-2"]
    await result(client.label("r.copy-1.v1", {"a": None}))
    moved = await listed(client.move_many(Action.ACTION_PROPOSE, drafts))
    failures = {item.name: type(error) for item in moved if (error := errors.item_error(item))}
    assert failures == {"r.copy-1.v1": errors.ConflictError}


async def test_errors_are_typed_and_whole(client, single_server):
    with pytest.raises(errors.NotFoundError) as missing:
        await result(client.get_revision("r.app.nope"))
    assert missing.value.reason is Reason.REVISION_NOT_FOUND
    with pytest.raises(errors.InvalidArgumentError) as invalid:
        await result(client.init("r", "Bad Name", "Bad Workspace"))
    assert len(invalid.value.violations) == 2
    with pytest.raises(errors.ConflictError):
        await result(client.put_files("r.app.v1", {"a": "a"}, resource_version="old"))
    with pytest.raises(errors.FailedPreconditionError) as failed:
        await result(
            client.edit_files(
                "r.app.v1", lambda files: files.update(Kptfile=File(files["Kptfile"].data + FAILING))
            )
        )
    assert "not today" in str(failed.value.render_status.functions[-1])
    stranger = type(client)(single_server.address, "wrong")
    with pytest.raises(errors.UnauthenticatedError):
        await result(stranger.whoami())
    await result(stranger.close())


async def test_a_call_ends_at_its_deadline(client, tmp_path):
    released = threading.Event()
    with GitServer(tmp_path / "git") as host:
        host.before = lambda request: released.wait() and DROP
        with pytest.raises(errors.DeadlineExceededError):
            await result(client.with_options(timeout=0.05).register_repository(host.url("slow")))
        released.set()


async def test_a_dry_run_and_a_repeated_request_write_nothing(client):
    assert (await result(client.with_options(dry_run=True).publish("r.app.v1"))).changed
    assert (await result(client.get_revision("r.app.v1"))).spec.lifecycle == Lifecycle.LIFECYCLE_DRAFT
    await result(client.propose("r.app.v1"))
    request = MoveRequest(name="r.app.v1", request_id=client.options["namespace"])
    replies = [await result(client.call("RejectPackageRevision", request, WriteResponse)) for _ in range(2)]
    assert replies[0].package_revision == replies[1].package_revision


async def test_racing_edits_all_survive(client):
    def add(number):
        return client.label("r.app.v1", {f"key-{number}": "x"})

    with ThreadPoolExecutor(4) as pool:
        await asyncio.gather(*map(result, pool.map(add, range(4))))
    assert len((await result(client.get_revision("r.app.v1"))).metadata.labels) == 4


async def test_a_watch_follows_changes(client):
    events = client.watch(repository="r", bookmarks=True)
    assert (await first(events)).type == ChangeType.CHANGE_TYPE_ADDED
    cursor = (await first(events)).cursor
    await result(client.delete("r.app.v1"))
    for watch in (events, client.watch(cursor=cursor)):
        assert (await first(watch)).type == ChangeType.CHANGE_TYPE_DELETED
        await result(watch.aclose() if inspect.isasyncgen(watch) else watch.close())


def test_a_watch_over_tls_outlives_the_server(tmp_path):
    command = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=localhost"
    command += " -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert"
    subprocess.run(
        [needs.program("openssl"), *command.split()], cwd=tmp_path, check=True, capture_output=True
    )
    settings = f"tls: {{cert_file: {tmp_path}/cert, key_file: {tmp_path}/key}}"
    with (
        Server(tmp_path / "server", settings=settings) as server,
        Client(server.address, server.token, ca_file=tmp_path / "cert", retries=8) as client,
    ):
        with (
            Client(f"https://{server.address}", server.token, retries=0) as distrustful,
            pytest.raises(errors.UnavailableError),
        ):
            distrustful.whoami()
        client.register_repository(create_repository(tmp_path / "r.git"))
        for package in ("gone", "kept"):
            client.init("r", package)
        events = client.watch(bookmarks=True)
        assert [next(events).initial_events_end for _ in range(3)] == [False, False, True]
        server.stop()
        server.start()
        client.delete("r.gone.v1")
        event = next(event for event in events if event.type)
        assert (event.type, event.package_revision.metadata.name) == (
            ChangeType.CHANGE_TYPE_DELETED,
            "r.gone.v1",
        )
        events.close()


def test_the_manual_s_examples_run(single_server, namespace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subprocess.run(["git", "init", "--quiet", "--bare", "blueprints.git"], check=True)
    for name, value in {
        "SERVER": single_server.address,
        "TOKEN": single_server.token,
        "NAMESPACE": namespace,
    }.items():
        monkeypatch.setenv(f"LANAI_{name}", value)
    examples = re.findall(r"```python\n(.*?)```", (needs.ROOT / "docs/sdk.md").read_text(), re.DOTALL)
    exec("\n".join(examples), {})
    with Client() as client:
        assert client.get_package("blueprints.web").status.latest_revision == 1
