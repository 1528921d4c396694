import re
import shlex
import subprocess
import sys

import click
import pytest

from lanai.engine.v1.revision_pb2 import GitSource
from lanai_cli import printing, terminal
from lanai_cli.commands.rpkg_create import parse_source
from lanai_cli.main import main, root

OURS = ("repo", "rpkg", "pkg", "token", "role", "whoami", "completion")


def parse(line):
    """The command that a line reaches, and its context."""
    command, context, words = root(), None, shlex.split(line)
    while True:
        context = command.make_context(command.name, words, parent=context)
        if not isinstance(command, click.Group):
            return context
        _, command, words = command.resolve_command(context, [*context._protected_args, *context.args])


def commands():
    for name in OURS:
        top = root().get_command(None, name)
        yield from (
            [top.get_command(None, one) for one in top.list_commands(None)]
            if isinstance(top, click.Group)
            else []
        )
        yield top


@pytest.mark.parametrize(
    "line",
    [
        "-n team rpkg get -A",
        "rpkg --namespace=team -A list",
        "-A rpackage get -nteam",
        "rpkg get -A=true -n=team",
    ],
)
def test_flags_may_stand_anywhere(line):
    context = parse(line)
    assert (context.command.name, context.params["namespace"], context.params["all_namespaces"]) == (
        "get",
        "team",
        True,
    )


@pytest.mark.parametrize(
    ("flag", "value"),
    [("", None), ("--deployment", True), ("--deployment=true", True), ("--deployment=false", False)],
)
def test_a_switch_takes_a_value(flag, value):
    assert parse(f"repo update r {flag}").params["deployment"] is value


def test_a_value_that_looks_like_a_flag_stays_a_value():
    assert parse("rpkg reject r --comment --dry-run=false").params["comment"] == "--dry-run=false"
    assert parse("rpkg eval r -i f -- --dry-run=true").params["values"] == ("--dry-run=true",)


def test_every_command_has_examples_that_parse(monkeypatch):
    monkeypatch.setattr(click.File, "convert", lambda self, value, *_: value)
    for command in commands():
        examples = re.findall(r"lanai ([^|<>)\n]+)", command.epilog.replace("\\\n", " "))
        assert examples, command.name
        for example in examples:
            parse(example)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rpkg aprove x", "'approve'"),
        ("rpkg get --context prod", "--context has no meaning"),
        ("rpkg get -n ''", "--namespace is empty"),
        ("rpkg get -o xml", "output format must be"),
        ("rpkg get --timeout soon", "not a duration"),
        ("rpkg del", "either the names"),
        ("rpkg del --workspace '' --repository r --yes", "a selector is empty"),
        ("rpkg approve a b --resource-version 1", "one revision"),
        ("rpkg clone a b --subpackage-dir s --workspace w", "cannot be combined with --workspace"),
        ("rpkg upgrade a --workspace w --revision 2 --to b", "only one of"),
        ("rpkg label a", "KEY=VALUE"),
        ("rpkg push a /nonexistent/directory", "No such file"),
        ("token create t --role author:", "is not one of"),
        ("rpkg get \udcff", "not UTF-8"),
    ],
)
def test_a_bad_command_line_fails_before_any_call(line, message, capsys, monkeypatch):
    monkeypatch.setenv("LANAI_SERVER", "127.0.0.1:1")
    monkeypatch.setattr("lanai_sdk._transport.Transport._start", lambda *_: pytest.fail("a call was made"))
    assert main(shlex.split(line)) == 1
    printed = capsys.readouterr()
    assert message in printed.err
    assert not printed.out


def test_sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert parse_source("r.p.v1", "", "", "") == "r.p.v1"
    assert parse_source("git@host:a.git/b/c@c/v1", "/b/c", "", "") == GitSource(
        repo="git@host:a.git", directory="/b/c", ref="c/v1"
    )
    assert parse_source("./a.git/b", "", "v1", "") == GitSource(
        repo=f"{tmp_path}/a.git", directory="b", ref="v1"
    )
    with pytest.raises(click.UsageError, match="the source says"):
        parse_source("https://host/a.git/b@v1", "", "v2", "")


def test_text_cannot_steer_the_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    nasty = "a\x1b[2J\x9b\r\u202eb"
    terminal.out(nasty)
    printing.table(["A", "B"], [[f"{nasty}\nforged row", "x"]])
    printing.data({"key": nasty}, "json")
    printing.data({"key": nasty}, "yaml")
    lines = capsys.readouterr().out.split("\n")
    assert not any(line.startswith("forged") for line in lines)
    assert all(line.isprintable() for line in lines)


def test_a_plain_listing_imports_nothing_heavy():
    code = "import sys, lanai_cli.main, lanai_cli.commands.rpkg_get; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"yaml", "lanai_yaml", "lanai_rpc", "betterproto2", "dulwich", "redis", "pydantic"} & set(
        modules
    )
