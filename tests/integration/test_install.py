"""Lanai works when installed outside the checkout, on a machine with no Redis."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import needs
from tests.support.git_server import create_repository


def wheel(directory):
    subprocess.run(
        [needs.program("uv"), "build", "--quiet", "--wheel", "-o", directory, needs.ROOT], check=True
    )
    return next(directory.glob("*.whl"))


def git_url(_):
    return f"git+file://{needs.ROOT}"


@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_lanai_publishes_a_package(source, tmp_path):
    uv, programs = needs.program("uv"), tmp_path / "venv" / "bin"
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, programs.parent], check=True)
    install = [
        uv,
        "pip",
        "install",
        "--quiet",
        "--python",
        programs / "python",
        "-c",
        needs.ROOT / "requirements.lock",
    ]
    subprocess.run([*install, source(tmp_path)], check=True)
    (programs / "git").symlink_to(shutil.which("git"))
    options = {
        "cwd": tmp_path,
        "env": {"PATH": os.fspath(programs), "HOME": os.fspath(tmp_path)},
        "text": True,
    }

    def lanai(*arguments):
        return subprocess.run(["lanai", *arguments], capture_output=True, **options)

    with subprocess.Popen(["lanai", "serve", "--port", "0"], stdout=subprocess.PIPE, **options) as server:
        try:
            assert server.stdout.readline().startswith("Lanai is ready")
            steps = [
                ("repo", "register", create_repository(tmp_path / "sites.git"), "--name", "sites"),
                ("rpkg", "init", "shop", "--repository", "sites", "--workspace", "v1"),
                ("rpkg", "propose", "sites.shop.v1"),
                ("rpkg", "approve", "sites.shop.v1"),
            ]
            done = [lanai(*step) for step in steps]
        finally:
            server.terminate()
    assert [step.returncode for step in done] == [0] * len(steps), [step.stderr for step in done]
    assert (done[-1].stdout, server.returncode) == ("sites.shop.v1 approved\n", 0)
