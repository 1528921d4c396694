"""The public render cases of kpt, its function catalog and Porch."""

import json

import pytest
import pytest_asyncio

from lanai.render.v1.render_pb2 import EvalRequest, RenderRequest
from lanai_core.files import from_wire, overlay, to_wire
from lanai_evaluator.service import PRELOAD, RendererService
from lanai_workers.pool import Pool
from tests.conformance.compare import assert_same_package, read_files
from tests.support import needs

CASES = needs.shared("conformance/render")
pytestmark = pytest.mark.asyncio(loop_scope="module")

# Listed in docs/rendering.md.
NEEDS_THE_REAL_IMAGE = {"fncat-test-starlark-openapi"}

# Where upstream's message is Go's own wording: what ours must say to name the same cause.
CAUSES = {
    "fncat-test-set-labels-wrong-config-data-type": "`labels` in the function config must be a map",
    "kpt-basicpipeline-v1alpha1": "old resource version 'kpt.dev/v1alpha1'",
    "kpt-basicpipeline-v1alpha2": "old resource version 'kpt.dev/v1alpha2'",
    "kpt-fn-failure": "httpbin-gen:3: Parse error",
    "kpt-fnconfig-cannot-refer-subpkgs": "'db/labelconfig.yaml' is missing from this package",
    "kpt-fnconfig-multiple-config-one-file": "must not contain more than one config, got 2",
    "kpt-fnconfig-not-relative": "path must be relative",
    "kpt-fnconfig-outside-package": "path must not be outside the package",
    "kpt-invalid-kptfile": "could not find expected ':'",
    "kpt-kptfile-unknown-fields": "targetResources",
    "kpt-missing-fnconfig": "'labelconfig1.yaml' is missing",
    "kpt-missing-kptfile": "no Kptfile",
    "kpt-multiple-fnconfig": "must not specify both `configMap` and `configPath`",
    "kpt-no-format-on-failure": "configMap.namespace` must be a single value",
    "kpt-non-krm-resource": "non-krm.yaml: resource must have `apiVersion`",
    "kpt-non-krm-resource-no-pipeline": "non-krm.yaml: resource must have `apiVersion`",
    "kpt-subpkg-fn-failure": "statefulset-filter:4: Parse error",
    "kpt-subpkg-has-invalid-kptfile": "mapping values are not allowed",
}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def renderer():
    pool = Pool(PRELOAD)
    yield RendererService(pool)
    await pool.close()


async def run(renderer, case, files):
    request = RenderRequest() if case["kind"] == "render" else EvalRequest()
    to_wire(files, request.files)
    if case["kind"] == "render":
        response = await renderer.Render(request)
    else:
        request.function.image = case["functions"][0]
        if case.get("function_config_path"):
            request.function.config = files[case["function_config_path"]].data
        elif case.get("function_config"):
            request.function.config = json.dumps(case["function_config"]).encode()
        response = await renderer.Eval(request)
    return response, overlay(files, from_wire(response.put), response.deleted)


def said(response):
    parts = [f"{response.status.fault.path}: {response.status.error}"]
    for function in response.status.functions:
        parts += [function.stderr, *(result.message for result in function.results)]
    return "\n".join(parts)


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir()))
async def test_case(renderer, name):
    case = json.loads((CASES / name / "case.json").read_text())
    response, rendered = await run(renderer, case, read_files(CASES / name / "input"))
    if name in NEEDS_THE_REAL_IMAGE:
        assert response.reason == "FUNCTION_UNAVAILABLE"
        return
    assert (not response.reason) == case["succeeds"], said(response)
    assert CAUSES.get(name, case.get("error_contains", "")) in said(response)
    assert_same_package(
        rendered,
        read_files(CASES / name / "expected"),
        ignore=case.get("ignore", ()),
        status=name.startswith("kpt-"),
        by_resource="ensure-name-substring" in name,
    )
    if case["succeeds"] and case["kind"] == "render":
        assert (await run(renderer, case, rendered))[1] == rendered
