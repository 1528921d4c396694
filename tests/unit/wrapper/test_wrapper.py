"""The wrapper as a plain process. tests/cluster runs its bundle in FROM-scratch pods."""

import asyncio
import os
import subprocess
import sys

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from lanai.porch.evaluator_api import FunctionEvaluator
from lanai.porch.evaluator_pb2 import EvaluateFunctionRequest as Request
from lanai_core.errors import Reason
from lanai_exec import guard
from lanai_rpc import client
from tests.support.api import refused
from tests.support.server import eventually

COMMAND = [sys.executable, "-m", "lanai_wrapper", "--host", "127.0.0.1", "--port", "0", "--verbosity", "2"]


@pytest.fixture
def server():
    environment = {"PATH": os.defpath, "OF_IMAGE": "kept", guard.DIGEST_VARIABLE: guard.digest("token")}
    command = [*COMMAND, "--max-request-body-size", "1000", "--", "sh", "-s", "--", "--port"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        process.address = f"127.0.0.1:{int(process.stdout.readline().split()[-1])}"
        yield process
        process.kill()


def test_it_does_not_start_open_by_accident():
    done = subprocess.run([*COMMAND, "--", "cat"], env={}, capture_output=True, text=True)
    assert done.returncode == 2 and "--no-auth" in done.stderr


async def test_it_runs_its_command_for_the_token_holder_alone(server):
    async with client.channel(server.address) as channel:
        health = await health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert health.status == health_pb2.HealthCheckResponse.SERVING
        call = client.connect(FunctionEvaluator, channel, guard.metadata("token")).EvaluateFunction
        reply = await call(
            Request(resource_list=b"echo $1 $OF_IMAGE $LANAI_TOKEN_DIGEST", exec_path="/bin/false")
        )
        assert reply.resource_list == b"--port kept\n"
        for too_much in (b"#" * 1001, b"yes"):
            with refused(Reason.LIMIT_EXCEEDED, "1000 bytes"):
                await call(Request(resource_list=too_much))
        for token in ("", guard.digest("token")):
            with refused(Reason.UNAUTHENTICATED):
                await client.connect(FunctionEvaluator, channel, guard.metadata(token)).EvaluateFunction(
                    Request()
                )


async def test_sigterm_lets_a_call_finish(server, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    async with client.channel(server.address) as channel:
        wrapper = client.connect(FunctionEvaluator, channel, guard.metadata("token"))
        request = Request(resource_list=f"touch {tmp_path}/started; cat {tmp_path}/pipe".encode())
        call = asyncio.create_task(wrapper.EvaluateFunction(request))
        await asyncio.to_thread(eventually, (tmp_path / "started").exists)
        server.terminate()
        (tmp_path / "pipe").write_text("finished")
        assert (await call).resource_list == b"finished"
    assert server.wait(60) == 0
