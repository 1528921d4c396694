"""`lanai fn`, as a process on a directory."""

import os
import subprocess

import pytest
import yaml

from tests.conformance.compare import read_files
from tests.support import needs
from tests.unit.render.support import LABELS, SCRIPT, kptfile, resource, script


@pytest.fixture
def package(tmp_path):
    root = tmp_path / "package"
    root.mkdir()
    texts = {
        "Kptfile": kptfile(LABELS, SCRIPT),
        "script.yaml": script("print('hi')"),
        "a.yaml": resource("a"),
    }
    for name, text in texts.items():
        (root / name).write_text(text)
    (root / "a.yaml").chmod(0o750)
    (tmp_path / "outside.yaml").write_text(resource("outside"))
    (root / "link.yaml").symlink_to("../outside.yaml")
    return root


def fn(directory, *arguments, **environment):
    environment = os.environ | {"LANAI_CONTAINER_RUNTIME": "none"} | environment
    command = [needs.program("lanai"), "fn", *map(str, arguments)]
    return subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)


def test_render_edits_in_place_and_loads_no_server(package):
    done = fn(package, "render", PYTHONPROFILEIMPORTTIME="1")
    assert (done.returncode, done.stdout) == (0, "")
    assert "Successfully executed 2 function(s)" in done.stderr
    assert "grpc" not in done.stderr and "asyncio" not in done.stderr
    assert (package / "a.yaml").read_text() == resource("a", rest="  labels:\n    tier: web\n")
    assert (package / "a.yaml").stat().st_mode & 0o777 == 0o750
    assert (package / "link.yaml").is_symlink()
    assert (package / "link.yaml").read_text() == resource("outside")
    assert fn(package, "render", "--dry-run").stdout == ""


def test_output_elsewhere_leaves_the_package(package, tmp_path):
    before = read_files(package)
    assert "a.yaml would be changed" in fn(package, "render", "--dry-run").stdout
    documents = list(yaml.safe_load_all(fn(package, "render", "-o", "unwrap").stdout))
    assert documents[1]["metadata"] == {"name": "a", "labels": {"tier": "web"}}
    assert fn(package, "render", "-o", tmp_path / "out").returncode == 0
    assert "tier" in (tmp_path / "out" / "a.yaml").read_text()
    assert "already exists" in fn(package, "render", "-o", tmp_path / "out").stderr
    assert read_files(package) == before


def test_a_failure_shows_its_place_and_is_recorded(package, tmp_path):
    (package / "script.yaml").write_text(script("fail('\\x1b[2Jno')"))
    done = fn(tmp_path, "render", "package", "--results-dir", "results")
    assert done.returncode == 1
    assert "Error: script.yaml:6:" in done.stderr and "\x1b" not in done.stderr
    assert (package / "a.yaml").read_text() == resource("a")
    assert "RenderFailed" in (package / "Kptfile").read_text()
    results = yaml.safe_load((tmp_path / "results" / "results.yaml").read_text())
    assert [item["exitCode"] for item in results["items"]] == [0, 1]


def test_eval_takes_arguments_or_a_config(package, tmp_path):
    assert fn(package, "eval", "-i", "set-labels:v0.1.5", "--match-name", "a", "--", "k=x=y").returncode == 0
    assert (package / "a.yaml").read_text() == resource("a", rest="  labels:\n    k: x=y\n")
    assert (package / "Kptfile").read_text() == kptfile(LABELS, SCRIPT)
    done = fn(tmp_path, "eval", "package", "--image", "starlark", "--fn-config", "package/script.yaml")
    assert (done.returncode, "    hi\n" in done.stderr) == (0, True)


def test_an_image_that_nothing_runs_comes_with_advice(package):
    done = fn(package, "eval", "-i", "example.com/fn")
    assert (done.returncode, "docker or podman" in done.stderr) == (1, True)
