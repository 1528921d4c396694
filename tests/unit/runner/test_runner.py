import asyncio
import os
import subprocess
import sys
from pathlib import Path

import grpc
import pytest

from lanai.porch.evaluator_pb2 import EvaluateFunctionRequest as Request
from lanai.porch.evaluator_pb2 import EvaluateFunctionResponse
from lanai_core.errors import Reason
from lanai_exec import process
from lanai_runner.service import FunctionRunner
from tests.support.api import refused
from tests.support.server import eventually


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "functions").mkdir()
    return tmp_path / "functions"


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


async def run(directory, exec_path, stdin=b"", seconds=60, **fields):
    request = Request(exec_path=str(exec_path), resource_list=stdin, **fields)
    return await FunctionRunner(directory, seconds).EvaluateFunction(request)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


async def test_large_input_passes_through_by_absolute_relative_or_linked_path(directory, tmp_path):
    binary = script(directory / "copy", "cat; echo note >&2")
    (directory / "alias").symlink_to("copy")
    (tmp_path / "current").symlink_to(directory)
    data = os.urandom(3_000_000)
    for root, path in ((directory, binary), (directory, "alias"), (tmp_path / "current", binary)):
        reply = await run(root, path, data)
        assert (reply.resource_list, reply.log) == (data, b"note\n")


async def test_only_what_really_lies_in_the_directory_runs(directory, tmp_path):
    (tmp_path / "functions-old").mkdir()
    outside = script(tmp_path / "functions-old/fn", f"touch {tmp_path}/ran")
    (directory / "link").symlink_to(outside)
    (directory / "up").symlink_to(tmp_path)
    for path in (outside, "../functions-old/fn", "link", "up/functions-old/fn", "/absent"):
        with refused(Reason.FUNCTION_NOT_ALLOWED, "outside the functions directory"):
            await run(directory, path)
    for path in ("", "absent", "x" * 5000):
        with refused(Reason.FUNCTION_NOT_FOUND):
            await run(directory, path)
    with refused(Reason.INVALID_PATH):
        await run(directory, "a\0b")
    assert not (tmp_path / "ran").exists()


async def test_a_file_that_is_no_program_names_the_cause(directory):
    (directory / "data").write_text("text")
    with refused(Reason.FUNCTION_UNAVAILABLE, "Permission denied"):
        await run(directory, "data")


async def test_the_environment_is_clean_and_the_home_is_removed(directory, monkeypatch):
    monkeypatch.setenv("LANAI_TOKEN", "secret")
    script(directory / "fn", "touch left; env")
    variables = dict(
        line.split("=", 1) for line in (await run(directory, "fn")).resource_list.decode().split()
    )
    assert set(variables) - {"PWD", "SHLVL", "_"} == {"PATH", "HOME", "TMPDIR"}
    assert not os.path.exists(variables["HOME"])


async def test_a_failure_keeps_its_results_and_exit_code(directory):
    script(directory / "fn", r"printf 'items: []\nresults:\n- message: no owner\n'; echo oops >&2; exit 4")
    with refused(Reason.FUNCTION_FAILED, "check:v1 exited with code 4", "oops", "no owner"):
        await run(directory, "fn", b"unread" * 100_000, image="check:v1")
    reply = await run(directory, "fn", report_exit_code=True)
    assert (reply.exit_code, reply.log) == (4, b"oops\n") and reply.resource_list.endswith(b"no owner\n")
    script(directory / "killed", "kill -9 $$")
    assert (await run(directory, "killed", report_exit_code=True)).exit_code == 137


@pytest.mark.parametrize("end", ["cancel", "deadline", "exit"])
async def test_the_whole_process_group_ends(directory, tmp_path, end):
    pid = tmp_path / "pid"
    script(
        directory / "fn",
        f"sleep 1000 & echo $! >{pid}.new; mv {pid}.new {pid}; {'' if end == 'exit' else 'wait'}",
    )
    call = asyncio.create_task(run(directory, "fn", seconds=1 if end == "deadline" else 60))
    await asyncio.to_thread(eventually, pid.exists)
    if end == "cancel":
        call.cancel()
        await asyncio.wait([call])
    elif end == "deadline":
        with refused(Reason.DEADLINE_EXCEEDED, "ran for more than 1 seconds"):
            await call
    else:
        await call
    eventually(lambda: has_ended(int(pid.read_text())))


async def test_output_is_capped():
    with refused(Reason.LIMIT_EXCEEDED, "wrote more than 1000000 bytes"):
        await process.run(["yes"], name="yes", output_bytes=1_000_000)
    ran = await process.run(["sh", "-c", "seq 500000 >&2"], name="seq")
    assert len(ran.stderr) == process.LOG_BYTES and ran.stderr.endswith(b"\n500000\n")


def test_the_server_speaks_porchs_wire_format_to_those_with_its_token(directory):
    script(directory / "fn", "tr a-z A-Z")
    script(directory / "bad", "exit 1")
    command = [sys.executable, "-m", "lanai_runner", "--functions", directory, "--port", "0"]
    assert b"LANAI_RUNNER_TOKEN" in subprocess.run(command, env={}, capture_output=True).stderr
    with subprocess.Popen(command, env={"LANAI_RUNNER_TOKEN": "right"}, stdout=subprocess.PIPE) as server:
        try:
            with grpc.insecure_channel(f"127.0.0.1:{int(server.stdout.readline().split()[-1])}") as channel:
                call = channel.unary_unary("/evaluator.FunctionEvaluator/EvaluateFunction")

                def outcome(path, token):
                    # Field 1 is the ResourceList, and field 4 the path.
                    request = b"\x0a\x02hi\x22" + bytes([len(path)]) + path
                    try:
                        reply = call(request, metadata=[("authorization", f"Bearer {token}")])
                    except grpc.RpcError as error:
                        return error.code().name
                    return EvaluateFunctionResponse.FromString(reply).resource_list

                assert outcome(b"fn", "right") == b"HI"
                assert outcome(b"fn", "wrong") == "UNAUTHENTICATED"
                assert outcome(b"bad", "right") == "INTERNAL"
                assert outcome(b"", "right") == "NOT_FOUND"
        finally:
            server.terminate()
    assert server.returncode == 0
