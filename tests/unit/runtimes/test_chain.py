import subprocess
import sys

import pytest

from lanai_core.errors import Reason
from lanai_evaluator.runtimes import build_chain
from lanai_exec import guard
from lanai_functions.images import DEFAULT_PREFIX
from lanai_rpc.server import Server
from lanai_runner.service import FunctionRunner
from tests.support.api import refused

TEAM = "registry.example/team"
DIGEST = "sha256:" + "0" * 64


def program(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def binary(image="fn", tags=("v1.2.3",), path="fn"):
    return {"image": image, "prefixes": ["", TEAM], "binaryExecutor": {"tags": list(tags), "path": path}}


@pytest.fixture
def make(tmp_path):
    program(tmp_path / "fn", "echo binary")
    program(tmp_path / "bad", "echo why >&2; exit 3")
    return lambda **section: build_chain(lambda: section, FunctionRunner(tmp_path))


@pytest.fixture
def engines(tmp_path, monkeypatch):
    """The only programs on PATH. tests/cluster has the real podman."""
    directory = tmp_path / "engines"
    directory.mkdir()
    monkeypatch.setenv("PATH", str(directory))
    monkeypatch.setenv("LANAI_CONTAINER_RUNTIME", "auto")
    return directory


@pytest.mark.parametrize(
    ("image", "constraint", "runs"),
    [
        (f"{TEAM}/fn:v1.2.3", "", True),
        (f"{DEFAULT_PREFIX}/fn:v2.7.0", "", True),
        (f"{TEAM}/fn:stable", "", True),
        (f"{TEAM}/fn", "~1.2", True),
        (f"{TEAM}/fn", ">=3", False),
        (f"{TEAM}/fn:v1.2.4", "", False),
        (f"{TEAM}/fn:latest", "", False),
        (f"{TEAM}/fn:v1.2.3@{DIGEST}", "", False),
        (f"{TEAM}/sub/fn:v1.2.3", "", False),
        ("other.example/team/fn:v1.2.3", "", False),
    ],
)
async def test_a_binary_stands_in_only_for_what_its_config_names(make, image, constraint, runs):
    output = await make(configs=[binary(tags=["v1.2.3", "^2", "stable"])]).run(image, constraint, b"")
    assert output == ((b"binary\n", b"", 0, f"{image}:v1.2.3" if constraint else "") if runs else None)


async def test_only_not_here_moves_on(make, engines):
    program(engines / "podman", 'test "$1" = run && echo container; true')
    chain = make(
        configs=[binary("gone", path="absent"), binary("bad", path="bad"), binary("out", path="../fn")]
    )
    assert (await chain.run(f"{TEAM}/gone:v1.2.3", "", b"")).stdout == b"container\n"
    assert await chain.run(f"{TEAM}/bad:v1.2.3", "", b"") == (b"", b"why\n", 3, "")
    with refused(Reason.FUNCTION_NOT_ALLOWED, "outside"):
        await chain.run(f"{TEAM}/out:v1.2.3", "", b"")


async def test_a_docker_client_with_no_engine_is_not_present(make, engines):
    program(engines / "docker", "exit 1")
    chain = make()
    assert await chain.run(f"{TEAM}/fn:v1", "", b"") is None
    assert "docker's engine does not answer and podman is not installed" in chain.advice


async def test_the_switch_keeps_every_engine_untouched(make, engines, monkeypatch):
    program(engines / "docker", f": >{engines}/called")
    monkeypatch.setenv("LANAI_CONTAINER_RUNTIME", "none")
    assert await make(container_runtime="docker").run(f"{TEAM}/fn:v1", "", b"") is None
    assert not (engines / "called").exists()


async def test_a_remote_runner_gets_the_token_and_an_absolute_path(make, tmp_path, monkeypatch):
    server = Server([guard.Guarded(FunctionRunner(tmp_path), guard.digest("right"))], "127.0.0.1:0")
    await server.start()
    section = {
        "configs": [binary(), binary("gone", path="absent")],
        "runner_address": f"127.0.0.1:{server.port}",
        "functions_dir": str(tmp_path),
    }
    right, wrong = build_chain(lambda: section), build_chain(lambda: section)
    try:
        monkeypatch.setenv("LANAI_RUNNER_TOKEN", "right")
        assert (await right.run(f"{TEAM}/fn:v1.2.3", "", b"")).stdout == b"binary\n"
        assert await right.run(f"{TEAM}/gone:v1.2.3", "", b"") is None
        monkeypatch.setenv("LANAI_RUNNER_TOKEN", "wrong")
        with refused(Reason.SERVICE_UNAVAILABLE, "token"):
            await wrong.run(f"{TEAM}/fn:v1.2.3", "", b"")
    finally:
        await server.stop(0)
        await right.close()
        await wrong.close()


async def test_settings_reload_and_a_faulty_change_is_ignored(make, tmp_path, caplog):
    sections = [{}]
    chain = build_chain(lambda: sections[-1], FunctionRunner(tmp_path))
    image = f"{TEAM}/fn:v1.2.3"
    assert not chain.has_policy and await chain.run(image, "", b"") is None
    sections.append({"configs": [{"kind": "FunctionConfig", "spec": binary()}]})
    assert chain.has_policy and await chain.run(image, "", b"")
    sections.append({"configs": "nonsense"})
    assert await chain.run(image, "", b"") and "earlier settings stay" in caplog.text
    sections.append({})
    assert await chain.run(image, "", b"") is None


@pytest.mark.parametrize(
    ("image", "allowed"),
    [
        (f"{TEAM}/a/b:v1", True),
        (f"{TEAM}-other/fn:v1", False),
        ("whole.example/x:v1", True),
        ("whole.example.other.example/x:v1", False),
        ("whole.example:5000/x:v1", False),
        ("pins.example/tag:v1", True),
        ("pins.example/tag:v2", False),
        ("pins.example/tag", False),
        (f"pins.example/tag:v1@{DIGEST}", False),
        (f"pins.example/digest:any@{DIGEST}", True),
        ("someone/fn:v1", True),
        (f"{DEFAULT_PREFIX}/starlark:v0.5", False),
    ],
)
async def test_the_allow_list_matches_whole_segments(make, image, allowed):
    entries = [f"{TEAM}/*", "whole.example", "pins.example/tag:v1", f"pins.example/digest@{DIGEST}"]
    chain = make(allowed_images=[*entries, "docker.io/someone"])
    if allowed:
        assert chain.admit(image, "") == image
        return
    with refused(Reason.FUNCTION_NOT_ALLOWED, image):
        chain.admit(image, "")
    with refused(Reason.FUNCTION_NOT_ALLOWED, image):
        await chain.run(image, "", b"")


def test_configs_steer_images_to_the_builtins_or_past_them(make):
    mirror = {
        "image": "ns",
        "prefixes": [TEAM],
        "goExecutor": {"id": "set-namespace", "tags": ["v0.4", "ours"]},
    }
    chain = make(configs=[mirror, binary("starlark", ["v0.5.0"])])
    assert chain.admit(f"{TEAM}/ns:v0.4.1", "") == f"{DEFAULT_PREFIX}/set-namespace:v0.4.1"
    assert chain.admit(f"{TEAM}/ns:ours", "") == f"{DEFAULT_PREFIX}/set-namespace:latest"
    assert chain.admit(f"{TEAM}/ns:v0.3", "") == f"{TEAM}/ns:v0.3"
    assert chain.admit(f"{DEFAULT_PREFIX}/starlark:v0.5.0", "") is None
    assert chain.admit(f"{DEFAULT_PREFIX}/starlark:v0.5.5", "") == f"{DEFAULT_PREFIX}/starlark:v0.5.5"


@pytest.mark.parametrize(
    ("section", "phrase"),
    [
        ({"allowed_image": []}, "unknown field `allowed_image`"),
        ({"allowed_images": ["set-labels"]}, "must start with a registry"),
        ({"allowed_images": ["*.example/a"]}, "no pattern"),
        ({"default_prefix": "Not A Path"}, "not a registry path"),
        ({"configs": [{"image": "fn"}]}, "needs a goExecutor"),
        ({"configs": [{**binary(), "prefixes": ["a b"]}]}, "a prefix of fn"),
        ({"configs": [{"image": "fn", "podExecutor": {"timeToLive": "30"}}]}, "not a duration"),
        ({"pods": {}}, "wrapper_image"),
        ({"pods": {"wrapper_image": "w", "max_pods": 0}}, "pods.max_pods"),
    ],
)
def test_wrong_settings_name_the_cause(make, section, phrase):
    with refused(Reason.INVALID_SETTINGS, phrase):
        make(**section)


def test_nothing_heavy_is_imported_unless_it_is_used():
    code = "import sys, lanai_evaluator.runtimes as r; r.build_chain(dict); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"kubernetes", "oras", "requests", "grpc"} & set(loaded)
