"""The local container runtime, on real podman. It lives here because the cluster's namespaces have it."""

import asyncio

import pytest

from lanai_core.errors import Reason
from tests.cluster.functions import processes, soon, started
from tests.cluster.harness import images
from tests.cluster.harness.cluster import run
from tests.support.api import config_map, refused


@pytest.fixture
async def chain(prepared, monkeypatch):
    monkeypatch.setenv("LANAI_CONTAINER_RUNTIME", "auto")
    # Docker's client may be installed, but these namespaces have no engine for it.
    async with started({"registries": prepared.section()["registries"]}) as chain:
        yield chain


async def test_a_private_image_runs_with_no_network_and_no_privileges(prepared, chain, monkeypatch):
    image = prepared.push("local:v1.1.0")
    outputs = await asyncio.gather(
        *(chain.run(image.rpartition(":")[0], "~1.1", b"PLACEHOLDER") for _ in "abc")
    )
    assert {(output.stdout, output.image) for output in outputs} == {(b"filled\n", image)}

    monkeypatch.setenv("https_proxy", "http://user:password@127.0.0.1:1")
    probe = "id -u; ls /sys/class/net; grep CapBnd /proc/1/status | cut -f2; touch /x /tmp/x; env; exit 7"
    output = await chain.run(image, "", f"shell {probe}".encode())
    assert output.stdout.split()[:3] == [b"65534", b"lo", b"0" * 16] and b"password" not in output.stdout
    assert (output.exit_code, output.stderr) == (7, b"touch: /x: Read-only file system\n")

    run("podman", "rmi", image)
    monkeypatch.delenv("https_proxy")
    assert (await chain.run(image, "", b"PLACEHOLDER")).stdout == b"filled\n"


async def test_a_cancelled_call_leaves_no_container(prepared, chain):
    call = asyncio.create_task(chain.run(prepared.push("slow:v1"), "", b"shell sleep 4242"))
    await soon(lambda: processes("sleep", "4242"), "the function")
    call.cancel()
    await soon(
        lambda: not processes("sleep", "4242") and not run("podman", "ps", "--all", "--quiet"), "its removal"
    )


async def test_what_cannot_be_pulled_fails_with_the_cause(cluster, chain):
    with refused(Reason.FUNCTION_UNAVAILABLE, "podman cannot pull", "manifest unknown"):
        await chain.run(f"{cluster.private}/team/absent:v1", "", b"")
    with refused(Reason.INVALID_IMAGE, "transport"):
        await chain.run("oci:5000/directory:v1", "", b"")


def test_lanai_fn_runs_an_image_with_default_settings(cluster, tmp_path):
    image = f"{cluster.registry}/open:v1"
    images.push_files(cluster, image, {"busybox": images.BUSYBOX}, ["/busybox", "sed", "s/before/after/"])
    (tmp_path / "a.yaml").write_bytes(config_map("a", "before"))
    run("lanai", "fn", "eval", tmp_path, "--image", image, environment={"LANAI_CONTAINER_RUNTIME": ""})
    assert (tmp_path / "a.yaml").read_bytes() == config_map("a", "after")
