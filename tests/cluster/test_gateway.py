"""`lanai serve` with every runtime, as its users see it."""

import asyncio
import json

import pytest
import yaml

from lanai.engine.v1.render_pb2 import RenderStatus
from lanai.porch.evaluator_api import FunctionEvaluator
from lanai.porch.evaluator_pb2 import EvaluateFunctionRequest
from lanai_core.errors import Reason
from tests.cluster.functions import processes, soon
from tests.cluster.harness import images
from tests.support.api import Api, config_map, refused
from tests.support.git_server import create_repository
from tests.support.server import MODES, Server

RESOURCES = b"apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems: []\n"
VALIDATOR = """#!/busybox sh
/busybox cat
printf 'results:\\n- message: needs an owner\\n  severity: error\\n'
exit 5
"""


def kptfile(*mutators):
    head = {"apiVersion": "kpt.dev/v1", "kind": "Kptfile", "metadata": {"name": "app"}}
    return yaml.safe_dump({**head, "pipeline": {"mutators": list(mutators)}}).encode()


@pytest.mark.parametrize("mode", MODES)
async def test_a_builtin_a_binary_and_a_private_image_render_one_package(functions, cluster, tmp_path, mode):
    image = functions.push("fill:v1.0.0", "from-pod")
    files = {"busybox": images.BUSYBOX, "fn": VALIDATOR}
    validator = images.push_files(cluster, f"{cluster.private}/team/check:v1", files, ["/fn"])
    (tmp_path / "functions").mkdir()
    (tmp_path / "functions/stamp").write_text("#!/bin/sh\nexec sed s/UNSTAMPED/from-binary/\n")
    (tmp_path / "functions/stamp").chmod(0o755)
    section = {
        **functions.section(),
        "functions_dir": str(tmp_path / "functions"),
        "configs": [{"image": "stamp", "binaryExecutor": {"tags": ["v1"], "path": "stamp"}}],
    }
    pipeline = [
        {"image": "set-namespace:v0.4", "configMap": {"namespace": "from-builtin"}},
        {"image": "stamp:v1"},
        {"image": image.rpartition(":")[0], "tag": "^1"},
    ]
    with Server(tmp_path, mode, settings=json.dumps({"functions": section})) as server:
        async with server.connect() as engine:
            api = Api(engine, "default")
            await api.register("team", create_repository(tmp_path / "team.git"))
            await api.create("team", "app")
            resource = config_map("a", "UNSTAMPED PLACEHOLDER # kept")
            await api.put("team.app.v1", {"Kptfile": kptfile(*pipeline), "a.yaml": resource})
            rendered = (await api.read("team.app.v1"))["a.yaml"]
            assert b"namespace: from-builtin" in rendered and b"key: from-binary from-pod # kept" in rendered

            with refused(Reason.RENDER_FAILED, "exit code 5", "needs an owner") as caught:
                await api.put("team.app.v1", {"Kptfile": kptfile({"image": validator})})
            (run,) = next(one for one in caught.value.details if isinstance(one, RenderStatus)).functions
            assert (run.exit_code, run.results[0].message) == (5, "needs an owner")

        async with server.connect(api=FunctionEvaluator) as evaluator:
            request = EvaluateFunctionRequest(image=image, resource_list=RESOURCES + b"# PLACEHOLDER")
            assert b"# from-pod" in (await evaluator.EvaluateFunction(request)).resource_list


async def test_50_cold_calls_succeed_and_a_client_that_gives_up_ends_its_function(
    functions, cluster, tmp_path
):
    cold = functions.push("cold:v1")
    image = f"{cluster.private}/team/stuck:v1"
    images.push_files(cluster, image, {"busybox": images.BUSYBOX}, ["/busybox", "sleep", "4343"])
    with Server(tmp_path, settings=json.dumps({"functions": functions.section()})) as server:
        async with server.connect(api=FunctionEvaluator) as evaluator:
            request = EvaluateFunctionRequest(image=cold, resource_list=RESOURCES + b"# PLACEHOLDER")
            replies = await asyncio.gather(*(evaluator.EvaluateFunction(request) for _ in range(50)))
            assert all(b"# filled" in reply.resource_list for reply in replies)
            assert len(functions.pods(cold, leaving=True)) == 2

            request = EvaluateFunctionRequest(image=image, resource_list=RESOURCES)
            call = asyncio.create_task(evaluator.EvaluateFunction(request))
            await soon(lambda: processes("/busybox", "sleep", "4343"), "the function")
            call.cancel()
            await soon(lambda: not processes("/busybox", "sleep", "4343"), "its end")
