"""The `lanai` command as a process: signals, pipes and terminals."""

import os
import pty
import signal
import subprocess

import pytest

from tests.support import needs


def process(*words, **options):
    return subprocess.Popen([needs.program("lanai"), *words], **options)


def test_a_watch_prints_changes_until_it_is_interrupted(lanai, site):
    words = ["rpkg", "get", "site.shop.v1", "--watch", "--output-watch-events", "--no-headers"]
    with process(*words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watch:
        try:
            first = watch.stdout.readline().split()
            lanai("rpkg propose site.shop.v1")
            second = watch.stdout.readline().split()
        finally:
            watch.send_signal(signal.SIGINT)
        assert (watch.stderr.read(), watch.wait()) == ("", 130)
    assert [(row[0], row[6]) for row in (first, second)] == [("ADDED", "Draft"), ("MODIFIED", "Proposed")]


def test_a_closed_pipe_is_no_error_message(lanai, site):
    reader, writer = os.pipe()
    os.close(reader)
    with process("rpkg", "get", stdout=writer, stderr=subprocess.PIPE) as listing:
        os.close(writer)
        assert (listing.stderr.read(), listing.wait()) == (b"", 141)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_a_plain_error(lanai):
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    with (
        open("/dev/full", "wb") as full,
        process("whoami", stdout=full, stderr=subprocess.PIPE, env=environment) as run,
    ):
        assert run.stderr.read() == b"Error: cannot write the output: No space left on device\n"
    assert run.wait() == 1


def test_a_terminal_gets_colour_but_not_a_package_s_escapes(lanai, site):
    lanai("rpkg put site.shop.v1 notes.txt -", "\x1b[2Jgone\n")
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    with process("rpkg", "diff", "site.shop.v1", stdout=theirs, env=environment), open(ours, "rb") as screen:
        os.close(theirs)
        line = next(line for line in screen if b"gone" in line)
    assert line == b"\x1b[32m    +\\x1b[2Jgone\x1b[0m\r\n"
