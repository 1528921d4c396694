"""The `lanai` command, run in this process against a real server, which is far cheaper."""

import io
import re
import shlex
import sys
from typing import NamedTuple

import pytest

from lanai_cli.main import main
from lanai_sdk import directory
from tests.support import needs
from tests.support.git_server import create_repository, git

WEB = directory.read(needs.ROOT / "examples/blueprints/web")


class Run(NamedTuple):
    out: str
    err: str

    @property
    def rows(self):
        return [re.split("   +", line) for line in self.out.splitlines()]


@pytest.fixture
def lanai(single_server, namespace, tmp_path, monkeypatch, capsysbinary):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LANAI_SERVER", single_server.address)
    monkeypatch.setenv("LANAI_TOKEN", single_server.token)
    monkeypatch.setenv("LANAI_NAMESPACE", namespace)
    monkeypatch.setenv("LANAI_DEBUG", "1")

    def run(line, stdin="", code=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        got = main(shlex.split(line))
        result = Run(*(text.decode() for text in capsysbinary.readouterr()))
        assert got == code, result
        return result

    return run


@pytest.fixture
def site(lanai, tmp_path):
    """`blueprints.web.v1`, and its clone `site.shop.v1` as a draft."""
    blueprints = create_repository(
        tmp_path / "blueprints.git", {f"web/{path}": file.data for path, file in WEB.items()}
    )
    git(blueprints, "tag", "web/v1", "main")
    create_repository(tmp_path / "site.git")
    assert lanai("repo register ./blueprints.git") == ("", "")
    lanai("repo reg site.git --deployment=true")
    assert lanai("rpkg clone blueprints.web.v1 shop --repository site").out == "site.shop.v1 created\n"
    return tmp_path / "site.git"
