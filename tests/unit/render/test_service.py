import asyncio

import pytest
import yaml

from lanai.porch.evaluator_pb2 import EvaluateFunctionRequest
from lanai.render.v1.render_pb2 import RenderRequest
from lanai_core.errors import LanaiError, Reason
from lanai_core.files import to_wire
from lanai_core.limits import MIB
from lanai_evaluator.service import PRELOAD, EvaluatorService, RendererService
from lanai_functions.runtime import Output, Runtime
from lanai_workers.pool import Pool
from tests.unit.render.support import LABELS, SCRIPT, as_files, kptfile, script

LIST = b"""\
apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: a # kept
    annotations: {internal.config.kubernetes.io/path: a.yaml, internal.config.kubernetes.io/id: "7"}
functionConfig: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {source: "%s"}}
"""


@pytest.fixture
async def pool():
    pool = Pool(PRELOAD, size=1, seconds=1.5, memory_bytes=200 * MIB)
    yield pool
    await pool.close()


def request(texts):
    message = RenderRequest()
    to_wire(as_files(texts), message.files)
    return message


def scripted(source):
    return request({"Kptfile": kptfile(LABELS, SCRIPT), "script.yaml": script(source)})


@pytest.mark.parametrize(("source", "rendered"), [("pass", "True"), ("fail('no')", "False")])
async def test_steps_can_be_left_out_of_the_kptfile(pool, source, rendered):
    def applied(asked, response):
        return RenderRequest(files={**asked.files, **response.put})

    asked, plain = scripted(source), RendererService(pool, record_steps=False)
    recorded = applied(asked, await RendererService(pool).Render(asked))
    assert b"renderStatus" in recorded.files["Kptfile"].data
    for before in asked, recorded:
        after = applied(before, await plain.Render(before))
        status = yaml.safe_load(after.files["Kptfile"].data)["status"]
        assert (list(status), status["conditions"][0]["status"]) == (["conditions"], rendered)
        assert not (await plain.Render(after)).put


async def test_a_looping_script_is_stopped_while_other_renders_go_on(pool):
    service = RendererService(pool)
    loop = "for a in range(1000000000):\n  for b in range(1000000000):\n    pass"
    looping = asyncio.create_task(service.Render(scripted(loop)))
    await asyncio.sleep(0)
    assert not (await service.Render(scripted("pass"))).reason
    response = await looping
    assert (response.reason, [run.exit_code for run in response.status.functions]) == (
        "LIMIT_EXCEEDED",
        [0, 1],
    )
    assert b"time limit" in response.put["Kptfile"].data


async def test_a_greedy_script_is_stopped(pool):
    response = await RendererService(pool).Render(
        scripted("x = ['a' * 50000000 + str(i) for i in range(99)]")
    )
    assert response.reason == "LIMIT_EXCEEDED"
    assert "memory limit" in response.status.error


async def test_a_script_that_crashes_the_interpreter_fails_its_step(pool):
    deep = "x = []\nfor _ in range(200000):\n  x = [x]\nctx.resource_list['items'] = x"
    response = await RendererService(pool).Render(scripted(deep))
    assert [run.exit_code for run in response.status.functions] == [0, 1]


class Strict(Runtime):
    has_policy = True

    def admit(self, image, constraint):
        if "starlark" in image:
            raise LanaiError(Reason.FUNCTION_NOT_ALLOWED, "no scripts")

    async def run(self, image, constraint, resource_list):
        return Output(resource_list, b"outside", image=f"{image}-chosen")


async def test_the_runtime_can_veto_builtins_and_images(pool):
    response = await RendererService(pool, Strict()).Render(scripted("pass"))
    first = response.status.functions[0]
    assert (first.stderr, first.image[-13:], response.reason) == (
        "outside",
        "v0.1.5-chosen",
        "FUNCTION_NOT_ALLOWED",
    )


class Slow(Runtime):
    def __init__(self):
        self.calls, self.called, self.finish = 0, asyncio.Event(), asyncio.Event()

    async def run(self, image, constraint, resource_list):
        self.calls += 1
        self.called.set()
        await self.finish.wait()
        return Output(resource_list, b"")


async def test_slow_functions_leave_workers_for_builtins():
    pool, runtime = Pool(PRELOAD, size=1, most=2), Slow()
    service, evaluator = RendererService(pool, runtime), EvaluatorService(pool, runtime)
    image = "example.com/slow:v1"
    outside = request({"Kptfile": kptfile(f"image: {image!r}")})
    single = EvaluateFunctionRequest(image=image, resource_list=LIST)
    try:
        slow = [asyncio.create_task(service.Render(outside)) for _ in range(3)]
        evaluated = asyncio.create_task(evaluator.EvaluateFunction(single))
        await runtime.called.wait()
        assert not (await asyncio.wait_for(service.Render(scripted("pass")), 60)).reason
        slow.pop().cancel()
        runtime.finish.set()
        assert [response.reason for response in await asyncio.gather(*slow)] == ["", ""]
        assert ((await evaluated).resource_list, runtime.calls) == (LIST, 3)
    finally:
        await pool.close()


async def test_porchs_evaluator_contract(pool):
    async def call(source, image="starlark", **more):
        message = EvaluateFunctionRequest(resource_list=LIST % source, image=image, Tag="~0.5", **more)
        return await EvaluatorService(pool).EvaluateFunction(message)

    response = await call(b"ctx.resource_list['items'][0]['data'] = {}; print('hi')")
    assert yaml.safe_load(response.resource_list)["items"] == [
        yaml.safe_load(LIST)["items"][0] | {"data": {}}
    ]
    assert (response.log, b"# kept" in response.resource_list) == (b"hi", True)

    with pytest.raises(LanaiError) as failed:
        await call(b"fail('no')")
    (run,) = failed.value.details[0].functions
    assert (failed.value.reason, run.exit_code, run.results[0].message) == (
        Reason.FUNCTION_FAILED,
        1,
        "c:1: fail: no",
    )
    assert (await call(b"fail('no')", report_exit_code=True)).exit_code == 1

    with pytest.raises(LanaiError) as missing:
        await call(b"", "example.com/other")
    assert missing.value.reason is Reason.FUNCTION_NOT_FOUND
