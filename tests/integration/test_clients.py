"""Generated clients work against a real server, and a change that would break them is caught."""

import os
import shutil
import subprocess

import pytest

from tests.support import needs
from tests.support.git_server import create_repository, git
from tests.support.server import Server

# What each needs, and the commands of docs/clients.md that build and run it.
EXAMPLES = {
    "go": (["go"], "buf generate && go build -o publish .", "./publish"),
    "typescript": (["node", "npm"], "npm ci && buf generate && npm run build", "node dist/publish.js"),
    "betterproto": (
        ["uv"],
        "uv venv && . .venv/bin/activate && uv pip install -r requirements.txt && buf generate",
        ".venv/bin/python publish.py",
    ),
}


def shell(command, directory, environment=os.environ):
    return subprocess.run(command, shell=True, cwd=directory, env=environment, capture_output=True, text=True)


def succeed(*arguments):
    done = shell(*arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def checkout(tmp_path):
    """The protos and their tools, as a fresh clone has them."""
    for name in ("protos", "tools"):
        shutil.copytree(needs.ROOT / name, tmp_path / "checkout" / name)
    shutil.copy(needs.ROOT / "buf.yaml", tmp_path / "checkout")
    return tmp_path / "checkout"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("lanai")) as server:
        yield server


@pytest.mark.timeout(900)
@pytest.mark.parametrize("language", EXAMPLES)
def test_a_generated_client_publishes_a_package(language, server, checkout, tmp_path):
    programs, build, run = EXAMPLES[language]
    for program in programs:
        needs.program(program)
    example = shutil.copytree(
        needs.ROOT / "clients" / "examples" / language,
        tmp_path / language,
        ignore=shutil.ignore_patterns("gen", "dist", "node_modules", ".venv"),
    )
    succeed(
        f"python tools/generate.py && buf build --path protos/lanai/engine -o ../{language}/lanai.binpb",
        checkout,
    )
    succeed(build, example)
    remote = create_repository(tmp_path / "sites.git")
    assert server.lanai("repo", "register", remote, "--name", language).returncode == 0

    command = f"{run} {language} hello"
    assert succeed(command, example, server.environment) == f"Published {language}.hello.v1 as revision 1\n"
    assert "text: Hello from" in git(remote, "show", "hello/v1:hello/greeting.yaml")

    again = shell(command, example, server.environment)
    assert again.returncode == 1
    assert f"  WORKSPACE_EXISTS ({language}.hello.v1): " in again.stderr
    stranger = shell(command, example, {**server.environment, "LANAI_TOKEN": "wrong"})
    assert "  UNAUTHENTICATED (" in stranger.stderr


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("file", "field"),
    [("engine/v1/errors.proto", "string hint = 7;"), ("porch/evaluator.proto", "string exec_path = 4;")],
)
def test_a_removed_field_fails_the_check_and_cannot_become_the_baseline(file, field, checkout):
    edit(checkout / "protos" / "lanai" / file, field, "")
    for flag in ("--update", ""):
        done = shell(f"python tools/breaking.py {flag}", checkout)
        assert done.returncode == 1
        assert f'"{field.split()[1]}"' in done.stderr


def test_an_added_field_must_join_the_baseline_and_is_then_protected(checkout):
    errors, added = checkout / "protos/lanai/engine/v1/errors.proto", "string added = 1000;"
    edit(errors, "message Violation {", f"message Violation {{ {added}")
    assert "make generate" in shell("python tools/breaking.py", checkout).stderr
    succeed("python tools/breaking.py --update && python tools/breaking.py", checkout)
    edit(errors, added, "")
    assert '"added"' in shell("python tools/breaking.py", checkout).stderr


def test_an_internal_contract_may_change(checkout):
    edit(checkout / "protos/lanai/task/v1/task.proto", "service ", "service Renamed")
    succeed("python tools/breaking.py", checkout)


def test_a_missing_baseline_fails_the_check(checkout):
    (checkout / "protos" / "baseline.binpb").unlink()
    assert "make generate" in shell("python tools/breaking.py", checkout).stderr
