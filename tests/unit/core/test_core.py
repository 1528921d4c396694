import grpc
import pytest

from lanai.engine.v1.render_pb2 import RenderStatus
from lanai.lifecycle.v1.lifecycle_api import LifecycleManager
from lanai.lifecycle.v1.lifecycle_pb2 import ListStatesRequest
from lanai_core import names, remotes
from lanai_core.errors import LanaiError, Reason
from lanai_registry.directory import DirectoryRegistry, open_data_directory
from lanai_rpc import client, patience, status


def test_the_uid_is_porchs():
    assert names.uid("packagerevision", "default", "repo.app.ws1") == "9bb73630-7083-5a53-9886-6f263f733f8c"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("https://Example.com/a/b.git", "https://example.com:443/a/b/", True),
        ("git@example.com:a/b.git", "ssh://git@example.com/a/b", True),
        ("/srv/git/../a.git", "file:///srv/a.git", True),
        ("https://example.com/a", "http://example.com/a", False),
        ("https://example.com/a", "https://example.com:8443/a", False),
    ],
)
def test_spellings_of_one_remote(one, other, same):
    assert (remotes.parse(one).key == remotes.parse(other).key) == same


@pytest.mark.parametrize(
    "url", ["", "relative/path", "ext::sh -c id", "ssh://-oProxyCommand=x/a", "http://a:b@c/d"]
)
def test_bad_remotes(url):
    with pytest.raises(LanaiError):
        remotes.parse(url)


def test_a_huge_error_fits_in_trailers_and_keeps_its_cause():
    runs = [
        {"image": f"fn-{n}", "stderr": "ü" * 9000, "results": [{"message": "x" * 500}] * 90}
        for n in range(40)
    ]
    error = LanaiError(
        Reason.RENDER_FAILED, "é" * 9000, file="a.yaml", line=3, details=[RenderStatus(functions=runs)]
    )
    packed = status.to_status(error).SerializeToString()
    assert len(packed) < 4500
    back = status.from_call(9, "", [(status.STATUS_KEY, packed)])
    assert (back.reason, back.file, back.line) == (Reason.RENDER_FAILED, "a.yaml", 3)
    assert back.details[0].functions[-1].image == "fn-39"


async def test_the_data_directory_is_private_and_versioned(tmp_path):
    open_data_directory(tmp_path / "data")
    registry = DirectoryRegistry(tmp_path / "data")
    await registry.put("kind", "../a/b", b"secret")
    assert await registry.load("kind") == {"../a/b": b"secret"}
    assert {path.stat().st_mode & 0o77 for path in (tmp_path / "data").rglob("*.json")} == {0}

    (tmp_path / "data" / "format").write_text("2\n")
    with pytest.raises(LanaiError, match="format '2'"):
        open_data_directory(tmp_path / "data")


async def test_a_call_that_the_server_cancels_counts_as_a_restart():
    async def cancel(request, call):
        await call.abort(grpc.StatusCode.CANCELLED, "CANCELLED")

    server = grpc.aio.server()
    methods = {"ListStates": grpc.unary_unary_rpc_method_handler(cancel)}
    name = LifecycleManager.DESCRIPTOR.full_name
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, methods)])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    async with client.channel(f"127.0.0.1:{port}") as channel:
        with pytest.raises(LanaiError) as caught:
            await client.connect(LifecycleManager, channel).ListStates(ListStatesRequest())
    await server.stop(None)
    assert caught.value.reason in patience.RESTARTING
